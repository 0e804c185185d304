"""Temporal-difference control with traces, over any approximator."""

from typing import cast

import numpy as np

from habitus.approximators.approximator import Incremental
from habitus.control.chooser import NO_ACTION, Chooser
from habitus.control.exploration import Explorer, highest
from habitus.control.rules import LARGEST_VALUE, advantage_target, one_step_target
from habitus.control.settings import LearnerSettings
from habitus.core.errors import DivergenceError
from habitus.core.jit import kernel
from habitus.core.part import Array, Sections
from habitus.core.random import Random
from habitus.core.snapshot import require_within
from habitus.features.coding import Coding

_NEGLIGIBLE_TRACE = 0.005
_LONGEST_TRACE = 254


def slots_needed(settings: LearnerSettings) -> int:
    """Slots for the states that a trace reaches, the next state, and one for `peek`."""
    decay = settings.gamma * (settings.lam or 0.0)
    return 2 + sum(decay**age >= _NEGLIGIBLE_TRACE for age in range(_LONGEST_TRACE))


def explorer_for(settings: LearnerSettings, actions: int) -> Explorer:
    epsilon = settings.epsilon or 0.0
    return Explorer(actions, epsilon, settings.temperature, settings.relative_temperature)


class TDLearner(Chooser):
    """Learns one or several policies' values.

    The eligibility trace is the ring of recent states and actions itself, so its cost does not
    grow with the number of weights and it works for any approximator.
    """

    values: Incremental
    saved = (
        *("policy", "slot", "trail", "taken", "discounts"),
        *("value", "best", "probability", "largest"),
    )
    episodic = ("policy", "slot", "trail", "taken", "discounts", "value", "best", "probability")

    def __init__(
        self, values: Incremental, mask: Array, settings: LearnerSettings, random: Random
    ) -> None:
        super().__init__(values, mask, explorer_for(settings, len(mask)), random)
        self.step_size, self.lam = settings.step_size or 0.0, settings.lam or 0.0
        self.gamma = settings.gamma
        self.k, self.on_policy = settings.k, settings.rule == "sarsa"
        self.relative, self.largest = settings.reward_scale == "auto", 0.0
        self.reward_scale = 1.0 if self.relative else cast(float, settings.reward_scale)
        self.policies, self.policy = 1, 0
        self.slot, self.trail = 0, 0
        self.taken = np.zeros(self.spare, np.int64)
        self.discounts = np.zeros(len(self.taken))
        self.value, self.best, self.interleaved = 0.0, 0.0, False
        self.a_t = NO_ACTION
        """The next action, which SARSA draws before it learns."""

    def owns(self) -> Sections:
        return {self.values: ""}

    def interleave(self, streams: int) -> None:
        self.interleaved = streams > 1
        if isinstance(features := self.values.features, Coding):
            features.episodic = ("active", "dense")  # Its slots are this learner's trace.

    def restored(self) -> None:
        require_within("the running policy", self.policy, 0, self.policies)
        require_within("the trace", np.array([self.slot, self.trail]), 0, len(self.taken))
        require_within("the trace's actions", self.taken, 0, len(self.q))
        require_within("the trace's discounts", self.discounts, 0, 1 + 1e-9)
        require_within("the largest reward", self.largest, 0, np.inf)

    @kernel
    def begin(self, reading: Array, policy: int) -> None:
        """Start an episode of `policy`, with no trace."""
        self.policy, self.trail, self.a_t = policy, 0, NO_ACTION
        self.values.features.encode(reading, self.slot, True)
        self.evaluate(self.slot, policy)

    @kernel
    def choose(self) -> int:
        action = self.a_t if self.a_t >= 0 else self.explorer.choose(self.q, self.random)
        self.commit(action, self.explorer.policy[action])
        return action

    @kernel
    def commit(self, action: int, probability: float) -> None:
        self.taken[self.slot], self.probability = action, probability
        self.value, self.best = self.q[action], highest(self.q)
        if not self.on_policy and self.value < self.best:
            self.trail = 0  # Watkins: what follows says nothing about the greedy policy.
        self.trail = min(self.trail + 1, len(self.taken) - 1)

    @kernel
    def learn(self, reward: float, discount: float, reading: Array) -> None:
        """Learn from reaching `reading`, which becomes the present state."""
        last = self.slot
        self.slot = last + 1 if last + 1 < len(self.taken) else 0
        self.discounts[self.slot] = discount
        self.values.features.encode(reading, self.slot, True)
        self.evaluate(self.slot, self.policy)
        self.a_t = self.explorer.choose(self.q, self.random) if self.on_policy else NO_ACTION
        next_value = self.q[self.a_t] if self.on_policy else highest(self.q)
        self._update(last, one_step_target(self._scaled(reward), discount, next_value))

        action = self.taken[last]
        if self.trail > 1:
            self.evaluate(self.slot, self.policy)
        elif self.mask[action]:  # The update changed this action's values alone.
            self.q[action] = self.values.value(self.slot, self.policy * len(self.q) + action)

    @kernel
    def finish(self, reward: float) -> None:
        """Learn from an ending that has no next state."""
        self._update(self.slot, self._scaled(reward))

    @kernel
    def _scaled(self, reward: float) -> float:
        if not (self.relative and reward):
            return reward * self.reward_scale
        self.largest = max(self.largest, abs(reward))
        return reward / self.largest

    @kernel
    def _update(self, slot: int, q_target: float) -> None:
        if self.interleaved:  # Other streams may have changed it since the action was chosen.
            self.value = self.values.value(slot, self.policy * len(self.q) + self.taken[slot])
        error = advantage_target(self.best, q_target, self.k) - self.value
        if not abs(error) < LARGEST_VALUE:
            raise DivergenceError("Action values diverged. Lower step_size or lam, or raise k.")
        amount = self.step_size * error
        for _ in range(self.trail):
            self.values.nudge(slot, self.policy * len(self.q) + self.taken[slot], amount)
            amount *= self.discounts[slot] * self.lam
            slot = slot - 1 if slot else len(self.taken) - 1
