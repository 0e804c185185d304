"""A habit that is a network."""

import math
from typing import ClassVar

import numpy as np

from habitus.control.chooser import NO_ACTION
from habitus.control.exploration import greedy, highest, normalise
from habitus.control.repetition import TRAIL_SIZE, RepetitionPenalty, bucket, extend
from habitus.control.replay import Replay
from habitus.core.jit import kernel
from habitus.core.part import Array, Part, Sections, ignore
from habitus.core.random import Random

_STAMPS = 65_521
_HIDDEN, _MEASURED = 0.005, 20  # A discount, and the rewards that show how far apart they are.


class NetworkHabit(Part):
    """Learns by replay, with three defences against going in circles.

    Besides the penalty, *curiosity* pays a little for each observation that is new in the episode,
    and the `recalled` columns show the network what it has just seen and done.
    """

    saved = ("stamps", "episode", "since", "quickest", "largest", "advised", "unit")
    constants: ClassVar = {"curiosity_buckets": _STAMPS}
    episodic = ("own_episode", "since", "advised")

    def __init__(
        self,
        learner: Replay,
        penalty: RepetitionPenalty,
        recalled: Array,
        curiosity: float,
        guidance: float,
        adapt_gamma: bool,
    ) -> None:
        self.learner, self.memory_size, self.exact = learner, TRAIL_SIZE, False
        self.guidance, self.advised, self.following = guidance, NO_ACTION, False
        self.penalty, self.recalled = penalty, recalled
        self.curiosity, self.adapt_gamma = curiosity, adapt_gamma
        self.stamps = np.zeros(_STAMPS, np.int32)
        self.episode, self.since, self.quickest, self.largest = 0, 0, 2**31, 0.0
        self.unit, self.prior = 0.0, np.zeros(len(learner.q))
        learner.usual.informed = curiosity > 0
        self.restored()

    def restored(self) -> None:
        self.own_episode = self.episode

    def owns(self) -> Sections:
        return {self.learner: "", self.penalty: "penalty"}

    @kernel
    def start(self, reading: Array) -> None:
        self.episode, self.since, self.advised = (self.episode + 1) % 2**31, 0, NO_ACTION
        self.own_episode, self.penalty.trail[:] = self.episode, 0
        self.penalty.state = self._recall(reading, self.penalty.trail)
        self.learner.begin(reading, 0)

    @kernel
    def learn(self, reading: Array, reward: float, terminated: bool) -> bool:
        learner, penalty = self.learner, self.penalty
        last, notes = learner.slot, learner.notes[0]
        learner.advised[last], self.advised = learner.action == self.advised, NO_ACTION
        extend(penalty.trail, penalty.state, learner.action)
        penalty.state = self._recall(reading, penalty.trail)
        if reward and not self.unit and self.curiosity:
            self._adopt_unit(abs(reward))
        if terminated:
            learner.finish(reward)
        else:
            learner.learn(reward, 1.0, reading)
        self.since += 1
        if learner.notes[0] > notes:
            self._follow_scale(reward)
        if self.curiosity and not terminated:
            stamp = bucket(penalty.state, _STAMPS)
            learner.bonuses[last] = self.stamps[stamp] != self.own_episode
            self.stamps[stamp] = self.own_episode
            learner.bonus_weight = self.curiosity * (1 - learner.gamma) * self._reward_size()
        return False

    plan = ignore  # Replay is its model, and `learn` has used it.

    @kernel
    def trust(self, outdone: bool) -> None:
        """While the plan earns more, every remembered step that followed it pays a little.

        That is only for rewards so far apart that the discount hides one from the last. Nearer
        ones teach the network better by themselves.
        """
        gamma = self.learner.gamma
        is_measured = self.learner.notes[0] >= _MEASURED
        helps = outdone and is_measured and gamma ** float(self.quickest) < _HIDDEN
        self.learner.guidance = helps * self.guidance * (1 - gamma) * self._reward_size()

    @kernel
    def think(self, look_aheads: int) -> None:
        if self.learner.seen > 1:
            self.learner.rehearse(float(look_aheads))

    @kernel
    def follow(self, advice: Array, for_reward: bool) -> None:
        """Weights change too slowly for one step, so the advice is a prior on this one choice."""
        self.advised = greedy(advice) if for_reward else NO_ACTION
        for action in range(len(advice)):
            self.prior[action] = advice[action]
        self.following = True

    @kernel
    def _reward_size(self) -> float:
        return self.largest or self.unit or 1.0

    @kernel
    def _adopt_unit(self, unit: float) -> None:
        """All values so far come from curiosity alone, so they can take the first reward's unit."""
        learner, self.unit = self.learner, unit
        learner.bonus_weight *= unit
        learner.values.shift *= unit
        learner.values.scale *= unit
        learner.explorer.temperature *= unit

    @kernel
    def _recall(self, reading: Array, trail: Array) -> float:
        """Show the network whether this observation is on the trail, and the last actions."""
        state = self.penalty.signature(reading)
        recalled = self.recalled
        actions = len(self.learner.q)
        if len(recalled):
            seen = False
            for i in range(0, len(trail), 2):
                seen |= trail[i] == state
            reading[recalled[0]] = seen
        for i in range(len(recalled) - 1):
            known = trail[2 * i] != 0 and 0 <= trail[2 * i + 1] < actions
            reading[recalled[i + 1]] = trail[2 * i + 1] + 1 if known else 0
        return state

    @kernel
    def _follow_scale(self, reward: float) -> None:
        """Follow the task's scale: how large its rewards are, and how far apart at best."""
        self.largest, self.quickest = max(self.largest, abs(reward)), min(self.quickest, self.since)
        self.since = 0
        # Far-sighted values differ too little between actions to learn from a few successes.
        if self.adapt_gamma and self.learner.notes[0] > 100:
            self.learner.gamma = 1 - 1 / max(self.quickest / 2, 10)

    @kernel
    def choose(self) -> int:
        learner, penalty, scale = self.learner, self.penalty, self.learner.values.scale
        learner.look()
        penalty.apply(learner.q, scale, penalty.state, penalty.trail)
        if not self.following:
            return learner.draw()
        policy, best, self.following = self.prior, highest(learner.q), False
        for action in range(len(policy)):
            policy[action] *= math.exp(max(learner.q[action] - best, -9 * scale) / scale)
        normalise(policy)
        return learner.draw_from(policy)

    @kernel
    def commit(self, action: int, probability: float, least: Array) -> None:
        self.following = False
        self.learner.commit(action, probability)

    @kernel
    def probability(self) -> float:
        return self.learner.probability

    @kernel
    def value(self) -> float:
        self.learner.look()
        return highest(self.learner.q)

    @kernel
    def knows(self, reading: Array) -> bool:
        return self.learner.usual.informed

    @kernel
    def act(self, reading: Array, memory: Array, deterministic: bool, random: Random) -> int:
        learner, state = self.learner, self._recall(reading, memory)
        learner.peek(reading, 0, True, random)
        self.penalty.apply(learner.q, learner.values.scale, state, memory)
        return extend(memory, state, greedy(learner.q))
