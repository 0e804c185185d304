"""Jobs in other processes and on a cluster, some of which raise, crash or cannot be imported."""

import os
import signal
import subprocess
import sys
import threading
from contextlib import ExitStack

import gymnasium
import numpy as np
import pytest

import habitus
from habitus.experiments.folder import read_curves
from habitus.experiments.jobs import KEPT_DYING
from habitus.experiments.trial import Trial, even_marks, run_trial
from habitus.experiments.workers import Workers
from tests.tasks import Corridor


@pytest.mark.parametrize("unlucky", [0, 2])
@pytest.mark.filterwarnings("error::UserWarning:habitus")
def test_a_seed_that_raises_is_named_and_costs_no_other(unlucky, tmp_path):
    class Unlucky(Corridor):
        def reset(self, *, seed=None, options=None):
            if seed == unlucky:
                raise RuntimeError("the robot fell over")
            return super().reset(seed=seed)

    gymnasium.register(name := f"Unlucky{unlucky}-v0", Unlucky)
    result = habitus.compare(name, ["flat"], 3, 400, tmp_path, workers=Workers(0))
    assert result.failures == [
        f"flat with seed {unlucky} failed: RuntimeError: the robot fell over"
    ]
    assert {seed for _, seed in read_curves(tmp_path)} == {0, 1, 2} - {unlucky}
    assert "fell over" in result.report.read_text()


def deadly(fatal):
    """Work that squares a number, but whose process dies on `fatal`. It travels by value."""
    return lambda n: os.kill(os.getpid(), signal.SIGKILL) if n == fatal else n * n


@pytest.mark.parametrize("jobs", [1, 2])
def test_a_job_that_always_crashes_its_process_costs_no_other(jobs):
    with Workers(jobs) as workers:
        assert workers.in_order(deadly(1), range(5), "") == [0, KEPT_DYING, 4, 9, 16]


def test_a_job_that_cannot_be_pickled_is_explained():
    with Workers(1) as workers, pytest.raises(habitus.InputError, match="--jobs 0"):
        workers.gather(print, [threading.Lock()], "")


def scores_on(workers, marker=None):
    """Six trials' scores. With a `marker` to create, the worker that starts seed 2 is killed."""

    def work(trial):
        if marker and trial.seed == 2 and not marker.exists():
            marker.touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return [point.score for point in run_trial(trial).curve]

    trials = [Trial("four-rooms", "flat", seed, even_marks(5000, 5)) for seed in range(6)]
    with workers:
        return workers.gather(work, trials, "")


def test_a_worker_killed_once_loses_nothing(tmp_path):
    alone = scores_on(Workers(0))
    assert np.ptp(alone, axis=0)[-1] > 0
    assert scores_on(Workers(1), tmp_path / "killed") == alone and (tmp_path / "killed").exists()


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    """A real scheduler and one worker of one thread, as the docs start them, in their own folders.

    Dask gives up on a job when its worker has died twice.
    """
    from distributed import Client

    book = str(tmp_path_factory.mktemp("cluster") / "scheduler.json")
    common = ["--scheduler-file", book, "--host", "127.0.0.1", "--no-dashboard"]
    common += ["--dashboard-address", "127.0.0.1:0"]
    env = os.environ | {"DASK_DISTRIBUTED__SCHEDULER__ALLOWED_FAILURES": "1"}
    with ExitStack() as stack:
        for role in (["scheduler", "--port", "0"], ["worker", "--nthreads", "1"]):
            process = subprocess.Popen(
                [sys.executable, "-m", "dask", *role, *common],
                cwd=tmp_path_factory.mktemp("machine"),
                env=env,
                stderr=subprocess.DEVNULL,
                start_new_session=True,
            )
            stack.enter_context(process)
            stack.callback(os.killpg, process.pid, signal.SIGKILL)
        with Client(scheduler_file=book, timeout=300, set_as_default=False) as client:
            client.wait_for_workers(1, timeout=300)
            yield client


def on(cluster):
    return Workers(cluster=cluster.scheduler.address)


def test_a_cluster_of_one_thread_does_the_work_itself(cluster):
    with on(cluster) as workers:
        pids = workers.gather(lambda _: os.getpid(), [0], "")
    assert pids == list(cluster.run(os.getpid).values()) != [os.getpid()]


def test_a_cluster_gives_the_local_scores_and_a_killed_worker_loses_nothing(cluster, tmp_path):
    assert scores_on(on(cluster), tmp_path / "killed") == scores_on(Workers(0))
    assert (tmp_path / "killed").exists()


def test_a_package_in_the_working_folder_travels_as_it_is_now(cluster, tmp_path, monkeypatch):
    (package := tmp_path / "travelling" / "tasks").mkdir(parents=True)
    (package / "lever.py").write_text(
        "import gymnasium\n"
        "class Lever(gymnasium.Env):\n"
        "    observation_space = action_space = gymnasium.spaces.Discrete(2)\n"
        "    def reset(self, *, seed=None, options=None):\n"
        "        super().reset(seed=seed)\n"
        "        return 0, {}\n"
        "    def step(self, action):\n"
        "        from travelling.tasks.pay import PAY\n"
        "        return 0, PAY, True, False, {}\n"
    )
    monkeypatch.chdir(tmp_path)
    trial = Trial("./travelling/tasks/lever.py:Lever", "flat", 0, (0, 10))
    trial.make_env().close()
    for pay in (3, 7):
        (package / "pay.py").write_text(f"PAY = {pay}\n")
        with on(cluster) as workers:
            assert workers.gather(run_trial, [trial], "")[0].final == pay


def test_a_module_that_the_cluster_lacks_is_named(cluster, tmp_path, monkeypatch):
    (tmp_path / "installed_here.py").write_text("def work(n):\n    return n\n")
    monkeypatch.syspath_prepend(tmp_path)
    with on(cluster) as workers, pytest.raises(habitus.HabitusError, match="'installed_here'"):
        workers.gather(__import__("installed_here").work, [0], "")


def test_a_job_that_keeps_killing_its_worker_fails_alone(cluster):
    with on(cluster) as workers:
        assert workers.in_order(deadly(0), range(3), "") == [KEPT_DYING, 1, 4]


def test_a_cluster_with_no_workers_is_not_waited_for_for_ever(monkeypatch):
    from distributed import LocalCluster

    monkeypatch.setattr("habitus.experiments.cluster.SECONDS_WITHOUT_WORKERS", 0)
    with (
        LocalCluster(n_workers=0, host="127.0.0.1", dashboard_address="127.0.0.1:0") as empty,
        Workers(cluster=empty.scheduler_address) as workers,
        pytest.raises(habitus.HabitusError, match="no worker"),
    ):
        workers.gather(abs, [0], "")
