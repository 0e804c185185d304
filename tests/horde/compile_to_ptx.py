"""Run as a script: compiles every GPU kernel for an H100, which needs no GPU."""

from types import SimpleNamespace

import numpy as np
from numba import cuda, typeof

from habitus.horde import state
from habitus.horde.bounds import SIGNAL
from habitus.horde.cuda import device_arrays, sweeps, traces
from habitus.horde.cuda.arguments import Features, StepScalars, TraceArrays, WeightArrays

layout = state.layout(2, 2, 2, "tdrc")
arrays = {name: np.zeros(shape, dtype) for name, (shape, dtype) in layout.items()}
row, table, block = (np.zeros([2] * axes, np.float32) for axes in (1, 2, 3))
arrays |= {"plans": table, "fades": table, "tallies": block[None]}
weights, tracing = (
    kind(*(arrays[name] for name in kind._fields)) for kind in (WeightArrays, TraceArrays)
)
features = Features(np.zeros(2, np.uint32), table, 2)
indices, terms = np.zeros(2, np.int64), np.zeros((2, 2))
step = StepScalars(0, 1.0, False, False, 1.0, 1.0, 1.0, 1.0)

KERNELS = [
    (traces.raise_traces, tracing, terms, features, step),
    (sweeps.sweep_kernel(False, 8), weights, tracing, features, (row, table), table, indices),
    (sweeps.sweep_kernel(True, 4), weights, tracing, features, (row, table), table, indices),
    (traces.finish_step, tracing, 1e-6),
    (sweeps.predict, weights, table, indices, True, indices, table, indices),
    (sweeps.fill, block, table),
    (device_arrays.find_outside, terms[:, ::2], SIGNAL, indices),
    (device_arrays.convert, indices, table),
    (device_arrays.merge, indices, indices, features, indices.astype(np.int32), terms[0]),
]

if __name__ == "__main__":
    # Numba asks the current GPU what to compile device functions for.
    cuda.dispatcher.get_current_device = lambda: SimpleNamespace(compute_capability=(9, 0))
    for kernel, *arguments in KERNELS:
        signature = tuple(map(typeof, arguments))
        print(cuda.compile_ptx(kernel.py_func, signature, cc=(9, 0))[0])
