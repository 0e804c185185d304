"""`Predictor`: what every signal will do next, learned while it is read."""

import math
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from habitus.core.errors import InputError, whole_number
from habitus.core.files import FilePath, Saved, write_saved
from habitus.core.interrupts import deferred_interrupt
from habitus.core.part import Array
from habitus.core.snapshot import restore, snapshot
from habitus.streams import checks
from habitus.streams.forecaster import CULPRIT, EXPERIENCE, SURPRISE, Forecaster
from habitus.streams.horizons import parse_horizons

MAX_SIGNALS = 5000
MAX_ACTIONS = 32
MAX_PREDICTIONS = 30_000
"""Each takes up to 50 kB."""

_CELLS_AT_ONCE = 200_000
"""Predictions between two chances to stop: some tens of milliseconds."""


class Forecasts(NamedTuple):
    """What `Predictor.learn` returns. The first axis of each is the row."""

    predictions: Array
    """By row, question and signal."""
    surprise: Array
    culprits: Array
    """The number of the signal that was most surprising."""
    experience: Array
    """By row and action: about how often the action had been taken in such a situation."""


class Predictor:
    """Predicts the coming weighted average of every signal, at several horizons.

    Args:
        signals: Their names, or how many there are. By default, those of the first reading.
        horizons: Each is a number of rows, or a time such as "500ms".
        actions: For each of these, also predict what would follow from keeping to it.
    """

    def __init__(
        self,
        signals: int | Iterable[str] | None = None,
        horizons: str | float | Iterable[str | float] = (1, 10, 100),
        actions: Iterable[Any] = (),
    ) -> None:
        self.horizons = parse_horizons(horizons)
        self.actions = checks.names("action", actions, MAX_ACTIONS)
        self.signals: tuple[str, ...] = () if signals is None else self._named(signals)
        self.surprise = 0.0
        """Of the latest reading: about 1 is ordinary."""
        self._forecaster: Forecaster | None = None
        self._clocked = False

    @property
    def questions(self) -> list[str]:
        """The label of each row of an array of predictions: `10`, or `10|ACTION`."""
        policies = ["", *(f"|{action}" for action in self.actions)]
        return [horizon.label + policy for policy in policies for horizon in self.horizons]

    @property
    def columns(self) -> list[str]:
        """`SIGNAL@QUESTION` for each prediction, in the order of the flattened array."""
        return [f"{signal}@{question}" for question in self.questions for signal in self.signals]

    @property
    def rows(self) -> int:
        """How many readings it has learned from."""
        return self._forecaster.rows if self._forecaster else 0

    def update(
        self,
        reading: ArrayLike | Mapping[str, float | None],
        time: float | datetime | np.datetime64 | None = None,
        action: Any = None,
        probability: float | None = None,
    ) -> Any:
        """Learn from one reading, and return the predictions made from it.

        An array gives an array by question and signal, and a dict gives a dict by `columns`.
        NaN, infinity, `None` and an absent key are missing values.

        Args:
            time: In seconds, or a date. Give it with every reading or with none.
            action: The action taken after this reading. It can also be told later, with `act`.
            probability: The chance that the action had. By default it is estimated.
        """
        named = isinstance(reading, Mapping)
        signals = self.signals or self._named(reading if named else np.size(reading))  # type: ignore[arg-type]
        if isinstance(reading, Mapping):
            reading = checks.in_order(reading, signals)
        readings = checks.readings(reading, signals, rows=False)
        seconds = self._now if time is None else _seconds(time)
        self._check_clock(time is not None, seconds)
        context = np.array([[seconds, *self._choice(action, probability)]])
        self._start(signals, time is not None)
        predictions, remarks = self._outputs(1)
        self._run(readings, context, predictions, remarks)
        self.surprise = remarks.item(SURPRISE)
        if named:
            return dict(zip(self._columns, predictions.ravel().tolist(), strict=True))
        return predictions[0]

    def act(self, action: Any, probability: float | None = None) -> None:
        """Tell the action taken after the latest reading, once its predictions have been seen."""
        if not self._forecaster:
            raise InputError("An action follows a reading. Call update first.")
        behaviour = self._forecaster.what_if.behaviour
        behaviour.action, behaviour.probability = self._choice(action, probability)

    def learn(
        self,
        readings: ArrayLike,
        times: ArrayLike | None = None,
        actions: Sequence[Any] | Array | None = None,
        probabilities: ArrayLike | None = None,
    ) -> Forecasts:
        """As `update` for each row of an array or a DataFrame in turn, once all are checked."""
        names = getattr(readings, "columns", None)
        signals = self.signals or self._named(checks.width(readings) if names is None else names)
        if names is not None:
            readings = checks.from_frame(readings, signals)
        values = checks.readings(readings, signals, rows=True)
        context = checks.context(len(values), times, actions, probabilities, self.actions)
        predictions, remarks = self._outputs(len(values), signals)
        if len(values):
            self._check_clock(times is not None, context[0, 0])
            self._start(signals, times is not None)
        length = max(1, _CELLS_AT_ONCE // (len(self.questions) * (len(signals) + 8)))
        with deferred_interrupt() as interrupted:
            for start in range(0, len(values), length):
                rows = slice(start, start + length)
                self._run(values[rows], context[rows], predictions[rows], remarks[rows])
                self.surprise = float(remarks[rows][-1, SURPRISE])
                if interrupted:
                    break
        culprits = remarks[:, CULPRIT].astype(np.int64)
        return Forecasts(predictions, remarks[:, SURPRISE], culprits, remarks[:, EXPERIENCE:])

    def save(self, path: FilePath) -> None:
        """`habitus.load(path)` continues exactly where this stopped."""
        write_saved(path, self._saved())

    @classmethod
    def from_saved(cls, saved: Saved) -> Self:
        try:
            details = saved.details
            predictor = cls(details["signals"] or None, details["horizons"], details["actions"])
            predictor.surprise, clocked = float(details["surprise"]), bool(details["clocked"])
        except (KeyError, TypeError) as error:
            raise InputError(f"The file does not describe a predictor ({error}).") from error
        if saved.arrays and predictor.signals:
            restore(predictor._start(predictor.signals, clocked), saved.arrays)
        return predictor

    def __repr__(self) -> str:
        return f"<Predictor of {len(self.signals):,} signals after {self.rows:,} readings>"

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self).from_saved, (self._saved(),)

    def _saved(self) -> Saved:
        details = {name: getattr(self, name) for name in ("signals", "actions", "surprise")}
        details |= {"horizons": [each.label for each in self.horizons], "clocked": self._clocked}
        return Saved("Predictor", details, snapshot(self._forecaster) if self._forecaster else {})

    def _named(self, signals: Any) -> tuple[str, ...]:
        if not isinstance(signals, Iterable):
            signals = range(whole_number("signals", signals, least=1))
        names = checks.names("signal", signals, MAX_SIGNALS)
        if not names:
            raise InputError("A predictor needs at least one signal.")
        if (count := len(names) * len(self.questions)) > MAX_PREDICTIONS:
            raise InputError(
                f"That is {count:,} predictions a row, and the limit is {MAX_PREDICTIONS:,}. "
                "Use fewer signals, horizons or actions."
            )
        return names

    def _start(self, signals: tuple[str, ...], clocked: bool) -> Forecaster:
        if not self._forecaster:
            self.signals, self._clocked = signals, clocked
            self._forecaster = Forecaster(len(signals), self.horizons, len(self.actions), clocked)
            table = np.zeros((1, 1))
            self._run = self._forecaster.bind("run", table, table, table[None], table)
        return self._forecaster

    @cached_property
    def _columns(self) -> list[str]:
        return self.columns

    @property
    def _now(self) -> float:
        return self._forecaster.time if self._forecaster else 0.0

    def _outputs(self, rows: int, signals: Sequence[str] = ()) -> tuple[Array, Array]:
        actions = len(self.actions)
        shape = rows, len(self.horizons) * (1 + actions), len(signals or self.signals)
        return np.empty(shape), np.empty((rows, EXPERIENCE + actions))

    def _check_clock(self, clocked: bool, seconds: float) -> None:
        if not self._forecaster:
            if not clocked and (timed := [each.label for each in self.horizons if each.timed]):
                raise InputError(f"The horizon {timed[0]} needs the time of each reading.")
        elif clocked != self._clocked:
            had = "had a time, so every one needs" if self._clocked else "had no time, so none has"
            raise InputError(f"The first reading {had} one.")
        elif seconds < self._now:
            raise checks.backwards(self.rows + 1, self._now - seconds)

    def _choice(self, action: Any, probability: float | None) -> tuple[int, float]:
        if action is None:
            return -1, 0.0
        chance = 0.0 if probability is None else checks.probabilities([probability])[0]
        return checks.action_number(action, self.actions), chance


def _seconds(time: Any) -> float:
    if isinstance(time, float | int) and math.isfinite(time):
        return float(time)
    return checks.seconds([time])[0]
