import os
import signal

import numpy as np
import pytest
from gymnasium import spaces, wrappers

import habitus
from habitus import Flat, Habs2007, InputError
from habitus.core.files import read_saved, write_saved
from habitus.worlds.hallways import hallway_options
from habitus.worlds.maze import Maze
from tests.tasks import Corridor, Lock, assert_same_state, opens_the_lock


def thirds(position):
    return position // 3


@pytest.mark.parametrize(
    ("name", "world"),
    [
        ("habs-2007", "maze"),
        ("habs-2007", "cleaner"),
        ("flat", "cleaner"),
        ("flat-sweeping", "maze"),
    ],
)
def test_learn_save_load_learn_is_one_unbroken_run(name, world, tmp_path):
    habitus.make_agent(name, world).learn(20_011).save(tmp_path / "agent")
    resumed = habitus.load(tmp_path / "agent", env=world).learn(20_000)
    assert_same_state(resumed, habitus.make_agent(name, world).learn(40_011))


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("habs", {"execute": False}),
        ("habs", {"options": hallway_options}),
        ("habs", {"habit.approximator": "network"}),
        ("habs", {"abstraction": None, "model_features": ["within", "centre"]}),
        ("engine", {"abstraction": ["area"]}),
        ("engine", {"abstraction": ["area"], "execute": True, "exploring_share": 0.3}),
        ("engine", {"predictive_state": ["landmark 0:ended"]}),
    ],
)
def test_each_form_of_the_one_agent_resumes_exactly(name, settings):
    resumed, unbroken = (habitus.make_agent(name, "four-rooms", **settings) for _ in range(2))
    for steps in (1, 37, 962, 1, 700, 800):
        resumed = resumed.learn(steps).copy()
    assert_same_state(resumed, unbroken.learn(2501))
    ours, theirs = (agent.machine.models.predictors.horde for agent in (resumed, unbroken))
    for field in ours.saved:  # A snapshot would not show what lies outside the corner in use.
        np.testing.assert_array_equal(getattr(ours, field), getattr(theirs, field), field)


def test_a_file_holds_only_the_weights_that_the_models_use(tmp_path):
    (agent := habitus.Habs("maze").learn(2000)).save(tmp_path / "agent")
    arrays, weights = (
        read_saved(tmp_path / "agent").arrays,
        agent.machine.models.predictors.horde.base,
    )
    assert len(arrays["models.horde.base"]) == np.count_nonzero(weights) > 0
    assert sum(x.nbytes for name, x in arrays.items() if "horde" in name) < weights.nbytes / 100


def test_a_users_own_map_is_saved_with_the_agent(tmp_path):
    Habs2007(Maze("O....\n....D\n", tile=2)).learn(77).save(tmp_path / "agent")
    assert habitus.load(tmp_path / "agent").env.map == "O....\n....D\n"


def test_functions_and_environments_are_asked_for_again(tmp_path):
    path, agent = tmp_path / "agent", Habs2007(Corridor(), abstraction=thirds).learn(3000)
    agent.save(path)
    with pytest.raises(InputError, match="abstraction="):
        habitus.load(path, env=Corridor())
    with pytest.raises(InputError, match="other spaces"):
        habitus.load(path, env="Taxi-v4", abstraction=thirds)
    with pytest.raises(InputError, match="no environment"):
        habitus.load(path, abstraction=thirds).learn(1)
    loaded = habitus.load(path, env=Corridor(), abstraction=thirds)
    np.testing.assert_array_equal(habitus.evaluate(loaded), habitus.evaluate(agent))
    assert loaded.learn(10).steps == 3010


def test_a_file_cannot_name_a_module_to_import(tmp_path):
    Flat("four-rooms").save(path := tmp_path / "agent")
    saved = read_saved(path)
    saved.details["world"]["name"] = "this:Env-v0"
    write_saved(path, saved)
    with pytest.raises(InputError, match="header"):
        habitus.load(path)


def test_ctrl_c_stops_between_steps_and_training_goes_on_unchanged():
    class Interrupted(Corridor):
        def step(self, action):
            if self.total_steps == 500:
                os.kill(os.getpid(), signal.SIGINT)
            return super().step(action)

    agent = Flat(Interrupted())
    with pytest.raises(KeyboardInterrupt):
        agent.learn(10**9)
    assert agent.steps == 501
    assert_same_state(agent.learn(499), Flat(Corridor()).learn(1000))


def test_another_function_of_the_same_shape_is_refused(tmp_path):
    def where(state):
        return state // 100, state // 20 % 5, state // 4 % 5 == 4

    Habs2007("Taxi-v4", abstraction=where).learn(2000).save(path := tmp_path / "agent")
    habitus.load(path, abstraction=where).save(path)
    for other in (lambda s: where(s)[::-1], lambda s: (*where(s)[:2], s % 4), lambda s: s[0]):
        with pytest.raises(InputError, match="abstraction is not the one"):
            habitus.load(path, abstraction=other)


def test_a_run_with_a_function_resumes_to_the_same_file(tmp_path):
    functions = {"features": lambda observation: observation["position"]}
    Flat("four-rooms", **functions).learn(333).save(resumed := tmp_path / "resumed")
    habitus.load(resumed, **functions).learn(667).save(resumed)
    Flat("four-rooms", **functions).learn(1000).save(tmp_path / "unbroken")
    assert resumed.read_bytes() == (tmp_path / "unbroken").read_bytes()


def test_a_function_that_reads_more_than_the_observation_still_loads(tmp_path):
    env, rng = Corridor(), np.random.default_rng(0)
    functions = {"abstraction": lambda _: env.position // 3, "high_level": lambda _: rng.random()}
    Habs2007(env, **functions).learn(2000).save(tmp_path / "agent")
    assert habitus.load(tmp_path / "agent", env=env, **functions).learn(1).steps == 2001


def test_normalising_wrappers_keep_their_statistics(tmp_path):
    def wrapped():
        env = Lock(spaces.Box(0, 6000, (1,)), lambda p: np.float32([1000 * p]))
        return wrappers.NormalizeReward(wrappers.NormalizeObservation(env))

    agent = Flat(wrapped()).learn(10_000)
    measured = agent.env.env.obs_rms.mean.copy(), agent.env.return_rms.var
    assert opens_the_lock(agent) and opens_the_lock(agent, wrapped())
    agent.save(path := tmp_path / "agent")
    bare = habitus.load(path)
    assert opens_the_lock(bare, wrapped())
    bare.save(path)
    env = habitus.load(path, env=wrapped()).env
    assert (env.env.obs_rms.mean, env.return_rms.var) == measured
    assert env.env.update_running_mean


@pytest.mark.parametrize("name", ["discount", "visits", "scales", "shares", "scalars"])
def test_a_negative_discount_or_weight_is_refused(name, tmp_path):
    habitus.Habs("four-rooms").learn(500).save(path := tmp_path / "agent")
    saved = read_saved(path)
    saved.arrays[max(key for key in saved.arrays if key.endswith(f".{name}"))][...] = -0.5
    write_saved(path, saved)
    with pytest.raises(InputError, match="out of range"):
        habitus.load(path)
