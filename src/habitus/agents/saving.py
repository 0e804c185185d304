"""What a saved agent holds. Nothing in the file names code to import or run."""

import copy
import json
from collections.abc import Mapping
from contextlib import nullcontext
from typing import Any

import numpy as np

from habitus.agents.assembly import Assembly
from habitus.agents.environments import EnvArgument, make_env, opened, twin_maker
from habitus.agents.examples import read_examples
from habitus.agents.wiring import Wiring
from habitus.agents.wrappers import set_statistics
from habitus.control.chooser import NO_ACTION
from habitus.core.errors import InputError
from habitus.core.files import Saved
from habitus.core.part import Array
from habitus.core.snapshot import constants_of, inconsistent, require_constants, restore, snapshot
from habitus.features.reader import Function
from habitus.worlds import WORLDS
from habitus.worlds.world import World

_WORLD, _WRAPPERS, _INTEGERS = "world.", "wrappers.", "integers"

UNREADABLE = LookupError, TypeError, ValueError, AttributeError, OverflowError
"""What reading a malformed header can raise."""


def to_saved(agent: Assembly) -> Saved:
    """The arrays are the agent's own, so use them while holding its lock."""
    details: dict[str, Any] = {
        "settings": agent.settings.model_dump(mode="json"),
        "seed": agent.seed,
        "wiring": agent.wiring.to_json(),
        "examples": agent.examples.to_json(),
        "constants": constants_of(agent.interaction),
        "world": None,
    }
    arrays = snapshot(agent.interaction) | _prefixed(_WRAPPERS, agent.statistics)
    if integers := details["wiring"].pop(_INTEGERS):  # They could outgrow a header.
        arrays[_INTEGERS] = np.frombuffer(json.dumps(integers).encode(), np.uint8)
    if isinstance(agent.env, World) and agent.env.is_unchanged():
        details["world"] = {"name": agent.env.name, "arguments": agent.env.arguments()}
        if agent.env_is_seeded:
            arrays |= _prefixed(_WORLD, snapshot(agent.env.core))
    return Saved(agent.name, details, arrays)


def saved_copy(agent: Assembly) -> Saved:
    """As `to_saved`, with arrays that further learning does not change."""
    with agent._lock:
        return copy.deepcopy(to_saved(agent))


def revive(
    agent: Assembly, saved: Saved, env: EnvArgument | None, functions: Mapping[str, Function]
) -> None:
    arrays = dict(saved.arrays)
    place, statistics = _take(_WORLD, arrays), _take(_WRAPPERS, arrays)
    try:
        integers = json.loads(arrays.pop(_INTEGERS).tobytes()) if _INTEGERS in arrays else []
        wiring = Wiring.from_json(saved.details["wiring"] | {_INTEGERS: integers})
        examples, world = read_examples(saved.details["examples"]), saved.details["world"]
        settings, seed = agent.Settings.parse(saved.details["settings"]), saved.details["seed"]
        blank = blank_in(saved)
        if type(seed) is not int or seed < 0:
            raise ValueError("its seed")
        name, arguments = (world["name"], dict(world["arguments"])) if world else ("", {})
        if world and (name not in WORLDS or "\n" not in arguments["map"]):
            raise ValueError("its world")  # Either could make us open something else.
    except UNREADABLE as error:
        raise inconsistent(f"its header cannot be read ({error})") from error
    _require_functions(set(wiring.functions), functions)

    source = make_env(name, **arguments) if world and env in (None, WORLDS[name][0], name) else env
    with nullcontext() if source is None else opened(source, keep=True) as made:
        if made is not None:
            wiring.check(made)
        agent.assemble(made, wiring, settings, functions, seed)
        require_constants(constants_of(agent.interaction), saved.details.get("constants"))
        agent.examples.kept.extend(examples)
        agent.examples.require_same_functions()
        restore(agent.interaction, arrays, blank)
        set_statistics(made, statistics)
    agent.make_twin, agent.made_env = twin_maker(source, made), made is not env
    agent.loaded_statistics = {name: array.copy() for name, array in statistics.items()}
    if place and isinstance(made, World) and (made.name, made.arguments()) == (name, arguments):
        restore(made.core, place)
        made.seeded = agent.env_is_seeded = True
    else:
        agent.interaction.action = NO_ACTION  # Other environments cannot resume mid-episode.


def blank_in(saved: Saved) -> list[str]:
    """Patterns for the arrays that the file's version lacked, which a migration has named."""
    return list(map(str, saved.details.get("blank", ())))


def _prefixed(prefix: str, arrays: dict[str, Array]) -> dict[str, Array]:
    return {prefix + name: array for name, array in arrays.items()}


def _take(prefix: str, arrays: dict[str, Array]) -> dict[str, Array]:
    names = [name for name in arrays if name.startswith(prefix)]
    return {name.removeprefix(prefix): arrays.pop(name) for name in names}


def _require_functions(needed: set[str], given: Mapping[str, object]) -> None:
    if missing := {name for name in needed if not callable(given.get(name))}:
        raise InputError(
            f"This agent was built with a function for {', '.join(sorted(missing))}, and files "
            f"hold no code. Pass it again: {min(missing)}=... in Python, or "
            f"--{min(missing).replace('_', '-')} module:function."
        )
    if extra := set(given) - needed:
        raise InputError(f"This agent was built with no function {min(extra)!r}. Leave it out.")
