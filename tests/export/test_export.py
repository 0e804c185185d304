"""onnxruntime, in a process of its own, must choose what the agent's habit chooses."""

import json
import pickle
import subprocess
import sys
import warnings
from pathlib import Path

import gymnasium
import ndonnx as ndx
import numpy as np
import onnx
import pytest
from gymnasium import spaces
from gymnasium.vector.utils import batch_space, concatenate, create_empty_array
from minigrid.wrappers import ImgObsWrapper

import habitus
from habitus import Engine, Flat, FlatSweeping, Habs, Opaca, Option
from habitus.agents.export.states import bits
from habitus.agents.unified.turns import HABITUAL, PLANNED
from habitus.worlds.small import TMaze
from tests.tasks import Lock


@pytest.fixture(scope="module")
def runtime():
    command = [sys.executable, Path(__file__).with_name("deployed.py")]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:

        def run(path, feeds):
            pickle.dump((str(path), feeds), process.stdin)
            process.stdin.flush()
            return pickle.load(process.stdout)

        yield run


@pytest.fixture
def path(tmp_path):
    return tmp_path / "policy.onnx"


def input_names(path):
    return [each.name for each in onnx.load(path).graph.input]


def habit_of(agent):
    return agent.habit() if hasattr(agent, "habit") else agent


def batched(space, observations):
    return concatenate(space, observations, create_empty_array(space, len(observations)))


def episode(policy, env, seed, limit=60):
    """The observations of one episode, each as a batch."""
    observation, state, seen = env.reset(seed=seed)[0], None, []
    for _ in range(limit):
        seen.append(batched(env.observation_space, [observation]))
        action, state = policy.predict(observation, state, deterministic=True)
        observation, _, terminated, truncated, _ = env.step(action)
        if terminated or truncated:
            break
    return seen


def at_random(space, count=100):
    """Steps of many streams at once. Observations come again, which a memory must notice."""
    space = batch_space(space, count)
    space.seed(0)
    first, second = space.sample(), space.sample()
    return [first, second, first, first, second]


def as_feed(batch):
    return dict(batch) if isinstance(batch, dict) else {"observation": batch}


def assert_agrees(runtime, path, policy, steps, feed=as_feed, masks=None):
    """Returns all the actions."""
    extra = {} if masks is None else {"action_mask": masks}
    answers, state = runtime(path, [feed(batch) | extra for batch in steps]), None
    for batch, (actions, *memory) in zip(steps, answers, strict=True):
        expected, state = policy.predict(batch, state, deterministic=True, action_masks=masks)
        np.testing.assert_array_equal(actions, expected, strict=True)
        assert bool(memory) == (state is not None)
        if memory:
            np.testing.assert_allclose(memory[0], state, atol=1e-5)
    return np.concatenate([answer[0] for answer in answers])


def assert_exports(runtime, path, agent, feed=as_feed):
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        warnings.filterwarnings("ignore", "This agent still acts|Your features|The file does not")
        agent.export(path)
    onnx.checker.check_model(path, full_check=True)
    policy, env = habit_of(agent), agent.env
    runs = [episode(policy, env, 0), episode(policy, env, 1), at_random(env.observation_space)]
    actions = np.concatenate([assert_agrees(runtime, path, policy, run, feed) for run in runs])
    assert len(set(actions)) > 1, "A policy that has one answer tests nothing."


class Shifted(gymnasium.Wrapper):
    """Neither its observations nor its actions start at 0, and most states are never seen."""

    def __init__(self):
        super().__init__(Lock(spaces.Discrete(20, start=-5), lambda position: position - 3))
        self.action_space = spaces.Discrete(3, start=-1)

    def step(self, action):
        return self.env.step(action + 1)


