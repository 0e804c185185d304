"""Printing results."""

from typing import Any


def print_table(table: Any) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Table

    shown = Table(*table.header, box=box.SIMPLE_HEAD)
    for row in table.rows:
        shown.add_row(*map(str, row))
    Console(markup=False, highlight=False).print(shown)
