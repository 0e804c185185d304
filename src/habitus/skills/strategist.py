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

# Far below a first try's 1, so that a distant first try outbids a loop of retries.
_RETRY_BONUS = 0.003
_BRIGHTER = 8  # A try counts as a first one if its prospects are this many times the last one's.


class Strategist(Part):
    """Two planners over the same decisions, one paid by the task and one for trying things.

    Their values are never added, so no bonus has to be matched to the size of the rewards. Tries
    are counted by abstract state, which may be far coarser than what the planners see. A skill
    is worth trying in proportion to its `prospects`: its own estimate that it can succeed here.
    """

    saved, growing = ("tries", "tested", "hopes", "place"), ("tries", "tested")

    def __init__(
        self, task: Planner, novelty: Planner, places: States, wander: float, random: Random
    ) -> None:
        self.task, self.novelty, self.mask = task, novelty, task.mask
        self.places, self.wander, self.random = places, wander, random
        self.prospects, self.tries = np.ones(len(self.mask)), np.zeros((1, len(self.mask)))
        self.hopes, self.tested = self.prospects.copy(), self.tries.copy()
        self.place, self.memory_size, self.gamma = 0, 0, task.gamma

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
        if self.random.uniform() < self.wander:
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
            novelty.learn(0.0, discount, reading)
        for skill in (done, also):
            if skill != NO_ACTION:
                self.tries[self.place, skill] += 1
                self.tested[self.place, skill] = self.hopes[skill]
                novelty.sweeper.set_reward(state, skill, self._bonus(skill) * (skill == done))
        if ending != TERMINATED:
            self._appraise(reading)

    @kernel
    def act(self, reading: Array, memory: Array, deterministic: bool, random: Random) -> int:
        planner = self.task if self.task.knows(reading) else self.novelty
        return planner.peek(reading, 0, deterministic, random)

    @kernel
    def _appraise(self, reading: Array) -> None:
        self.place, novelty = self.places.row(reading, True), self.novelty
        for skill in range(len(self.mask)):
            self.hopes[skill] = self.prospects[skill]
            if self.mask[skill]:
                novelty.sweeper.set_reward(
                    novelty.state(), skill, self._bonus(skill)
                )
        novelty.sweeper.sweep()

    @kernel
    def _bonus(self, skill: int) -> float:
        hope = self.hopes[skill]
        if hope > _BRIGHTER * self.tested[self.place, skill]:
            return hope
        return hope * _RETRY_BONUS / max(self.tries[self.place, skill], 1)