def mixed():
    """Every kind of column, with bounds that the readings leave or that are missing."""
    space = spaces.Dict(
        code=spaces.MultiDiscrete([7, 3], start=[2, -1]),
        count=spaces.Box(-np.inf, np.inf, (1,), np.int64),
        level=spaces.Box(0, 255, (1,), np.uint8),
        place=spaces.Box(np.array([-1, -np.inf]), np.array([1, np.inf]), dtype=np.float64),
    )

    def show(at):
        values = [at + 2, at % 3 - 1], [-1000 * at], [40 * at], [at / 4, -(at**2) / 7]
        return {k: np.array(v, space[k].dtype) for k, v in zip(space, values, strict=True)}

    return Lock(space, show)


def minigrid():
    return ImgObsWrapper(gymnasium.make("MiniGrid-Empty-Random-5x5-v0"))


def cartpole():
    return gymnasium.make("CartPole-v1")


@pytest.mark.parametrize(
    ("kind", "make_env", "settings"),
    [
        (Habs, Shifted, {}),
        (Habs, Shifted, {"habit": {"approximator": "network"}}),
        (Habs, cartpole, {}),
        (Habs, minigrid, {}),
        (Engine, Shifted, {}),
        (Engine, cartpole, {}),
        (Engine, cartpole, {"approximator": "network"}),
        (Opaca, mixed, {"approximator": "linear"}),
        (Opaca, cartpole, {"approximator": "raw"}),
        (Flat, minigrid, {"approximator": "table"}),
        (Flat, cartpole, {"approximator": "linear"}),
        (Flat, mixed, {"approximator": "linear", "features": "code,count,level"}),
        (Flat, mixed, {"approximator": "network"}),
        (FlatSweeping, Shifted, {}),
        (FlatSweeping, mixed, {"approximator": "table"}),
    ],
    ids=lambda value: getattr(value, "__name__", None) or json.dumps(value),
)
def test_the_file_acts_as_the_habit_does(runtime, path, kind, make_env, settings):
    assert_exports(runtime, path, kind(make_env(), **settings).learn(1500))
    if make_env is cartpole:
        assert path.stat().st_size < 200_000


@pytest.mark.parametrize("approximator", ["table", "linear"])
def test_predictions_are_carried_in_the_state(runtime, path, approximator):
    def take(arm):
        return lambda seen: arm if seen == TMaze.JUNCTION else TMaze.EAST

    options = [Option(take(TMaze.NORTH), termination=False, name="north")]
    agent = Engine(
        TMaze(),
        options=options,
        predictive_state=["north:reward", "north:steps"],
        approximator=approximator,
        gamma=0.9,
    )
    horde = agent.learn(3000).policy.state.predictive.predictors.horde
    horde.trace[:], horde.credit[:] = 0.5, 0.1  # Changes that are not yet in the weights.
    assert_exports(runtime, path, agent)
    assert input_names(path) == ["observation", "state"]


def test_advice_settles_a_tables_ties_unless_it_is_masked(runtime, path):
    agent, states = Habs(Lock(prize=0.0)).learn(500).habit(), np.arange(6)
    agent.machine.habit.advised[1:] = 2
    agent.export(path, action_mask=True)
    masks = np.array([[True, True, True], [False, True, False]] * 3)
    assert list(assert_agrees(runtime, path, agent, [states], masks=masks)) == [2, 1] * 3


def test_every_float_has_its_own_bits():
    powers = np.ldexp(1.0, np.arange(-1074, 100))
    near = np.concatenate([powers, np.nextafter(powers, 0), np.nextafter(powers, np.inf)])
    values = np.concatenate([near, -near, np.random.default_rng(0).normal(size=1000)])
    np.testing.assert_array_equal(
        bits(ndx.asarray(values)).unwrap_numpy(), (values + 0.0).view(np.uint64)
    )


@pytest.mark.parametrize(("dtype", "first"), [(np.int64, -(2**62)), (np.uint64, 2**63 + 2**62)])
def test_integers_beyond_a_float_stay_apart(runtime, path, dtype, first):
    space = spaces.Box(np.iinfo(dtype).min, np.iinfo(dtype).max, (1,), dtype)
    agent = FlatSweeping(Lock(space, lambda at: np.array([first + 5 - at], dtype))).learn(1000)
    agent.export(path)
    numbers = np.array([[first + 5 - at] for at in range(-3, 9)], dtype)
    actions = assert_agrees(runtime, path, agent, [numbers])
    assert tuple(actions) == (0, 0, 0, *Lock.code, 0, 0, 0)


