"""Dyna (Sutton, 1990): simulated transitions teach the critic and advantages, and so the actor."""

import math

import numpy as np
from numpy import float32

from habitus.approximators.sparse_linear import SparseLinear
from habitus.control.actor_critic import LOGIT_RANGE, ActorCritic, V
from habitus.control.chooser import NO_ACTION
from habitus.control.rules import LARGEST_VALUE
from habitus.core.errors import DivergenceError
from habitus.core.jit import kernel
from habitus.core.part import Array, Part, Sections
from habitus.core.snapshot import require_within
from habitus.features.aggregation import ELSEWHERE
from habitus.planning.counts import EDGES_A_BACKUP, NONE, CountModel
from habitus.planning.goals import Goals
from habitus.planning.memory import Memory
from habitus.planning.models import OptionModels
from habitus.planning.settings import PlanningSettings
from habitus.planning.state import State

_AVERAGING = 0.05  # How fast an abstract outcome's value follows the values of its states.
_OPTIMISM = 0.01  # In largest rewards.
_KNOWN = 0.8  # The share of an option's futures that its model must cover before it counts.


class Dyna(Part):
    """Backs up the present state, and remembered ones from the newest to the oldest.

    In a table, an action's model is the count of what followed it. With other features it is the
    remembered transition itself.
    """

    saved = ("outcome_values", "cursor", "credit", "present_credit", "look_aheads", "largest")

    def __init__(
        self, learner: ActorCritic, models: OptionModels, memory: Memory, settings: PlanningSettings
    ) -> None:
        self.learner, self.models, self.memory = learner, models, memory
        self.tabular, models.goals = memory.basis.tabular, settings.goals and memory.by_state
        self.budget, self.focus = float(settings.budget), settings.focus
        self.relative, self.largest = settings.optimism is None and self.tabular, 0.0
        self.optimism = _OPTIMISM if settings.optimism is None else settings.optimism
        self.patience = settings.patience
        unknown = settings.option_optimism
        self.option_optimism = math.nan if unknown is None else unknown
        self.tries = SparseLinear(memory.basis, len(learner.policy))
        self.action_model = CountModel(self.tries, settings.forgetting)
        self.outcome_values = np.zeros(memory.outcome_count, float32)
        """The value of ending with each outcome."""
        self.goals = Goals(learner, self.outcome_values)
        self.deltas = np.zeros(len(learner.policy))
        self.cursor, self.credit, self.present_credit, self.look_aheads = 0, 0.0, 0.0, 0

    def owns(self) -> Sections:
        return {
            self.tries: "tries",
            self.action_model: "model",
            self.memory: "memory",
            self.goals: "goals",
        }

    def restored(self) -> None:
        require_within("the planner's place", self.cursor, 0, self.memory.used)
        require_within("its credit", np.array([self.credit, self.present_credit]), -1e9, 1e7)
        require_within("the largest reward", self.largest, 0, np.inf)

    @kernel
    def start_afresh(self) -> None:
        """Drop every value and the policy, and keep the models and goals."""
        learner, values = self.learner, self.outcome_values
        for cells in (
            learner.actor.cells,
            learner.critic.cells,
            learner.helpers.cells,
            self.tries.cells,
        ):
            cells[:] = 0
        for outcome in range(len(values)):
            if self.goals.is_goal[outcome]:
                learner.critic.cells[outcome, V] = values[outcome]
            else:
                values[outcome] = 0

    @kernel
    def measure(self, reward: float) -> None:
        """Until the first reward, all values come from optimism, so they can take its unit."""
        if self.relative and reward and not self.largest:
            for row in self.learner.critic.cells[: self.memory.basis.states.count]:
                for output in range(len(row)):
                    row[output] *= abs(reward)
            for outcome in range(len(self.outcome_values)):
                self.outcome_values[outcome] *= abs(reward)
        self.largest = max(self.largest, abs(reward))

    @kernel
    def _untried_value(self) -> float:
        return self.optimism * self.largest if self.relative and self.largest else self.optimism

    @kernel
    def observe(self, state: State, reward: float, terminated: bool) -> bool:
        """Add a real step to the actions' models. Returns whether a certain reward vanished."""
        x, action, discount = state.x_last, state.action, 0.0 if terminated else self.models.gamma
        if self.models.at_goal(terminated):
            reward, discount = 0.0, self.models.gamma
        self.memory.leave(action, reward, discount)
        for i in range(len(x)):
            self.tries.cells[int(x[i, 0]), action] += x[i, 1] != 0
        if not self.tabular:
            return False
        pair = int(x[0, 0]) * len(self.deltas) + action
        vanished = self.action_model.vanishes(pair, reward)
        if vanished:
            self.action_model.forget_rewards()
            self.start_afresh()
        self.action_model.observe(pair, reward, discount, int(state.x[0, 0]))
        return vanished

    @kernel
    def remember(self, state: State, reward: float, terminated: bool) -> None:
        """Keep the present state to plan from."""
        models, outcome = self.models, self.models.outcomes.present
        self.memory.add(state.x, models.x, state.allowed, outcome, terminated)
        if models.goals and outcome != ELSEWHERE:
            news = self.goals.arrive(
                outcome, terminated, reward / models.gamma, self._untried_value()
            )
            if news:  # Values are new again, so options have something to say.
                self.tries.cells[:] = 0

    @kernel
    def step(self) -> None:
        """Spend one step's budget. A backup that overruns it is paid for by later steps."""
        # Once a goal is known, its news has to reach every state, and the present is no better.
        focus = self.focus if self.goals.searching else 0.0
        self.present_credit += self.budget * focus
        if self.present_credit > 0 and self.is_open(self.memory.present):
            self.present_credit -= self.back_up(self.memory.present)
        spare, self.present_credit = max(self.present_credit, 0.0), min(self.present_credit, 0.0)
        self.credit = self.spend(self.credit + spare + self.budget * (1 - focus))

    @kernel
    def spend(self, credit: float) -> float:
        """Back up remembered states for `credit` look-aheads, and return the debt."""
        skipped = 0
        while credit > 0 and skipped < self.memory.used:
            self.cursor = (self.cursor or self.memory.used) - 1
            skipped += 1
            if self.is_open(self.cursor):
                credit, skipped = credit - self.back_up(self.cursor), 0
        return min(credit, 0.0)

    @kernel
    def back_up(self, slot: int) -> int:
        """Move V(s) + A(s, a) to the best that any model promises for starting with a."""
        memory, learner, deltas = self.memory, self.learner, self.deltas
        x, mask = memory.x[slot], memory.masks[slot]
        learner.look(x, mask)
        cost = self._try_actions(slot) if self.tabular else self._replay(slot)
        for option in range(memory.firsts.shape[1]):
            action = memory.firsts[slot, option]
            if action != NO_ACTION and mask[action] and self._is_new(x, action):
                promise = self.option_value(option, memory.model_x[slot])
                delta = promise - learner.value - learner.advantages[action]
                deltas[action] = max(deltas[action], delta)
                cost += 1
        if self.models.goals:  # News of a goal spreads in a few sweeps, and then options are spent.
            for action in range(len(deltas)):
                self.tries.cells[slot, action] += 1
        # A table's backup is an expectation, so it can be taken whole.
        learner.fit(x, deltas, 1.0 if self.tabular else learner.step_size)
        learner.improve(x, 2 * LOGIT_RANGE if self.tabular else learner.actor_step)
        if not abs(learner.value) < LARGEST_VALUE:
            raise DivergenceError("Planned values diverged. Lower gamma or planning.budget.")
        outcome, rate = memory.outcomes[slot], 1.0 if memory.by_state else _AVERAGING
        self.outcome_values[outcome] += rate * (learner.value - self.outcome_values[outcome])
        self.look_aheads += cost
        return max(cost, 1)

    @kernel
    def option_value(self, option: int, x: Array) -> float:
        """−∞ if too little is known."""
        value, known = self.models.look_ahead(option, x, self.outcome_values)
        if not math.isnan(self.option_optimism):
            return value + (1 - known) * self.option_optimism
        return value / known if known > _KNOWN else -math.inf

    @kernel
    def _try_actions(self, slot: int) -> int:
        model, learner, cost = self.action_model, self.learner, 0
        for action in range(len(self.deltas)):
            self.deltas[action] = 0
            if self.memory.masks[slot, action]:
                pair = int(self.memory.x[slot, 0, 0]) * len(self.deltas) + action
                target = model.rewards[pair] + self._bonus(model.visits[pair])
                edge, edges = model.first_out[pair], 0
                while edge != NONE:
                    target += model.weight(edge) * learner.critic.cells[model.targets[edge], V]
                    edge, edges = model.next_out[edge], edges + 1
                self.deltas[action] = target - learner.value - learner.advantages[action]
                cost += 1 + edges // EDGES_A_BACKUP
        return cost

    @kernel
    def _bonus(self, visits: float) -> float:
        """Strehl and Littman's (2008), which keeps the search going until a reward is found."""
        share = (1 - self.models.gamma) / math.sqrt(visits) if visits else 1.0
        return self._untried_value() * share

    @kernel
    def _replay(self, slot: int) -> int:
        memory = self.memory
        self.deltas[:] = 0
        if memory.actions[slot] == NO_ACTION:
            return 0
        reward, discount = memory.results[slot, 0], memory.results[slot, 1]
        x_next = memory.x[(slot + 1 + memory.gaps[slot]) % memory.used]
        self.learner.learn(memory.x[slot], int(memory.actions[slot]), reward, discount, x_next)
        return 1

    @kernel
    def _is_new(self, x: Array, action: int) -> bool:
        """Options are a prior. Their models are coarse or noisy, so experience replaces them."""
        for i in range(len(x)):
            if x[i, 1] and self.tries.cells[int(x[i, 0]), action] < self.patience:
                return True
        return False

    @kernel
    def is_open(self, slot: int) -> bool:
        fixed = self.models.goals and slot < len(self.outcome_values) and self.goals.fixed[slot]
        return self.memory.open[slot] and not fixed
