"""Kernels are compiled by a pipeline of our own, so compare them with Python and with Numba's."""

import gc
import itertools
import os
import re
import subprocess
import sys

import numba
import numpy as np
import pytest
from numba import literal_unroll

from habitus.core.jit import kernel
from habitus.core.part import Part


@kernel
def total(values):
    result = 0.0
    for place in range(len(values)):
        result += values[place]
    return result


class Cube(Part):
    def __init__(self, items):
        self.items = items

    @kernel
    def probe(self, i, j, k):
        plane, row = self.items[i], self.items[i, j]
        row[k] = 1
        self.items[i, j, 0] = 0
        sums = total(row), total(plane[j]), total(plane[:, k])
        return self.items[i, j, k], plane[j][k], sums, plane.shape, plane.strides, plane.size


@pytest.mark.parametrize("dtype", [np.float32, np.bool_])
def test_items_and_rows_are_those_that_numpy_finds(dtype):
    items = np.random.default_rng(0).integers(0, 9, (2, 3, 4)).astype(dtype)
    for index in itertools.product((0, 1, -2), (0, 2, -1), (1, 3, -2)):
        compiled, plain = Cube(items.copy()), Cube(items.copy())
        assert compiled.probe(*index) == Cube.probe.py_func(plain, *index)
        assert np.array_equal(compiled.items, plain.items)


@kernel
def digits(start, stop, step):
    upward = stepped = resumed = 0
    for number in range(start, stop):
        upward = upward * 10 + number
    for number in range(start, stop, step):
        stepped = stepped * 10 + number
    numbers = iter(range(stop))
    for _ in range(3):
        for number in numbers:
            resumed = resumed * 10 + number + 1
            if number == 1:
                break
    return upward, stepped, resumed


def test_ranges_count_as_in_python():
    for limits in itertools.product((-2, 0, 3), (-3, 0, 1, 5), (-2, 1, 3)):
        assert digits(*limits) == digits.py_func(*limits)


def test_min_and_max_agree_with_python_about_nan_and_mixed_types():
    extremes = kernel(lambda a, b: (min(a, b), max(a, b), min(b, 1, a), max(b, 1, a)))
    for a, b in itertools.product((-2.5, 7.5, np.nan), (np.int32(-3), np.int32(9))):
        np.testing.assert_equal(extremes(a, b), extremes.py_func(a, b))


def test_an_inner_kernel_gets_machine_code_only_once_python_calls_it():
    inner = kernel(lambda x, scale=2: x * scale)
    outer = kernel(lambda x: inner(x) + inner(x, 3) + inner(x, scale=4))
    assert outer(1.0) == 9 and not inner.signatures
    assert len(inner.units) == 2  # With and without `scale`, whatever its value.
    assert inner(1.0, 5) == 5 and len(inner.units) == 2


def test_numbas_own_functions_can_call_a_kernel_that_python_has_called():
    outer = kernel(lambda values: total(values) + total(values[1:]))
    values = np.arange(4.0)
    assert outer(values) == numba.njit(lambda values: outer(values))(values) == 12


@pytest.mark.parametrize("reorder", [False, True])
@pytest.mark.parametrize("long_loops", [False, True])
def test_a_kernels_options_hold_inside_its_caller(reorder, long_loops):
    inner = kernel(total.py_func, reorder=reorder, long_loops=long_loops)
    outer = kernel(lambda values: inner(values))
    assert outer(np.ones(100)) == 100
    (code,) = outer.inspect_llvm().values()
    assert ("reassoc" in code) == reorder
    assert bool(re.search(r"define .*5total", code)) == long_loops  # Else it is inlined.
    if long_loops:
        assert ("llvm.vector.reduce.fadd" in code) == reorder


@kernel
def factorial(n):
    return 1 if n < 2 else n * factorial(n - 1)


@kernel
def unusual(values):
    def doubled(x):
        return 2 * x

    result = 0.0
    for value in literal_unroll(values):
        result += doubled(value)
    return result


def test_recursion_closures_and_mixed_tuples_compile():
    assert factorial(5) == 120 and unusual((1, 2.5)) == 7


def test_an_inner_kernel_can_print_raise_and_allocate(capsys):
    @kernel
    def check(x):
        print(x)
        if x < 0:
            raise ValueError("negative")

    ones = kernel(lambda n: np.ones(n), allocates=True)
    outer = kernel(lambda n: (check(n), ones(n))[1], allocates=True)
    assert outer(2).tolist() == [1, 1] and capsys.readouterr().out == "2\n"
    with pytest.raises(ValueError, match="negative"):
        outer(-1)


def test_a_mistake_is_reported_and_leaves_numba_and_the_collector_as_they_were():
    before = gc.get_threshold(), numba.types.BaseFunction.get_call_type
    inner = kernel(lambda x: x.absent)
    with pytest.raises(numba.TypingError, match="absent"):
        kernel(lambda x: inner(x))(1.0)
    assert (gc.get_threshold(), numba.types.BaseFunction.get_call_type) == before


@pytest.mark.parametrize("switch", ["NUMBA_BOUNDSCHECK", "NUMBA_DISABLE_JIT"])
def test_numbas_switches_find_an_index_out_of_bounds(switch):
    code = """
import numpy as np
from habitus.core.jit import kernel
inner = kernel(lambda values: values[1][3])
kernel(lambda values: inner(values))(np.zeros((3, 3)))
"""
    done = subprocess.run(
        [sys.executable, "-c", code], env=os.environ | {switch: "1"}, capture_output=True, text=True
    )
    assert "IndexError" in done.stderr
