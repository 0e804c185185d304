"""An engine's option models for a finite task, as the matrices that exact ones are."""

from collections.abc import Hashable, Sequence

import numpy as np

from habitus.agents.engine.agent import Engine
from habitus.core.part import Array
from habitus.features.reader import Observation
from habitus.planning.exact import ExactModel
from habitus.planning.predictors import REWARD


def learned_models(
    engine: Engine,
    seen: Sequence[Observation],
    labels: Sequence[Hashable],
    available: Sequence[Array],
) -> list[ExactModel]:
    """State s is observed as `seen[s]`, and is the outcome called `labels[s]`."""
    raw = np.stack([engine.predictions(observation) for observation in seen], axis=1)
    columns = {name: column for column, name in enumerate(engine.prediction_names)}
    outcomes = np.zeros((*raw.shape[:2], len(labels)))
    for state, label in enumerate(labels):
        if label in columns:
            outcomes[..., state] = raw[..., columns[label]]
    return list(map(ExactModel, raw[..., REWARD], outcomes, available))


def model_error(models: Sequence[ExactModel], exact: Sequence[ExactModel]) -> Array:
    """|reward error| + Σ |outcome errors|, for each option and state where it can start."""
    return np.concatenate(
        [
            (abs(a.rewards - b.rewards) + abs(a.outcomes - b.outcomes).sum(axis=1))[b.available]
            for a, b in zip(models, exact, strict=True)
        ]
    )
