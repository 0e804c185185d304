"""Printing results."""

import io
import sys
from contextlib import suppress
from typing import TYPE_CHECKING

if TYPE_CHECKING:  # It would bring in Matplotlib.
    from habitus.reports.page import ReportTable


def print_any_name() -> None:
    """Escape the letters that the console lacks, as Python does on standard error."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")


def tell(notice: str) -> None:
    """A notice that nobody can read must not stop the work."""
    with suppress(OSError):
        print(notice, file=sys.stderr, flush=True)


def print_table(table: "ReportTable") -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Table

    shown = Table(*table.header, box=box.SIMPLE_HEAD)
    for row in table.rows:
        shown.add_row(*map(str, row))
    Console(markup=False, highlight=False).print(shown)
