"""Reinforcement learning that discovers skills, predicts what they do and makes them habits."""

import ast
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

__version__ = "0.1.0"

# Each name in __init__.pyi is imported on first use, so `habitus --help` does not wait for Numba.
_HOMES = {
    alias.name: line.module
    for line in ast.parse(Path(__file__).with_suffix(".pyi").read_bytes()).body
    if isinstance(line, ast.ImportFrom)
    for alias in line.names
}
__all__ = sorted(_HOMES)

# Registers the worlds' ids. The horde alone also runs where Gymnasium is missing.
if find_spec("gymnasium"):
    import_module("habitus.worlds")


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'habitus' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return __all__
