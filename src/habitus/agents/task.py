"""Calling an environment: its results checked, and its action mask found."""

import math
import traceback
from typing import SupportsFloat

from numpy.typing import ArrayLike

from habitus.agents.environments import Env
from habitus.core.errors import InputError
from habitus.features.columns import MASK_KEY
from habitus.features.reader import Observation

# What goes wrong in these modules is the form of a call or its result, not the user's own code.
_CALLERS = (
    __name__,
    "gymnasium.core",
    "gymnasium.utils.passive_env_checker",
    "gymnasium.wrappers.common",
)
_MISUSE = (AssertionError, AttributeError, TypeError, ValueError)


class Task:
    def __init__(self, env: Env) -> None:
        self.env = env
        self.has_method = env.has_wrapper_attr("action_masks")

    def reset(self, seed: int | None) -> tuple[Observation, ArrayLike | None]:
        """The first observation and its mask, which may be `None`."""
        try:
            observation, info = self.env.reset(seed=seed)
            mask = info.get(MASK_KEY)
        except _MISUSE as error:
            raise _explained(error, "reset(seed=, options=)", "observation") from error
        return observation, self.mask_or_asked(mask)

    def step(self, action: int) -> tuple[Observation, float, bool, bool, ArrayLike | None]:
        """As an environment's, with the mask in the place of `info`."""
        try:
            observation, reward, terminated, truncated, info = self.env.step(action)
            terminated, truncated, mask = bool(terminated), bool(truncated), info.get(MASK_KEY)
        except _MISUSE as error:
            results = "observation, reward, terminated, truncated"
            raise _explained(error, "step(action)", results) from error
        if self.has_method and not terminated:
            mask = self.mask_or_asked(mask)
        return observation, checked_reward(reward), terminated, truncated, mask

    def mask_or_asked(self, mask: ArrayLike | None) -> ArrayLike | None:
        """The `mask` that came in `info`, or else that of the environment's `action_masks`."""
        if mask is not None or not self.has_method:
            return mask
        masks = self.env.get_wrapper_attr("action_masks")
        return masks() if callable(masks) else masks


def _explained(error: Exception, call: str, results: str) -> InputError:
    """An error in the environment's own code is raised again as it is."""
    *_, (frame, _) = traceback.walk_tb(error.__traceback__)
    if frame.f_globals.get("__name__") not in _CALLERS:
        raise error
    return InputError(
        f"The environment does not follow Gymnasium's API ({error}). Its {call} must return "
        f"({results}, info), where info is a dict, such as {{}}, and not None. If it was written "
        "for the old Gym API, see Gymnasium's migration guide."
    )


def checked_reward(reward: SupportsFloat) -> float:
    try:
        if math.isfinite(reward):
            return float(reward)
    except TypeError:
        pass
    raise InputError(f"The environment's reward is {reward!r}. Make it one finite number.")
