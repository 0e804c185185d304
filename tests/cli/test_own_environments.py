"""The commands on environments as people write them."""

import random
import sys
from pathlib import Path
from types import SimpleNamespace

import gymnasium
import numpy as np
import pytest
from gymnasium.envs.registration import EnvSpec

from habitus import Engine, Evaluate, Flat, InputError, compare
from habitus.experiments.folder import read_curves
from habitus.experiments.workers import Workers
from tests.tasks import Corridor

QUICK = "--steps 2000 --episodes 2 --out run"


@pytest.fixture
def register(monkeypatch):
    def add(entry_point):
        monkeypatch.setitem(gymnasium.registry, "Mine-v0", EnvSpec("Mine-v0", entry_point))
        return entry_point

    return add


@pytest.fixture
def simulator(register):
    """A class that counts its instances, of which `most` may be open and `ever` be made."""

    @register
    class Simulator(Corridor):
        metadata = {"render_modes": ["rgb_array"], "render_fps": 4}  # noqa: RUF012
        made, open, most, ever = 0, 0, 9, 99

        def __init__(self, render_mode=None):
            if Simulator.open == Simulator.most or Simulator.made == Simulator.ever:
                raise RuntimeError("the licence is in use")
            super().__init__()
            Simulator.made, Simulator.open = Simulator.made + 1, Simulator.open + 1
            self.render_mode, self.closed = render_mode, False

        def step(self, action):
            assert not self.closed
            return super().step(action)

        def render(self):
            return np.full((8, 8, 3), self.position, np.uint8)

        def close(self):
            assert not self.closed
            Simulator.open, self.closed = Simulator.open - 1, True

    return Simulator


def scores(folder="run"):
    return [[point.score for point in curve] for curve in read_curves(Path(folder)).values()]


def test_train_makes_three_environments_and_closes_them(habitus, simulator):
    assert habitus(f"train Mine-v0 --agent flat {QUICK}").endswith("report.html\n")
    assert (simulator.made, simulator.open) == (3, 0)


@pytest.mark.parametrize("agent", ["habs", "engine"])
def test_a_simulator_that_allows_one_instance_trains_reports_and_plays(habitus, simulator, agent):
    simulator.most = 1
    with pytest.warns(UserWarning, match="licence is in use.*uses the training one"):
        habitus(f"train Mine-v0 --agent {agent} {QUICK}")
    assert scores()[0][-1] == 1 and "data:image/gif" in Path("run/report.html").read_text()
    assert habitus("play run").endswith(".gif\n") and simulator.open == 0


@pytest.mark.filterwarnings("ignore:A second environment", "ignore:The report has no pictures")
def test_a_simulator_that_starts_once_in_a_process_trains_and_reports(habitus, simulator):
    simulator.ever = 1
    habitus(f"train Mine-v0 --agent flat {QUICK}")
    assert scores()[0][-1] == 1 and "licence is in use" in Path("run/report.html").read_text()


@pytest.mark.filterwarnings("ignore:A second environment")
@pytest.mark.parametrize(
    ("command", "printed"),
    [
        ("compare Mine-v0 --agents flat,opaca --seeds 2 --jobs 0", "report.html"),
        ("tune Mine-v0 --agent flat --trials 2 --seeds 1 --jobs 0", "best.toml"),
        ("train Mine-v0 --agent flat --set epsilon=2", "epsilon cannot be 2"),
    ],
)
def test_each_environment_is_closed_before_the_next(habitus, simulator, command, printed):
    simulator.most = 1
    assert printed in habitus(f"{command} {QUICK}") and simulator.open == 0


@pytest.mark.parametrize("kind", [Flat, Engine])
def test_an_agent_closes_what_it_made_and_nothing_else(simulator, kind):
    with pytest.raises(InputError):
        kind("Mine-v0", gamma=2)
    agent = kind("Mine-v0").learn(30, callbacks=[Evaluate(10), Evaluate(10, "Mine-v0")])
    assert simulator.open == 2
    agent.close()
    agent.close()
    assert simulator.open == 0
    kind(simulator()).close()
    assert simulator.open == 1


