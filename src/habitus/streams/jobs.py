"""Predicting a whole log: a file into a folder, or a stream into a stream."""

import shutil
import tempfile
import threading
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO

import numpy as np

from habitus.core.errors import InputError
from habitus.core.files import replacing
from habitus.core.interrupts import deferred_interrupt
from habitus.streams.digest import Digest
from habitus.streams.horizons import parse_horizons
from habitus.streams.logs.clocks import DateClock
from habitus.streams.logs.decoder import Log
from habitus.streams.logs.log import FileLog
from habitus.streams.logs.rows import ACTION, OFFSET, PROBABILITY, TIME, Block
from habitus.streams.output import write_header, write_rows
from habitus.streams.pipe import LiveLog, Tell
from habitus.streams.predictor import MAX_PREDICTIONS, MAX_SIGNALS, Forecasts, Predictor

HORIZONS = "1,10,100"
SAVED_NAME = "predictor.safetensors"
SECONDS_BETWEEN_SAVES = 30.0

_PREDICTIONS_AT_ONCE = 100_000

Learned = list[tuple[Block, Forecasts]]


def predictor_for(log: Log, horizons: str | None, saved: Predictor | None = None) -> Predictor:
    """A new predictor, or the `saved` one if it fits the log. A pipe's sensors may come later."""
    predictor = saved or Predictor(None, horizons or HORIZONS, log.actions)
    # A signal whose column turns out to be a counter or a time counts as missing.
    unused = [name for name, why in log.roles.left_out.items() if why != "--ignore"]
    absent = {*predictor.signals} - {*log.signals, *log.roles.times, *unused}
    if isinstance(log, LiveLog) and (log.roles.keys or len(absent) < len(predictor.signals)):
        absent = set()
    for name, has, differs in (
        ("signals", predictor.signals, absent),
        ("actions", predictor.actions, list(predictor.actions) != log.actions),
        (
            "horizons",
            predictor.horizons,
            horizons and predictor.horizons != parse_horizons(horizons),
        ),
    ):
        if differs:
            listed = ", ".join(getattr(each, "label", each) for each in has) or "none"
            raise InputError(f"The saved predictor has other {name}: {listed}.")
    if isinstance(log, FileLog):
        predictor.add_signals(name for name in log.signals if name not in predictor.signals)
    predictor.timezone = (
        log.options.timezone or (log.clock and log.clock.zone) or predictor.timezone
    )
    _require_clock(log, predictor)
    return predictor


def predict_file(
    log: FileLog, predictor: Predictor, folder: Path, on_rows: Callable[[int], object] = int
) -> Digest:
    """Write `predictions.csv` and the saved predictor, and tell `on_rows` of each block."""
    digest = Digest(log, predictor)
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryFile(dir=folder) as file:  # It has no name, so no kill leaves it behind.
        write_header(file, predictor, bool(log.clock))
        for block, forecasts in _learned(predictor, log):
            write_rows(file, block.stamps, forecasts)
            digest.add(block, forecasts)
            on_rows(len(block.readings))
        file.seek(0)
        with replacing(folder / "predictions.csv") as scratch, scratch.open("wb") as copy:
            shutil.copyfileobj(file, copy)
    predictor.save(folder / SAVED_NAME)
    return digest


def predict_stream(
    log: LiveLog, out: IO[bytes], start: Callable[[LiveLog], Predictor], folder: Path | None = None
) -> None:
    """Answer each line before waiting for more. `start` is called once the first row is known."""
    predictor, offered = None, 0
    with ExitStack() as stack:
        for block in log.blocks():
            if predictor is None:
                predictor = start(log)
                if folder:
                    stack.enter_context(_saving(predictor, folder / SAVED_NAME, log.tell))
            _require_clock(log, predictor)
            if len(log.signals) > offered:
                if _join(predictor, log.signals[offered:], log.tell) or not offered:
                    write_header(out, predictor, bool(log.clock))
                offered = len(log.signals)
            for learned, forecasts in _learn(predictor, log, block):
                write_rows(out, learned.stamps, forecasts)
            out.flush()


