"""Several streams of experience through one tree of parts, each with an episode of its own."""

from typing import Any

import numpy as np
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from habitus.core.jit import kernel
from habitus.core.part import Part


class Contexts(Part):
    """A copy of every `episodic` field for each stream. What is learned stays shared."""

    def __init__(self, root: Part, streams: int) -> None:
        parts = [part for _, part in root.parts()]
        for part in parts:
            part.interleave(streams)
        self.fields = [part.storage(name) for part in parts for name in part.episodic]
        self.spans = np.array([(field.ctypes.data, field.nbytes) for field in self.fields])
        present = np.frombuffer(b"".join(field.tobytes() for field in self.fields), np.uint8)
        self.copies, self.stream = np.tile(present, (streams, 1)), 0

    @kernel
    def switch(self, stream: int) -> None:
        old, new = self.copies[self.stream].ctypes.data, self.copies[stream].ctypes.data
        offset = 0
        for i in range(len(self.spans)):
            field, size = self.spans[i, 0], self.spans[i, 1]
            _copy(np.int64(old) + offset, field, size)
            _copy(field, np.int64(new) + offset, size)
            offset += size
        self.stream = stream


@intrinsic
def _copy(_: object, to: object, source: object, size: object) -> Any:
    """To the first address from the second, this many bytes."""

    def generate(_: object, builder: Any, __: object, args: Any) -> None:
        to, source = (builder.inttoptr(address, cgutils.voidptr_t) for address in args[:2])
        cgutils.raw_memcpy(builder, to, source, args[2], 1)

    return types.none(types.int64, types.int64, types.int64), generate
