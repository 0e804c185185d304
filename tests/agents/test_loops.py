"""The user's own loop, and vector environments."""

import gymnasium
import numpy as np
import pytest
from gymnasium import spaces
from gymnasium.vector import AsyncVectorEnv, AutoresetMode, SyncVectorEnv

import habitus
from habitus import Engine, Flat, FlatSweeping, Habs, InputError, Opaca, Option, Spaces, Transition
from habitus.agents.registry import AGENTS
from habitus.control.chooser import NO_ACTION
from tests.tasks import Corridor, Lock, Mdp, assert_same_state, opens_the_lock, values_at

NETWORK = {"habit.approximator": "network"}


def thirds(position):
    return int(position) // 3


def settings_for(name):
    return {"abstraction": thirds} if name == "habs-2007" else {}


def drive(agent, env, steps, seed):
    action = None
    for _ in range(steps):
        if action is None:
            action, seed = agent.start(env.reset(seed=seed)[0]), None
        observation, reward, terminated, truncated, _ = env.step(action)
        action = agent.step(reward, observation, terminated, truncated)
    return agent


@pytest.mark.parametrize("name", AGENTS)
def test_an_own_loop_gives_exactly_what_learn_gives(name):
    env, settings = gymnasium.make("FrozenLake-v1"), {"seed": 3, **settings_for(name)}
    own = habitus.make_agent(name, Spaces(env.observation_space, env.action_space), **settings)
    usual = habitus.make_agent(name, "FrozenLake-v1", **settings)
    assert_same_state(drive(own, env, 1500, 3), usual.learn(1500))


def test_an_own_loop_discovers_an_abstraction_at_the_same_steps():
    env = gymnasium.make("MountainCar-v0")
    own = drive(Habs(Spaces(env.observation_space, env.action_space)), env, 2100, 0)
    assert own.discovered()
    assert_same_state(own, Habs("MountainCar-v0").learn(2100))


def test_step_needs_an_episode_and_bad_input_teaches_nothing():
    agent = Flat(Spaces(spaces.Discrete(3), spaces.Discrete(2, start=5)))
    with pytest.raises(InputError, match="Call start"):
        agent.step(0, 1)
    assert agent.start(0, action_mask=[0, 1]) == 6
    for reward, observation in ((np.nan, 1), (0, 3)):
        with pytest.raises(InputError):
            agent.step(reward, observation)
    assert agent.steps == 0 and agent.step(1, 2, terminated=True) is None
    with pytest.raises(InputError, match="Call start"):
        agent.step(0, 1)
    for call in (lambda: agent.learn(1), lambda: habitus.evaluate(agent)):
        with pytest.raises(InputError, match="start and step"):
            call()


def test_learn_and_an_own_loop_do_not_continue_each_others_episodes():
    agent, seen = Opaca(Corridor(length=30)).learn(5), []
    agent.watchers.append(seen.append)
    agent.start(20)
    agent.step(0, 21)
    agent.learn(1)
    assert [step.observation for step in seen] == [20, 0]
    with pytest.raises(InputError, match="Call start"):
        agent.step(0, 22)


def test_a_refused_start_does_not_let_step_continue_the_episode_of_learn():
    agent = Opaca(Corridor(length=30)).learn(5)
    with pytest.raises(InputError, match="outside its space"):
        agent.start(99)
    with pytest.raises(InputError, match="Call start"):
        agent.step(0, 21)
    assert_same_state(agent.learn(100), Opaca(Corridor(length=30)).learn(105))


def corridors(kind=SyncVectorEnv, mode=AutoresetMode.NEXT_STEP):
    makers = [lambda limit=limit: Corridor(limit=limit) for limit in (3, 7, 40)]
    return kind(makers, autoreset_mode=mode)


@pytest.mark.parametrize("limit", [None, 6])
@pytest.mark.parametrize("mode", AutoresetMode)
@pytest.mark.parametrize("kind", [SyncVectorEnv, AsyncVectorEnv])
def test_copies_give_no_false_transition(kind, mode, limit):
    env, seen = corridors(kind, mode), []
    agent = FlatSweeping(env, episode_limit=limit, epsilon=1)
    agent.watchers.append(seen.append)
    agent.learn(1).learn(1000).learn(999)
    env.close()
    assert len(seen) == agent.steps == 2000
    for step in seen:
        assert step.next_observation == max(step.observation + 2 * step.action - 1, 0)
        assert step.reward == step.terminated == (step.next_observation == 5)
    assert sum(step.truncated for step in seen) > 200
    expected = [0.99 ** (4 - position) for position in range(5)]
    np.testing.assert_allclose([values_at(agent, s)[1] for s in range(5)], expected, rtol=1e-3)


def scattered(seed):
    """Copies of one task that are out of step, since each has its own time limit."""
    limit = gymnasium.wrappers.TimeLimit
    return SyncVectorEnv([lambda n=n: limit(Mdp(seed), 17 + 6 * n) for n in range(4)])


