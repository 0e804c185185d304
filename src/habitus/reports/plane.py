"""Showing points of the abstraction's space in the plane of two of its columns."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from habitus.core.part import Array


def by_variety(points: Array) -> list[int]:
    """The columns, those with the most values first."""
    return sorted(range(points.shape[1]), key=lambda column: -len(np.unique(points[:, column])))


def in_plane(points: Array, shown: list[int]) -> Array:
    """(x, y) for each point. `shown` is (y, x), as in (row, column), or x alone."""
    return np.column_stack([points[:, shown[::-1]], np.zeros(len(points))])[:, :2]


def label_axes(axis: Axes, names: list[str], shown: list[int], points: Array) -> None:
    for side, column in zip((axis.xaxis, axis.yaxis), shown[::-1], strict=False):
        side.set_label_text(names[column])
        whole = not (points[:, column] % 1).any()
        side.set_major_locator(MaxNLocator(4, integer=whole, min_n_ticks=1))
    if len(shown) == 1:
        axis.set_yticks([])
    elif names[shown[0]] == "centre[0]":
        axis.invert_yaxis()  # In a built-in world, north is up.
