"""What every agent promises. A new entry in `AGENTS` is tested here with no further work."""

import gymnasium
import numpy as np
import pytest

import habitus
from habitus.agents.registry import AGENTS, agent_class
from habitus.core.settings import dotted
from habitus.worlds.four_rooms import FourRooms
from tests.tasks import Mdp, assert_same_state


@pytest.fixture(params=AGENTS)
def make(request):
    return lambda env="four-rooms", **more: habitus.make_agent(request.param, env, **more)


def test_it_learns(make):
    agent = make()
    before = habitus.evaluate(agent, episodes=200).score
    after = habitus.evaluate(agent.learn(200_000), episodes=200).score
    assert before < 0.35 < 0.5 < after


def test_the_two_drivers_agree(make):
    compiled, wrapped = make(seed=3), make(gymnasium.Wrapper(FourRooms()), seed=3)
    assert compiled.runs_compiled(compiled.env) and not wrapped.runs_compiled(wrapped.env)
    assert_same_state(compiled.learn(3000), wrapped.learn(3000))
    results = [habitus.evaluate(compiled, env, 3) for env in (compiled.env, wrapped.env)]
    np.testing.assert_array_equal(*results)


def test_many_short_calls_equal_one_long_one_whatever_happens_between(make):
    broken = make()
    for steps in [1, 0, 2, 97, 400, 1500]:
        habitus.evaluate(broken.learn(steps), episodes=1)
        broken.predict(FourRooms().reset(seed=steps)[0])
    assert broken.steps == 2000
    assert_same_state(broken, make().learn(2000))


def test_saving_and_loading_changes_nothing(make, tmp_path):
    make(seed=1).learn(5003).save(tmp_path / "half")
    habitus.load(tmp_path / "half").learn(4997).save(tmp_path / "resumed")
    make(seed=1).learn(10_000).save(tmp_path / "unbroken")
    assert (tmp_path / "resumed").read_bytes() == (tmp_path / "unbroken").read_bytes()


def test_seeds_matter(make):
    def actions(seed):
        taken, agent = [], make(Mdp(0), seed=seed, **needed)  # The task itself draws nothing.
        agent.watchers.append(lambda step: taken.append(step.action))
        agent.learn(500)
        return taken

    needed = {"abstraction": lambda state: state // 2} if make().name == "habs-2007" else {}
    assert actions(1) == actions(1) != actions(2)


def test_a_batch_gets_the_answers_of_its_rows(make):
    agent = make().learn(20_000)
    rows = [FourRooms().reset(seed=seed)[0] for seed in range(4)]
    batch = {key: np.stack([row[key] for row in rows]) for key in rows[0]}
    actions, _ = agent.predict(batch, deterministic=True)
    singles = [agent.predict(row, deterministic=True)[0] for row in rows]
    assert actions.tolist() == singles and all(type(action) is int for action in singles)


def test_masks_are_obeyed(make):
    agent, observation = make().learn(1000), FourRooms().reset(seed=0)[0]
    for allowed in range(4):
        for deterministic in (False, True):
            mask = np.arange(4) == allowed
            assert agent.predict(observation, None, None, deterministic, mask)[0] == allowed


def test_watchers_see_every_step_and_change_nothing(make):
    agent, seen = make().learn(50), []
    agent.watchers.append(seen.append)
    assert_same_state(agent.learn(450), make().learn(500))
    assert len(seen) == 450 and all(0 < step.probability <= 1 for step in seen)
    moves = [step.next_observation["position"] - step.observation["position"] for step in seen]
    assert np.abs(moves).sum(axis=1).max() == 1


@pytest.mark.parametrize("name", AGENTS)
def test_its_search_space_names_real_settings(name):
    kind = agent_class(name)
    assert kind.tunable and set(kind.tunable) <= set(dotted(kind.Settings().model_dump()))
    for key, choices in kind.tunable.items():
        for value in choices:
            kind.Settings.parse({key: value})
