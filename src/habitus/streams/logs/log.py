"""A log's signals and actions, and its rows in blocks."""

import copy
import re
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import IO

import numpy as np

from habitus.core.errors import InputError
from habitus.streams.logs.cells import Cells, Source, opened
from habitus.streams.logs.decoder import Block, Decoder
from habitus.streams.logs.markers import Extremes
from habitus.streams.logs.roles import LogOptions
from habitus.streams.predictor import MAX_ACTIONS

_CELLS_KEPT = 1_000_000
"""A file this small is split into cells only once."""

_QUANTITY = re.compile(r"[$€£<>]? ?[+−-]?\d[\d.,]*( ?[%°µΩ€a-zA-Z][°a-zA-Z/²³]{0,4})?")
"""A number with a unit, which must not pass for text."""


class Log:
    """`notes` says what is used and what is left out."""

    usual_step = 0.0
    """The mean time between rows, where that is known."""

    def __init__(self, options: LogOptions) -> None:
        if options.separator is not None and len(options.separator) != 1:
            raise InputError(f"--separator is one character, not {options.separator!r}.")
        try:
            "text".encode(options.encoding)
        except LookupError:
            raise InputError(f"There is no encoding {options.encoding!r}.") from None
        self.options = options
        self.trusting = "none" in map(str.lower, options.missing)

    @property
    def signals(self) -> list[str]:
        return [self.decoder.roles.names[column] for column in self.decoder.signals]

    @property
    def actions(self) -> list[str]:
        return self.decoder.asked

    @property
    def clocked(self) -> bool:
        return self.decoder.clock is not None

    def _begin(self, source: Source) -> Iterator[Cells]:
        chunks = source.chunks()
        if (first := next(chunks, None)) is None:
            raise InputError("The log has no rows.")
        self.decoder = Decoder(source.names, first, source.place, self.options)
        roles = self.decoder.roles
        self.extremes = Extremes(len(roles.candidates))
        self.texts: dict[int, tuple[str, InputError]] = {}
        self.text_counts = np.zeros(len(roles.candidates), np.int64)
        if self.options.action_values:
            self.decoder.asked = self.decoder.listed_actions(self.options.action_values)
        return chain([first], chunks)

    def _tally(self, cells: Cells) -> None:
        """Count each candidate column's numbers and other cells, and keep the first of those."""
        columns = self.decoder.roles.candidates
        numbers, wrong = np.zeros((2, len(cells.places), len(columns)))
        for group in (self.text_counts == 0, self.text_counts > 0):  # Plain numbers parse faster.
            chosen = [columns[place] for place in np.flatnonzero(group)]
            numbers[:, group], wrong[:, group] = self.decoder.numbers(cells, chosen)
        self.extremes.add(numbers)
        for place in np.flatnonzero(wrong.any(axis=0) & (self.text_counts == 0)):
            row, column = int(wrong[:, place].argmax()), columns[place]
            cell = cells.texts[row * cells.width + column].as_py()
            self.texts[column] = cell, self.decoder.not_a_number(cells, row, column)
        self.text_counts += np.count_nonzero(wrong, axis=0)

    def _choose(self, source: Source, more_to_come: bool) -> None:
        """Settle the signals, and write the notes."""
        roles, signals = self.decoder.roles, self.decoder.signals
        reasons = dict.fromkeys(roles.row_names, "row names") | dict.fromkeys(
            roles.ignored, "--ignore"
        )
        for place, column in enumerate(roles.candidates):
            numbers = self.extremes.counts[place]
            if column in self.texts:
                cell, error = self.texts[column]
                if 10 * numbers >= self.text_counts[place] or _QUANTITY.fullmatch(cell):
                    raise error
                reasons[column] = f"text, such as {cell[:30]!r}"
            elif numbers or (more_to_come and column not in roles.unnamed):
                signals.append(column)
            elif column not in roles.unnamed:
                reasons[column] = "empty"
        left_out = "; ".join(f"{roles.names[column]} ({why})" for column, why in reasons.items())
        if not signals:
            raise InputError(
                f"The log has no column of numbers to predict. Left out: {left_out or 'none'}."
            )
        time = " + ".join(roles.names[column] for column in roles.times)
        self.notes = [
            *source.notes,
            f"Time: {time} ({self.decoder.clock})." if time else "Time: none, so rows count.",
            f"Signals ({len(signals)}): {', '.join(self.signals)}.",
            *([f"Actions: {', '.join(self.actions)}."] if self.actions else []),
            f"Left out: {left_out or 'nothing'}.",
        ]

    def _require_clear(self) -> None:
        self.decoder.numerals.require_clear()
        if self.decoder.clock:
            self.decoder.clock.require_clear()


