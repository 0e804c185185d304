import os
import signal

import numpy as np
import pytest

import habitus
from habitus import Flat, Habs2007, InputError
from habitus.core.files import read_saved, write_saved
from habitus.worlds.maze import Maze
from tests.tasks import Corridor, assert_same_state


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
