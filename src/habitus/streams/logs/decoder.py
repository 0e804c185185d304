"""Cells as readings, times and actions. A file and a live stream share all of this."""

from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from habitus.core.errors import InputError
from habitus.core.part import Array
from habitus.streams.checks import label
from habitus.streams.logs.cells import Cells
from habitus.streams.logs.numerals import Numerals
from habitus.streams.logs.roles import LogOptions, Roles

_JOINT = "\x1f"


class Block(NamedTuple):
    """Some consecutive rows. The first four fields are the arguments of `Predictor.learn`."""

    readings: Array
    times: Array | None
    actions: Array | None
    probabilities: Array | None
    stamps: Any
    """An Arrow array of each row's time as text, or of its number."""


class Decoder:
    """Set `signals` (column numbers) and `asked` (actions) before decoding."""

    def __init__(self, header: list[str], first: Cells, place: str, options: LogOptions) -> None:
        self.roles = Roles(header, first.texts[: first.width].to_pylist(), options)
        self.numerals = Numerals(options.decimal, options.missing)
        self.clock = self.roles.clock(options, self.numerals) if self.roles.times else None
        self.signals: list[int] = []
        self.asked: list[str] = []
        self.place, self.rows, self.time = place, 0, -np.inf

    def decode(self, cells: Cells) -> Block:
        readings, wrong = self.numbers(cells, self.signals)
        for row, place in np.argwhere(wrong)[:1]:
            raise self.not_a_number(cells, row, self.signals[place])
        times = actions = None
        if self.clock:
            texts, times = self.times(cells)
            times = self._in_order(times, cells, texts)
            stamps = self.clock.stamps(texts, times)
        else:
            stamps = pa.array(self.rows + 1 + np.arange(len(readings))).cast("string")
        if self.roles.actions:
            names, codes = self.actions(cells)
            actions = np.array([name if name in self.asked else None for name in names])[codes]
        self.rows += len(readings)
        return Block(readings, times, actions, self._probabilities(cells), stamps)

    def numbers(self, cells: Cells, columns: list[int]) -> tuple[Array, Array]:
        """By row and column: the numbers, and which cells hold something else."""
        numbers, wrong = self.numerals.parse(cells.of(columns))
        shape = len(cells.places), len(columns)
        return numbers.reshape(shape), wrong.reshape(shape)

    def times(self, cells: Cells) -> tuple[Any, Array]:
        """The time as written, and in seconds."""
        assert self.clock
        columns = [cells.of([column]) for column in self.roles.times]
        texts = pc.utf8_trim_whitespace(pc.binary_join_element_wise(*columns, " "))
        seconds, wrong = self.clock.parse(texts)
        for row in np.flatnonzero(wrong)[:1]:
            raise InputError(
                f"The time {texts[row].as_py()!r} on {self._where(cells, row)} cannot be read. "
                "Give its form, such as --date-format '%d.%m.%Y %H:%M', or another column with "
                "--time, or --time none."
            )
        return texts, seconds

    def actions(self, cells: Cells) -> tuple[list[str | None], Array]:
        """The different actions (`None` if a cell is missing), and each row's place among them."""
        columns = [cells.of([column]) for column in self.roles.actions]
        coded = pc.binary_join_element_wise(*columns, _JOINT).dictionary_encode()
        parts = pc.split_pattern(coded.dictionary, _JOINT).flatten()
        return self._labels(parts, len(columns)), coded.indices.to_numpy()

    def listed_actions(self, option: str) -> list[str]:
        width = len(self.roles.actions)
        actions = [each.split("/") if width > 1 else [each] for each in option.split(",")]
        if all(len(action) == width for action in actions):
            labels = self._labels(pa.array([part.strip() for a in actions for part in a]), width)
            if None not in labels:
                return list(map(str, labels))
        example = "/".join("1" * width)
        raise InputError(f"--action-values lists actions such as {example}, parted by commas.")

    def _labels(self, parts: Any, width: int) -> list[str | None]:
        """So that 1, 1.0 and 1,0 are one action."""
        named: list[str | None] = []
        for text, number, is_text in zip(
            parts.to_pylist(), *self.numerals.parse(parts), strict=True
        ):
            if is_text or text.lower() in ("true", "false", "none"):
                named.append(text)
            else:
                named.append(None if np.isnan(number) else label(number))
        actions = (named[start : start + width] for start in range(0, len(named), width))
        return [None if None in action else label(action) for action in actions]

    def not_a_number(self, cells: Cells, row: int, column: int) -> InputError:
        cell, name = cells.texts[row * cells.width + column].as_py(), self.roles.names[column]
        return InputError(
            f"{name!r} holds numbers, but {cell[:60]!r} on {self._where(cells, row)} is not a "
            f"plain one. Correct it, or add --missing {cell[:60]!r} if that means missing, or "
            f"leave the column out with --ignore {name!r}."
        )

    def _in_order(self, times: Array, cells: Cells, texts: Any) -> Array:
        """A row with no time takes the last one's."""
        latest = np.fmax.accumulate(np.append(self.time, times))[1:]
        if np.isinf(latest[0]):
            raise InputError(
                f"The first row, on {self._where(cells, 0)}, has no time. Fill it in, "
                "or add --time none."
            )
        for row in np.flatnonzero(times < latest)[:1]:
            raise InputError(
                f"Time runs backwards at row {self.rows + row + 1} ({self._where(cells, row)}): "
                f"{texts[row].as_py()} is {latest[row] - times[row]:g} s before the row above. "
                "Sort the log, or add --time none to go by rows alone."
            )
        self.time = latest[-1]
        return latest

    def _probabilities(self, cells: Cells) -> Array | None:
        if not self.roles.probability:
            return None
        chances, wrong = (each[:, 0] for each in self.numbers(cells, self.roles.probability))
        for row in np.flatnonzero(wrong | (chances <= 0) | (chances > 1))[:1]:
            raise InputError(
                f"The probability on {self._where(cells, row)} is "
                f"{cells.of(self.roles.probability)[row].as_py()!r}. That of the action taken "
                "must be above 0 and at most 1."
            )
        return chances

    def _where(self, cells: Cells, row: int) -> str:
        return f"{self.place} {cells.places[row]}"