class FileLog(Log):
    """Reads the file twice. The first pass only checks it and settles its columns."""

    def __init__(self, path: Path, options: LogOptions) -> None:
        super().__init__(options)
        if not path.is_file():
            raise InputError(f"There is no file {path}. To read from a pipe, give - as the log.")
        self.path, self.rows = path, 0
        self.kept: list[Cells] = []
        earliest, latest, seen = np.inf, -np.inf, set[str | None]()
        with opened(path, options.separator, options.encoding) as source:
            for cells in self._begin(source):
                self.rows += len(cells.places)
                small = self.rows * cells.width < _CELLS_KEPT
                self.kept = [*self.kept, cells] if small else []
                self._tally(cells)
                if self.clocked:
                    times = self.decoder.times(cells)[1]
                    earliest = np.fmin.reduce(times, initial=earliest)
                    latest = np.fmax.reduce(times, initial=latest)
                if options.action and not options.action_values:
                    seen |= set(self.decoder.actions(cells)[0]) - {None}
                    _require_few(seen)
        self.decoder.asked = self.actions or sorted(map(str, seen))
        if options.action and not self.actions:
            raise InputError(f"The action column {options.action!r} is empty.")
        self._require_clear()
        self._choose(source, more_to_come=False)
        self.usual_step = (latest - earliest) / max(self.rows - 1, 1)
        if not self.trusting:
            roles = self.decoder.roles
            names = enumerate(roles.names[column] for column in roles.candidates)
            self.extremes.require_none({p: name for p, name in names if not self.text_counts[p]})

    def blocks(self) -> Iterator[Block]:
        if self.kept:
            yield from map(self.decoder.decode, self.kept)
        else:
            with opened(self.path, self.options.separator, self.options.encoding) as source:
                yield from map(self.decoder.decode, source.chunks())


class LiveLog(Log):
    """Must settle everything from the header and the first row."""

    def __init__(self, stream: IO[bytes], options: LogOptions) -> None:
        super().__init__(options)
        if options.action and not options.action_values:
            raise InputError("On standard input, list the actions too: --action-values A,B,...")
        self.stream = stream

    def blocks(self) -> Iterator[Block]:
        """A block for the lines that have arrived. The signals are known after the first."""
        with opened(self.stream, self.options.separator, self.options.encoding) as source:
            for cells in self._begin(source):
                if not self.decoder.signals:
                    self._tally(cells)
                    self._choose(source, more_to_come=True)
                    self.names = dict(enumerate(self.signals))
                    self.extremes = Extremes(len(self.signals))
                yield from self._up_to_a_fault(cells)
        if not self.trusting:
            self.extremes.require_none(self.names)

    def _up_to_a_fault(self, cells: Cells) -> Iterator[Block]:
        if len(cells.places) > 1:
            before = copy.deepcopy((self.decoder, self.extremes))
            try:
                yield self._checked(cells)
                return
            except InputError:
                self.decoder, self.extremes = before
        yield from map(self._checked, cells.one_by_one())

    def _checked(self, cells: Cells) -> Block:
        # One bad cell in the first row must not cost a signal.
        for column, (_, error) in self.texts.items():
            if any(map(_QUANTITY.fullmatch, cells.of([column]).to_pylist())):
                raise error
        block = self.decoder.decode(cells)
        self._require_clear()
        if not self.trusting:
            self.extremes.add(block.readings)
            self.extremes.require_none(self.names, so_far=True)
        return block


def _require_few(actions: set[str | None]) -> None:
    if len(actions) > MAX_ACTIONS:
        raise InputError(
            f"The log has more than {MAX_ACTIONS} different actions. Round them, or name those "
            "to ask about with --action-values."
        )
