"""From what the user calls an environment to a Gymnasium one that an agent can work with."""

from collections.abc import Callable
from functools import partial
from importlib import import_module
from typing import Any

import gymnasium
from gymnasium import spaces
from gymnasium.envs.registration import EnvSpec

from habitus.core.errors import InputError
from habitus.worlds import WORLDS
from habitus.worlds.world import World

MAX_ACTIONS = 10_000

Env = gymnasium.Env[Any, Any]


def make_env(env: str | Env, **arguments: Any) -> Env:
    """`env` itself, or a new one from a world's name, an id, `module:id` or `module:Class`."""
    if isinstance(env, gymnasium.Env):
        return env
    if not isinstance(env, str):
        what = (
            f"the class: write {env.__name__}()"
            if isinstance(env, type)
            else f"a {type(env).__name__}"
        )
        raise InputError(f"Give one Gymnasium environment or its id, not {what}.")
    try:
        return gymnasium.make(_resolved(env), **arguments)
    except gymnasium.error.UnregisteredEnv as error:
        raise InputError(
            f"Unknown environment {env!r}. {error} If a package registers it, write "
            f"'package:{env.rpartition(':')[2]}'. The built-in worlds are {', '.join(WORLDS)}."
        ) from None
    except (gymnasium.error.Error, ImportError, TypeError) as error:
        raise InputError(f"Cannot make {env!r}: {error}") from error


def _resolved(name: str) -> str | EnvSpec:
    if name in WORLDS:
        return WORLDS[name][0]
    module, _, own = name.rpartition(":")
    if not module:
        return name
    found: Any = getattr(import_module(module_name(module)), own, None)
    if not (isinstance(found, type) and issubclass(found, gymnasium.Env)):
        return own
    # The class's own registration may set a time limit. Another task of that name is not it.
    ways_in = found, f"{found.__module__}:{own}"
    specs = [s for s in gymnasium.registry.values() if s.name == own and s.entry_point in ways_in]
    return specs[-1] if specs else EnvSpec(own, found)  # type: ignore[arg-type]


def module_name(text: str) -> str:
    """People also write a module as its file, such as robots/arm.py."""
    return text.removesuffix(".py").replace("/", ".")


def twin_maker(given: str | Env | None, made: Env | None) -> Callable[[], Env] | None:
    """How to make another environment like `made`. An object of the user's may be a real robot."""
    if isinstance(made, World) and made.is_unchanged():
        return partial(type(made), **made.arguments())
    return partial(make_env, given) if isinstance(given, str) else None


def actions_of(env: Env) -> range:
    space = env.action_space
    if not isinstance(space, spaces.Discrete):
        raise InputError(
            f"habitus needs Discrete actions and this task has {space}. Choose a few of them in a "
            "wrapper, such as gymnasium.wrappers.DiscretizeAction."
        )
    return checked_actions(int(space.start), int(space.n))


def checked_actions(first: int, count: int) -> range:
    if not 1 <= count <= MAX_ACTIONS:
        raise InputError(f"A task may have 1 to {MAX_ACTIONS:,} actions, not {count:,}.")
    return range(first, first + count)


def preset_for(env: Env, agent: str) -> dict[str, Any]:
    """The settings that a built-in world ships, unless a wrapper changed what it shows."""
    world = env.unwrapped
    if isinstance(world, World) and env.observation_space == world.observation_space:
        return world.presets.get(agent, {})
    return {}
