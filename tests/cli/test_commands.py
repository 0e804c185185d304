import csv
import json
import re
import sys
from pathlib import Path

import gymnasium
import pytest
from gymnasium.envs.registration import EnvSpec

from habitus import Evaluate, Flat, TensorBoard, compare, evaluate
from habitus.agents.environments import make_env
from habitus.experiments.plan import plan_trials, strongest_baseline
from habitus.experiments.reproductions import EXPERIMENTS
from habitus.experiments.workers import Workers
from tests.tasks import Corridor

OWN_TASK = """
import gymnasium
from tests.tasks import Corridor

gymnasium.register("Own-v0", Corridor)

def thirds(position):
    return position // 3
"""
QUICK = "--steps 2000 --episodes 2"


def curves(folder):
    with Path(folder, "curves.csv").open() as file:
        return list(csv.DictReader(file))


def test_compare_writes_a_whole_run_folder_and_resumes(habitus):
    command = (
        f"compare four-rooms --agents habs,flat --jobs 0 --out run {QUICK} --set flat.epsilon=0.5"
    )
    assert habitus(f"{command} --seeds 2").strip().endswith("report.html")
    first = curves("run")
    assert list(first[0]) == ["agent", "seed", "steps", "seconds", "score"] and len(first) == 4 * 41
    plan = json.loads(Path("run/settings.json").read_text())
    assert plan["agents"]["flat"]["settings"]["epsilon"] == 0.5 and "numba" in plan["versions"]
    page = Path("run/report.html").read_text()
    assert page.count("data:image/png") == len(list(Path("run/figures").glob("*.svg"))) == 6
    assert page.count("data:image/gif") > 2 and "http" not in page
    assert "Score after 2k steps" in page and re.search(r"Score after [\d.]+ seconds", page)

    assert "--resume" in habitus(f"{command} --seeds 2")
    assert "other agents" in habitus(f"{command} --seeds 2 --resume --set flat.k=0.5")
    habitus(f"{command} --seeds 3 --resume")
    assert [row for row in curves("run") if row["seed"] != "2"] == first  # Seconds and all.
    assert "Mean score" in habitus("play run --agent flat --seed 2")


@pytest.mark.parametrize(
    "command",
    [
        "train four-rooms --agent flat",
        "compare four-rooms --agents flat --seeds 1 --jobs 0",
        "tune four-rooms --agent flat --seeds 1 --trials 1 --jobs 0",
    ],
)
def test_a_folder_resumes_after_settings_were_added_and_defaults_changed(habitus, command):
    habitus(f"{command} {QUICK} --out run --set temperature=0.25")
    plan = json.loads((path := Path("run/settings.json")).read_text())
    del plan["agents"]["flat"]["settings"]["hidden"]
    path.write_text(json.dumps(plan))
    assert "Error" not in habitus(f"{command} {QUICK} --out run --resume")
    assert json.loads(path.read_text())["agents"]["flat"]["settings"]["temperature"] == 0.25


def test_a_users_own_task_trains_and_is_asked_for_again_by_play(habitus):
    Path("own_task.py").write_text(OWN_TASK)
    habitus(
        f"train own_task:Own-v0 --agent habs-2007 --abstraction own_task:thirds --out run {QUICK}"
    )
    assert float(curves("run")[-1]["score"]) == 1
    assert "--env own_task:Own-v0" in habitus("play run")
    assert "--abstraction" in habitus("play run --env own_task:Own-v0")
    assert "Mean score 1" in habitus("play run --env own_task:Own-v0 --abstraction own_task:thirds")


def test_a_map_early_stopping_and_tensorboard(habitus):
    Path("map.txt").write_text("S..\n..G\n")
    habitus(
        "train four-rooms --agent flat --map map.txt --env-set slip=0 "
        "--steps 40000 --stop-at 0.99 --tensorboard --out run"
    )
    assert int(curves("run")[-1]["steps"]) < 40_000
    assert logged_steps("run/tensorboard", "eval/score") == [int(r["steps"]) for r in curves("run")]
    assert logged_steps("run/tensorboard", "rollout/ep_rew_mean")


def logged_steps(folder, tag):
    """A record is its length, a checksum, an event and another checksum."""
    from tensorboardX.proto.event_pb2 import Event

    data, steps = b"".join(path.read_bytes() for path in sorted(Path(folder).iterdir())), []
    while data:
        end = 12 + int.from_bytes(data[:8], "little")
        event, data = Event.FromString(data[12:end]), data[end + 4 :]
        steps += [event.step for value in event.summary.value if value.tag == tag]
    return steps


def test_tensorboard_keeps_every_point_however_fast_they_come(tmp_path):
    agent, curve = Flat("four-rooms"), Evaluate(10, episodes=1)
    for _ in range(2):
        agent.learn(100, callbacks=[curve, TensorBoard(curve, tmp_path)])
    assert logged_steps(tmp_path, "eval/mean_reward") == list(range(10, 201, 10))


