"""Option models (Sutton, Precup and Singh, 1999), learned off-policy and intra-option.

Each option is one question of a horde. If it runs from s for K steps and ends with the outcome z:

    REWARD  r₁ + γr₂ + … + γᴷ⁻¹r_K        ENDED         γᴷ, if the episode ended instead
    STEPS   1 + γ + … + γᴷ⁻¹              OUTCOMES + z  γᴷ
"""

import math
from typing import ClassVar

import numpy as np
from numpy import float32

from habitus.approximators.sparse_linear import SparseLinear
from habitus.core.jit import kernel
from habitus.core.part import Array, Part, Sections
from habitus.features.aggregation import ELSEWHERE, Outcomes
from habitus.features.basis import Basis, copy_features
from habitus.options.choices import Choices
from habitus.planning.predictors import ENDED, OUTCOMES, REWARD, STEPS, Predictors
from habitus.planning.settings import ModelSettings
from habitus.planning.state import State

_LEAST_STEP = 0.02  # As a share of the first, so that models can follow a skill that changes.


@kernel(reorder=True, long_loops=True)
def _weighted(chances: Array, values: Array) -> tuple[float32, float32]:
    total = mass = float32(0)
    for outcome in range(len(values)):
        chance = max(chances[outcome], float32(0))
        total += chance * values[outcome]
        mass += chance
    return total, mass


@kernel
def count_action(visits: Array, x: Array, action: int, counts: Array) -> None:
    """Set `counts` to one more than each action's visits near x, and then count `action`."""
    for other in range(len(counts)):
        counts[other] = 1
        for i in range(len(x)):
            counts[other] += visits[int(x[i, 0]), other] * abs(x[i, 1]) / len(x)
    for i in range(len(x)):
        visits[int(x[i, 0]), action] += abs(x[i, 1])


class OptionModels(Part):
    """With `goals`, an episode's end is one more outcome, so no model changes when a goal moves.

    An agent that executes options cannot say how likely each action was, so for stochastic options
    it `estimates` that from how often each is taken (Hanna, Niekum and Stone, 2019).
    """

    saved = ("x",)
    constants: ClassVar = {
        "model_signals": f"reward {REWARD}, steps {STEPS}, ended {ENDED}, outcomes {OUTCOMES}"
    }
    episodic = ("x",)

    def __init__(
        self,
        choices: Choices,
        basis: Basis,
        outcomes: Outcomes,
        gamma: float,
        settings: ModelSettings,
        estimates: bool,
    ) -> None:
        self.choices, self.basis, self.outcomes, self.gamma = choices, basis, outcomes, gamma
        signals, (options, actions) = OUTCOMES + outcomes.capacity, choices.policy.shape
        self.predictors = Predictors(options, basis, signals, settings)
        self.x, self.x_last = basis.blank(), basis.blank()
        self.shares_state, self.goals, self.last_end = False, False, ENDED
        self.estimates, self.settling = estimates, settings.settling or 0.0
        self.visits = SparseLinear(basis, actions * (estimates or self.settling > 0))
        self.step_size, self.counts = settings.step_size, np.ones(actions)

    def owns(self) -> Sections:
        basis: Sections = {} if self.shares_state else {self.basis: ""}
        return basis | {self.predictors: "", self.outcomes: "outcomes", self.visits: "visits"}

    def mostly_zero(self) -> dict[str, tuple[int, ...]]:
        """The horde has room for options, features and outcomes that may never come."""
        options, rows = self.choices.live, self.basis.size()
        signals = OUTCOMES + self.outcomes.states.count
        shapes = {
            (options, rows, signals): ("base", "helper_base"),
            (options, rows): ("trace", "stamps"),
        }
        return {f"horde.{name}": shape for shape, names in shapes.items() for name in names}

    def restored(self) -> None:
        self.basis.require_valid(self.x)

    def forget(self, changed: Array) -> None:
        """Start again if the models rest on the `changed` columns, whose meaning is new."""
        if np.isin(changed, np.append(self.outcomes.columns, self.basis.states.columns)).any():
            self.predictors.forget(self.choices.live)
            self.visits.cells[:] = 0
            self.outcomes.forget()

    @kernel
    def weigh(self, state: State) -> None:
        """Work out what the transition that is under way says about each option."""
        counts, action = self.counts, state.action
        if self.visits.cells.shape[1]:
            count_action(self.visits.cells, self.x, action, counts)
        if self.settling:
            share = max(1 / math.sqrt(1 + (counts[action] - 1) / self.settling), _LEAST_STEP)
            self.predictors.alphas[:] = self.step_size * share
        if self.estimates:
            self.choices.weigh(action, counts[action], counts)
        else:
            self.choices.weigh(action, state.probability, state.least)

    @kernel
    def see(self, reading: Array, state: State) -> None:
        copy_features(self.x, self.x_last)
        if self.shares_state:
            copy_features(state.x, self.x)
        else:
            self.basis.encode(reading, self.x, True)
        self.outcomes.present = self.outcomes.find(reading, True)

    @kernel
    def at_goal(self, terminated: bool) -> bool:
        return terminated and self.goals and self.outcomes.present != ELSEWHERE

    @kernel
    def learn(self, state: State, reward: float, terminated: bool, truncated: bool) -> None:
        """δ = r + γβ·outcome + γ(1 − β)·w·x′ − w·x"""
        step, choices = self.predictors.transition, self.choices
        end = ENDED if terminated else OUTCOMES + self.outcomes.present
        state.predictive.learn(choices, state.x_last, state.x, reward, end, truncated)
        if self.at_goal(terminated):
            reward, end = 0.0, OUTCOMES + self.outcomes.present
        for option in range(choices.live):
            stop = 1.0 if terminated else choices.stop[option]
            step.rho[option] = choices.ratio[option]
            step.gamma[option], step.stop[option] = self.gamma * (1 - stop), self.gamma * stop
        step.outcomes[0, self.last_end], self.last_end = 0, end
        step.signals[REWARD], step.signals[STEPS], step.outcomes[0, end] = reward, 1, 1
        self.predictors.learn(choices.live, self.x_last, self.x, terminated, truncated)

    @kernel
    def cut_traces(self, state: State) -> None:
        self.predictors.cut_traces(self.x)
        state.predictive.cut_traces(self.x)

    @kernel
    def look_ahead(self, option: int, x: Array, values: Array) -> tuple[float, float]:
        """The reward on the way plus the outcome's discounted value, and how much is known.

        Weights start at 0, so a model covers a share of the option's futures that grows to 1.
        """
        self.predictors.predict(option, x)
        model = self.predictors.prediction
        onward, mass = _weighted(model[OUTCOMES:], values)
        # A noisy model must not promise more than certainty, or planning would diverge.
        known = max((1 - self.gamma) * model[STEPS] + model[ENDED] + mass, mass / self.gamma)
        return (model[REWARD] + onward) / max(known, 1.0), min(float(known), 1.0)
