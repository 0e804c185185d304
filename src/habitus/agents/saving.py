"""What a saved agent holds. Nothing in the file names code to import or run."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from habitus.agents.environments import Env, make_env, twin_maker
from habitus.agents.wiring import Wiring
from habitus.core.errors import InputError
from habitus.core.files import Saved
from habitus.core.snapshot import inconsistent, restore, snapshot
from habitus.features.senses import Function
from habitus.learning.chooser import NO_ACTION
from habitus.worlds import WORLDS
from habitus.worlds.world import World

if TYPE_CHECKING:
    from habitus.agents.agent import Agent

_WORLD = "world."


def to_saved(agent: "Agent") -> Saved:
    details = {
        "settings": agent.settings.model_dump(mode="json"),
        "seed": agent.seed,
        "wiring": agent.wiring.to_json(),
        "world": None,
    }
    arrays = snapshot(agent.life)
    if isinstance(agent.env, World) and agent.env.is_unchanged():
        details["world"] = {"name": agent.env.name, "arguments": agent.env.arguments()}
        if agent.env_is_seeded:
            arrays |= {_WORLD + name: array for name, array in snapshot(agent.env.core).items()}
    return Saved(agent.name, details, arrays)


def revive(
    agent: "Agent", saved: Saved, env: str | Env | None, functions: Mapping[str, Function]
) -> None:
    try:
        wiring, world = Wiring.from_json(saved.details["wiring"]), saved.details["world"]
        settings, seed = agent.Settings.parse(saved.details["settings"]), saved.details["seed"]
        if type(seed) is not int or seed < 0:
            raise ValueError("its seed")
        name, arguments = (world["name"], dict(world["arguments"])) if world else ("", {})
        if world and (name not in WORLDS or "\n" not in arguments["map"]):
            raise ValueError("its world")  # Either could make us open something else.
    except (LookupError, TypeError, ValueError, AttributeError, OverflowError) as error:
        raise inconsistent(f"its header cannot be read ({error})") from error
    _require_functions(set(wiring.functions), functions)

    if world and env in (None, WORLDS[name][0], name):
        env = make_env(name, **arguments)
    made = None if env is None else make_env(env)
    if made is not None:
        wiring.check(made)
    agent.assemble(made, wiring, settings, functions, seed)
    agent.make_twin, agent.made_env = twin_maker(env, made), made is not env

    own = {key: array for key, array in saved.arrays.items() if not key.startswith(_WORLD)}
    restore(agent.life, own)
    place = {key.removeprefix(_WORLD): saved.arrays[key] for key in saved.arrays.keys() - own}
    if place and isinstance(made, World) and (made.name, made.arguments()) == (name, arguments):
        restore(made.core, place)
        made.seeded = agent.env_is_seeded = True
    else:
        agent.life.action = NO_ACTION  # Other environments cannot resume mid-episode.


def _require_functions(needed: set[str], given: Mapping[str, Any]) -> None:
    if missing := {name for name in needed if not callable(given.get(name))}:
        raise InputError(
            f"This agent was built with a function for {', '.join(sorted(missing))}, and files "
            f"hold no code. Pass it again: {min(missing)}=... in Python, or "
            f"--{min(missing).replace('_', '-')} module:function."
        )
    if extra := set(given) - needed:
        raise InputError(f"This agent was built with no function {min(extra)!r}. Leave it out.")