def test_an_entry_point_with_no_render_mode_gets_a_report_and_a_reason(habitus, register):
    register(lambda: gymnasium.make("FrozenLake-v1"))
    assert habitus(f"train Mine-v0 --agent flat {QUICK}").endswith("report.html\n")
    assert "does not draw itself" in Path("run/report.html").read_text()
    assert "no animation, as the environment does not draw itself" in habitus("play run")


def test_play_says_why_drawing_failed(habitus, simulator, monkeypatch):
    monkeypatch.setattr(simulator, "render", lambda _: __import__("some_graphics"))
    habitus(f"train Mine-v0 --agent flat {QUICK}")
    assert "No module named 'some_graphics'" in habitus("play run")


class Careless(Corridor):
    """Draws from every generator but the one that Gymnasium seeds."""

    def __init__(self):
        super().__init__()
        self.prize = 100 * random.randrange(10**6)

    def step(self, action):
        position = super().step(action)[0]
        noise = random.random() + np.random.random() + self.action_space.sample()
        return position, self.prize + noise, True, False, {}


def test_a_seed_repeats_though_the_environment_uses_the_global_generators(habitus, register):
    register(Careless)
    habitus("train Mine-v0 --agent flat --steps 40 --seed 1 --out alone")
    before = random.getstate()
    compare("Mine-v0", ["flat"], 2, 40, "both", workers=Workers(0))
    assert random.getstate() == before
    first, second = scores("both")
    assert first != second == scores("alone")[0]
    habitus("train Mine-v0 --agent flat --steps 40 --seed 1 --out again")
    assert habitus("play alone") == habitus("play again")


@pytest.mark.parametrize(
    "path",
    ["./dotted.py", "../above.py", "{cwd}/absolute.py", "my-tasks/dashed.py", r"C:\lab\drive.py"],
)
def test_a_file_is_named_by_its_path(habitus, path, monkeypatch):
    Path("work").mkdir()
    monkeypatch.chdir("work")
    file = Path((path := path.format(cwd=Path.cwd())).replace("\\", "/"))
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text("from tests.tasks import Corridor\ndef view(x):\n    return x\n")
    with pytest.raises(InputError, match="Cannot make"):
        Flat(path.replace(".py", "_not.py:Corridor"))
    command = f"train {path}:Corridor --agent flat --set features={path}:view --stop-at 1"
    assert habitus(f"{command} {QUICK}").endswith("report.html\n")


def test_a_file_is_not_taken_for_an_installed_module_of_its_name(habitus):
    Path("json.py").write_text("from tests.tasks import Corridor\n")
    assert "already called 'json'" in habitus("train ./json.py:Corridor")


def test_a_colon_in_a_setting_that_takes_no_function_is_text(habitus):
    assert r"no file C:\runs\old.safetensors" in habitus(
        r"train four-rooms --set skills_from=C:\runs\old.safetensors"
    )


def test_the_old_gym_package_is_named(habitus, monkeypatch):
    old = type("Env", (), {"__module__": "gym.core"})
    task = type("Task", (old,), {"__module__": "old_task"})
    registration = SimpleNamespace(registry={"Old-v0": None})
    monkeypatch.setitem(sys.modules, "old_task", SimpleNamespace(Task=task))
    monkeypatch.setitem(sys.modules, "gym.envs.registration", registration)
    half_ported = Corridor()
    half_ported.action_space = type("Discrete", (), {"__module__": "gym.spaces.discrete"})()
    for env in (task(), "old_task:Task", "old_task:Old-v0", half_ported):
        with pytest.raises(InputError, match="old `gym` package"):
            Flat(env)


def test_a_task_whose_library_is_missing_says_what_to_install(habitus, monkeypatch):
    for name in [name for name in sys.modules if name.startswith("gymnasium.envs.box2d")]:
        monkeypatch.delitem(sys.modules, name)
    monkeypatch.setitem(sys.modules, "Box2D", None)
    error = habitus("train LunarLander-v3")
    assert "gymnasium[box2d]" in error and "\n" not in error and not list(Path().iterdir())