def test_the_maze_is_compared_with_the_strongest_baseline_for_as_long_as_it_needs():
    assert strongest_baseline("maze") == "flat-sweeping" and strongest_baseline("Taxi-v4") == "flat"
    ours, theirs = plan_trials("maze", ["habs", "flat-sweeping"], [0], None, {}, {}, 1)
    assert theirs.marks[-1] > 30 * ours.marks[-1] and set(ours.marks) < set(theirs.marks)


def test_tune_prunes_resumes_and_writes_a_config_that_train_accepts(habitus):
    import optuna
    from optuna.storages.journal import JournalFileBackend

    command = f"tune four-rooms --agent flat --seeds 1 --jobs 0 --out study {QUICK} --set k=1"
    habitus(f"{command} --trials 4")
    printed = habitus(f"{command} --trials 12 --resume")
    storage = optuna.storages.JournalStorage(JournalFileBackend("study/study.log"))
    study = optuna.load_study(study_name="habitus", storage=storage)
    assert len(study.trials) == 12 and {t.state.name for t in study.trials} == {
        "COMPLETE",
        "PRUNED",
    }
    assert not study.trials[0].params
    assert f"{study.best_value:.4g}, against {study.trials[0].value:.4g} with the def" in printed
    habitus(
        f"train four-rooms --agent flat --config study/best.toml --set gamma=0.5 --out run {QUICK}"
    )
    used = json.loads(Path("run/settings.json").read_text())["agents"]["flat"]["settings"]
    assert (study.best_params | {"gamma": 0.5, "k": 1}).items() <= used.items()


@pytest.mark.parametrize("leave_lock", [Path.touch, lambda lock: lock.symlink_to("study.log")])
def test_tune_resumes_from_what_a_kill_leaves(habitus, monkeypatch, leave_lock):
    command = f"tune four-rooms --agent flat --seeds 1 --trials 2 --jobs 0 --out study {QUICK}"
    with monkeypatch.context() as patch:
        patch.setattr("habitus.experiments.tune.run_trial", lambda *_, **__: sys.exit("killed"))
        assert habitus(command) == "killed"
    leave_lock(Path("study/study.log.lock"))
    with Path("study/study.log").open("a") as journal:
        journal.write('{"op_code":')
    monkeypatch.setattr("time.sleep", lambda _: pytest.fail("It waits for the lock."))
    assert "with the defaults" in habitus(f"{command} --resume")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("train mase", "built-in worlds are maze"),
        ("train maze --agent hbs", "Did you mean 'habs'"),
        ("train maze --set skils.most=3", "Did you mean 'skills'"),
        ("train maze --set skills.most", "key=value"),
        ("train maze --abstraction nowhere:f", "Cannot find nowhere:f"),
        ("train maze --config none.toml", "Cannot read the config"),
        ("train maze --env-set tile=0", "tile cannot be 0"),
        ("train Pendulum-v1", "Discrete actions"),
        ("play .", "not a run folder"),
        ("reproduce mase", "Did you mean 'maze'"),
    ],
)
def test_a_mistake_gets_one_line_and_leaves_nothing(habitus, line, message):
    error = habitus(line)
    assert message in error and "\n" not in error and not list(Path().iterdir())


def test_a_folder_with_other_files_is_left_alone(habitus):
    Path("thesis").mkdir()
    Path("thesis/report.html").write_text("mine")
    assert "not empty" in habitus(f"train four-rooms --agent flat --out thesis --resume {QUICK}")
    assert Path("thesis/report.html").read_text() == "mine"


def test_reproduce_lists_the_experiments(habitus):
    assert [line.split()[0] for line in habitus("reproduce").splitlines()] == list(EXPERIMENTS)


@pytest.mark.parametrize("name", ["maze", "cleaner", "optimal-maze", "zoo"])
def test_a_rehearsal_too_short_to_learn_fails_its_claims(habitus, name):
    habitus(f"reproduce {name} --seeds 2 --scale 0.0002 --jobs 0 --out run")
    page = Path("run/report.html").read_text()
    assert "A rehearsal" in page and "does not hold" in page


def test_an_id_registered_only_here_reaches_the_workers(tmp_path):
    gymnasium.register("Unshared-v0", Corridor)
    result = compare("Unshared-v0", ["flat"], 2, 500, tmp_path / "out", workers=Workers(2))
    assert not result.failures and [run.final for run in result.runs["flat"]] == [1, 1]


@pytest.mark.parametrize("name", ["tests.tasks:Corridor", "tests/tasks.py:Corridor"])
def test_a_class_needs_no_registration(name):
    assert evaluate(Flat(name).learn(500), episodes=2).score == 1


def test_a_class_is_not_taken_for_a_registered_task_of_its_name(monkeypatch):
    monkeypatch.setattr("tests.tasks.Taxi", Corridor, raising=False)
    assert isinstance(make_env("tests.tasks:Taxi").unwrapped, Corridor)
    limited = EnvSpec("Corridor-v0", Corridor, max_episode_steps=7)
    monkeypatch.setitem(gymnasium.registry, limited.id, limited)
    assert make_env("tests.tasks:Corridor").spec.max_episode_steps == 7
