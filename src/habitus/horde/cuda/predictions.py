"""Predictions that stay on the GPU until they are asked for."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from habitus.core.part import Array
from habitus.horde.cuda.arguments import DeviceArray


class Predictions:
    """A (questions, signals) array on the GPU, which may still be being computed.

    Indexing copies only the rows that it names to the host, and `numpy.asarray` copies all.
    PyTorch and CuPy read it in place through `__cuda_array_interface__`.
    """

    dtype, ndim = np.dtype(np.float32), 2

    def __init__(
        self, values: DeviceArray, wait: Callable[[], None], spare: list[DeviceArray]
    ) -> None:
        self._values, self._wait, self._spare = values, wait, spare
        self.shape = tuple(values.shape)

    def __del__(self) -> None:
        # Allocating on the GPU takes as long as a step, so the next step gets this memory.
        if len(self._spare) < 2:
            self._spare.append(self._values)

    def __len__(self) -> int:
        return self.shape[0]

    def __repr__(self) -> str:
        return f"Predictions(shape={self.shape}, device='cuda')"

    def __reduce__(self) -> tuple[Any, ...]:
        return np.array, (np.asarray(self),)  # A copy must not outlive shared memory.

    @property
    def __cuda_array_interface__(self) -> dict[str, Any]:
        self._wait()
        return self._values.__cuda_array_interface__

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> Array:
        if copy is False:
            raise ValueError("Predictions on the GPU must be copied to reach the host.")
        self._wait()
        return np.asarray(self._values.copy_to_host(), dtype)

    def __getitem__(self, key: Any) -> Any:
        first, *rest = key if isinstance(key, tuple) and key else (key,)
        if first is Ellipsis or first is None or np.ndim(first) > 1 or isinstance(first, tuple):
            return np.asarray(self)[key]
        asked = np.arange(len(self))[first]
        wanted, places = np.unique(asked, return_inverse=True)
        self._wait()
        runs = np.split(wanted, np.flatnonzero(np.diff(wanted) > 1) + 1) if wanted.size else []
        copies = [self._values[int(run[0]) : int(run[-1]) + 1].copy_to_host() for run in runs]
        rows = np.concatenate([np.empty((0, self.shape[1]), self.dtype), *copies])
        if isinstance(first, slice):
            return rows[places][:, *rest]
        return rows[places.reshape(asked.shape), *rest]
