"""What the graphs need beyond ndonnx, which writes ONNX from NumPy's expressions."""

from typing import NamedTuple

import ndonnx as ndx
import numpy as np
from ndonnx import Array as Tensor
from spox.opset.ai.onnx import v21 as op

from habitus.core.part import Array


class Reading(NamedTuple):
    """The columns of the agent's reading that the graph has, with a row for each observation."""

    columns: Array
    values: Tensor

    def of(self, view: Array) -> Tensor:
        places = {column: place for place, column in enumerate(self.columns)}
        return pick(self.values, np.array([places[column] for column in view], np.int64))

    def beside(self, columns: Array, values: Tensor) -> "Reading":
        return Reading(np.append(self.columns, columns), join(self.values, values))


def join(*tensors: Tensor) -> Tensor:
    return ndx.concat(list(tensors), axis=1)


def pick(tensor: Tensor, columns: Array) -> Tensor:
    return ndx.take(tensor, ndx.asarray(columns), axis=1)


def filled(batch: Tensor, row: Array) -> Tensor:
    """`row` for each observation of `batch`."""
    return ndx.zeros_like(batch[:, :1], dtype=ndx.from_numpy_dtype(row.dtype)) + row


def clip(tensor: Tensor, low: float | Array, high: float | Array) -> Tensor:
    return ndx.minimum(ndx.maximum(tensor, ndx.asarray(low)), ndx.asarray(high))


def ordered_sum(terms: Tensor) -> Tensor:
    """Along the second axis, from first to last. It rounds as a kernel's loop does."""
    return ndx.cumulative_sum(terms, axis=1)[:, -1, ...]


def product(inputs: Tensor, weights: Array) -> Tensor:
    """`inputs @ weights`, without the branches that ndonnx adds for empty matrices."""
    return ndx.asarray(op.matmul(inputs.unwrap_spox(), op.const(weights)))


def look_up(table: Array, rows: Tensor) -> Tensor:
    """`table[rows]`, for `rows` of any shape."""
    return ndx.asarray(op.gather(_stored(table).unwrap_spox(), rows.unwrap_spox()))


def _stored(table: Array) -> Tensor:
    """Most tiles are never met. The file leaves out their zeros, and loading puts them back."""
    used = np.flatnonzero(table.reshape(len(table), -1).any(axis=1))
    if table.ndim == 1 or 2 * len(used) > len(table):
        return ndx.asarray(table)
    zeros = op.constant_of_shape(op.const(table.shape), value=np.zeros(1, table.dtype))
    rows = op.cast(op.const(used[:, None].astype(np.min_scalar_type(len(table)))), to=np.int64)
    return ndx.asarray(op.scatter_nd(zeros, rows, op.const(table[used])))
