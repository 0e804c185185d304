"""Standardising a network's real inputs, where they are few."""

import math
from typing import ClassVar

import numpy as np

from habitus.core.jit import kernel
from habitus.core.part import Array, Part
from habitus.core.snapshot import require_within

_FEW = 16
_DEVIATION = 3.0  # Above 1, so that the first layer starts out with sharp features.
_LEAST_VARIANCE = 0.05**2


class Standardiser(Part):
    """Gives each input the same deviation, since a task's bounds are often far wider than its data.

    It acts as the network reads, so remembered steps never hold an outdated scale. Many inputs
    are left alone: they are mostly zeros, which cost the network nothing.
    """

    saved = ("seen", "means", "variances")
    constants: ClassVar = {"standard_deviation": _DEVIATION, "least_variance": _LEAST_VARIANCE}

    def __init__(self, inputs: int) -> None:
        self.size, self.seen = inputs if inputs <= _FEW else 0, 0
        self.means, self.variances = np.zeros(self.size), np.zeros(self.size)
        self.gains = np.ones(self.size)
        self.restored()

    def restored(self) -> None:
        require_within("an input's spread", np.append(self.variances, self.seen), 0, 2**62)
        self.gains[:] = _DEVIATION / np.sqrt(self.variances + _LEAST_VARIANCE)

    @kernel
    def note(self, inputs: Array) -> None:
        self.seen += 1
        rate = 1 / self.seen
        for i in range(self.size):
            surprise = inputs[i] - self.means[i]
            self.means[i] += rate * surprise
            self.variances[i] = (1 - rate) * (self.variances[i] + rate * surprise**2)
            self.gains[i] = _DEVIATION / math.sqrt(self.variances[i] + _LEAST_VARIANCE)

    @kernel
    def apply(self, inputs: Array, standardised: Array) -> None:
        for i in range(self.size):
            standardised[i] = (inputs[i] - self.means[i]) * self.gains[i]
