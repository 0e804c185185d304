"""From what the user calls an environment to a Gymnasium one that an agent can work with."""

import sys
import warnings
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any

import gymnasium
from gymnasium import spaces
from gymnasium.envs.registration import EnvSpec, load_env_creator

from habitus.agents.spaces import Copies
from habitus.core.errors import InputError
from habitus.core.imports import import_named
from habitus.worlds import WORLDS
from habitus.worlds.world import World

MAX_ACTIONS = 10_000
SPARE_SEED = 2**31 - 1
"""For trying an environment out, so that a seed that it fails on costs that run alone."""

Env = gymnasium.Env[Any, Any]
EnvArgument = str | Env | gymnasium.vector.VectorEnv[Any, Any, Any]

_OLD_GYM = (
    "comes from the old `gym` package, and habitus needs Gymnasium. Import gymnasium in the place "
    "of gym, or wrap the environment with Shimmy's GymV21CompatibilityV0 or GymV26CompatibilityV0."
)


def make_env(env: EnvArgument, **arguments: Any) -> Env:
    """`env` itself, or a new one from a world's name, an id, `module:id` or `module:Class`."""
    if isinstance(env, gymnasium.Env):
        return env
    if isinstance(env, gymnasium.vector.VectorEnv):
        return Copies(env)
    if not isinstance(env, str):
        _refuse_old_gym(env)
        what = (
            f"the class: write {env.__name__}()"
            if isinstance(env, type)
            else f"a {type(env).__name__}"
        )
        raise InputError(f"Give a Gymnasium environment or its id, or habitus.Spaces, not {what}.")
    with _explaining(env):
        return gymnasium.make(_resolved(env), **arguments)


@contextmanager
def opened(env: EnvArgument, keep: bool = False) -> Iterator[Env]:
    """`make_env`, which closes what it made after the block or, with `keep`, only if that fails."""
    with ExitStack() as stack:
        made = make_env(env)
        yield made if made is env else stack.enter_context(made)
        if keep:
            stack.pop_all()


def creator_of(name: str) -> Any:
    """The class or function behind `name`, if it is registered, without making an instance."""
    entry_point = getattr(registration_of(name), "entry_point", None)
    with _explaining(name):
        return load_env_creator(entry_point) if isinstance(entry_point, str) else entry_point


def registration_of(name: str) -> EnvSpec | None:
    """Import the module that `name` gives, if any, and look it up without making an instance."""
    with _explaining(name):
        found = _resolved(name)
    if isinstance(found, EnvSpec):
        return found
    versions = [s for s in gymnasium.registry.values() if found in (s.id, s.id.rpartition("-v")[0])]
    return max(versions, key=lambda spec: spec.version or 0, default=None)


@contextmanager
def _explaining(name: str) -> Iterator[None]:
    try:
        yield
    except gymnasium.error.UnregisteredEnv as error:
        own, old_registry = name.rpartition(":")[2], sys.modules.get("gym.envs.registration")
        if own in getattr(getattr(old_registry, "registry", None), "keys", tuple)():
            raise InputError(f"The registration of {own} {_OLD_GYM}") from None
        raise InputError(
            f"Unknown environment {name!r}. {error} If a package registers it, write "
            f"'package:{own}'. The built-in worlds are {', '.join(WORLDS)}."
        ) from None
    except (gymnasium.error.Error, ImportError, TypeError) as error:
        raise InputError(f"Cannot make {name!r}: {error}") from error


def _resolved(name: str) -> str | EnvSpec:
    if name in WORLDS:
        return WORLDS[name][0]
    module, _, own = name.rpartition(":")
    if not module:
        return name
    found: Any = getattr(import_named(module), own, None)
    if not (isinstance(found, type) and issubclass(found, gymnasium.Env)):
        _refuse_old_gym(found)
        return own
    # The class's own registration may set a time limit. Another task of that name is not it.
    ways_in = found, f"{found.__module__}:{own}"
    specs = [s for s in gymnasium.registry.values() if s.name == own and s.entry_point in ways_in]
    return specs[-1] if specs else EnvSpec(own, found)  # type: ignore[arg-type]


def _refuse_old_gym(thing: object) -> None:
    kind = thing if isinstance(thing, type) else type(thing)
    if any(base.__module__.partition(".")[0] == "gym" for base in kind.__mro__):
        raise InputError(f"The class {kind.__name__} {_OLD_GYM}")


def twin_maker(given: EnvArgument | None, made: Env | None) -> Callable[[], Env] | None:
    """How to make another environment like `made`. An object of the user's may be a real robot."""
    if isinstance(made, World) and made.is_unchanged():
        return partial(type(made), **made.arguments())
    if isinstance(made, Copies):
        return made.make_one
    return partial(make_env, given) if isinstance(given, str) else None


def second_env(make: Callable[[], Env] | None, own: Env | None) -> Env | None:
    """A new environment beside `own`, or else `own`: many simulators allow only one instance."""
    if make is None:
        return own
    try:
        with ExitStack() as on_failure:
            made = on_failure.enter_context(make())
            made.reset(seed=SPARE_SEED)  # Some connect only now.
            on_failure.pop_all()
            return made
    except Exception as error:
        if own is None:
            raise
        warnings.warn(
            f"A second environment could not be started ({error}), so each evaluation uses the "
            "training one and cuts its episode short.",
            stacklevel=2,
        )
        return own


def actions_of(env: Env) -> range:
    space = env.action_space
    _refuse_old_gym(space)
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
    if (
        isinstance(env, Copies)
        and env.make_one
        and getattr(env.vector.spec, "namespace", "") == "habitus"
    ):
        world = env.make_one().unwrapped
    if isinstance(world, World) and env.observation_space == world.observation_space:
        return world.presets.get(agent, {})
    return {}
