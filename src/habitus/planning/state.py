"""The agent's state: features of the observation, and any predictions that feed back into them."""

import numpy as np

from habitus.core.jit import kernel
from habitus.core.part import Array, Part, Sections
from habitus.core.snapshot import require_within
from habitus.features.basis import Basis, copy_features
from habitus.planning.predictive import NoPredictions, PredictiveState


class State(Part):
    """Holds the latest transition: from `x_last`, by `action`, to `x`."""

    saved = ("x", "x_last", "allowed", "allowed_last", "action", "probability", "least")
    episodic = ("x", "allowed", "action", "probability", "least")

    def __init__(
        self, basis: Basis, predictive: PredictiveState | NoPredictions, mask: Array
    ) -> None:
        self.basis, self.predictive, self.mask = basis, predictive, mask
        self.x, self.x_last, self.x_spare = (basis.blank() for _ in range(3))
        self.allowed, self.allowed_last = mask.copy(), mask.copy()
        self.action, self.probability, self.least = 0, 1.0, np.ones(len(mask))

    def owns(self) -> Sections:
        return {self.basis: "", self.predictive: "predictions"}

    def restored(self) -> None:
        self.basis.require_valid(np.stack([self.x, self.x_last]))
        require_within("the last action", self.action, 0, len(self.mask))

    @kernel
    def update(self, reading: Array, starting: bool) -> None:
        self.predictive.age(starting)
        copy_features(self.x, self.x_last)
        for action in range(len(self.mask)):
            self.allowed_last[action] = self.allowed[action]
            self.allowed[action] = self.mask[action]
        self.encode(reading, self.predictive.memory, self.x, True)

    @kernel
    def encode(self, reading: Array, memory: Array, x: Array, learning: bool) -> None:
        self.predictive.feed(memory, reading)
        self.basis.encode(reading, x, learning)
        self.predictive.predict(x, memory)

    @kernel
    def commit(self, action: int, probability: float, least: Array) -> None:
        """Note the action taken, whoever chose it, and lower bounds on every action's chance."""
        self.action, self.probability = action, probability
        for other in range(len(least)):
            self.least[other] = least[other]
        self.predictive.note(action, self.predictive.memory)
