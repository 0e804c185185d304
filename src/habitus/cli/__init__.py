"""The `habitus` command. Each command imports what it needs when it runs, so help is instant."""

import sys
import warnings
from importlib import import_module

import typer

from habitus.core.errors import HabitusError

app = typer.Typer(
    help="Reinforcement learning that discovers skills, predicts what they do and makes habits.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)

for _name in ("train", "compare", "play", "predict", "tune", "reproduce"):
    app.command()(getattr(import_module(f"habitus.cli.{_name}"), _name))


def main() -> None:
    warnings.formatwarning = lambda message, *_, **__: f"Warning: {message}\n"
    try:
        app()
    except (HabitusError, OSError) as error:
        sys.exit(f"Error: {error}")
