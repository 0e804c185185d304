"""Runs that meet killed processes, failing seeds and full disks."""

import os
import resource
import signal
import subprocess
import sys
import time

import gymnasium
import numpy as np
import pytest

import habitus
from habitus.experiments.folder import agent_path, read_curves
from habitus.experiments.trial import Trial, even_marks, run_trial
from habitus.experiments.workers import Workers
from tests.tasks import Corridor

# Forks, so that each of the 50 victims need not pay for a start.
KILLER = """
import os, random, sys, time
from pathlib import Path
from habitus.experiments.training import train_in
from habitus.experiments.trial import Trial, even_marks, rehearse

trial = Trial("maze", "habs-2007", 0, even_marks(60_000, 20), episodes=1)
rehearse([trial])
began = time.perf_counter()
train_in(Path("unbroken"), trial, checkpoint_every=1000)
whole, kills, folder = time.perf_counter() - began, 0, 0
random.seed(0)
while kills < 50:
    if not (child := os.fork()):
        train_in(Path(f"killed-{folder}"), trial, checkpoint_every=1000)
        os._exit(0)
    time.sleep(random.uniform(0, whole / 2))
    os.kill(child, 9)
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    assert status in (0, -9), status
    kills, folder = kills + (status == -9), folder + (status == 0)
train_in(Path(f"killed-{folder}"), trial, checkpoint_every=1000)
"""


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


def test_ctrl_c_saves_and_says_how_to_continue(tmp_path):
    command = "-m habitus train four-rooms --agent flat --steps 1e12 --out run"
    with subprocess.Popen(
        [sys.executable, *command.split()],
        cwd=tmp_path,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        while process.poll() is None and not (tmp_path / "run/settings.json").exists():
            time.sleep(0.05)
        time.sleep(2)
        process.send_signal(signal.SIGINT)
        assert "--resume --out run" in process.stderr.read()
    assert habitus.load(agent_path(tmp_path / "run", "flat", 0)).steps > 0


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


def test_a_seed_that_raises_is_named_and_costs_no_other(tmp_path):
    class Unlucky(Corridor):
        def reset(self, *, seed=None, options=None):
            if seed == 1:
                raise RuntimeError("the robot fell over")
            return super().reset(seed=seed)

    gymnasium.register("Unlucky-v0", Unlucky)
    result = habitus.compare("Unlucky-v0", ["flat"], 3, 400, tmp_path, workers=Workers(1))
    assert result.failures == ["flat with seed 1 failed: RuntimeError: the robot fell over"]
    assert set(read_curves(tmp_path)) == {("flat", 0), ("flat", 2)}
    assert "fell over" in result.report.read_text()


def scores_on(workers, marker):
    """Six trials' scores. With a `marker` to create, the worker that starts seed 2 is killed."""

    def work(trial):
        if marker and trial.seed == 2 and not marker.exists():
            marker.touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return [point.score for point in run_trial(trial).curve]

    trials = [Trial("four-rooms", "flat", seed, even_marks(5000, 5)) for seed in range(6)]
    with workers:
        return workers.gather(work, trials, "")


@pytest.fixture
def cluster(tmp_path):
    """A real scheduler and two workers, as the docs start them, each in a folder of its own."""
    dask, book = [sys.executable, "-m", "dask"], tmp_path / "scheduler.json"
    common = ["--scheduler-file", str(book), "--host", "127.0.0.1", "--no-dashboard"]
    scheduler = ["scheduler", "--port", "0", "--dashboard-address", "127.0.0.1:0"]
    worker = ["worker", "--nthreads", "1", "--no-nanny", "--dashboard-address", "127.0.0.1:0"]
    processes = []
    for index, role in enumerate([scheduler, worker, worker]):
        (folder := tmp_path / f"machine-{index}").mkdir()
        processes.append(
            subprocess.Popen([*dask, *role, *common], cwd=folder, stderr=subprocess.DEVNULL)
        )
    try:
        from distributed import Client

        with Client(scheduler_file=str(book), timeout=120) as client:
            client.wait_for_workers(2, timeout=120)
            address = client.scheduler.address
        yield address
    finally:
        for process in processes:
            process.kill()
            process.wait()


def test_a_cluster_gives_the_local_scores_and_a_killed_worker_loses_nothing(cluster, tmp_path):
    alone = scores_on(Workers(1), None)
    assert np.ptp(alone, axis=0)[-1] > 0
    assert scores_on(Workers(2), tmp_path / "local") == alone

    # The workers cannot see this folder, so the user's module has to travel.
    (tmp_path / "mine.py").write_text("def row(observation):\n    return observation['position']\n")
    command = (
        "-m habitus compare four-rooms --agents flat --seeds 2 --steps 4000 --set features=mine:row"
    )
    for where in (f"--cluster {cluster} --out far", "--jobs 1 --out near"):
        subprocess.run([sys.executable, *f"{command} {where}".split()], cwd=tmp_path, check=True)
    far, near = (
        {k: [p.score for p in c] for k, c in read_curves(tmp_path / name).items()}
        for name in ("far", "near")
    )
    assert far == near and len(far) == 2

    assert scores_on(Workers(cluster=cluster), tmp_path / "remote") == alone
    assert (tmp_path / "local").exists() and (tmp_path / "remote").exists()
