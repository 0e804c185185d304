"""Predicting a whole log: a file into a folder, or a stream into a stream."""

from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import IO

from habitus.core.errors import InputError
from habitus.core.files import replacing
from habitus.streams.digest import Digest
from habitus.streams.horizons import parse_horizons
from habitus.streams.logs.decoder import Block
from habitus.streams.logs.log import FileLog, LiveLog, Log
from habitus.streams.output import write_header, write_rows
from habitus.streams.predictor import Forecasts, Predictor

HORIZONS = "1,10,100"

_PREDICTIONS_AT_ONCE = 100_000


def predictor_for(log: Log, horizons: str | None, saved: Predictor | None = None) -> Predictor:
    """A new predictor, or the `saved` one if it fits the log."""
    predictor = saved or Predictor(log.signals, horizons or HORIZONS, log.actions)
    for name, has, needs in (
        ("signals", predictor.signals, log.signals),
        ("actions", predictor.actions, log.actions),
        (
            "horizons",
            predictor.horizons,
            parse_horizons(horizons) if horizons else predictor.horizons,
        ),
    ):
        if list(has) != list(needs):
            listed = ", ".join(getattr(each, "label", each) for each in has) or "none"
            raise InputError(f"The saved predictor has other {name}: {listed}.")
    if timed := [horizon.label for horizon in predictor.horizons if horizon.timed]:
        if not log.decoder.clock:
            raise InputError(
                f"The horizon {timed[0]} needs a time column, and none was found. Name it with "
                "--time, or give horizons in rows."
            )
        log.decoder.clock.require_unit(log.usual_step)
    return predictor


def predict_file(
    log: FileLog, predictor: Predictor, folder: Path, on_rows: Callable[[int], object] = int
) -> Digest:
    """Write `predictions.csv` and `predictor.safetensors`, and tell `on_rows` of each block."""
    digest = Digest(log.rows, predictor)
    with replacing(folder / "predictions.csv") as scratch, scratch.open("wb") as file:
        write_header(file, predictor, log.clocked)
        for block, forecasts in _learned(predictor, log):
            write_rows(file, block.stamps, forecasts)
            digest.add(block, forecasts)
            on_rows(len(block.readings))
    predictor.save(folder / "predictor.safetensors")
    return digest


def predict_stream(log: LiveLog, out: IO[bytes], start: Callable[[LiveLog], Predictor]) -> None:
    """Answer each line before waiting for more. `start` is called once the signals are known."""
    predictor = None
    for block in log.blocks():
        if predictor is None:
            predictor = start(log)
            write_header(out, predictor, log.clocked)
        write_rows(out, block.stamps, _learn(predictor, block))
        out.flush()


def _learn(predictor: Predictor, block: Block) -> Forecasts:
    return predictor.learn(block.readings, block.times, block.actions, block.probabilities)


def _learned(predictor: Predictor, log: FileLog) -> Iterator[tuple[Block, Forecasts]]:
    """A second thread learns from one block while this one writes the last and reads the next."""
    length = max(1, _PREDICTIONS_AT_ONCE // len(predictor.columns))
    waiting: deque[tuple[Block, Future[Forecasts]]] = deque()
    with ThreadPoolExecutor(1) as learner:
        for whole in log.blocks():
            for start in range(0, len(whole.readings), length):
                rows = slice(start, start + length)
                block = Block._make(None if each is None else each[rows] for each in whole)
                waiting.append((block, learner.submit(_learn, predictor, block)))
                if len(waiting) > 2:
                    block, forecasts = waiting.popleft()
                    yield block, forecasts.result()
        for block, forecasts in waiting:
            yield block, forecasts.result()
