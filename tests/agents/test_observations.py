"""Observations as real tasks give them: with wrong bounds, huge integers and unusual keys."""

import enum
from collections import OrderedDict

import gymnasium
import numpy as np
import pytest
from gymnasium import spaces
from hypothesis import given
from hypothesis import strategies as st

import habitus
from habitus import Engine, Flat, FlatSweeping, Habs, InputError, Subgoal
from habitus.features.integers import LargeIntegers
from habitus.worlds.four_rooms import FourRooms
from tests.tasks import Lock, assert_same_state, opens_the_lock


def real(low, high, shift=0.0, columns=1):
    return spaces.Box(low, high, (columns,)), lambda p: np.float32([shift + p] * columns)


def beside_a_real(low, high, shift):
    space = spaces.Tuple([spaces.Box(low, high, (), np.int64), spaces.Box(0, 1, ())])
    return space, lambda p: (shift + p, 0.5)


BOUNDS = {
    "loose": real(0, 1e6),
    "somewhat loose": real(-100, 100),
    "loose, far from zero": real(-1e6, 1e6, shift=5000),
    "tight": real(0, 1),
    "elsewhere": real(0, 1, shift=-5000),
    "tight integers": (spaces.Box(0, 2, (1,), np.int64), lambda p: np.array([p])),
    "loose integers": beside_a_real(-(10**6), 10**6, 777),
}


@pytest.mark.parametrize("agent", ["flat", "opaca", "engine", "habs"])
@pytest.mark.parametrize("bounds", BOUNDS)
def test_wrong_bounds_do_not_stop_learning(agent, bounds, tmp_path):
    habitus.make_agent(agent, Lock(*BOUNDS[bounds])).learn(12_000).save(tmp_path / "agent")
    assert opens_the_lock(habitus.load(tmp_path / "agent"), Lock(*BOUNDS[bounds]))


def test_glitches_do_not_flatten_a_column_with_good_bounds():
    rng = np.random.default_rng(0)
    glitchy = Lock(spaces.Box(0, 6, (1,)), lambda p: [3e38 if rng.random() < 0.05 else p])
    agent = Flat(glitchy).learn(20_000)
    assert opens_the_lock(agent, Lock(*real(0, 6)))
    assert agent.predict([-1e9], deterministic=True)[0] == Lock.code[0]


def test_a_table_that_outgrows_its_space_still_plans_towards_goals():
    assert opens_the_lock(Engine(Lock(*BOUNDS["tight integers"]), planning={"goals": 1}).learn(999))


def test_the_limit_on_numbers_counts_all_fields_together():
    space = spaces.Tuple([spaces.Box(0, 1, (60_000,))] * 2)
    with pytest.raises(InputError, match="100,000"):
        Flat(Lock(space))


def test_dropped_text_is_named():
    with pytest.warns(UserWarning, match="text: say"):
        Flat(Lock(spaces.Dict(say=spaces.Text(9), at=spaces.Discrete(7))))


LARGE = {
    "int64": (spaces.Box(-(2**63), 2**63 - 1, (1,), np.int64), lambda p: np.int64([p - 2**62])),
    "uint64": (spaces.Box(0, 2**64 - 1, (1,), np.uint64), lambda p: np.uint64([2**64 - 7 + p])),
    "discrete": (spaces.Discrete(2**62), lambda p: 2**60 + p),
}


@pytest.mark.parametrize("agent", ["flat", "flat-sweeping", "opaca", "engine", "habs"])
@pytest.mark.parametrize("kind", LARGE)
def test_neighbouring_large_integers_are_different_states(agent, kind, tmp_path):
    habitus.make_agent(agent, Lock(*LARGE[kind])).learn(5000).save(tmp_path / "agent")
    assert opens_the_lock(habitus.load(tmp_path / "agent"), Lock(*LARGE[kind]))


def test_a_function_may_return_integers_of_any_size():
    assert opens_the_lock(FlatSweeping(Lock(), features=lambda p: [2**127 + p, -1]).learn(500))