def test_masks_are_remembered_or_given(runtime, path):
    agent, states = Flat("Taxi-v4").learn(5000), np.arange(500)
    agent.export(path)
    remembered = assert_agrees(runtime, path, agent, [states])
    agent.export(path, action_mask=True)
    unmasked = assert_agrees(runtime, path, agent, [states], masks=np.ones((500, 6), bool))
    assert (remembered != unmasked).any()


@pytest.mark.parametrize(("kind", "make_env"), [(Habs, mixed), (Opaca, mixed)])
def test_a_given_mask_is_obeyed(runtime, path, kind, make_env):
    agent = kind(env := make_env()).learn(500)
    with warnings.catch_warnings(action="ignore"):
        agent.export(path, action_mask=True)
    masks = np.arange(3) != np.random.default_rng(0).integers(3, size=(100, 1))
    assert_agrees(runtime, path, habit_of(agent), at_random(env.observation_space), masks=masks)


def test_masks_that_cannot_be_remembered_are_asked_for(path):
    env = mixed()
    env.action_masks = lambda: [1, 0, 1]
    agent = Opaca(env).learn(10)
    with pytest.warns(UserWarning, match="action_mask=True"):
        agent.export(path)
    with warnings.catch_warnings(action="error"):
        agent.export(path, action_mask=True)


def test_a_dicts_mask_is_obeyed_and_its_keys_avoid_the_files_own_names(runtime, path):
    space = spaces.Dict(
        action_mask=spaces.MultiBinary(3),
        pair=spaces.Tuple([spaces.Discrete(7), spaces.Discrete(2)]),
        state=spaces.Box(0, 1, (1,)),
    )

    def show(at):
        mask = np.int8(np.arange(3) != (Lock.code[at % 6] + 1) % 3)
        return {"action_mask": mask, "pair": (at, at % 2), "state": np.float32([at / 6])}

    def feed(batch):
        pair = {f"pair.{index}": part for index, part in enumerate(batch["pair"])}
        return {"action_mask": batch["action_mask"], "observation.state": batch["state"]} | pair

    agent = Habs(Lock(space, show), skills={"most": 0}, execute=False).learn(500)
    agent.export(path)
    steps = at_random(space)
    for batch in steps:
        batch["action_mask"][~batch["action_mask"].any(axis=1), 2] = 1
    assert_agrees(runtime, path, agent.habit(), steps, feed)


def test_a_features_function_is_left_to_the_caller(runtime, path):
    def features(observation):
        return observation[2] + observation[3] / 4, observation[1]

    def feed(batch):
        return {"observation": np.array([features(row) for row in batch], np.float64)}

    agent = Flat(cartpole(), features=features).learn(2000)
    with pytest.warns(UserWarning, match="features function cannot be exported"):
        agent.export(path)
    assert_exports(runtime, path, agent, feed)


