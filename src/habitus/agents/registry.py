"""Agents by name, and opening saved files."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from habitus.core.errors import InputError, unknown

if TYPE_CHECKING:
    from habitus.agents.agent import Agent
    from habitus.agents.environments import Env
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
    "habit": "habitus.agents.engine.agent:Actor",
    "Predictor": "habitus.streams.predictor:Predictor",
}


def _find(place: str) -> Any:
    module, name = place.split(":")
    return getattr(import_module(module), name)


def agent_class(name: str) -> "type[Agent]":
    if name not in AGENTS:
        raise unknown("agent", name, AGENTS)
    return _find(f"habitus.agents.{AGENTS[name]}")


def make_agent(name: str, env: "str | Env", **arguments: Any) -> "Agent":
    """A new agent.

    Args:
        name: "habs", "habs-2007", "flat", "flat-sweeping", "opaca" or "engine".
        env: A Gymnasium environment or its id, a vector of them, a built-in world or `Spaces`.
        arguments: The `seed` and settings, as the agent's class takes them.
    """
    return agent_class(name)(env, **arguments)


def load(path: "FilePath", **arguments: Any) -> Any:
    """Open an agent, a horde or a predictor. The file decides which it is.

    Args:
        path: A file that `save` wrote.
        arguments: For an agent, its `env` and each function that it was built with.
    """
    from habitus.core.files import read_saved

    saved = read_saved(path)
    if saved.kind in AGENTS:
        return agent_class(saved.kind).from_saved(saved, **arguments)
    if saved.kind not in _SAVED_KINDS:
        raise InputError(f"{path} holds a {saved.kind!r}, which this habitus does not know.")
    return _find(_SAVED_KINDS[saved.kind]).from_saved(saved, **arguments)
