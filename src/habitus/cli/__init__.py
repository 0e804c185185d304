"""The `habitus` command. Each command imports what it needs when it runs, so help is instant."""

import sys
import warnings
from importlib import import_module
from typing import Annotated

import typer

from habitus import __version__
from habitus.core.errors import HabitusError
from habitus.core.interrupts import exit_on_termination

app = typer.Typer(
    help="Reinforcement learning that discovers skills, predicts what they do and makes habits.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


def _show_version(asked: bool) -> None:
    if asked:
        print(__version__)
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version and exit.")
    ] = False,
) -> None:
    pass


for _name in ("train", "compare", "play", "export", "predict", "tune", "reproduce"):
    app.command()(getattr(import_module(f"habitus.cli.{_name}"), _name))


def main() -> None:
    warnings.formatwarning = lambda message, *_, **__: f"Warning: {message}\n"
    exit_on_termination()
    try:
        app()
    except (HabitusError, OSError) as error:
        sys.exit(f"Error: {error}")
