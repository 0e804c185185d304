import csv
from itertools import islice
from pathlib import Path

import numpy as np
import pytest

from habitus import load
from habitus.experiments.recording import as_arrays, rollout
from tests.tasks import Corridor

TRAIN = "train tests.tasks:Corridor --episodes 1 --out run --agent opaca --data log.npz"


@pytest.fixture
def log(habitus):
    arrays = as_arrays(list(islice(rollout(Corridor(), int, 1, 0), 500)))
    np.savez("log.npz", **arrays)
    return arrays


def curve():
    with Path("run/curves.csv").open() as file:
        return {int(row["steps"]): float(row["score"]) for row in csv.DictReader(file)}


def test_train_learns_from_a_log_once_and_then_for_any_steps_asked(habitus, log):
    assert habitus(f"{TRAIN} --passes 2").strip().endswith("report.html")
    assert curve() == {0: 0, 1000: 1}
    assert "other passes" in habitus(f"{TRAIN} --resume --steps 40")
    habitus(f"{TRAIN} --passes 2 --resume --steps 40")
    assert max(curve()) == load("run/agents/opaca-0.safetensors").steps == 1040


def test_a_bad_log_or_agent_gets_one_line_and_leaves_no_folder(habitus, log):
    assert "not flat" in habitus(f"{TRAIN} --agent flat")
    np.savez("log.npz", **log | {"rewards": log["rewards"] * np.nan})
    assert "Row 0 of the log's rewards" in habitus(TRAIN) and not Path("run").exists()