def test_goals_and_forecasts_hold_large_integers_exactly():
    goal = Subgoal({"observation": 2**60 + 3}, name="third")
    engine = Engine(Lock(*LARGE["discrete"]), options=[goal]).learn(5000)
    assert list(engine.ask("third", 2**60).outcomes) == [2**60 + 3]


@given(st.lists(st.integers(-(2**130), 2**130)), st.integers(-(2**70), 2**70))
def test_every_integer_gets_a_float_of_its_own(scattered, first):
    integers, table = {*scattered, *range(first, first + 300)}, LargeIntegers()
    assert {table.to_number(table.to_float(integer)) for integer in integers} == integers
    assert LargeIntegers(table.floats).floats == table.floats


class Sensor(enum.Enum):
    PLACE = 1


class Channel(enum.IntEnum):
    PLACE = 4


@pytest.mark.parametrize("key", [np.int64(3), Sensor.PLACE, Channel.PLACE, ("arm", np.int8(2))])
def test_any_key_saves_loads_and_may_come_in_any_order(key, tmp_path):
    fields = [(key, spaces.Discrete(7)), ("other", spaces.Discrete(2))]
    forwards, backwards = (
        Lock(spaces.Dict(OrderedDict(order)), lambda p: {key: p, "other": 1})
        for order in (fields, fields[::-1])
    )
    FlatSweeping(forwards).learn(500).save(path := tmp_path / "agent")
    assert opens_the_lock(habitus.load(path, env=backwards).learn(100))
    batch = {key: np.arange(6), "other": np.ones(6)}
    assert tuple(habitus.load(path).predict(batch, deterministic=True)[0]) == Lock.code

    FlatSweeping(forwards, features=lambda x: x[key]).learn(500).save(path)
    with pytest.raises(InputError, match="not the one"):
        habitus.load(path, features=lambda x: x[key] % 4)


def test_skills_and_worlds_take_keys_in_another_order(tmp_path):
    fields = list(FourRooms().observation_space.items())
    turned = gymnasium.Wrapper(FourRooms())
    turned.observation_space = spaces.Dict(OrderedDict(fields[::-1]))
    FlatSweeping(turned, features=["position"]).learn(20_000).save(tmp_path / "agent")
    scores = [
        habitus.evaluate(habitus.load(tmp_path / "agent", env=env), episodes=5).lengths
        for env in (turned, FourRooms())
    ]
    np.testing.assert_array_equal(*scores)

    def adopted(env):
        agent = Habs(env, skill_features=None)
        agent.adopt_skills(source)
        return agent.learn(300)

    source = Habs("four-rooms", skill_features=None).learn(1000)
    assert_same_state(adopted(turned), adopted(FourRooms()))


def test_the_lander_lands():
    pytest.importorskip("Box2D")
    agent = Habs("LunarLander-v3").learn(100_000)
    assert habitus.evaluate(agent, episodes=30).score > 200


class OldStep(Lock):
    def step(self, action):
        return *super().step(action)[:3], {}


class OldReset(Lock):
    def reset(self, **_):
        return super().reset()[0]


class Unseeded(Lock):
    def reset(self):
        return super().reset()


class NoInfo(Lock):
    def step(self, action):
        return *super().step(action)[:4], None


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("kind", [OldStep, OldReset, Unseeded, NoInfo])
@pytest.mark.parametrize("made", [False, True])
def test_another_api_gets_a_clear_error(kind, made):
    spec = gymnasium.envs.registration.EnvSpec("Odd-v0", kind, max_episode_steps=9)
    for use in (lambda agent: agent.learn(5), habitus.evaluate):
        with pytest.raises(InputError, match=r"Gymnasium's API.*info is a dict"):
            use(Flat(gymnasium.make(spec) if made else kind()))


def test_an_environments_own_error_is_left_as_it_is():
    with pytest.raises(TypeError, match="len"):
        Flat(Lock(show=lambda position: len(position))).learn(1)
