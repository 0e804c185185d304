"""What the GPU's kernels are given."""

from typing import Any, NamedTuple, TypeAlias

from numpy.typing import ArrayLike

from habitus.core.part import Array
from habitus.horde.rules import Plan

DeviceArray: TypeAlias = Any
"""An array in the GPU's memory. Numba, its simulator, CuPy and PyTorch each have a class for it."""

HostOrDevice: TypeAlias = ArrayLike | DeviceArray

CudaKernel: TypeAlias = Any
"""What `cuda.jit` returns, which is of another class in the simulator."""

GAIN, RHO, FOLDS, PLAN_WIDTH = range(len(Plan._fields), len(Plan._fields) + 4)
"""The columns of `TraceArrays.plans` after those of a `Plan`."""

PARTIALS = 8
"""How many partial sums of squared errors each block of signals leaves."""


class WeightArrays(NamedTuple):
    """The arrays of `state.layout` that have a signal axis."""

    base: Array
    credit: Array
    helper_base: Array
    helper_credit: Array
    helper_overlap: Array


class TraceArrays(NamedTuple):
    """The rest of `state.layout`, and the notes that one kernel leaves for the next."""

    trace: Array
    scalars: Array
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
    """As in `GvfTransition`, except that an entry may be 0 in both x and x′."""

    rows: DeviceArray
    values: DeviceArray
    """`now` and `then`."""
    length: int


class StepScalars(NamedTuple):
    """The single numbers of one step."""

    rule: int
    dt: float
    terminated: bool
    ended: bool
    norm: float
    now_now: float
    now_then: float
    then_then: float
