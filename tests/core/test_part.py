import copy
from typing import ClassVar

import numpy as np
import pytest

from habitus import InputError
from habitus.core.jit import kernel
from habitus.core.part import Part, grown
from habitus.core.random import Random
from habitus.core.snapshot import require_within, restore, snapshot


class Adder(Part):
    @kernel
    def apply(self, a, b):
        return a + b


class Multiplier(Part):
    @kernel
    def apply(self, a, b):
        return a * b


class Log(Part):
    saved = ("count", "total", "rows")
    growing = ("rows",)

    def __init__(self, operation):
        self.operation, self.random = operation, Random(0)
        self.count, self.total, self.touched = 0, 2.0, False
        self.rows = np.zeros((1, 2), np.float32)

    def owns(self):
        return {self.random: "random"}

    def rows_used(self, name):
        return self.count

    def reserve(self, steps):
        self.rows = grown(self.rows, self.count + steps)

    def restored(self):
        require_within("total", self.total, 0, 1000)

    @kernel
    def push(self, value):
        self.total = self.operation.apply(self.total, value)
        self.rows[self.count, 1] = self.random.uniform()
        self.count += 1
        self.touched = True
        return self.total


def test_methods_dispatch_on_the_inner_class_and_python_sees_the_changes():
    adding, multiplying = Log(Adder()), Log(Multiplier())
    assert (adding.push(3.0), multiplying.push(3.0)) == (5, 6)
    assert (adding.count, adding.total, adding.touched) == (1, 5.0, True)
    adding.total = 10
    adding.reserve(5)
    assert adding.bind("push", 0.0)(1.0) == 11
    assert adding.rows[1, 1] > 0


def test_a_field_keeps_its_type():
    log = Log(Adder())
    log.push(1.0)
    for name, value in [("rows", np.zeros((3, 2))), ("count", 0.5), ("operation", Multiplier())]:
        with pytest.raises(TypeError):
            setattr(log, name, value)


def test_copies_and_snapshots_continue_alike_and_share_nothing():
    log = Log(Adder())
    log.push(1.0)
    copied, loaded = copy.deepcopy(log), Log(Adder())
    restore(loaded, snapshot(log))
    for each in (log, copied, loaded):
        each.reserve(1)
        assert each.push(1.0) == 4
        np.testing.assert_array_equal(each.rows[:2], log.rows[:2])


@pytest.mark.parametrize(
    "change",
    [
        {"count": np.array(7)},
        {"count": np.array(1.0)},
        {"rows": np.zeros((1, 3), np.float32)},
        {"total": np.array(np.nan)},
        {"total": np.array(-1.0)},
        {"extra": np.array(1)},
    ],
)
def test_a_snapshot_that_does_not_fit_is_refused(change):
    log = Log(Adder())
    log.push(1.0)
    with pytest.raises(InputError, match="does not fit"):
        restore(Log(Adder()), snapshot(log) | change)


class Pair(Part):
    saved: ClassVar = {"weights": "w"}
    section = "pair"

    def __init__(self):
        self.second, self.first, self.w = Log(Adder()), Log(Adder()), np.zeros((4, 20))

    def owns(self):
        return {self.first: "", self.second: "other"}

    def mostly_zero(self):
        return {"pair.weights": (2, 11)}


def test_names_are_the_declared_ones():
    log = {"count", "total", "rows", "random"}
    own = {"pair.weights", "pair.weights.nonzero"}
    assert set(snapshot(Pair())) == own | log | {f"other.{name}" for name in log}


def test_a_mostly_zero_array_is_saved_without_its_zeros():
    pair, loaded = Pair(), Pair()
    pair.w[0, 10], pair.w[1, 3] = 5, -7
    arrays = snapshot(pair)
    assert arrays["pair.weights"].tolist() == [5, -7]
    assert arrays["pair.weights.nonzero"].tolist() == [[0, 0b100000], [0b10000, 0]]
    restore(loaded, arrays)
    np.testing.assert_array_equal(loaded.w, pair.w)
    beyond = np.uint8([[0, 0, 0b11]]), np.uint8([[0], [0], [0], [0], [0b11]])
    for bits in (*beyond, np.uint8([[0b111]]), np.uint8([0b11]), np.int64([[0b11]])):
        with pytest.raises(InputError, match="does not fit"):
            restore(Pair(), arrays | {"pair.weights.nonzero": bits})


def test_only_what_is_called_blank_may_be_missing():
    pair, loaded = Pair(), Pair()
    pair.first.push(1.0)
    arrays = {name: x for name, x in snapshot(pair).items() if not name.startswith(("ot", "rows"))}
    with pytest.raises(InputError, match="rows is missing"):
        restore(Pair(), arrays, ["other.*"])
    restore(loaded, arrays, ["other.*", "rows"])
    assert (loaded.first.total, loaded.second.total) == (3, 2)
    assert loaded.first.rows.tolist() == [[0, 0]]


def test_random_numbers_are_uniform_and_streams_differ():
    random = Random(1)
    counts = np.bincount([random.below(5) for _ in range(20_000)])
    np.testing.assert_allclose(counts, 4000, atol=250)
    assert Random(1).uniform() == Random(1).uniform() != Random(1, stream=1).uniform()
