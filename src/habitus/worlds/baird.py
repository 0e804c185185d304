"""Baird's (1995) counterexample, on which off-policy TD diverges although every value is 0.

The behaviour jumps to any of the seven states. The target policy always jumps to the last.
"""

from typing import Any

import numpy as np

from habitus.core.part import Array

GAMMA = 0.99
FEATURES = np.column_stack([np.diag([2.0] * 6 + [1]), [1] * 6 + [2]])
INITIAL_WEIGHTS = np.array([1.0] * 6 + [10, 1])


def experience(steps: int, random: np.random.Generator) -> dict[str, Any]:
    """The behaviour's steps, as the arguments of `Horde.learn`."""
    states = random.integers(7, size=steps + 1)
    return {
        "x": FEATURES[states[:-1]],
        "signals": np.zeros(steps),
        "x_next": FEATURES[states[1:]],
        "rho": 7.0 * (states[1:] == 6),
    }


def value_error(weights: Array) -> Array:
    """The root-mean-square error of weights whose last axis is the features."""
    return np.sqrt(np.mean((weights @ FEATURES.T) ** 2, axis=-1))
