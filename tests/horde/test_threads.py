"""Hordes in the user's threads and forked children. Each case needs a process of its own."""

import os
import subprocess
import sys

import pytest

PROGRAM = """
import os, sys
from concurrent.futures import ThreadPoolExecutor
import numpy as np
from habitus import Horde, Question

x = np.random.default_rng(0).random(200)

def large(): return Horde(200, 100, [Question(0.9, 0.5)] * 20, threads=2)

def train(horde, steps=100):
    for _ in range(steps):
        horde.update(x, x[:100], x)
    return horde.weights

alone, shared = train(large()), large()
sys.setswitchinterval(1e-6)
with ThreadPoolExecutor(2) as pool:
    assert all(np.array_equal(each, alone) for each in pool.map(train, [large(), large()]))
    list(pool.map(train, [shared, shared], [50, 50]))
assert np.array_equal(shared.weights, alone)
if not (child := os.fork()):
    os._exit(not np.array_equal(train(large()), alone))
assert os.waitpid(child, 0)[1] == 0
"""


@pytest.mark.parametrize("layer", ["default", "workqueue"])
def test_threads_and_children_get_the_same_weights(layer):
    environment = os.environ | {"NUMBA_THREADING_LAYER": layer, "NUMBA_NUM_THREADS": "2"}
    run = subprocess.run([sys.executable, "-c", PROGRAM], env=environment, capture_output=True)
    assert run.returncode == 0, run.stderr.decode()[-2000:]
