"""Runs that meet killed processes, failing environments and full disks."""

import resource
import signal
import subprocess
import sys

import pytest

import habitus
from habitus.agents.registry import AGENTS
from habitus.experiments.folder import agent_path, read_curves
from habitus.experiments.training import train_in
from habitus.experiments.trial import Trial, even_marks
from tests.processes import habitus_process, wait_until
from tests.tasks import Corridor

# Forks, so that each of the 50 victims need not pay for a start. A victim is killed at a random
# one of the calls that it makes, Python's and C's alike, so saving is hit as often as learning.
KILLER = """
import itertools, os, random, sys
from pathlib import Path
from habitus.experiments.training import train_in
from habitus.experiments.trial import Trial, even_marks, rehearse

trial = Trial("maze", "habs-2007", 0, even_marks(60_000, 20), episodes=1)
rehearse([trial])

def train(folder, fatal_call):
    calls = itertools.count()
    sys.setprofile(lambda *_: next(calls) == fatal_call and os.kill(os.getpid(), 9))
    train_in(Path(folder), trial, checkpoint_every=3000)
    sys.setprofile(None)
    return next(calls)

train("warm-up", None)
whole, kills, folder = train("unbroken", None), 0, 0
random.seed(0)
while kills < 50:
    fatal_call = random.randrange(whole // 2)
    if not (child := os.fork()):
        train(f"killed-{folder}", fatal_call)
        os._exit(0)
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    assert status in (0, -9), status
    kills, folder = kills + (status == -9), folder + (status == 0)
train(f"killed-{folder}", None)
"""

ENDLESS_TASK = """
import os
from pathlib import Path
from tests.tasks import Corridor

class Endless(Corridor):
    def step(self, action):
        if self.total_steps == 1000:
            Path(f"busy-{os.getpid()}").touch()
        return super().step(action)

    def close(self):
        if self.total_steps > 1000:
            Path(f"closed-{os.getpid()}").touch()
"""
ENDLESS = "endless:Endless --steps 1e12 --episodes 1 --out run"


def outcome(folder):
    (curve,) = read_curves(folder).values()
    return agent_path(folder, "habs-2007", 0).read_bytes(), [(p.steps, p.score) for p in curve]


def test_fifty_kills_at_random_moments_change_nothing(tmp_path):
    run = subprocess.run(
        [sys.executable, "-c", KILLER], cwd=tmp_path, capture_output=True, text=True
    )
    assert run.returncode == 0, run.stderr[-2000:]
    folders = list(tmp_path.glob("killed-*"))
    assert folders and all(outcome(each) == outcome(tmp_path / "unbroken") for each in folders)


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_signal_to_stop_saves_and_says_how_to_continue(stop, tmp_path):
    (tmp_path / "endless.py").write_text(ENDLESS_TASK)
    with habitus_process(f"train {ENDLESS} --agent flat", tmp_path) as process:
        wait_until(lambda: any(tmp_path.glob("busy-*")), process)
        process.send_signal(stop)
        assert "--resume --out run" in process.stderr.read()
        assert process.wait() == 128 + stop and any(tmp_path.glob("closed-*"))
    assert habitus.load(agent_path(tmp_path / "run", "flat", 0)).steps > 900


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGKILL])
def test_workers_close_their_environments_and_end_with_the_command(stop, tmp_path):
    (tmp_path / "endless.py").write_text(ENDLESS_TASK)
    with habitus_process(f"compare {ENDLESS} --agents flat --jobs 2", tmp_path) as process:
        wait_until(lambda: len(list(tmp_path.glob("busy-*"))) == 2, process)
        process.send_signal(stop)
        process.communicate(timeout=300)  # The pipe closes when no process holds it any more.
    assert len(list(tmp_path.glob("closed-*"))) == 2


class Brittle(Corridor):
    """Raises in the middle of its 700th step."""

    def step(self, action):
        result = super().step(action)
        if self.total_steps == 700:
            raise RuntimeError("the robot fell over")
        return result


@pytest.mark.parametrize("name", AGENTS)
def test_an_error_from_the_environment_saves_an_agent_that_goes_on_learning(name, tmp_path):
    settings = {"abstraction": lambda x: x} if name == "habs-2007" else {}
    trial = Trial("tests.tasks:Corridor", name, 0, (0, 4000), settings)
    with pytest.raises(RuntimeError, match="fell over"):
        train_in(tmp_path, trial, checkpoint_every=500, env=Brittle())
    assert habitus.load(agent_path(tmp_path, name, 0), **settings).steps == 699
    run = train_in(tmp_path, trial)
    assert run.curve[-1].steps == 4000 and run.final == 1


def test_divergence_does_not_overwrite_the_last_checkpoint(tmp_path, monkeypatch):
    def review(agent):
        if agent.steps > 500:
            raise habitus.DivergenceError

    monkeypatch.setattr(habitus.Flat, "review", review)
    with pytest.raises(habitus.DivergenceError):
        train_in(tmp_path, Trial("four-rooms", "flat", 0, (0, 1000)), checkpoint_every=500)
    assert habitus.load(agent_path(tmp_path, "flat", 0)).steps == 500


def test_an_evaluation_that_was_cut_off_is_made_up_for(tmp_path, monkeypatch):
    trial, evaluate = Trial("four-rooms", "flat", 0, even_marks(400, 4)), habitus.evaluate
    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr(
            "habitus.agents.callbacks.evaluate",
            lambda agent, *a, **k: sys.exit() if agent.steps == 200 else evaluate(agent, *a, **k),
        )
        train_in(tmp_path, trial)
    assert [point.steps for point in train_in(tmp_path, trial).curve] == list(trial.marks)


def test_a_full_disk_leaves_the_last_good_file(tmp_path):
    agent, path = habitus.Flat("four-rooms").learn(1000), tmp_path / "agent"
    agent.save(path)
    agent.learn(1000)
    limits, handler = (
        resource.getrlimit(resource.RLIMIT_FSIZE),
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN),
    )
    resource.setrlimit(resource.RLIMIT_FSIZE, (1000, limits[1]))
    try:
        with pytest.raises(OSError):
            agent.save(path)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        signal.signal(signal.SIGXFSZ, handler)
    assert habitus.load(path).steps == 1000 and list(tmp_path.iterdir()) == [path]
