"""The lines of a file or a pipe, with a way to tell whether the next one has arrived."""

import codecs
import io
from collections import deque
from collections.abc import Iterator
from typing import Any

from habitus.core.errors import InputError

MAX_LINE = 1_000_000
"""Characters."""

_BYTES_AT_ONCE = 65_536


class Lines:
    """Each keeps its ending: LF, CRLF or CR. `waiting` holds those that are not yet taken."""

    def __init__(self, stream: Any, encoding: str) -> None:
        self.stream, self.decoder = stream, codecs.getincrementaldecoder(encoding)()
        self.waiting: deque[str] = deque()

    def __iter__(self) -> Iterator[str]:
        unfinished, ended = "", False
        while not ended:
            ended = not (arrived := self.stream.read1(_BYTES_AT_ONCE))
            text = unfinished + self.decoder.decode(arrived, final=ended)
            lines = io.StringIO(text, newline="").readlines()
            if lines and len(lines[0]) >= MAX_LINE:
                raise InputError(f"A line of the log is longer than {MAX_LINE:,} characters.")
            unfinished = lines.pop() if lines and not (ended or text.endswith("\n")) else ""
            self.waiting += lines
            while self.waiting:
                yield self.waiting.popleft()
