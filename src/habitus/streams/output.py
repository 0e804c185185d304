"""Writing predictions as CSV, to a file or to standard output."""

import csv
import io
from typing import IO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from habitus.streams.predictor import Forecasts, Predictor


def write_header(file: IO[bytes], predictor: Predictor, clocked: bool) -> None:
    names = ["time" if clocked else "row", "surprise", *predictor.columns]
    # A spreadsheet would run a name that starts like a formula.
    names = [f"'{name}" if name[0] in "=+-@\t\r" else name for name in names]
    csv.writer(line := io.StringIO(), lineterminator="\r\n").writerow(names)
    file.write(line.getvalue().removesuffix("\r\n").encode() + b"\n")


def write_rows(file: IO[bytes], stamps: pa.Array, forecasts: Forecasts) -> None:
    """Every number in full, so that reading it back is exact. NaN is an empty cell, and so is a
    what-if answer that the log does not support.
    """
    rows = len(forecasts.surprise)
    predictions = np.where(forecasts.supported[:, :, None], forecasts.predictions, np.nan)
    table = np.column_stack([forecasts.surprise, predictions.reshape(rows, -1)])
    cells = pa.array(table.ravel(), from_pandas=True).cast("string").fill_null("")
    lines = pc.binary_join(_lists(cells, table.shape[1]), ",")
    lines = pc.binary_join_element_wise(stamps, lines, ",")
    file.write(pc.binary_join(_lists(lines, rows), "\n")[0].as_buffer())
    file.write(b"\n")


def _lists(cells: pa.Array, length: int) -> pa.ListArray:
    return pa.ListArray.from_arrays(np.arange(0, len(cells) + 1, length, dtype=np.int32), cells)
