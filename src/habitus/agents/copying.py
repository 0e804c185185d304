"""`copy.deepcopy` and `pickle` for agents. Compiled parts hold addresses, so both go by a save."""

import copy
import pickle
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import cloudpickle

from habitus.agents.assembly import Assembly
from habitus.agents.environments import second_env
from habitus.agents.saving import revive, saved_copy
from habitus.core.files import Saved


def deep_copy(agent: Assembly, memo: dict[int, object]) -> Any:
    return _rebuild(*_take_apart(agent, lambda thing: copy.deepcopy(thing, memo)))


def reduce(agent: Assembly) -> tuple[Any, ...]:
    """Plain pickle takes no lambda, and those are what functions and wrappers often are."""
    return _unpickle, _take_apart(agent, cloudpickle.dumps)


def _take_apart(
    agent: Assembly, pack: Callable[[object], object]
) -> tuple[type[Assembly], Saved, Any]:
    """Functions may refer to the environment, so they are packed with it."""
    with agent._lock:
        saved = saved_copy(agent)
        rest = agent.functions, agent.make_twin, agent.acting_random
        try:
            return type(agent), saved, pack((None if agent.make_twin else agent.env, *rest))
        except Exception:  # An environment that holds a device or a connection stays behind.
            return type(agent), saved, pack((None, *rest))


def _unpickle(kind: type[Assembly], saved: Saved, packed: bytes) -> Assembly:
    return _rebuild(kind, saved, pickle.loads(packed))


def _rebuild(kind: type[Assembly], saved: Saved, held: tuple[Any, ...]) -> Assembly:
    agent, (env, functions, make_twin, random) = kind.__new__(kind), held
    if make_twin:
        with suppress(Exception):  # A simulator may allow only one instance.
            env = second_env(make_twin, None)
    revive(agent, saved, env, functions)
    agent.make_twin, agent.made_env, agent.acting_random = make_twin, env is not None, random
    return agent
