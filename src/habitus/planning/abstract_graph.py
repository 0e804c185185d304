"""What a planner over skills has learned, by abstract state, for reports and diagnosis."""

from typing import NamedTuple

import numpy as np

from habitus.core.part import Array
from habitus.planning.high_level import HighLevelPlanner


class AbstractGraph(NamedTuple):
    """A node is a row of the planner's `novelty.places`. Row 0 stands for no abstract state."""

    visits: Array
    """For each node, how many options have been counted as starting there."""
    values: Array
    """For each node, the highest among the planner's states that lie in it."""
    edges: Array
    """A line (from, option, to) for each way between two nodes that has been seen."""
    counts: Array
    """For each edge, about how often it was taken. Like the model's, the count is discounted."""


def graph_of(planner: HighLevelPlanner) -> AbstractGraph:
    model, nodes = planner.task.sweeper.model, planner.novelty.places.count
    states = model.table.rows_used("cells")
    node_of = planner.novelty.place_of[:states]
    tries = model.visits[: states * model.actions].reshape(states, -1)
    values = np.full(nodes, -np.inf)
    best = model.table.cells[:states].max(axis=1, where=tries > 0, initial=-np.inf)
    np.maximum.at(values, node_of, best)

    pairs, targets = model.sources[: model.edges], model.targets[: model.edges]
    ways = np.column_stack(
        [node_of[pairs // model.actions], pairs % model.actions, node_of[targets]]
    )
    taken = model.shares[: model.edges] * model.scales[pairs] * model.visits[pairs]
    moves = ways[:, 0] != ways[:, 2]
    edges, index = np.unique(ways[moves], axis=0, return_inverse=True)
    return AbstractGraph(
        np.bincount(node_of, tries.sum(axis=1), nodes),
        np.where(np.isfinite(values), values, 0),
        edges,
        np.bincount(index.ravel(), taken[moves], len(edges)),
    )
