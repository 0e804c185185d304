"""`Predictor`: what every signal will do next, learned while it is read."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import asdict
from datetime import datetime
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from habitus.core.errors import InputError, whole_number
from habitus.core.files import FilePath, Saved, write_saved
from habitus.core.interrupts import deferred_interrupt
from habitus.core.locks import locked, new_lock
from habitus.core.part import Array
from habitus.core.snapshot import constants_of, require_constants, restore, snapshot
from habitus.streams import checks
from habitus.streams.clock import Clock, Times
from habitus.streams.dates import zone_named
from habitus.streams.forecaster import (
    ACTION,
    CULPRIT,
    EXPERIENCE,
    LOCAL_TIME,
    PROBABILITY,
    SURPRISE,
    TIME,
    Forecaster,
)
from habitus.streams.growth import hand_over
from habitus.streams.horizons import parse_horizons
from habitus.streams.labels import Arranged, Labels, as_pandas, beside

MAX_SIGNALS = 5000
MAX_ACTIONS = 32
MAX_PREDICTIONS = 30_000
"""Each takes up to 50 kB."""

_CELLS_AT_ONCE = 200_000
"""Predictions between two chances to stop: some tens of milliseconds."""


class _Unpacked(NamedTuple):
    predictions: Array
    """By row, question and signal."""
    surprise: Array
    culprits: Array
    """The number of the signal that was most surprising."""
    experience: Array
    """By row and action: about how often the action had been taken in such a situation."""


class Forecasts(_Unpacked):
    """What `Predictor.learn` returns. The first axis of each field is the row.

    It unpacks as `predictions, surprise, culprits, experience`.
    """

    supported: Array
    """By row and question: False where the log so far is too little for a what-if answer."""


class Predictor:
    """Predicts the coming weighted average of every signal, at several horizons.

    Args:
        signals: Their names, or how many there are. By default they are the readings' labels,
            and one that first appears later joins in.
        horizons: Each is a number of rows, or a time such as "500ms".
        actions: For each of these, also predict what would follow from keeping to it.
        timezone: A zone such as "Europe/Paris". Daily and weekly patterns follow its clock, and
            a date without a zone is read in it. By default they follow the dates' own offsets.

    Threads that share a predictor take turns.
    """

    def __init__(
        self,
        signals: int | Iterable[str] | None = None,
        horizons: str | float | Iterable[str | float] = (1, 10, 100),
        actions: Iterable[Hashable] = (),
        timezone: str | None = None,
    ) -> None:
        self.horizons = parse_horizons(horizons)
        self.actions = checks.names("action", actions, MAX_ACTIONS)
        self.signals: tuple[str, ...] = () if signals is None else self._named(signals)
        self.surprise = 0.0
        """Of the latest reading: about 1 is ordinary."""
        self._forecaster: Forecaster | None = None
        self._stages: list[int] = []
        self._labels, self._clock, self._lock = Labels(signals is None), Clock(), new_lock()
        self.timezone = timezone

    @property
    def timezone(self) -> str | None:
        """The local zone. It can be set later, and the patterns learned so far stay in place."""
        return self._clock.timezone

    @timezone.setter
    def timezone(self, name: str | None) -> None:
        self._clock.timezone = None if name is None else zone_named(str(name)).key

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

    @property
    def time(self) -> float | None:
        """The latest reading's time in seconds, or None if readings have had no times."""
        return self._forecaster.time if self._forecaster and self._clock.clocked else None

    @property
    def supported(self) -> Array:
        """For each of `questions`, whether the log so far supports its latest answer.

        A what-if answer needs its action to have been taken 100 times, 10 of them in such a
        situation, and either once for the whole horizon or for ten horizons in all.
        """
        supported = np.arange(len(self.questions)) < len(self.horizons)
        if self._forecaster:
            supported[len(self.horizons) :] = self._forecaster.support.answers
        return supported

    @locked
    def update(
        self,
        reading: ArrayLike | Mapping[str, float | None],
        time: float | datetime | np.datetime64 | None = None,
        action: Hashable = None,
        probability: float | None = None,
    ) -> Any:
        """Learn from one reading, and return the predictions made from it.

        A dict gives a dict by `columns`. An array or a Series gives an array by question and
        signal. NaN, infinity, `None`, `pd.NA` and an absent label are missing values.

        Args:
            reading: A value for each signal.
            time: In seconds, or a date. Give it with every reading or with none. By default it is
                a date among the reading's values, or a Series's name.
            action: The action taken after this reading. It can also be told later, with `act`.
            probability: The chance that the action had. By default it is estimated.
        """
        given = self._labels.one(reading, self.signals)
        signals, readings = self._checked(given, rows=False)
        choice = self._choice(action, probability)
        started = self._forecaster if signals is self.signals else None
        if started and (seconds := self._clock.plain(time, started)) is not None:
            local = seconds + self._clock.shift
        else:
            found = None if given.times is None else [given.times]
            times = self._times(1, None if time is None else [time], found, None)
            seconds, local = times.seconds[0], self._accept(signals, times)[0]
        context = np.array([[seconds, local, *choice]])
        predictions, remarks = self._outputs(1, signals)
        self._run(readings, context, predictions, remarks)
        self.surprise = remarks.item(SURPRISE)
        if isinstance(reading, Mapping):
            return dict(zip(self._columns, predictions.ravel().tolist(), strict=True))
        return predictions[0]

    @locked
    def act(self, action: Hashable, probability: float | None = None) -> None:
        """Tell the `action` and `probability` of `update` later, once its predictions are seen."""
        if not self._forecaster:
            raise InputError("An action follows a reading. Call update first.")
        behaviour = self._forecaster.what_if.behaviour
        behaviour.action, behaviour.probability = self._choice(action, probability)

    @locked
    def learn(
        self,
        readings: ArrayLike,
        times: ArrayLike | None = None,
        actions: Sequence[Hashable] | Array | None = None,
        probabilities: ArrayLike | None = None,
        utc_offsets: ArrayLike | None = None,
    ) -> Forecasts:
        """As `update` for each row of an array or a table in turn, once all are checked.

        Args:
            readings: A row for each reading, and a column for each signal.
            times: Dates, or seconds. With a zone or offsets, seconds count from 1970 in UTC.
                By default they are the table's index of dates, or its first column of dates.
            actions: For each row, the action taken after it.
            probabilities: For each row, the chance that its action had.
            utc_offsets: For each row, the seconds by which local time is ahead of UTC. Dates
                with a zone give their own, and the predictor's `timezone` overrules both.
        """
        table = as_pandas(readings)
        given = self._labels.many(table, self.signals)
        signals, values = self._checked(given, rows=True)
        context = self._context(len(values), beside(actions, table), beside(probabilities, table))
        predictions, remarks = self._outputs(len(values), signals)
        checks.one_each(len(values), times=times)
        if len(values):
            times, utc_offsets = beside(times, table), beside(utc_offsets, table)
            checked = self._times(len(values), times, given.times, utc_offsets)
            context[:, TIME] = checked.seconds
            context[:, LOCAL_TIME] = self._accept(signals, checked)
        length = max(1, _CELLS_AT_ONCE // (len(self.questions) * (len(signals) + 8)))
        for start in range(0, len(values), length):
            rows = slice(start, start + length)
            self._run(values[rows], context[rows], predictions[rows], remarks[rows])
            self.surprise = remarks[rows].item(-1, SURPRISE)
        return self._forecasts(predictions, remarks)

    @locked
    def add_signals(self, names: Iterable[str]) -> None:
        """Let more signals join, after the others in `signals`. What was learned is kept.

        A name that is already there, or one past the limits, is refused, and nothing changes.
        """
        self._take(self._named([*self.signals, *checks.names("signal", names, MAX_SIGNALS)]))

    @locked
    def restart_clock(self) -> None:
        """Let the next reading's time be earlier than the last. It then counts as a usual step."""
        self._clock.restarted = True

    def save(self, path: FilePath) -> None:
        """`habitus.load(path)` continues exactly where this stopped."""
        write_saved(path, self._saved())

    @classmethod
    def from_saved(cls, saved: Saved) -> Self:
        """What `habitus.load` calls with the file, once it has read it."""
        try:
            details = saved.details
            predictor = cls(details["signals"] or None, details["horizons"], details["actions"])
            predictor.surprise = float(details["surprise"])
            predictor._labels.open = bool(details["open"])
            predictor._clock = Clock(**details["clock"])
            stages = [whole_number("A stage", count, least=1) for count in details["stages"]]
        except (KeyError, TypeError) as error:
            raise InputError(f"The file does not describe a predictor ({error}).") from error
        if saved.arrays:
            if stages != sorted(set(stages)) or stages[-1:] != [len(predictor.signals)]:
                raise InputError("The file does not describe a predictor (its stages are wrong).")
            forecaster = predictor._build(predictor.signals, stages)
            require_constants(constants_of(forecaster), details.get("constants"))
            restore(forecaster, saved.arrays)
        return predictor

    def __repr__(self) -> str:
        return f"<Predictor of {len(self.signals):,} signals after {self.rows:,} readings>"

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self).from_saved, (self._saved(),)

    @locked
    def _saved(self) -> Saved:
        """A copy, since other threads may go on learning while it is written."""
        details = {name: getattr(self, name) for name in ("signals", "actions", "surprise")}
        details["horizons"] = [each.label for each in self.horizons]
        details |= {"stages": self._stages, "open": self._labels.open, "clock": asdict(self._clock)}
        details["constants"] = constants_of(self._forecaster) if self._forecaster else {}
        arrays = snapshot(self._forecaster) if self._forecaster else {}
        return Saved("Predictor", details, {name: each.copy() for name, each in arrays.items()})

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

    def _checked(self, given: Arranged, rows: bool) -> tuple[tuple[str, ...], Array]:
        """The signals that there will be, and their values. This changes nothing."""
        values, signals = checks.table(given.values, rows), self.signals
        if not signals or given.signals not in ((), signals):
            signals = self._named(given.signals or range(values.shape[1]))
        checks.readings(values, signals)
        return signals, values

    def _times(self, rows: int, given: Any, found: Any, offsets: Any) -> Times:
        """Times that were only `found` are ignored by a predictor that began without any."""
        clock, started = self._clock, self._forecaster is not None
        chosen = found if given is None and (clock.clocked or not started) else given
        times = clock.check(rows, chosen, offsets, self._forecaster)
        if chosen is None and (timed := [each.label for each in self.horizons if each.timed]):
            raise InputError(f"The horizon {timed[0]} needs the time of each reading.")
        if not started:
            clock.clocked, clock.required = chosen is not None, given is not None
        return times

    def _context(self, rows: int, actions: Any, probabilities: Any) -> Array:
        checks.one_each(rows, actions=actions, probabilities=probabilities)
        context = np.zeros((rows, 4))
        context[:, ACTION] = -1 if actions is None else checks.action_numbers(actions, self.actions)
        if probabilities is not None:
            context[:, PROBABILITY] = checks.probabilities(probabilities)
        return context

    def _accept(self, signals: tuple[str, ...], times: Times) -> Array:
        """Get ready for rows that passed every check, and return their local times."""
        self._take(signals)
        return self._clock.accept(times, self._forecaster or self._build(signals, [len(signals)]))

    def _take(self, signals: tuple[str, ...]) -> None:
        """These are the signals from now on: more than before, or the same under new names."""
        if self._forecaster and len(signals) > len(self.signals):
            self._build(signals, [*self._stages, len(signals)])
        elif signals != self.signals:
            self.signals = signals
            self._columns = self.columns

    def _build(self, signals: tuple[str, ...], stages: list[int]) -> Forecaster:
        forecaster = Forecaster(stages, self.horizons, len(self.actions), self._clock.clocked)
        if self._forecaster:
            hand_over(self._forecaster, forecaster)
        table = np.zeros((1, 1))
        run = forecaster.bind("run", table, table, table[None], table)
        with deferred_interrupt():
            self.signals, self._stages = signals, stages
            self._forecaster, self._run, self._columns = forecaster, run, self.columns
        return forecaster

    def _outputs(self, rows: int, signals: Sequence[str]) -> tuple[Array, Array]:
        actions, horizons = len(self.actions), len(self.horizons)
        shape = rows, horizons * (1 + actions), len(signals)
        return np.empty(shape), np.empty((rows, EXPERIENCE + actions * (1 + horizons)))

    def _forecasts(self, predictions: Array, remarks: Array) -> Forecasts:
        culprits, end = remarks[:, CULPRIT].astype(np.int64), EXPERIENCE + len(self.actions)
        found = Forecasts(predictions, remarks[:, SURPRISE], culprits, remarks[:, EXPERIENCE:end])
        found.supported = np.ones(predictions.shape[:2], bool)
        found.supported[:, len(self.horizons) :] = remarks[:, end:]
        return found

    def _choice(self, action: Any, probability: float | None) -> tuple[int, float]:
        if checks.missing(action):
            return -1, 0.0
        chance = 0.0 if probability is None else checks.probabilities([probability])[0]
        return checks.action_number(action, self.actions), chance
