"""Any Gymnasium task works, and each fault that other libraries' users report does not happen."""

import gymnasium
import numpy as np
import pytest
from gymnasium import spaces

import habitus
from habitus import Flat, FlatSweeping, Habs2007, InputError
from tests.tasks import Corridor, Mdp, assert_same_state, values_at

SPACES = {
    "discrete from -3": (spaces.Discrete(6, start=-3), lambda p: p - 3),
    "multi-discrete": (
        spaces.MultiDiscrete([3, 2], start=[5, -1]),
        lambda p: np.array([5 + p // 2, p % 2 - 1]),
    ),
    "multi-binary": (spaces.MultiBinary([2, 3]), lambda p: (np.arange(6) == p).reshape(2, 3)),
    "box": (spaces.Box(0, 5, (1,)), lambda p: np.float32([p])),
    "integer box": (spaces.Box(-128, 127, (2,), np.int8), lambda p: np.int8([p, -p])),
    "unbounded box": (spaces.Box(-np.inf, np.inf, (1,)), lambda p: np.float32([1000 + p / 100])),
    "1e38 box": (spaces.Box(-1e38, 1e38, (2,)), lambda p: np.float32([p, 0])),
    "wide box": (spaces.Box(0, 1, (12,)), lambda p: np.float32(np.arange(12) // 2 == p)),
    "tuple": (
        spaces.Tuple([spaces.Discrete(3), spaces.Box(0, 1, ())]),
        lambda p: (p // 2, np.float32(p % 2)),
    ),
    "dict with text": (
        spaces.Dict(say=spaces.Text(9), at=spaces.Dict(x=spaces.Discrete(6))),
        lambda p: {"say": "go right", "at": {"x": p}},
    ),
}


@pytest.mark.parametrize("name", SPACES)
def test_every_space_is_learned_saved_and_batched(name, tmp_path):
    space, show = SPACES[name]
    agent = Flat(Corridor(space, show, first_action=7), gamma=0.8, epsilon=0.3).learn(8000)
    assert habitus.evaluate(agent, episodes=2).lengths.tolist() == [5, 5]

    agent.save(tmp_path / "agent")
    batch = gymnasium.vector.utils.create_empty_array(space, 2)
    batch = gymnasium.vector.utils.concatenate(space, [show(1), show(3)], batch)
    assert habitus.load(tmp_path / "agent").predict(batch, deterministic=True)[0].tolist() == [8, 8]


def test_an_environment_may_reuse_one_buffer():
    space, buffer = spaces.MultiDiscrete([6]), np.zeros(1, int)

    def reuse(position):
        buffer[0] = position
        return buffer

    reusing, fresh = (
        Habs2007(Corridor(space, show), abstraction=lambda x: x // 3)
        for show in (reuse, lambda p: np.array([p]))
    )
    moves = []
    reusing.watchers.append(lambda step: moves.append(step.next_observation - step.observation))
    assert_same_state(reusing.learn(500), fresh.learn(500))
    assert np.any(moves)


class Masked(Mdp):
    """Action 2 is never allowed, so its optimistic start would lure a careless max."""

    def reset(self, **arguments):
        return super().reset(**arguments)[0], {"action_mask": np.int8([1, 1, 0])}

    def step(self, action):
        assert action != 2
        return *super().step(action)[:4], {"action_mask": np.int8([1, 1, 0])}


@pytest.mark.parametrize("kind", [Flat, FlatSweeping])
def test_masks_hold_in_the_bootstrap_in_evaluation_and_in_a_predict_that_has_none(kind):
    agent = kind(Masked(0), gamma=0.5, epsilon=1, initial_value=100).learn(5000)
    allowed = Mdp(0)
    allowed.next, allowed.rewards = allowed.next[:, :2], allowed.rewards[:, :2]
    values = np.array([values_at(agent, state) for state in range(6)])
    np.testing.assert_allclose(values[:, :2], allowed.exact(0.5), atol=1e-3)
    assert habitus.evaluate(agent, episodes=1, max_steps=50).lengths == 50
    assert 2 not in agent.predict(np.arange(6), deterministic=True)[0]


def test_evaluation_ends_on_a_task_with_no_time_limit():
    with pytest.warns(UserWarning, match="no time limit"):
        assert habitus.evaluate(Flat("CliffWalking-v1"), episodes=1).lengths == 10_000


@pytest.mark.filterwarnings("error")
def test_evaluation_finds_a_time_limit_that_was_applied_by_hand():
    env = gymnasium.Wrapper(gymnasium.wrappers.TimeLimit(Mdp(0), 12_000))
    assert habitus.evaluate(Flat(env), episodes=1).lengths == 12_000


def test_learn_takes_exactly_the_steps_asked_in_however_many_calls():
    short, long = Flat(Corridor()), Flat(Corridor()).learn(1e3)
    for _ in range(1000):
        short.learn(1)
    assert short.env.total_steps == long.env.total_steps == 1000
    assert_same_state(short, long)


def test_evaluating_on_the_training_environment_does_not_corrupt_training():
    env = Mdp(0)
    agent = Flat(env, gamma=0.5, epsilon=1, lam=0, step_size=1)
    for _ in range(300):
        habitus.evaluate(agent.learn(7), env, episodes=1, max_steps=3)
    np.testing.assert_allclose([values_at(agent, s) for s in range(6)], env.exact(0.5), atol=1e-4)


def test_an_id_from_a_package_says_how_to_import_it():
    with pytest.raises(InputError, match="package:Nowhere-v0"):
        Flat("Nowhere-v0")
    with pytest.raises(InputError, match="no_such_module"):
        Flat("no_such_module:Nowhere-v0")
    assert Flat("minigrid:MiniGrid-Empty-5x5-v0").learn(10).steps == 10


@pytest.mark.parametrize(
    ("space", "good", "bad", "message"),
    [
        (spaces.Discrete(6), 0, 6, "outside its space"),
        (spaces.Discrete(6), 0, 1.5, "whole numbers"),
        (spaces.MultiDiscrete([2, 2]), [0, 0], [0, 2], r"observation\[1\] is 2"),
        (spaces.Box(0, 1, (2,)), [0, 0], [0, np.inf], "finite"),
        (spaces.Box(0, 1, (2,)), [0, 0], [0], "shape"),
        (spaces.Box(0, 1, (2,)), [0, 0], None, "does not match"),
        (spaces.Box(-np.inf, np.inf, (1,)), [0], [np.nan], "finite"),
        (spaces.Box(-np.inf, np.inf, (1,)), [0], [np.inf], "finite"),
        (spaces.Box(-np.inf, np.inf, (1,)), [0], [-9999], "marker"),
        (spaces.Dict(x=spaces.Discrete(2)), {"x": 0}, {"y": 0}, "x does not match"),
    ],
)
def test_a_bad_observation_is_refused_and_harms_nothing(space, good, bad, message):
    env = Corridor(space, lambda position: good)
    agent = Flat(env).learn(200)
    before = values_at(agent, good)
    env.show = lambda position: bad
    with pytest.raises(InputError, match=message):
        agent.learn(1)
    np.testing.assert_array_equal(values_at(agent, good), before)
    env.show = lambda position: good
    assert agent.learn(10).steps == 210


@pytest.mark.parametrize(
    ("attempt", "message"),
    [
        (lambda: Flat("Pendulum-v1"), "Discrete actions"),
        (lambda: Flat("Taxi-v4", epsilom=0.1), "Did you mean 'epsilon'"),
        (lambda: Flat("Taxi-v4", epsilon=2), "epsilon cannot be 2"),
        (lambda: Flat("Taxi-v4", seed=-1), "seed"),
        (lambda: Flat("Taxi-v4").learn(-5), "steps"),
        (lambda: Flat("maze", features=["radr"]), "Did you mean 'radar'"),
        (lambda: Flat(Corridor(spaces.Text(3))), "not supported"),
        (lambda: Flat(Corridor(spaces.Box(0, 1, (400, 400)))), "100,000"),
        (lambda: FlatSweeping("CartPole-v1"), "real numbers"),
        (lambda: Habs2007("Taxi-v4"), "needs an abstraction"),
        (lambda: Habs2007("Taxi-v4", abstraction=lambda x: "far"), "must return"),
        (
            lambda: Habs2007(Corridor(), abstraction=lambda x: [np.nan if x else 0]).learn(99),
            "finite",
        ),
        (
            lambda: Habs2007(Corridor(), abstraction=lambda x: [0] * (1 + x)).learn(99),
            "changed length",
        ),
        (
            lambda: Flat(gymnasium.wrappers.TransformReward(Corridor(), lambda r: np.nan)).learn(1),
            "reward",
        ),
        (lambda: Flat(Corridor()).predict(0, action_masks=[0, 0]), "allows no action"),
        (lambda: Flat(Corridor()).predict(0, action_masks=[1]), "action_masks"),
        (lambda: habitus.evaluate(Flat("Taxi-v4"), "CartPole-v1"), "other spaces"),
    ],
)
def test_a_mistake_gets_one_clear_error(attempt, message):
    with pytest.raises(InputError, match=message):
        attempt()


def test_flat_solves_taxi_and_mountain_car():
    assert habitus.evaluate(Flat("Taxi-v4").learn(150_000), episodes=200).score > 6
    assert habitus.evaluate(Flat("MountainCar-v0").learn(80_000), episodes=30).score > -125
