"""Runs on a GPU where there is one, and `test_without_gpu.py` runs it in the CUDA simulator."""

import sys
from types import SimpleNamespace

import numpy as np
import pytest

from habitus import DivergenceError, Horde, InputError, Question
from habitus.horde.rules import RULES
from tests.horde.textbook import QUESTIONS, assert_close, experience, part_of, rows

pytest.importorskip("numba_cuda")
from numba import config, cuda

from habitus.horde.cuda import device_arrays, sweeps, traces
from habitus.horde.cuda import gpu as engine

if not cuda.is_available():
    pytest.skip("needs a GPU or the CUDA simulator", allow_module_level=True)

SIMULATED = config.ENABLE_CUDASIM
STEPS, FEATURES, SIGNALS = (14, 7, 3) if SIMULATED else (1500, 70, 300)
needs_hardware = pytest.mark.skipif(SIMULATED, reason="beyond the simulator")


@pytest.fixture(autouse=True)
def small_blocks(monkeypatch):
    """The simulator starts a Python thread for each GPU thread. Every loop still goes round."""
    if SIMULATED:
        sys.setswitchinterval(1e-5)
        for module in (engine, sweeps, traces):
            monkeypatch.setattr(module, "PARTIALS", 1)
        for module, name in [(sweeps, "BLOCK"), (sweeps.rows, "BLOCK"), (traces, "TEAM")]:
            monkeypatch.setattr(module, name, 2)
        monkeypatch.setattr(device_arrays, "BLOCK", 2)
        monkeypatch.setattr(sweeps, "IN_FLIGHT", 4)
        monkeypatch.setattr(sweeps, "IN_FLIGHT_FOLDING", 4)


def pair(sparse=True, **options):
    options = {"sparse": sparse, "step_size": 0.05 if SIMULATED else 0.01} | options
    return [Horde(FEATURES, SIGNALS, QUESTIONS, device=d, **options) for d in ("cpu", "cuda")]