def _require_clock(log: Log, predictor: Predictor) -> None:
    for horizon in predictor.horizons:
        if horizon.timed and not log.clock:
            raise InputError(
                f"The horizon {horizon.label} needs a time column, and none was found. Name it "
                "with --time, or give horizons in rows."
            )
        if horizon.timed and log.clock and not log.clock.has_unit():
            raise InputError(
                f"The unit of {log.roles.times[0]!r} is unclear. Give it: --time-unit s, ms, us "
                "or ns, or d for a spreadsheet's dates."
            )


def _join(predictor: Predictor, names: list[str], tell: Tell) -> bool:
    """Add the new signals for which there is room, and return whether there were any."""
    new, had = [name for name in names if name not in predictor.signals], len(predictor.signals)
    most = min(MAX_SIGNALS, MAX_PREDICTIONS // len(predictor.questions))
    if left_out := new[most - had :]:
        tell(f"Left out, since there is room for {most:,} signals: {', '.join(left_out)}.")
    if joining := new[: most - had]:
        predictor.add_signals(joining)
    if joining and had:
        tell(f"New signals, under a new header: {', '.join(joining)}.")
    return bool(joining)


@contextmanager
def _saving(predictor: Predictor, path: Path, tell: Tell) -> Iterator[None]:
    """Save however the block ends, and at intervals from a thread, since a pipe may fall silent."""

    def keep_saving(saved: int = 0) -> None:
        while not stop.wait(SECONDS_BETWEEN_SAVES):
            try:
                if (rows := predictor.rows) != saved:
                    predictor.save(path)
                    saved = rows
            except OSError as error:
                tell(f"Could not save, and will try again: {error}")

    for scratch in path.parent.glob(f".{path.name}.*.partial"):  # From a run that was killed.
        scratch.unlink()
    stop, saver = threading.Event(), threading.Thread(target=keep_saving, daemon=True)
    saver.start()
    try:
        yield
    finally:
        with deferred_interrupt():
            stop.set()
            saver.join()
            predictor.save(path)


def _learn(predictor: Predictor, log: Log, block: Block) -> Learned:
    """The blocks come back with the predictor's signals, in its order."""
    places = {name: place for place, name in enumerate(log.signals[: block.readings.shape[1]])}
    readings = np.column_stack([block.readings, np.full(len(block.readings), np.nan)])
    order = [places.get(name, -1) for name in predictor.signals]
    return _across_restarts(predictor, log, block._replace(readings=readings.take(order, axis=1)))


def _across_restarts(predictor: Predictor, log: Log, block: Block) -> Learned:
    """The log vouches for any step back in time, so find it by halves, and allow it."""
    try:
        return [(block, _forecasts(predictor, log, block))]
    except InputError:
        if half := len(block.readings) // 2:
            halves = block.rows(slice(half)), block.rows(slice(half, None))
            return [pair for each in halves for pair in _across_restarts(predictor, log, each)]
    predictor.restart_clock()
    return [(block, _forecasts(predictor, log, block))]


def _forecasts(predictor: Predictor, log: Log, block: Block) -> Forecasts:
    times, context, actions = block.times, block.context, None
    if log.labels:
        actions = np.array([*log.labels, None])[
            np.nan_to_num(context[:, ACTION], nan=-1).astype(int)
        ]
    offsets = None if np.isnan(context[:, OFFSET]).any() else context[:, OFFSET]
    if predictor.timezone and isinstance(log.clock, DateClock) and not log.clock.in_utc:
        times = np.round(context[:, TIME] * 1e6).astype(
            "datetime64[us]"
        )  # Local, for the predictor to place.
    chances = context[:, PROBABILITY] if log.roles.probability else None
    return predictor.learn(block.readings, times, actions, chances, offsets)


def _learned(predictor: Predictor, log: FileLog) -> Iterator[tuple[Block, Forecasts]]:
    """A second thread learns from one block while this one writes the last and reads the next."""
    length = max(1, _PREDICTIONS_AT_ONCE // len(predictor.columns))
    waiting: deque[Future[Learned]] = deque()
    with ThreadPoolExecutor(1) as learner:
        for whole in log.blocks():
            for start in range(0, len(whole.readings), length):
                block = whole.rows(slice(start, start + length))
                waiting.append(learner.submit(_learn, predictor, log, block))
                if len(waiting) > 2:
                    yield from waiting.popleft().result()
        for learning in waiting:
            yield from learning.result()
