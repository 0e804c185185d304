"""An option model's prediction, in the user's terms."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from habitus.core.part import Array
from habitus.planning.predictors import ENDED, OUTCOMES, REWARD, STEPS

Outcome = float | tuple[float, ...] | str
"""The value or values of the `outcomes` columns, or else "ended" or "elsewhere"."""

_NEGLIGIBLE = 1e-3


class Forecast(NamedTuple):
    """If I did this from here: with what reward, after how long, and where would I end?"""

    reward: float
    """Discounted, on the way."""
    steps: float
    """The K for which γᴷ is the expected discount at the end. It is ∞ if the option never ends."""
    outcomes: dict[Outcome, float]
    """Each outcome's share of that discount, the likeliest first."""
    known: float
    """From 0 before any experience to 1 once the model covers all that may happen."""


def forecast(
    prediction: Array, gamma: float, goals: dict[int, float], label: Callable[[int], Outcome]
) -> Forecast:
    """`goals` has the value of each outcome that stands for the episode's end."""
    prediction = prediction.astype(float)
    chances = prediction[OUTCOMES:]
    for goal, value in goals.items():
        prediction[REWARD] += chances[goal] * value
        prediction[ENDED], chances[goal] = prediction[ENDED] + chances[goal], 0
    reward, ended = prediction[REWARD], prediction[ENDED]
    discount = prediction[ENDED] + chances.sum()
    known = (1 - gamma) * prediction[STEPS] + discount
    if known <= _NEGLIGIBLE:
        return Forecast(math.nan, math.nan, {}, 0.0)
    if discount <= 1e-6 * known:
        return Forecast(float(reward / known), math.inf, {}, float(known))
    steps = prediction[STEPS] / known if gamma == 1 else math.log(discount / known, gamma)
    shares: dict[Outcome, float] = {"ended": ended / discount}
    for outcome in np.flatnonzero(chances > _NEGLIGIBLE * discount):
        shares[label(int(outcome))] = chances[outcome] / discount
    likeliest = sorted(shares.items(), key=lambda item: -item[1])
    outcomes = {name: float(share) for name, share in likeliest if share > _NEGLIGIBLE}
    return Forecast(float(reward / known), float(steps), outcomes, float(known))
