import io

import numpy as np
import pytest

from habitus.streams.logs import LogOptions, sources
from habitus.streams.logs.log import FileLog
from habitus.streams.logs.rows import ACTION
from habitus.streams.pipe import LiveLog


class Trickle(io.BytesIO):
    """A pipe on which each line comes alone."""

    def read1(self, size):
        return self.readline(size)


@pytest.fixture
def read(tmp_path, monkeypatch):
    """Gives a log with its readings, times and actions. A pipe's notices are in `log.told`."""

    def read(content, live=False, name="log.csv", chunk=10, **options):
        monkeypatch.setattr(sources, "CHUNK_CELLS", chunk)
        content, told = content.encode() if isinstance(content, str) else content, []
        if live:
            stream = Trickle(content) if live == "slowly" else io.BytesIO(content)
            log = LiveLog(stream, LogOptions(**options), told.append)
        else:
            (tmp_path / name).write_bytes(content)
            log = FileLog(tmp_path / name, LogOptions(**options))
        blocks, log.told = list(log.blocks()), told
        readings = np.full((sum(len(block.context) for block in blocks), len(log.signals)), np.nan)
        for row, reading in enumerate(each for block in blocks for each in block.readings):
            readings[row, : len(reading)] = reading
        times = np.hstack([block.times for block in blocks]) if log.clock else None
        numbers = np.hstack([block.context[:, ACTION] for block in blocks])
        return log, readings, times, [None if n != n else log.labels[int(n)] for n in numbers]

    return read