def test_masks_of_hidden_observations_must_be_given(path):
    agent = Flat("Taxi-v4", features=lambda state: state // 4).learn(500)
    with pytest.warns(UserWarning, match="features function"):
        agent.export(path)
    assert input_names(path) == ["observation", "action_mask"]


def test_the_metadata_normalises_as_the_wrapper_does(runtime, path):
    env = gymnasium.wrappers.NormalizeObservation(cartpole())
    agent = Opaca(env).learn(2000)
    with pytest.warns(UserWarning, match="does not normalise"):
        agent.export(path)
    metadata = {entry.key: entry.value for entry in onnx.load(path).metadata_props}
    mean, var = (np.float32(json.loads(metadata[f"obs_rms0.{key}"])) for key in ("mean", "var"))
    env.update_running_mean = False
    raw = np.random.default_rng(0).normal(0, 0.1, (200, 4)).astype(np.float32)
    [[actions]] = runtime(path, [{"observation": (raw - mean) / np.sqrt(var + 1e-8)}])
    expected, _ = agent.predict(env.observation(raw), deterministic=True)
    np.testing.assert_array_equal(actions, expected)
    assert set(actions) == {0, 1}


@pytest.mark.parametrize(("approximator", "seen"), [("table", "real"), ("linear", "far")])
def test_a_loaded_agent_needs_no_environment(runtime, path, approximator, seen):
    """A table needs its reals unrounded, and tiles need their bins fitted to the loose bounds."""
    space = spaces.Dict(far=spaces.Box(0, 60_000, (1,), np.int64), real=spaces.Box(0, 1, (), float))
    env = Lock(space, lambda at: {"far": np.array([500 + 9 * at]), "real": np.array(at / 7)})
    agent = Flat(env, approximator=approximator, features=seen).learn(3000)
    agent.save(saved := path.with_suffix(".safetensors"))
    habitus.load(saved).export(path)
    real = np.float64 if approximator == "table" else np.float32
    steps = [batched(space, [env.show(at) for at in range(6)])]
    actions = assert_agrees(runtime, path, agent, steps, lambda x: x | {"real": real(x["real"])})
    assert tuple(actions) == Lock.code


def test_a_published_hierarchy_has_nothing_to_export(path):
    with pytest.raises(habitus.InputError, match="no flat policy"):
        habitus.Habs2007("maze").export(path)
    assert not path.exists()


@pytest.mark.parametrize("habit", ["table", "network"])
def test_a_habit_that_knows_nothing_yet_is_warned_of(path, habit):
    agent = Habs(Lock(prize=0.0), habit={"approximator": habit, "curiosity": 0}).learn(200)
    with pytest.warns(UserWarning, match="still acts through its options") as caught:
        agent.export(path)
    assert caught[0].filename == __file__
    with warnings.catch_warnings(action="error"):
        agent.habit().export(path)


def test_a_network_is_warned_of_while_its_options_earn_more(path):
    agent = Habs(Shifted(), habit={"approximator": "network"}).learn(500)
    turns = agent.machine.turns
    turns.counts[:], turns.earnings[PLANNED], turns.earnings[HABITUAL] = 1, 1.0, 0.5
    with pytest.warns(UserWarning, match="earned more"):
        agent.export(path)
    turns.earnings[HABITUAL] = 1.0
    with warnings.catch_warnings(action="error"):
        agent.export(path)


def test_a_table_is_warned_of_until_it_has_met_the_states(path):
    agent = Habs("Taxi-v4").learn(500)
    assert (
        habitus.evaluate(agent.habit(), episodes=20).score
        < habitus.evaluate(agent, episodes=20).score
    )
    with pytest.warns(UserWarning, match="table is blank"):
        agent.export(path)
    with warnings.catch_warnings(action="error"):
        Habs(Lock()).learn(1000).export(path)


def test_a_policy_that_was_measured_while_it_explored_is_warned_of(path):
    with pytest.warns(UserWarning, match="always takes the best action"):
        Flat(cartpole(), greedy_evaluation=False).export(path)


def test_a_failed_write_leaves_the_old_file(path, monkeypatch):
    def fail(_):
        raise OSError("The disk is full.")

    path.write_bytes(b"old")
    monkeypatch.setattr("os.fsync", fail)
    with pytest.raises(OSError, match="full"):
        Flat(cartpole()).export(path)
    assert [file.read_bytes() for file in path.parent.iterdir()] == [b"old"]


def test_the_missing_extra_is_named(path, monkeypatch):
    for name in [name for name in sys.modules if name.startswith("habitus.agents.export")]:
        monkeypatch.delitem(sys.modules, name)
    monkeypatch.setitem(sys.modules, "ndonnx", None)
    with pytest.raises(habitus.HabitusError, match=r"habitus\[onnx\]"):
        Flat(cartpole()).export(path)
