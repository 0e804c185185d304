"""Predictive state: chosen predictions y about options feed back as features.

As on the slides it is their change that is learned, yₜ = yₜ₋₁ + w·x(aₜ₋₁, oₜ, yₜ₋₁). So what is
known is kept until something says otherwise, and that is how a memory can form.
"""

import math

import numpy as np

from habitus.core.jit import kernel
from habitus.core.part import Array, Part, Sections, ignore
from habitus.features.basis import Basis
from habitus.options.choices import Choices
from habitus.planning.predictors import ENDED, REWARD, STEPS, Predictors
from habitus.planning.settings import PredictionSettings


class PredictiveState(Part):
    """Carries a `memory` from step to step: the predictions, then the last action as a one-hot.

    It has a horde of its own, so that the flat policy needs nothing that only planning uses.
    `picks` has a line for each prediction: an option, and a signal of that option's model.
    """

    saved = ("memory", "history", "bound")
    episodic = ("memory", "history")

    def __init__(
        self, picks: Array, columns: Array, basis: Basis, settings: PredictionSettings
    ) -> None:
        self.picks, self.columns, self.memory = picks, columns, np.zeros(len(columns))
        self.predictors, self.gamma = Predictors(len(picks), basis, 1, settings), settings.gamma
        self.predictors.transition.outcomes = np.zeros((max(len(picks), 1), 1), np.float32)
        self.resolution = settings.resolution if basis.tabular else 0.0
        self.history = np.zeros((2, len(picks)))
        """y of two steps ago and of the last step."""
        self.bound = 1 / (1 - self.gamma)

    def owns(self) -> Sections:
        return {self.predictors: ""}

    @kernel
    def age(self, starting: bool) -> None:
        if starting:
            self.memory[:] = 0
        for i in range(len(self.picks)):
            self.history[0, i], self.history[1, i] = self.history[1, i], self.memory[i]

    @kernel
    def feed(self, memory: Array, reading: Array) -> None:
        for i in range(len(self.columns)):
            rounded = self.resolution > 0 and i < len(self.picks)
            value = math.floor(memory[i] / self.resolution + 0.5) if rounded else memory[i]
            reading[self.columns[i]] = value

    @kernel
    def predict(self, x: Array, memory: Array) -> None:
        for i in range(len(self.picks)):
            self.predictors.predict(i, x)
            memory[i] = min(max(memory[i] + self.predictors.prediction[0], -self.bound), self.bound)

    @kernel
    def note(self, action: int, memory: Array) -> None:
        for i in range(len(self.picks), len(self.columns)):
            memory[i] = i == len(self.picks) + action

    @kernel
    def learn(
        self, choices: Choices, x: Array, x_next: Array, reward: float, end: int, truncated: bool
    ) -> None:
        """`end` is the signal that marks the outcome just reached."""
        step, terminated = self.predictors.transition, end == ENDED
        self.bound = max(self.bound, abs(reward) / (1 - self.gamma))
        for i in range(len(self.picks)):
            option, signal = self.picks[i, 0], self.picks[i, 1]
            stop = 1.0 if terminated else choices.stop[option]
            onward = self.gamma * (1 - stop)
            cumulant = reward * (signal == REWARD) + (signal == STEPS)
            cumulant += self.gamma * stop * (signal == end)
            # The horde sees only the changes, so the levels that they start from go in here.
            step.outcomes[i, 0] = cumulant + onward * self.history[1, i] - self.history[0, i]
            step.rho[i], step.gamma[i], step.stop[i] = choices.ratio[option], onward, 1.0
        self.predictors.learn(len(self.picks), x, x_next, terminated, truncated)

    @kernel
    def cut_traces(self, x: Array) -> None:
        self.predictors.cut_traces(x)


class NoPredictions(Part):
    """In the place of a `PredictiveState`, so that an agent without one compiles none of it."""

    def __init__(self) -> None:
        self.memory = np.zeros(0)

    age = feed = predict = note = learn = cut_traces = ignore
