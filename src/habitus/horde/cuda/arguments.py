"""What the GPU's kernels are given."""

from typing import Any, NamedTuple

from habitus.core.part import Array
from habitus.horde.rules import Plan

GAIN, RHO, FOLDS, PLAN_WIDTH = range(len(Plan._fields), len(Plan._fields) + 4)
"""The columns of `Books.plans` after those of a `Plan`."""

PARTIALS = 8
"""How many partial sums of squared errors each block of signals leaves."""


class Weights(NamedTuple):
    """The arrays of `state.layout` that have a signal axis."""

    base: Array
    credit: Array
    helper_base: Array
    helper_credit: Array
    helper_overlap: Array


class Books(NamedTuple):
    """The rest of `state.layout`, and the notes that one kernel leaves for the next."""

    trace: Array
    clocks: Array
    errors: Array
    stamps: Array
    live: Array
    live_count: Array
    plans: Array
    fades: Array
    """For the rows of x, the decay that their helpers were owed."""
    tallies: Array
    """For each block of signals, partial sums of the squared errors and of their number."""


class Features(NamedTuple):
    """As in `Transition`, except that an entry may be 0 in both x and x′."""

    rows: Any
    values: Any
    """`now` and `then`."""
    length: int


class Facts(NamedTuple):
    """The single numbers of one step."""

    rule: int
    dt: float
    terminated: bool
    ended: bool
    norm: float
    now_now: float
    now_then: float
    then_then: float
