"""Arguments that are already on the GPU are checked and read there."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np
from numba import cuda
from numpy import float32, float64, int64

from habitus.core.errors import InputError
from habitus.core.part import Array
from habitus.horde.bounds import BOUNDS, Interval, is_outside, require_bounds, require_shape
from habitus.horde.cuda.arguments import CudaKernel, DeviceArray, Features, HostOrDevice
from habitus.horde.intake import Intake
from habitus.horde.question import Question
from habitus.horde.transition import GvfTransition

BLOCK = 256
UNCLAIMED = np.iinfo(np.int32).max


def is_on_device(value: object) -> bool:
    return hasattr(value, "__cuda_ndarray__") or hasattr(value, "__cuda_array_interface__")


def _as_numba_array(array: DeviceArray) -> DeviceArray:
    return array if hasattr(array, "__cuda_ndarray__") else cuda.as_cuda_array(array)


@cuda.jit
def find_outside(values: Array, bounds: Interval, found: Array) -> None:
    place = cuda.grid(1)
    low, high, may_be_missing = bounds
    if place < values.size and is_outside(float64(values.flat[place]), low, high, may_be_missing):
        found[0] = 1


@cuda.jit
def convert(source: Array, destination: Array) -> None:
    """A source of one number fills the whole destination."""
    place = cuda.grid(1)
    if place < destination.size:
        destination.flat[place] = source.flat[min(place, source.size - 1)]


@cuda.jit
def merge(x: Array, x_next: Array, features: Features, claims: Array, overlaps: Array) -> None:
    """`GvfTransition.observe` for one block of threads. `claims` is empty for dense features."""
    lane, (rows, values, count) = cuda.threadIdx.x, features
    for place in range(lane, count, BLOCK):
        if len(claims):
            rows[place] = int64(x[place]) if place < len(x) else int64(x_next[place - len(x)])
            values[0, place] = values[1, place] = 0
            cuda.atomic.min(claims, rows[place], place)
        else:
            rows[place], values[0, place], values[1, place] = place, x[place], x_next[place]
    if lane == 0:
        overlaps[0] = overlaps[1] = overlaps[2] = 0
    cuda.syncthreads()
    if len(claims):  # The first entry for each row takes the counts of all.
        for place in range(lane, count, BLOCK):
            cuda.atomic.add(
                values, (int64(place >= len(x)), int64(claims[rows[place]])), float32(1)
            )
    cuda.syncthreads()
    for place in range(lane, count, BLOCK):
        if len(claims):
            claims[rows[place]] = UNCLAIMED
        now, then = float64(values[0, place]), float64(values[1, place])
        cuda.atomic.add(overlaps, 0, now * now)
        cuda.atomic.add(overlaps, 1, now * then)
        cuda.atomic.add(overlaps, 2, then * then)


def over(kernel: CudaKernel, size: int) -> Callable[..., None]:
    """`kernel` with a thread for each of `size` numbers."""
    return kernel[max(1, -(-size // BLOCK)), BLOCK]


class DeviceIntake(Intake):
    """Leaves a device array where it is, and notes such keywords in `on_device`."""

    def __init__(self, transition: GvfTransition, questions: Sequence[Question], rule: str) -> None:
        super().__init__(transition, questions, rule)
        self.on_device: dict[str, DeviceArray] = {}
        self.found = cuda.mapped_array(1, np.int64)

    def numbers(self, name: str, value: HostOrDevice) -> DeviceArray:
        if not is_on_device(value):
            return super().numbers(name, value)
        array = _as_numba_array(value)
        if array.dtype.kind not in "biuf" or array.dtype == np.float16:
            raise InputError(f"On the GPU, {name} must hold integers, float32 or float64.")
        return array

    def features_of(self, name: str, x: HostOrDevice, axes: int = 1) -> DeviceArray:
        if not is_on_device(x):
            return super().features_of(name, x, axes)
        x = self.numbers(name, x)
        self.require_feature_form(name, tuple(x.shape), x.dtype, axes)
        return x

    def require_bounds(
        self, name: str, values: DeviceArray, bounds: Interval | None = None
    ) -> None:
        if is_on_device(values):
            self.found[0] = 0
            over(find_outside, values.size)(values, bounds or BOUNDS[name], self.found)
            cuda.synchronize()
            if not self.found[0]:
                return
            values = to_host(values)
        require_bounds(name, values, bounds)

    def checked_features(self, name: str, x: HostOrDevice) -> DeviceArray:
        x = self.features_of(name, x)
        self.require_bounds(name, x, self.feature_bounds)
        return x

    def describe(self, given: Mapping[str, HostOrDevice]) -> None:
        self.on_device.clear()
        super().describe(given)

    def take(self, name: str, value: HostOrDevice) -> None:
        if not is_on_device(value) or name == "dt":
            super().take(name, to_host(value) if is_on_device(value) else value)
            return
        values = self.numbers(name, value)
        require_shape(name, tuple(values.shape), *self.shapes[name])
        self.require_bounds(name, values)
        self.on_device[name] = values


def to_host(array: DeviceArray) -> Array:
    """A copy, whatever the array's strides."""
    array = _as_numba_array(array)
    packed = cuda.device_array(max(1, array.size), np.float64)
    over(convert, array.size)(array, packed)
    return packed.copy_to_host().reshape(tuple(array.shape))
