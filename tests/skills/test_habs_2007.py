import numpy as np
import pytest

import habitus
from habitus import Habs2007
from habitus.options.skills.record import MATCHED, MISMATCHED, TIMED_OUT
from habitus.worlds.maze import Maze
from tests.tasks import Corridor, values_at


class Script(Corridor):
    """Whatever the agent does, it passes through these (position, reward) pairs."""

    def __init__(self, *moves, terminated=False):
        super().__init__()
        self.moves, self.terminated = moves, terminated

    def step(self, action):
        self.steps += 1
        last = self.steps == len(self.moves)
        return (
            *self.moves[self.steps - 1],
            last and self.terminated,
            last and not self.terminated,
            {},
        )


def one_episode(script, winner, timeout=9):
    """Skill 0 runs. `winner` is the skill whose centre is nearest to moving right."""
    agent = Habs2007(
        script,
        abstraction=lambda position: position // 3,
        high={"step_size": 1, "gamma": 0.5, "initial_value": 8},
        skills={"count": 2, "timeout": timeout, "step_size": 1, "k": 1, "timeout_reward": -0.1},
    )
    agent.layer.above.learner.mask[1] = False
    agent.layer.clusters.centres[:, 0] = np.where(np.arange(2) == winner, 0.5, -0.5)
    return agent.learn(len(script.moves))


def high_value(agent):
    return values_at(agent, 0, agent.layer.above.learner)[0]


def learned_by_skills(agent):
    cells = agent.layer.skills.values.cells
    return cells[cells != 0].tolist()


def test_a_match_earns_1_and_moves_the_centre_and_the_high_level_gets_the_sum():
    agent = one_episode(Script((1, 2.0), (2, 3.0), (3, 5.0), terminated=True), winner=0)
    assert learned_by_skills(agent) == [1]
    assert agent.layer.clusters.centres.ravel().tolist() == [0.525, -0.5]
    assert agent.layer.record.latest("outcomes").tolist() == [MATCHED]
    assert high_value(agent) == 10


def test_another_skills_behaviour_earns_kappa_r_and_moves_no_centre():
    agent = one_episode(Script((1, 0.0), (3, 0.0)), winner=1)
    assert learned_by_skills(agent) == [-0.3]
    assert agent.layer.clusters.centres.ravel().tolist() == [-0.5, 0.5]
    assert agent.layer.record.latest("outcomes").tolist() == [MISMATCHED]


def test_a_timeout_earns_kappa_f():
    agent = one_episode(Script((1, 0.0), (2, 0.0)), winner=0, timeout=2)
    assert learned_by_skills(agent) == [-0.1]
    assert agent.layer.record.latest("outcomes").tolist() == [TIMED_OUT]


def test_a_time_limit_in_the_middle_of_a_skill_punishes_nobody_and_bootstraps():
    agent = one_episode(Script((1, 0.0), (2, 1.0)), winner=0)
    assert learned_by_skills(agent) == []
    assert high_value(agent) == 1 + 0.5 * 8


def test_it_solves_the_maze_with_the_six_skills():
    agent = Habs2007("maze", seed=7).learn(6_000_000)
    assert habitus.evaluate(agent).score > 0.7
    assert sorted(agent.skill_names) == sorted(Maze.action_names)


def test_neural_skills_and_high_level_learn_to_clean():
    agent = Habs2007("cleaner", seed=7)
    before = habitus.evaluate(agent, episodes=10).score
    assert habitus.evaluate(agent.learn(2_000_000), episodes=10).score > max(15, 3 * before)


def test_predict_keeps_a_skill_running_until_episode_start_clears_it():
    agent = Habs2007(Corridor(), abstraction=lambda position: position // 3)
    rows = np.zeros(40, int)
    _, first = agent.predict(rows)
    _, second = agent.predict(rows + 1, first, episode_start=np.arange(40) >= 20)
    assert (second[:20, 0] == first[:20, 0]).all() and (second[20:, 0] != first[20:, 0]).any()
    _, arrived = agent.predict(rows + 3, first)
    assert (arrived[:, 0] != first[:, 0]).any()


def test_an_abstraction_that_changes_every_step_is_reported():
    with pytest.warns(UserWarning, match="Coarsen"):
        Habs2007("CartPole-v1", abstraction=lambda observation: observation).learn(2000)
