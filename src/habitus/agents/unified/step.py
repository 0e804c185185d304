"""The experience engine's step: update the state, learn everything, plan, act."""

from typing import Any, NamedTuple

from habitus.control.chooser import NO_ACTION
from habitus.core.jit import kernel
from habitus.core.part import Array, Part
from habitus.core.random import Random
from habitus.features.aggregation import ELSEWHERE, Outcomes
from habitus.features.basis import Basis, copy_features
from habitus.habits.actor import FlatPolicy
from habitus.options.given import PythonOptions, TableOptions
from habitus.options.subtasks import Subtasks
from habitus.planning.dyna import Dyna
from habitus.planning.models import ENDED, OUTCOMES


class Sources(NamedTuple):
    """The options, by kind."""

    python: PythonOptions
    tables: TableOptions
    subtasks: Subtasks
    skills: Any


class EngineMachine(Part):
    """No option ever runs here. Options and models only change what `policy` does."""

    saved = ("model_x", "unfinished", "abandoned")

    def __init__(
        self, policy: FlatPolicy, sources: Sources, outcomes: Outcomes, planner: Dyna
    ) -> None:
        self.policy, self.outcomes, self.planner = policy, outcomes, planner
        self.python, self.tables, self.subtasks, self.skills = sources
        self.choices, self.models = planner.memory.choices, planner.models
        self.model_basis: Basis = planner.memory.model_basis
        self.one_basis = self.model_basis is policy.basis
        self.model_x, self.model_x_last = (self.model_basis.blank() for _ in range(2))
        self.outcome, self.memory_size = 0, policy.memory_size
        self.unfinished, self.abandoned = False, False

    def restored(self) -> None:
        self.model_basis.require_valid(self.model_x)

    @kernel
    def start(self, reading: Array) -> int:
        self.abandoned |= self.unfinished
        self.policy.perceive(reading, True)
        self._describe(reading, True)
        self._remember(0.0, False)
        self.planner.step()
        self.unfinished = True
        return self.policy.choose()

    @kernel
    def step(self, reading: Array, reward: float, terminated: bool, truncated: bool) -> int:
        policy, models, state = self.policy, self.models, self.policy.state
        if self.abandoned:  # The last episode never ended. Its traces must not reach this one.
            for predictors in (models.predictors, state.predictors):
                predictors.seen.rho[:] = 0
                predictors.learn(policy.x[:0], policy.x[:0], False, True)
            self.abandoned = False
        self.planner.measure(reward)
        self.choices.weigh(policy.action, policy.chance, policy.least_chances)
        policy.perceive(reading, False)
        self._describe(reading, False)

        if policy.learner.step_size:
            policy.learn(reward, terminated)
        self.subtasks.learn(reward, terminated)
        end = ENDED if terminated else OUTCOMES + self.outcome
        state.set_targets(self.choices, reward, end, terminated)
        state.predictors.learn(policy.x_last, policy.x, terminated, truncated)

        way, discount = reward, 0.0 if terminated else policy.gamma
        if terminated and self.planner.has_goals and self.outcome != ELSEWHERE:
            # To the models, a goal is one more state.
            way, discount, end = 0.0, policy.gamma, OUTCOMES + self.outcome
        models.set_targets(way, end, terminated)
        models.predictors.learn(self.model_x_last, self.model_x, terminated, truncated)
        self.planner.observe(policy.x_last, policy.action, way, discount, policy.x)

        self._remember(reward, terminated)
        self.unfinished = not (terminated or truncated)
        if not self.unfinished:
            return NO_ACTION  # `start` spends this step's budget.
        self.planner.step()
        return policy.choose()

    @kernel
    def probability(self) -> float:
        return self.policy.chance

    @kernel
    def act(self, reading: Array, memory: Array, deterministic: bool, random: Random) -> int:
        return self.policy.act(reading, memory, deterministic, random)

    @kernel
    def _describe(self, reading: Array, starting: bool) -> None:
        """Find the models' features, the outcome, and what each option would do now."""
        copy_features(self.model_x, self.model_x_last)
        if self.one_basis:
            copy_features(self.policy.x, self.model_x)
        else:
            self.model_basis.encode(reading, self.model_x, True)
        self.outcome = self.outcomes.find(reading)
        self.python.describe(reading, self.choices)
        self.tables.describe(reading, self.choices)
        self.skills.describe(reading, starting, self.choices)
        self.subtasks.consider(self.outcome)
        self.subtasks.describe(reading, self.outcome, self.choices)

    @kernel
    def _remember(self, reward: float, terminated: bool) -> None:
        policy, planner = self.policy, self.planner
        planner.memory.add(policy.x, self.model_x, policy.allowed, self.outcome, terminated)
        if self.outcome != ELSEWHERE:
            planner.arrive(self.outcome, terminated, reward / policy.gamma)
