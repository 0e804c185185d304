"""The top of the hierarchy: it plans over skills, for the task's reward or for novelty."""

import numpy as np

from habitus.core.jit import kernel
from habitus.core.part import Array, Part, grown
from habitus.core.random import Random
from habitus.core.snapshot import require_within
from habitus.features.states import States
from habitus.learning.learner import NO_ACTION
from habitus.learning.planner import Planner
from habitus.skills.growing import TERMINATED

_RETRY_BONUS = 0.003  # Far below a first try's 1, which must outbid a loop of retries from afar.
_FARSIGHT = 0.95  # The most of novelty's value that survives a decision, however quick.
_NEW_CHANCE = 0.7  # A try counts as a first one if its prospects beat all earlier ones' by this.


class Strategist(Part):
    """Two planners over the same decisions, one paid by the task and one for trying things.

    Their values are never added, so no bonus has to be matched to the size of the rewards. Tries
    are counted by abstract state, or *place*, which may be coarser than what the planners see. A
    skill is worth trying in proportion to its `prospects`: its own estimate that it can succeed.

    Random choices would throw away a hard-won place, so they are scaled by its `familiarity`.
    """

    saved = ("tries", "tested", "hopes", "place", "total", "familiarity")
    growing = ("tries", "tested")

    def __init__(
        self, task: Planner, novelty: Planner, places: States, wander: float, random: Random
    ) -> None:
        self.task, self.novelty, self.mask, self.gamma = task, novelty, task.mask, task.gamma
        self.places, self.wander, self.random = places, wander, random
        self.prospects, self.hopes = np.ones(len(self.mask)), np.ones(len(self.mask))
        self.tries, self.tested = np.zeros((1, len(self.mask))), np.zeros((1, len(self.mask)))
        self.place, self.total, self.familiarity, self.memory_size = 0, 0.0, 1.0, 0

    def rows_used(self, name: str) -> int:
        return self.places.count

    def reserve(self, steps: int) -> None:
        self.tries = grown(self.tries, self.places.count + steps)
        self.tested = grown(self.tested, self.places.count + steps)

    def restored(self) -> None:
        require_within("the abstract state", self.place, 0, self.places.count)

    @kernel
    def start(self, reading: Array) -> None:
        self.task.begin(reading, 0)
        self.novelty.begin(reading, 0)
        self._appraise(reading)

    @kernel
    def choose(self, reading: Array, curious: bool) -> int:
        if not curious and self.task.knows(reading):
            return self.task.choose()
        if self.random.uniform() < self.wander * self.familiarity:
            return len(self.mask) - 1
        return self.novelty.choose()

    @kernel
    def release(self) -> None:
        pass

    @kernel
    def observe(
        self, reading: Array, done: int, tried: int, reward: float, discount: float, ending: int
    ) -> None:
        task, novelty, state = self.task, self.novelty, self.novelty.state()
        also = NO_ACTION if tried == done else tried
        task.action, task.also, novelty.action, novelty.also = done, also, done, also
        if ending == TERMINATED:
            task.finish(reward)
            novelty.finish(0.0)
        else:
            task.learn(reward, discount, reading)
            novelty.learn(0.0, min(discount, _FARSIGHT), reading)
        tries, tested = self.tries[self.place], self.tested[self.place]
        for skill in (done, also):
            if skill != NO_ACTION:
                self.total += 1
                tries[skill], tested[skill] = (
                    tries[skill] + 1,
                    max(tested[skill], self.hopes[skill]),
                )
                novelty.sweeper.set_reward(state, skill, self._retry_bonus(skill) * (skill == done))
        if ending != TERMINATED:
            self._appraise(reading)

    @kernel
    def act(self, reading: Array, memory: Array, deterministic: bool, random: Random) -> int:
        planner = self.task if self.task.knows(reading) else self.novelty
        return planner.peek(reading, 0, deterministic, random)

    @kernel
    def _appraise(self, reading: Array) -> None:
        """Set what each skill is worth trying in the place just reached."""
        self.place, sweeper, state = (
            self.places.row(reading, True),
            self.novelty.sweeper,
            self.novelty.state(),
        )
        tries, tested, here = self.tries[self.place], self.tested[self.place], 0.0
        for skill in range(len(self.mask)):
            hope = self.hopes[skill] = self.prospects[skill]
            here += tries[skill]
            if tries[skill] and hope - tested[skill] < _NEW_CHANCE:
                sweeper.set_reward(state, skill, self._retry_bonus(skill))
            elif self.mask[skill]:
                # A first try pays once. With its old outcomes kept, a loop would pay for ever.
                sweeper.model.forget(state * len(self.mask) + skill)
                sweeper.set_reward(state, skill, hope)
        sweeper.sweep()
        self.familiarity = min(here * (self.places.count - 1) / max(self.total, 1), 1.0)

    @kernel
    def _retry_bonus(self, skill: int) -> float:
        return self.hopes[skill] * _RETRY_BONUS / max(self.tries[self.place, skill], 1)
