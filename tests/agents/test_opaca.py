import numpy as np
import pytest
from gymnasium import spaces

import habitus
from habitus import InputError, Opaca, Transition
from habitus.experiments.reproductions.opaca import baird_errors, table_errors
from tests.tasks import Corridor, assert_same_state


def test_a_table_finds_the_targets_values_and_not_the_behaviours():
    value_error, advantage_error, distance = table_errors(0, 200_000)
    assert max(value_error, advantage_error) < 0.15 < distance / 5


def test_on_bairds_counterexample_only_the_published_rule_diverges():
    assert baird_errors(0, "published", 30_000)[-1] > 1000
    errors = baird_errors(0, "corrected", 150_000)
    assert errors[-1] < errors[0] / 4


@pytest.mark.parametrize(
    "env",
    [
        Corridor(first_action=-1),
        Corridor(spaces.Box(0, 1, (1,)), lambda at: np.float32([at / 5])),
        Corridor(spaces.Box(0, 1, (8,)), lambda at: np.eye(8, dtype=np.float32)[at]),
    ],
)
@pytest.mark.parametrize("kind", ["opaca", "engine"])
def test_it_learns_with_a_table_tiles_and_scaled_numbers(kind, env, tmp_path):
    habitus.make_agent(kind, env, gamma=0.9).learn(4000).save(tmp_path / "agent")
    assert habitus.evaluate(habitus.load(tmp_path / "agent"), env, 1).lengths[0] == 5


def test_it_learns_the_best_policy_by_watching_a_random_one():
    pupil, walker = Opaca(Corridor(), gamma=0.9), Opaca(Corridor(), epsilon=1)
    walker.watchers.append(pupil.watch)
    walker.learn(5000)
    assert pupil.steps == 5000 and pupil.env.total_steps == 0
    assert pupil.estimates(0).value == pytest.approx(0.9**4, abs=0.01)
    assert habitus.evaluate(pupil.learn(100), Corridor(), 1).lengths[0] == 5


def test_a_truncated_step_bootstraps_and_a_terminal_one_does_not():
    agent = Opaca(Corridor(), gamma=0.5, settling=None)
    for _ in range(100):
        for action in range(2):
            agent.watch(Transition(0, action, 0.5, 0, 1, False, True))
            agent.watch(Transition(1, action, 0.5, 1, 0, True, False))
    assert [agent.estimates(state).value for state in (0, 1)] == pytest.approx([0.5, 1], abs=1e-3)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"probability": 0}, "probability of the action it took is 0"),
        ({"probability": np.nan}, "probability"),
        ({"probability": 1.1}, "probability"),
        ({"action": 2}, "actions are 0 to 1"),
        ({"reward": np.inf}, "reward"),
        ({"observation": 9}, "outside its space"),
        ({"next_observation": 9}, "outside its space"),
    ],
)
@pytest.mark.parametrize("kind", ["opaca", "engine"])
def test_a_bad_step_is_refused_and_teaches_nothing(kind, change, cause):
    agent, twin = (habitus.make_agent(kind, Corridor()).learn(50) for _ in range(2))
    with pytest.raises(InputError, match=cause):
        agent.watch(Transition(0, 1, 0.5, 0.0, 1, False, False)._replace(**change))
    assert_same_state(agent, twin)
