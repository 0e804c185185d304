"""What an environment's wrappers hold that an agent depends on: statistics and time limits."""

from collections.abc import Iterator
from contextlib import contextmanager
from types import UnionType
from typing import Any

import numpy as np
from gymnasium import Wrapper, wrappers
from gymnasium.vector import VectorWrapper

from habitus.agents.environments import Env
from habitus.agents.spaces import Copies
from habitus.core.part import Array
from habitus.core.snapshot import inconsistent

_RUNNING = {
    wrappers.NormalizeObservation | wrappers.vector.NormalizeObservation: "obs_rms",
    wrappers.NormalizeReward | wrappers.vector.NormalizeReward: "return_rms",
}
_MOMENTS = ("mean", "var", "count")


def _wrappers_of(env: Any, kind: type | UnionType) -> list[Any]:
    found, env = [], env.vector if isinstance(env, Copies) else env
    while isinstance(env, Wrapper | VectorWrapper):
        found += [env] * isinstance(env, kind)
        env = env.env
    return found


def time_limits(env: Env) -> list[int]:
    """`spec` shows none for an environment that `gymnasium.make` did not build."""
    return [wrapper._max_episode_steps for wrapper in _wrappers_of(env, wrappers.TimeLimit)]


def _moments(env: Env | None) -> Iterator[tuple[str, Any, str]]:
    """A name for each running moment, the object that holds it, and its attribute there."""
    for kind, attribute in _RUNNING.items():
        for index, wrapper in enumerate(_wrappers_of(env, kind)):
            for moment in _MOMENTS:
                yield f"{attribute}{index}.{moment}", getattr(wrapper, attribute), moment


def statistics_of(env: Env | None) -> dict[str, Array]:
    """What Gymnasium's normalising wrappers have measured."""
    return {name: np.array(getattr(holder, moment)) for name, holder, moment in _moments(env)}


def set_statistics(env: Env | None, statistics: dict[str, Array]) -> None:
    for name, holder, moment in _moments(env):
        if (value := statistics.get(name)) is None:
            continue
        if value.shape != np.shape(getattr(holder, moment)) or not np.isfinite(value).all():
            raise inconsistent(f"the wrapper's {name} has another shape or is not finite")
        setattr(holder, moment, value.item() if moment == "count" else value.copy())


@contextmanager
def normalising_with(env: Env, statistics: dict[str, Array]) -> Iterator[None]:
    """Within the block, `env` normalises with `statistics` and does not change them."""
    held = [wrapper for kind in _RUNNING for wrapper in _wrappers_of(env, kind) if statistics]
    own, updating = statistics_of(env), [wrapper.update_running_mean for wrapper in held]
    set_statistics(env, statistics)
    for wrapper in held:
        wrapper.update_running_mean = False
    try:
        yield
    finally:
        set_statistics(env, own if statistics else {})
        for wrapper, was in zip(held, updating, strict=True):
            wrapper.update_running_mean = was
