import numpy as np
import pytest

from habitus.core import vectors
from habitus.core.jit import kernel
from habitus.core.rows import BLOCK, add_scaled, combine, dot, list_nonzero, project
from habitus.core.vectors import load, store


def every_operation(numbers, out, places):
    a, b = load(numbers, 0, 16), load(numbers, 17, 16)
    c, d = load(numbers, 33, 16, 5), vectors.zeros(16)
    store(out[0], 0, (a + b) * c - np.float32(2) / b)
    store(out[1], 2, vectors.root(a), 9)
    store(out[2], 0, vectors.gated(a, c))
    store(out[3], 0, vectors.totals(a, b, c, d))
    store(out[4], 0, vectors.rounded(a * b) - a * np.float32(1))
    vectors.prefetch(numbers, 1_000_000_000)
    out[5, 0], out[5, 1] = vectors.total(b), vectors.lowest_bit(len(numbers))
    return vectors.append_nonzero(load(numbers, 1, 8), 100, places, out[6], 3)


def test_compiled_vectors_do_what_their_numpy_versions_say():
    numbers, results = np.float32(np.random.default_rng(0).normal(size=40)), []
    numbers[[2, 3, 7]], numbers[5] = 0, np.nan
    for run in (every_operation, kernel(every_operation)):
        out, places = np.ones((7, 16), np.float32), np.zeros(16, np.uint32)
        assert run(numbers, out, places) == 8
        assert places[:8].tolist() == [0, 0, 0, 100, 103, 104, 105, 107]
        out[6, 8:] = 0
        results.append(out)
    np.testing.assert_allclose(*results, rtol=1e-5, atol=1e-6)
    np.testing.assert_array_equal(results[0][4], results[1][4])


@kernel
def sparse_passes(inputs, matrix, vector, rows, levels, combined, projected):
    count = list_nonzero(inputs, 5, rows, levels, 0)
    for start in range(0, len(vector), BLOCK):
        store(combined, start, combine(matrix, rows, levels, count, start))
    project(vector, matrix, rows, projected, count)
    return count


@pytest.mark.parametrize("seed", range(8))
def test_operations_on_listed_rows_agree_with_numpy(seed):
    rng = np.random.default_rng(seed)
    width = rng.choice([64, 192])
    inputs = np.float32(rng.normal(size=48) * (rng.random(48) < seed / 7))
    matrix, vector = np.float32(rng.normal(size=(53, width))), np.float32(rng.normal(size=width))
    rows, levels = np.zeros(64, np.uint32), np.zeros(64, np.float32)
    combined, projected = np.ones(width, np.float32), np.full(64, np.nan, np.float32)
    count = sparse_passes(inputs, matrix, vector, rows, levels, combined, projected)
    assert rows[:count].tolist() == (5 + np.flatnonzero(inputs)).tolist()
    np.testing.assert_allclose(combined, inputs @ matrix[5:], atol=1e-4)
    np.testing.assert_allclose(projected[:count], matrix[rows[:count]] @ vector, atol=1e-4)


def test_operations_on_whole_rows_agree_with_numpy():
    a, b = np.float32(np.random.default_rng(0).normal(size=(2, 48)))
    assert dot(a, b) == pytest.approx(a @ b, abs=1e-5)
    expected = a + 0.3 * b
    add_scaled(a, 0.3, b)
    np.testing.assert_allclose(a, expected, atol=1e-6)
