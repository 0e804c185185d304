"""Reinforcement learning that discovers skills, predicts what they do and makes them habits."""

from importlib import import_module
from importlib.util import find_spec
from typing import Any

__version__ = "0.1.0"

# Each name is imported on first use, so `habitus --help` does not wait for Numba.
_HOMES = {
    "Callback": "agents.callbacks",
    "Checkpoint": "agents.callbacks",
    "EarlyStop": "agents.callbacks",
    "Evaluate": "agents.callbacks",
    "TensorBoard": "agents.callbacks",
    "compare": "experiments.compare",
    "Evaluation": "agents.evaluation",
    "Flat": "agents.flat.agent",
    "FlatSweeping": "agents.flat.agent",
    "Habs": "agents.habs.agent",
    "Habs2007": "agents.habs_2007.agent",
    "Onlooker": "agents.onlooker",
    "Engine": "agents.engine.agent",
    "Opaca": "agents.opaca.agent",
    "Option": "options.option",
    "Subgoal": "options.option",
    "Subtask": "options.option",
    "tabulate": "options.option",
    "run_in_real_time": "agents.realtime",
    "Transition": "agents.drivers",
    "attach_horde": "agents.onlooker",
    "evaluate": "agents.evaluation",
    "generate_maze": "worlds.generated",
    "load": "agents.registry",
    "make_agent": "agents.registry",
    "DivergenceError": "core.errors",
    "HabitusError": "core.errors",
    "Horde": "horde.horde",
    "InputError": "core.errors",
    "Predictor": "streams.predictor",
    "Question": "horde.question",
}
__all__ = sorted(_HOMES)

# Registers the worlds' ids. The horde alone also runs where Gymnasium is missing.
if find_spec("gymnasium"):
    import_module("habitus.worlds")


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'habitus' has no attribute {name!r}")
    return getattr(import_module(f"habitus.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
