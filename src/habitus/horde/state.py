"""The arrays that a horde keeps, which are the same on both devices and in a saved file."""

import math

import numpy as np

from habitus.core.jit import kernel
from habitus.core.part import Array
from habitus.horde.rules import Terms, TraceScalars, first_peak

RECENT, LASTING = 100, 1000
"""The windows, in steps, of the two averages of error that measure progress."""

Layout = dict[str, tuple[tuple[int, ...], type]]

SAVED = (
    *("base", "trace", "credit", "scalars", "errors"),
    *("helper_base", "helper_credit", "helper_overlap", "stamps"),
)


def layout(features: int, signals: int, questions: int, rule: str) -> Layout:
    """The shape and type of each array."""
    corrected = questions if rule in ("tdc", "tdrc") else 0
    return {
        "base": ((questions, features, signals), np.float32),
        "trace": ((questions, features), np.float32),
        "credit": ((questions, signals), np.float32),
        "scalars": ((questions, len(TraceScalars._fields)), np.float64),
        "errors": ((questions, 4), np.float64),
        "helper_base": ((corrected, features, signals), np.float32),
        "helper_credit": ((corrected, signals), np.float32),
        "helper_overlap": ((corrected, signals), np.float32),
        "stamps": ((corrected, features), np.float64),
        "live": ((questions, features), np.uint32),
        "live_count": ((questions,), np.int64),
    }


def bytes_needed(arrays: Layout, sets_of_predictions: int) -> int:
    """For these arrays, one step's features and the predictions."""
    questions, features, signals = arrays["base"][0]
    kept = sum(math.prod(shape) * np.dtype(dtype).itemsize for shape, dtype in arrays.values())
    return kept + 16 * features + 4 * questions * signals * sets_of_predictions


def start_of(name: str, questions: int) -> Array | float:
    """What a new horde's array is filled with."""
    if name != "scalars":
        return float(name == "stamps")
    peaks = [first_peak(question) for question in range(questions)]
    return np.column_stack(np.broadcast_arrays(1.0, peaks, 1.0, 0.0, 1.0, 0.0))


def weights_of(base: Array, trace: Array, credit: Array) -> Array:
    weights = trace[:, :, None] * credit[:, None, :]
    weights += base
    return weights


def live_rows(trace: Array) -> tuple[Array, Array]:
    """For each question, its rows with those that have a trace first, and how many do."""
    rows = np.argsort(trace == 0, axis=1, kind="stable")
    return rows.astype(np.uint32), np.count_nonzero(trace, axis=1)


def root_mean_errors(errors: Array) -> Array:
    """The recent and the lasting root-mean-square TD errors, 0 before the first."""
    totals, weights = errors.T[::2], errors.T[1::2]
    return np.sqrt(np.divide(totals, weights, out=np.zeros(totals.shape), where=weights > 0))


@kernel
def average_errors(errors: Array, question: int, squares: float, known: float, rho: float) -> None:
    """Keep two running ρ-weighted sums of squared errors, each with its weight."""
    if rho and known:
        for column, window in ((0, RECENT), (2, LASTING)):
            keep = 1 - 1 / window
            errors[question, column] = keep * errors[question, column] + rho * squares
            errors[question, column + 1] = keep * errors[question, column + 1] + rho * known


@kernel
def terms_at(table: Array, question: int) -> Terms:
    t = table[:, question]
    return Terms(t[0], t[1], t[2], t[3], t[4], t[5], t[6], t[7], t[8], t[9])


@kernel
def scalars_at(table: Array, question: int) -> TraceScalars:
    c = table[question]
    return TraceScalars(c[0], c[1], c[2], c[3], c[4], c[5])


@kernel
def store_scalars(table: Array, question: int, scalars: TraceScalars) -> None:
    for field in range(len(scalars)):
        table[question, field] = scalars[field]
