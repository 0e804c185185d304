"""Tasks that are not one Gymnasium environment: spaces alone, and a vector of copies."""

import copy
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any, NoReturn

import gymnasium
from gymnasium.vector import AsyncVectorEnv, AutoresetMode, SyncVectorEnv, VectorEnv
from gymnasium.wrappers.vector import RecordEpisodeStatistics

from habitus.core.errors import InputError
from habitus.features.reader import Observation

_OF_THE_VECTOR = ("num_envs", "vectorization_mode")


class Spaces(gymnasium.Env[Any, Any]):
    """Stands in for an environment, for an agent that you drive with `start` and `step`."""

    refusal = (
        "This agent has spaces and no environment. Drive it with start and step, and pass "
        "evaluate an environment."
    )
    make_one: Callable[[], gymnasium.Env[Any, Any]] | None = None

    def __init__(
        self, observation_space: gymnasium.Space[Any], action_space: gymnasium.Space[Any]
    ) -> None:
        for space in (observation_space, action_space):
            if not isinstance(space, gymnasium.Space):
                raise InputError(f"Spaces takes two spaces from gymnasium.spaces, not {space!r}.")
        self.observation_space, self.action_space = observation_space, action_space

    def example(self, seed: int) -> Observation:
        """An observation on which to try the user's functions."""
        (space := copy.deepcopy(self.observation_space)).seed(seed)
        return space.sample()

    def reset(self, **_: object) -> NoReturn:
        raise InputError(self.refusal)


class Copies(Spaces):
    """One copy's spaces, and the `vector` that steps them all. That stays the user's to close."""

    refusal = "No single copy of this vector environment can be made. Pass evaluate one."

    def __init__(self, vector: VectorEnv[Any, Any, Any]) -> None:
        super().__init__(vector.single_observation_space, vector.single_action_space)
        self.vector, inner = vector, vector.unwrapped
        self.resets_singly = isinstance(inner, SyncVectorEnv | AsyncVectorEnv)
        # Gymnasium's own vectors of one class share their metadata, so it may be another's mode.
        stated = vector.metadata.get("autoreset_mode", AutoresetMode.NEXT_STEP)
        self.autoreset_mode = AutoresetMode(getattr(inner, "autoreset_mode", stated))
        outer = vector.env if isinstance(vector, RecordEpisodeStatistics) else vector
        if outer is inner and (spec := inner.spec):  # Only `make_vec` sets one.
            arguments = {k: v for k, v in spec.kwargs.items() if k not in _OF_THE_VECTOR}
            limit = arguments.pop("max_episode_steps", spec.max_episode_steps)
            single = partial(
                gymnasium.make, replace(spec, kwargs=arguments, max_episode_steps=limit)
            )
            self.make_one = getattr(inner, "env_fns", [single])[0]

    def example(self, seed: int) -> Observation:
        observations = self.vector.reset(seed=seed)[0]
        return next(gymnasium.vector.utils.iterate(self.vector.observation_space, observations))

    def has_mask_method(self) -> bool:
        inner: Any = self.vector.unwrapped
        return self.resets_singly and all(inner.call("has_wrapper_attr", "action_masks"))