@pytest.mark.parametrize("approximator", ["table", "linear"])
def test_each_copy_has_its_own_trace(approximator):
    settings = {"gamma": 0.8, "lam": 0.9, "epsilon": 0.9, "step_size": 0.3}
    agent = Flat(scattered(0), approximator=approximator, **settings).learn(20_000)
    learned = [values_at(agent, state) for state in range(6)]
    np.testing.assert_allclose(learned, Mdp(0).exact(0.8), atol=0.02)


def test_replay_follows_each_copy_through_the_shared_memory():
    habit = {"habit.k": 1, "habit.lam": 0, "habit.epsilon": 0.5, "habit.memory": 1000}
    plain = {"habit.curiosity": 0, "habit.recall": 0, "exploring_share": 0, "skills.most": 0}
    agent = Habs(scattered(0), gamma=0.5, **NETWORK, **habit, **plain).learn(8000)
    replay = agent.machine.habit.learner
    assert replay.gaps.any() and NO_ACTION in replay.taken
    learned = [values_at(agent, state, replay) for state in range(6)]
    np.testing.assert_allclose(learned, Mdp(0).exact(0.5), atol=0.05)


def test_dyna_and_the_models_follow_each_copy():
    settings = {"gamma": 0.5, "epsilon": 1, "approximator": "linear", "planning.memory": 500}
    agent = Engine(scattered(0), options=[Option(0, False)], **settings).learn(10_000)
    task = Mdp(0)
    q = [sum(agent.estimates(state)[:2]) for state in range(6)]
    np.testing.assert_allclose(q, task.exact(0.5), atol=0.05)
    exact = np.linalg.solve(np.eye(6) - 0.5 * np.eye(6)[task.next[:, 0]], task.rewards[:, 0])
    np.testing.assert_allclose([agent.ask(0, s).reward for s in range(6)], exact, atol=0.05)


def test_skills_are_credited_within_their_own_copy():
    env = SyncVectorEnv([lambda n=n: Corridor(length=12, limit=30 + n) for n in range(4)])
    layer = Habs(env, abstraction=thirds).learn(4000).layer
    np.testing.assert_allclose(np.sort(layer.clusters.centres[:3, 0]), [-1, 0, 1], atol=0.01)
    model, places = layer.above.novelty.model, layer.above.novelty.place_of
    moves = places[model.targets[: model.edges]] - places[model.sources[: model.edges] // 16]
    assert layer.clusters.used == 3 and np.abs(moves).max() == 1


@pytest.mark.parametrize("name", AGENTS)
def test_every_agent_learns_from_copies_and_is_saved(name, tmp_path):
    settings = {"abstraction": int, "skills.count": 2} if name == "habs-2007" else {}
    habitus.make_agent(name, SyncVectorEnv([Lock] * 4), **settings).learn(8000).save(tmp_path / "a")
    functions = {"abstraction": int} if settings else {}
    agent = habitus.load(tmp_path / "a", env=SyncVectorEnv([Lock] * 2), **functions).learn(500)
    assert opens_the_lock(agent, Lock())
    with pytest.raises(InputError, match="No single copy"):
        habitus.evaluate(agent)


@pytest.mark.parametrize("mode", AutoresetMode)
def test_each_copys_mask_is_obeyed(mode):
    env, seen = gymnasium.make_vec("Taxi-v4", 3, "sync", {"autoreset_mode": mode}), []
    agent = Flat(env)
    agent.watchers.append(seen.append)
    agent.learn(2000)
    allowed = env.envs[0].unwrapped.action_mask
    assert all(allowed(step.observation)[step.action] for step in seen)
    assert all((allowed(step.next_observation) == step.next_mask).all() for step in seen)


def test_a_made_vector_gives_a_copy_to_evaluate_in_and_its_worlds_preset():
    agent = Flat(gymnasium.make_vec("CartPole-v1", 4, max_episode_steps=9)).learn(100)
    assert habitus.evaluate(agent, episodes=20).lengths.max() == 9
    assert Flat(gymnasium.make_vec("habitus/FourRooms-v0", 2)).settings.features == ("position",)
    with pytest.raises(InputError, match="reset one by one"):
        Flat(gymnasium.make_vec("CartPole-v1", 4), episode_limit=5).learn(1)


def test_watching_between_batches_makes_no_false_transition():
    agent = Engine(corridors(), epsilon=1, planning={"optimism": 0})
    for _ in range(200):
        agent.learn(4).watch(Transition(4, 1, 1.0, 1.0, 5, True, False))
    q = [sum(agent.estimates(position)[:2])[1] for position in range(5)]
    np.testing.assert_allclose(q, 0.99 ** np.arange(5)[::-1], rtol=1e-3)
