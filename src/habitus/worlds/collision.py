"""The Collision task of Ghiassian and Sutton (2021), a small test of off-policy prediction.

A vehicle starts in one of the first four of eight states. The target policy drives on, and earns
+1 on leaving the last. In each of the last four the behaviour turns away with probability ½.
"""

from typing import Any

import numpy as np

from habitus.core.part import Array

STATES, FEATURES, GAMMA = 8, 6, 0.9
VALUES = GAMMA ** np.arange(STATES)[::-1]
VISITS = np.array([2, 4, 6, 8, 8, 4, 2, 1]) / 35


def draw_features(random: np.random.Generator) -> Array:
    """For each state, six binary features of which three are set."""
    return random.permuted(np.tile([1.0, 0.0], (STATES, FEATURES // 2)), axis=1)


def experience(steps: int, features: Array, random: np.random.Generator) -> dict[str, Any]:
    """The behaviour's first steps, as the arguments of `Horde.learn`."""
    firsts = random.integers(4, size=steps)
    turns = 3 + random.geometric(0.5, steps)  # Past the last state, it collides instead.
    episode, state = np.nonzero(
        (firsts[:, None] <= np.arange(STATES)) & (np.arange(STATES) <= turns[:, None])
    )
    episode, state = episode[:steps], state[:steps]
    forward, last = state != turns[episode], state == STATES - 1
    return {
        "x": features[state],
        "signals": forward & last,
        "x_next": features[(state + 1) % STATES],
        "pi": forward,
        "rho": forward / np.where(state < 4, 1, 0.5),
        "terminated": last | ~forward,
    }


def value_error(weights: Array, features: Array) -> Array:
    """The root-mean-square error, weighted by visits. The last axis is the features."""
    return np.sqrt((weights @ features.T - VALUES) ** 2 @ VISITS)
