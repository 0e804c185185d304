"""A layer of skills that grow in number and learn from everything that happens."""

import numpy as np

from habitus.control.chooser import NO_ACTION
from habitus.control.exploration import greedy, highest, sample
from habitus.control.repetition import TRAIL_SIZE, RepetitionPenalty, extend
from habitus.control.replay import Replay
from habitus.core.jit import kernel
from habitus.core.part import Array, Sections
from habitus.core.random import Random
from habitus.core.snapshot import require_within
from habitus.options.choices import Choices
from habitus.options.skills.abstraction import Abstraction
from habitus.options.skills.clusters import Clusters
from habitus.options.skills.layer import AGE, SKILL, Layer
from habitus.options.skills.level import TERMINATED, TRUNCATED, FreeLevel, UpperLevel
from habitus.options.skills.record import MATCHED, MISMATCHED, TIMED_OUT
from habitus.options.skills.settings import GrowingSkillSettings

_PATIENCE, _SHORTEST, _LONGEST = 4.0, 20, 500
_NEGLIGIBLE = 0.01


class GrowingLayer(Layer):
    """An `UpperLevel` that learns whoever acts.

    Its options are the skills, then the first `given` of `choices`, then the `free` skill. That one
    never commits to a behaviour, which is how new ones turn up. It is a `FreeSkill` among the
    task's actions, and a planner of its own among a lower layer's.
    """

    above: UpperLevel
    skills: Replay
    saved = (
        *("age", "waited", "pace", "timeout", "gathered", "discount", "entry"),
        *("tried", "for_reward", "advice"),
    )
    episodic = ("age", "waited", "gathered", "discount", "entry", "tried", "for_reward", "advice")

    def __init__(
        self,
        above: UpperLevel,
        skills: Replay,
        penalty: RepetitionPenalty,
        free: FreeLevel,
        abstraction: Abstraction,
        clusters: Clusters,
        choices: Choices,
        settings: GrowingSkillSettings,
    ) -> None:
        super().__init__(above, skills, abstraction, clusters, settings.timeout or 40)
        self.fixed_timeout, self.frozen = settings.timeout is not None, settings.frozen
        self.novelty, self.undoing, self.gamma = settings.novelty, settings.novelty, above.gamma
        self.free, self.choices, self.most = free, choices, settings.most
        self.options, self.given = len(above.mask), len(above.mask) - 1 - self.most
        self.prospects, self.way_back = free.prospects, NO_ACTION
        self.penalty, self.memory_size = penalty, self.memory_size + TRAIL_SIZE
        self.waited, self.discount = 0, 1.0
        self.tried = NO_ACTION
        """The option that is judged by what follows: the one that runs, or the best advised."""
        self.advice, self.for_reward = np.zeros(len(self.mask)), False
        self.policy, self.executing = np.zeros(len(self.mask)), True
        skills.mismatch = settings.mismatch_reward
        if settings.frozen:
            skills.replay = 0.0
        self.take_over(pace=10.0)

    def owns(self) -> Sections:
        above = "upper" if isinstance(self.above, Layer) else "planner"
        own = {self.above: above, self.free: "skills.free", self.penalty: "skills.penalty"}
        return super().owns() | own

    def restored(self) -> None:
        require_within("the running skill", self.tried, NO_ACTION, len(self.above.mask))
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
        self.above.mask[:] = np.arange(len(self.above.mask)) < self.clusters.used
        self.above.mask[-1], self.above.prospects[-1] = True, self.free.prospect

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
        if self.tried == NO_ACTION:
            self._offer_given(True)
            self._try(self.above.choose(reading, curious))
        if self.tried == self.most + self.given:
            action = self.free.choose(reading, curious)
            self._mix(self.free.advice, 1.0)
            return action
        self._look(reading)
        self._consult(self.tried, 1.0)
        return sample(self.advice, self.skills.random)

    @kernel
    def advise(self, reading: Array, curious: bool) -> None:
        """Mix the options' policies here by what the level above makes of each."""
        weights, total = self.above.advice, 0.0
        if self.tried == NO_ACTION:
            self._offer_given(True)
            self.above.advise(reading, curious)
            self._try(greedy(weights))
        self._look(reading)
        for option in range(len(weights) - 1):
            matters = weights[option] > _NEGLIGIBLE * weights[self.tried]
            if matters and (option < self.most or self._can_act(option - self.most)):
                total += weights[option]
                self._consult(option, weights[option] / total)
        if weights[-1] > _NEGLIGIBLE * weights[self.tried] or not total:
            self.free.advise(reading, curious)
            self._mix(self.free.advice, weights[-1] / (total + weights[-1]) if total else 1.0)

    @kernel
    def _try(self, option: int) -> None:
        self.tried, self.age, self.for_reward = option, 0, self.above.for_reward
        self.penalty.trail[:] = 0

    @kernel
    def _look(self, reading: Array) -> None:
        """With the newest weights, which explore better than their average."""
        self.skills.values.forward(self.skills.slot, self.skills.values.weights)
        self.penalty.state = self.penalty.signature(reading)

    @kernel
    def _consult(self, option: int, share: float) -> None:
        """Give what `option` would do here this `share` of the advice."""
        skills, penalty = self.skills, self.penalty
        if option >= self.most:
            self._mix(self.policy, share * self._can_act(option - self.most))
            return
        skills.read(skills.slot, option, skills.values.weights)
        penalty.apply(skills.q, skills.values.scale, penalty.state, penalty.trail)
        skills.explorer.weigh(skills.q)
        self._mix(skills.explorer.policy, share)

    @kernel
    def _mix(self, policy: Array, share: float) -> None:
        for action in range(len(policy)):
            self.advice[action] = (1 - share) * self.advice[action] + share * policy[action]

    @kernel
    def _offer_given(self, offered: bool) -> None:
        for option in range(self.given):
            can_start = self.choices.available[option] and self._can_act(option)
            self.above.mask[self.most + option] = offered and can_start
            self.above.prospects[self.most + option] = can_start

    @kernel
    def _can_act(self, option: int) -> bool:
        return self.choices.restrict(option, self.mask, self.policy)

    @kernel
    def act(self, reading: Array, memory: Array, deterministic: bool, random: Random) -> int:
        """Only learning asks the user's options what they would do, so they are left out here."""
        self._offer_given(False)
        return self.run(reading, memory, deterministic, random)

    @kernel
    def _behave(self, reading: Array, memory: Array, deterministic: bool, random: Random) -> int:
        skills, trail = self.skills, memory[self.memory_size - TRAIL_SIZE : self.memory_size]
        if int(memory[SKILL]) >= self.most:
            return self.free.act(reading, memory, deterministic, random)
        if memory[AGE] == 1:
            trail[:] = 0
        skills.peek(reading, int(memory[SKILL]), True, random)
        state = self.penalty.signature(reading)
        self.penalty.apply(skills.q, skills.values.scale, state, trail)
        action = greedy(skills.q) if deterministic else skills.explorer.choose(skills.q, random)
        return extend(trail, state, action)

    @kernel
    def release(self) -> None:
        if self.tried != NO_ACTION:
            self.tried = NO_ACTION
            self.above.release()

    @kernel
    def forget_rewards(self) -> None:
        self.above.forget_rewards()
        self.free.forget_rewards()

    @kernel
    def observe(
        self, reading: Array, done: int, tried: int, reward: float, discount: float, ending: int
    ) -> None:
        self.skills.commit(tried if done == NO_ACTION else done, 1.0)
        if self.tried != NO_ACTION:
            extend(self.penalty.trail, self.penalty.state, tried)
        self.gathered += self.discount * reward
        self.discount *= discount
        self.age += 1
        self.waited += 1
        arrived = ending == TERMINATED or self.abstraction.has_changed(reading, self.entry)
        winner = self._arrive(reading) if arrived else self._stay(reading)
        self.free.way_back = self.way_back
        self.free.observe(reading, done, tried, reward, discount, ending)
        option, over = self.tried, self.age >= self.timeout
        is_given = self.most <= option < self.most + self.given
        if is_given:
            over = self._stops(option - self.most) or (over and not arrived)
        if option != NO_ACTION and (arrived or over):
            outcome = MATCHED if winner == option else MISMATCHED
            outcome = TIMED_OUT if winner == NO_ACTION else outcome
            if not is_given:
                self.record.add(
                    min(option, self.most), outcome, self.age, self.abstraction.behaviour
                )
        elif ending == TRUNCATED:
            self.release()
        elif not arrived:
            return
        self._assess()
        self.above.observe(reading, winner, self.tried, self.gathered, self.discount, ending)
        self._rest()
        if is_given and self.executing and not over:  # It outlasts a change of abstract state.
            self.tried, self.age = option, 0

    @kernel
    def _stops(self, option: int) -> bool:
        return self.skills.random.uniform() < self.choices.stop[option] or not self._can_act(option)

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
        """Tell the level above how likely each option is to succeed from here."""
        skills = self.skills
        self._offer_given(True)
        skills.values.forward(skills.slot, skills.values.averages)
        for skill in range(self.clusters.used):
            skills.values.outputs(skill, skills.q, skills.values.averages)
            self.above.prospects[skill] = min(max(highest(skills.q), 0.1), 1.0) ** 2

    @kernel
    def _rest(self) -> None:
        self.tried, self.gathered, self.discount = NO_ACTION, 0.0, 1.0
