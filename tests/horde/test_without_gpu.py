"""Numba reads its CUDA settings once, so each check has a process of its own."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from habitus import HabitusError, Horde, Question

HERE = Path(__file__).parent


def run(*arguments, **variables):
    pytest.importorskip("numba_cuda")
    command = [sys.executable, *map(str, arguments)]
    return subprocess.run(command, env=os.environ | variables, capture_output=True, text=True)


def test_the_kernels_agree_with_the_cpu_in_the_simulator():
    result = run("-m", "pytest", "-q", HERE / "test_gpu.py", NUMBA_ENABLE_CUDASIM="1")
    assert result.returncode == 0 and " passed" in result.stdout, result.stdout


def test_the_kernels_compile_for_sm_90():
    result = run(HERE / "compile_to_ptx.py")
    assert result.returncode == 0, result.stderr
    assert result.stdout.count(".target sm_90") == result.stdout.count(".entry") == 9


def test_asking_for_a_missing_gpu_says_so():
    code = "import habitus as h; h.Horde(1, 1, [h.Question(0.5)], device='cuda')"
    assert "InputError: device=" in run("-c", code, CUDA_VISIBLE_DEVICES="").stderr


def test_asking_for_cuda_without_the_extra_names_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "numba_cuda", None)
    with pytest.raises(HabitusError, match=r"\[cuda\]"):
        Horde(1, 1, [Question(0.5)], device="cuda")
