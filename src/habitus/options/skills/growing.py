"""A layer of skills that grow in number and learn from everything that happens."""

from typing import Any

import numpy as np

from habitus.control.chooser import NO_ACTION
from habitus.control.exploration import greedy, highest
from habitus.control.repetition import TRAIL_SIZE, RepetitionPenalty, extend
from habitus.control.replay import Replay
from habitus.core.jit import kernel
from habitus.core.part import Array
from habitus.core.random import Random
from habitus.core.snapshot import require_within
from habitus.options.skills.abstraction import Abstraction
from habitus.options.skills.clusters import Clusters
from habitus.options.skills.layer import AGE, SKILL, Layer
from habitus.options.skills.record import MATCHED, MISMATCHED, TIMED_OUT
from habitus.options.skills.settings import GrowingSkillSettings

GOING_ON, TRUNCATED, TERMINATED = range(3)
_PATIENCE, _SHORTEST, _LONGEST = 4.0, 20, 500


class GrowingLayer(Layer):
    """Watching is apart from choosing, so it learns whoever acts.

    Layers, the planner and the free skill share three kernels: `start`, `choose` and
    `observe`. `observe` is told the action that was `done` and the one that was `tried`. They
    differ when a skill does another's behaviour, and either may be `NO_ACTION`.

    The last skill is `free`: it never commits to a behaviour, which is how new ones turn up. It is
    a `FreeSkill` among the task's actions, and a planner of its own among a lower layer's.
    """

    saved = ("age", "waited", "pace", "timeout", "gathered", "discount", "entry", "running")

    def __init__(
        self,
        above: Any,
        skills: Replay,
        boredom: RepetitionPenalty,
        free: Any,
        abstraction: Abstraction,
        clusters: Clusters,
        settings: GrowingSkillSettings,
    ) -> None:
        super().__init__(above, skills, abstraction, clusters, settings.timeout or 40)
        self.fixed_timeout, self.frozen = settings.timeout is not None, settings.frozen
        self.novelty, self.gamma = settings.novelty, above.gamma
        self.free, self.undoing = free, settings.novelty
        self.prospects, self.way_back = free.prospects, NO_ACTION  # A layer below writes these.
        self.boredom, self.memory_size = boredom, self.memory_size + TRAIL_SIZE
        self.waited, self.discount, self.running = 0, 1.0, NO_ACTION
        skills.mismatch = settings.mismatch_reward
        if settings.frozen:
            skills.replay = 0.0
        self.take_over(pace=10.0)

    def restored(self) -> None:
        require_within("the running skill", self.running, NO_ACTION, self.skills.policies)
        require_within("the discount", self.discount, 0, 1 + 1e-9)
        self._offer_skills()

    def take_over(self, pace: float) -> None:
        """Get ready to use whichever skills the clusters and the network now hold."""
        self.pace, self.skills.live = pace, max(self.clusters.used, 1)
        self.skills.gamma = 1 - 2 / max(self.timeout, _SHORTEST)
        self.skills.restored()
        self._offer_skills()

    def _offer_skills(self) -> None:
        """Let the level above choose the skills that exist, and the free one."""
        self.above.mask[:] = np.arange(self.skills.policies) < self.clusters.used
        self.above.mask[-1], self.above.prospects[-1] = True, self.free.hope

    @kernel
    def start(self, reading: Array) -> None:
        self.abstraction.enter(reading, self.entry)
        self.skills.begin(reading, 0)
        self.free.start(reading)
        self._assess()
        self.above.start(reading)
        self.waited = 0
        self._rest()

    @kernel
    def choose(self, reading: Array, curious: bool) -> int:
        if self.running == NO_ACTION:
            self.running, self.age = self.above.choose(reading, curious), 0
            self.boredom.trail[:] = 0
        skills = self.skills
        if self.running == skills.policies - 1:
            action = self.free.choose(reading, curious)
            skills.commit(action, self.free.probability)
            return action
        skills.policy = self.running
        skills.look()
        state, trail = self.boredom.signature(reading), self.boredom.trail
        self.boredom.tire(skills.q, skills.values.scale, state, trail)
        return extend(trail, state, skills.draw())

    @kernel
    def _behave(self, reading: Array, memory: Array, deterministic: bool, random: Random) -> int:
        skills, trail = self.skills, memory[self.memory_size - TRAIL_SIZE : self.memory_size]
        if int(memory[SKILL]) == skills.policies - 1:
            return self.free.act(reading, memory, deterministic, random)
        if memory[AGE] == 1:
            trail[:] = 0
        skills.peek(reading, int(memory[SKILL]), True, random)
        state = self.boredom.signature(reading)
        self.boredom.tire(skills.q, skills.values.scale, state, trail)
        action = greedy(skills.q) if deterministic else skills.explorer.choose(skills.q, random)
        return extend(trail, state, action)

    @kernel
    def release(self) -> None:
        """Something else acts now, so the running skill is not to be judged by what follows."""
        if self.running != NO_ACTION:
            self.running = NO_ACTION
            self.above.release()

    @kernel
    def observe(
        self, reading: Array, done: int, tried: int, reward: float, discount: float, ending: int
    ) -> None:
        self.skills.commit(tried if done == NO_ACTION else done, self.skills.probability)
        self.gathered += self.discount * reward
        self.discount *= discount
        self.age += 1
        self.waited += 1
        arrived = ending == TERMINATED or self.abstraction.has_changed(reading, self.entry)
        winner = self._arrive(reading) if arrived else self._stay(reading)
        self.free.way_back = self.way_back
        self.free.observe(reading, done, tried, reward, discount, ending)
        if self.running != NO_ACTION and (arrived or self.age >= self.timeout):
            outcome = MATCHED if winner == self.running else MISMATCHED
            outcome = TIMED_OUT if winner == NO_ACTION else outcome
            self.record.add(self.running, outcome, self.age, self.abstraction.behaviour)
        elif ending == TRUNCATED:
            self.release()
        elif not arrived:
            return
        self._assess()
        self.above.observe(reading, winner, self.running, self.gathered, self.discount, ending)
        self._rest()

    @kernel
    def _stay(self, reading: Array) -> int:
        self.abstraction.track(reading, self.entry)
        self.skills.learn(0.0, 1.0, reading)
        return NO_ACTION

    @kernel
    def _arrive(self, reading: Array) -> int:
        """Credit the skill whose behaviour happened, founding one if the behaviour is new."""
        self.abstraction.measure_behaviour(reading, self.entry)
        clusters, behaviour = self.clusters, self.abstraction.behaviour
        winner = clusters.nearest(behaviour)
        if not self.frozen:
            is_new = not clusters.used or clusters.distance(winner, behaviour) > self.novelty
            if is_new and clusters.used < len(clusters.centres):
                winner = clusters.found(behaviour)
                self.above.mask[winner], self.skills.live = True, clusters.used
            if len(clusters.centres):
                clusters.move(winner, behaviour)
        self.above.way_back = clusters.opposite(behaviour, self.undoing)
        if not self.fixed_timeout:
            self.pace *= 1.01 if self.waited > self.pace else 1 / 1.01  # Tracks the median.
            self.timeout = int(min(max(_PATIENCE * self.pace, _SHORTEST), _LONGEST))
            self.skills.gamma = 1 - 2 / self.timeout
        self.abstraction.enter(reading, self.entry)
        self.skills.winner, self.waited = winner, 0
        self.skills.learn(1.0 if clusters.used else 0.0, 0.0, reading)
        return winner if clusters.used else NO_ACTION

    @kernel
    def _assess(self) -> None:
        """Tell the level above how likely each skill is to succeed from here."""
        skills = self.skills
        skills.values.forward(skills.slot, skills.values.averages)
        for skill in range(self.clusters.used):
            skills.values.outputs(skill, skills.q, skills.values.averages)
            self.above.prospects[skill] = min(max(highest(skills.q), 0.1), 1.0) ** 2

    @kernel
    def _rest(self) -> None:
        self.running, self.gathered, self.discount = NO_ACTION, 0.0, 1.0
