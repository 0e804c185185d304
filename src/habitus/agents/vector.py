"""Learning from a Gymnasium vector environment, whose copies take turns in one machine."""

from collections.abc import Iterator
from itertools import islice
from typing import Any

import numpy as np
from gymnasium.vector import AutoresetMode
from gymnasium.vector.utils import iterate
from numpy.typing import ArrayLike

from habitus.agents.drivers import Episode, Watcher
from habitus.agents.spaces import Copies
from habitus.agents.task import checked_reward
from habitus.control.chooser import NO_ACTION
from habitus.core.contexts import Contexts
from habitus.core.errors import InputError
from habitus.features.columns import MASK_KEY
from habitus.features.reader import Observation


class VectorDriver:
    def __init__(self, copies: Copies, episodes: list[Episode]) -> None:
        self.env, self.episodes, self.interaction = copies.vector, episodes, episodes[0].interaction
        self.contexts = Contexts(self.interaction, len(episodes))
        self.switch = self.contexts.bind("switch", 0)
        self.steps: Iterator[None] | None = None
        self.actions = np.full(len(episodes), episodes[0].actions.start)
        self.mode, self.has_mask_method = copies.autoreset_mode, copies.has_mask_method()
        if self.interaction.episode_limit < 2**62 and not copies.resets_singly:
            raise InputError(
                "episode_limit needs copies that can be reset one by one. Use max_episode_steps, "
                "or make them with vectorization_mode='sync'."
            )

    def run(self, steps: int, seed: int | None, watchers: list[Watcher], stop: list[int]) -> None:
        """Learn from `steps` transitions. The rest of a batch waits for the next call."""
        self.watchers = watchers
        if seed is not None or self.steps is None:
            self.steps = self._learn(seed)
        try:
            for _ in islice(self.steps, steps):
                if stop:
                    break
        except BaseException:
            self.steps = None  # The copies may be a step ahead of the agent.
            raise

    def _learn(self, seed: int | None) -> Iterator[None]:
        """Yields after each transition."""
        to_reset = np.ones(len(self.episodes), np.bool_)
        fresh = self.env.reset(seed=seed)
        while True:
            for copy, row in enumerate(self._rows(*fresh) if to_reset.any() else ()):
                if to_reset[copy]:
                    self.switch(copy)
                    self._begin(copy, *row)
            to_reset = np.zeros_like(to_reset)
            yield from self._step(to_reset)
            if to_reset.any():
                fresh = self.env.reset(options={"reset_mask": to_reset})

    def _step(self, to_reset: np.ndarray) -> Iterator[None]:
        observations, rewards, terminations, truncations, info = self.env.step(self.actions)
        for copy, row in enumerate(self._rows(observations, info)):
            self.switch(copy)
            ends, action = (bool(terminations[copy]), bool(truncations[copy])), None
            is_reset = any(ends) and self.mode == AutoresetMode.SAME_STEP
            # With no action under way, this step only reset the copy, or its episode was lost.
            if is_real := self.interaction.action != NO_ACTION:
                last = (
                    (info["final_obs"][copy], _mask(info["final_info"], copy)) if is_reset else row
                )
                reward = checked_reward(rewards[copy])
                action = self.episodes[copy].advance(*last, reward, *ends, self.watchers)
            if action is not None:
                self._take(copy, action)
            elif is_reset or not (is_real or any(ends)):
                self._begin(copy, *row)
            else:
                to_reset[copy] = not (any(ends) and self.mode == AutoresetMode.NEXT_STEP)
            if is_real:
                yield

    def _begin(self, copy: int, observation: Observation, mask: ArrayLike | None) -> None:
        self._take(copy, self.episodes[copy].begin(observation, mask))

    def _take(self, copy: int, action: int) -> None:
        self.actions[copy] = action
        self.episodes[copy].hold(self.watchers)

    def _rows(
        self, observations: Observation, info: dict[str, Any]
    ) -> Iterator[tuple[Observation, ArrayLike | None]]:
        """Each copy's observation and mask."""
        masks = [_mask(info, copy) for copy in range(len(self.episodes))]
        if self.has_mask_method and MASK_KEY not in info:
            masks = self.env.unwrapped.call("action_masks")  # type: ignore[attr-defined]
        return zip(iterate(self.env.observation_space, observations), masks, strict=True)


def _mask(info: dict[str, Any], copy: int) -> ArrayLike | None:
    is_given = MASK_KEY in info and (f"_{MASK_KEY}" not in info or info[f"_{MASK_KEY}"][copy])
    return info[MASK_KEY][copy] if is_given else None
