"""One look for every figure, without touching the user's own Matplotlib settings."""

import textwrap
from collections.abc import Callable, Sequence
from functools import wraps
from typing import Any, ParamSpec, TypeVar

import matplotlib
from matplotlib.figure import Figure

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

# Okabe and Ito's colours, which colour-blind readers can tell apart, then four more.
_COLOURS = "0072b2 d55e00 009e73 cc79a7 e69f00 56b4e9 7f3c8d 777777 80ba5a a6761d e73f74 003f5c"

_STYLE: Any = {
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.formatter.use_mathtext": False,
    "font.size": 11,
    "legend.frameon": False,
    "text.parse_math": False,  # A user's name with two dollar signs stays text.
}


def colour(index: int) -> str:
    colours = _COLOURS.split()
    return "#" + colours[index % len(colours)]


def skill_label(skill: int, names: Sequence[str]) -> str:
    return textwrap.fill(f"{skill}: {names[skill]}", 32, max_lines=3)


def styled(draw: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Decorates every function that draws."""

    @wraps(draw)
    def in_style(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        with matplotlib.rc_context(_STYLE):
            return draw(*args, **kwargs)

    return in_style


def panels(
    rows: int = 1, columns: int = 1, height: float = 3.8, **shared: Any
) -> tuple[Figure, Any]:
    """A page-wide figure and its axes as a flat array. `height` is in inches a row."""
    figure = Figure((10, height * rows), layout="constrained")
    return figure, figure.subplots(rows, columns, squeeze=False, **shared).ravel()


def short(number: float, _: object = None) -> str:
    """1500000 as 1.5M. It also serves as a tick formatter."""
    if abs(number) == float("inf"):
        return "never"
    for size, suffix in ((1e9, "G"), (1e6, "M"), (1e3, "k")):
        if abs(number) >= size * 0.9995:
            return f"{number / size:.3g}{suffix}"
    return f"{number:.3g}"