def steps_of(sparse=True, count=STEPS):
    arrays = experience(5, count, FEATURES, SIGNALS, sparse)
    arrays["terminated"][count // 2] = arrays["truncated"][count // 3] = True
    arrays["signals"][1, 0], arrays["rho"][2, 2] = np.nan, 0
    return arrays


@pytest.mark.parametrize(
    ("rule", "sparse", "large"),
    [*((rule, True, True) for rule in RULES), ("td", False, False), ("tdrc", False, False)],
)
def test_the_gpu_agrees_with_the_cpu(rule, sparse, large, monkeypatch):
    if large:  # Then a thread serves several signals.
        monkeypatch.setattr(sweeps, "_BUSY", 0)
    cpu, gpu = pair(sparse, rule=rule)
    steps = rows(steps_of(sparse))
    ours = [gpu.update(**step) for step in steps]  # Later steps must leave these alone.
    theirs = [cpu.update(**step) for step in steps]
    assert_close(np.stack(ours, axis=1), np.stack(theirs, axis=1))
    assert_close(gpu.weights, cpu.weights)
    assert_close(gpu.predict(steps[0]["x"], [3, 1])[:], cpu.predict(steps[0]["x"], [3, 1]))
    np.testing.assert_allclose(gpu.error, cpu.error, rtol=1e-4)


def test_helpers_that_fade_to_nothing_agree():
    cpu, gpu = pair(step_size=1.0)
    x = np.arange(10)[:, None] % 3
    for horde in (cpu, gpu):
        horde.learn(x[:-1], np.ones((9, SIGNALS)), x[1:])
    assert_close(gpu.weights, cpu.weights)


@pytest.mark.parametrize("sparse", [True, False])
def test_device_arrays_are_read_where_they_are(sparse):
    cpu, gpu = pair(sparse, step_size=None)
    arrays = steps_of(sparse, 4 if SIMULATED else 100)
    arrays["outcomes"] = np.repeat(arrays["outcomes"][:, None], 4, axis=1) * np.arange(4)[:, None]
    for number, step in enumerate(rows(arrays)):
        sent = list(step)[number % 2 : 8 : 1 + number % 3]
        on_device = {name: cuda.to_device(step[name]) for name in sent}
        np.testing.assert_allclose(gpu.update(**step | on_device), cpu.update(**step), atol=1e-4)
    x = arrays["x"][0]
    np.testing.assert_allclose(gpu.predict(cuda.to_device(x)), cpu.predict(x), atol=1e-4)


def test_bad_device_arrays_are_refused_before_any_weight_changes():
    gpu = pair()[1]
    good = {"x": [1], "signals": np.ones(SIGNALS), "x_next": [2]}
    for name, bad, cause in [
        ("x", [0, FEATURES], rf"x\[1\] is {FEATURES}"),
        ("x_next", [0.5], "integer indices"),
        ("signals", [np.inf] * SIGNALS, "signals.* is inf"),
        ("rho", [1, 1, -1, 1], r"rho\[2\] is -1"),
        ("rho", [1, 1], "shape"),
    ]:
        with pytest.raises(InputError, match=cause):
            gpu.update(**good | {name: cuda.to_device(np.array(bad))})
    assert not gpu.weights.any()


def test_a_saved_horde_moves_between_devices(tmp_path):
    start = np.random.default_rng(0).normal(size=(FEATURES, SIGNALS))
    cpu, moving = pair(initial_weights=start, step_size=None)
    arrays = steps_of(count=9 if SIMULATED else 90)
    cpu.learn(**arrays)
    thirds = np.split(np.arange(len(arrays["x"])), 3)
    for steps, device in zip(thirds, ["cpu", "cuda", "cpu"], strict=True):
        moving.learn(**part_of(arrays, steps))
        moving.save(tmp_path / "horde")
        moving = Horde.load(tmp_path / "horde", device=device)
    assert_close(moving.weights, cpu.weights)


def test_predictions_index_like_an_array():
    start = np.random.default_rng(0).normal(size=(4, FEATURES, SIGNALS))
    predictions, expected = (horde.predict([1]) for horde in pair(initial_weights=start)[::-1])
    for key in np.s_[2, -1, 1:3, ::-2, 0:0, [3, 0, 3], (1, 2), (..., 1), ([0, 3], [1, 2])]:
        np.testing.assert_array_equal(predictions[key], expected[key], strict=True)


def test_divergence_is_raised_when_a_result_is_read():
    horde = Horde(1, 1, [Question(0), Question(0)], rule="td", step_size=[0, 1e9], device="cuda")
    with pytest.raises(DivergenceError, match="Question 1"):
        for _ in range(5):
            horde.update([1.0], [1.0], [1.0])[0]


@needs_hardware
def test_any_library_can_pass_and_read_device_arrays():
    cpu, gpu = pair()
    arrays = steps_of(count=50)
    held = {name: cuda.to_device(arrays[name]) for name in list(arrays)[:8]}
    foreign = {
        name: SimpleNamespace(__cuda_array_interface__=array.__cuda_array_interface__)
        for name, array in held.items()
    }
    assert_close(
        gpu.learn(**arrays | foreign, predictions=True)[1:],
        cpu.learn(**arrays, predictions=True)[1:],
    )
    in_place = cuda.as_cuda_array(gpu.predict([0]))
    assert_close(in_place.copy_to_host(), cpu.predict([0]))


def test_more_than_the_gpus_memory_is_refused(monkeypatch):
    if SIMULATED:  # Its memory is endless.
        monkeypatch.setattr("habitus.horde.cuda.gpu._free_memory", lambda: 80e9)
    with pytest.raises(InputError, match=r"needs 16,000\.\d GB.* free on the GPU"):
        Horde(10**6, 10**6, QUESTIONS, rule="td", device="cuda")
