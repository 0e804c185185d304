"""Agents by name, and opening saved files."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from habitus.core.errors import InputError, unknown

if TYPE_CHECKING:
    from habitus.agents.agent import Agent
    from habitus.core.files import FilePath

AGENTS = {
    "habs": "habs.agent:Habs",
    "habs-2007": "habs_2007.agent:Habs2007",
    "flat": "flat.agent:Flat",
    "flat-sweeping": "flat.agent:FlatSweeping",
    "opaca": "opaca.agent:Opaca",
    "engine": "engine.agent:Engine",
}

# Other things that save themselves, by the kind in their file. Each has `from_saved`.
_SAVED_KINDS = {
    "Horde": "habitus.horde.horde:Horde",
    "habit": "habitus.agents.engine.agent:Habit",
    "Predictor": "habitus.streams.predictor:Predictor",
}


def _find(place: str) -> Any:
    module, name = place.split(":")
    return getattr(import_module(module), name)


def agent_class(name: str) -> "type[Agent]":
    if name not in AGENTS:
        raise unknown("agent", name, AGENTS)
    return _find(f"habitus.agents.{AGENTS[name]}")


def make_agent(name: str, env: Any, **arguments: Any) -> "Agent":
    """The agent that the command line calls `name`."""
    return agent_class(name)(env, **arguments)


def load(path: "FilePath", **arguments: Any) -> Any:
    """Open what `save` wrote. An agent takes `env=` and the functions it was built with."""
    from habitus.core.files import read_saved

    saved = read_saved(path)
    if saved.kind in AGENTS:
        return agent_class(saved.kind).from_saved(saved, **arguments)
    if saved.kind not in _SAVED_KINDS:
        raise InputError(f"{path} holds a {saved.kind!r}, which this habitus does not know.")
    return _find(_SAVED_KINDS[saved.kind]).from_saved(saved, **arguments)
