"""The figures of a log's report, from numbers that are already worked out."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from habitus.core.part import Array
from habitus.reports.style import colour, panels, short, styled

Lines = tuple[Array, Mapping[str, Array]]
"""Row numbers, and values by label. The first are the readings, drawn in grey."""

_POINTS = 1000


@styled
def signal_grid(signals: Mapping[str, Sequence[Lines]], titles: Sequence[str]) -> Figure:
    """A row of panels for each signal, and a column for each title."""
    figure, axes = panels(len(signals), len(titles), height=1.6 + 1 / len(signals), sharex="col")
    grid = axes.reshape(len(signals), len(titles))
    for row, (name, cells) in zip(grid, signals.items(), strict=True):
        row[0].set_ylabel(_clipped(name))
        for axis, (x, lines) in zip(row, cells, strict=True):
            for index, (label, values) in enumerate(lines.items()):
                ink, width = (colour(index - 1), 1.2) if index else ("#c8cad2", 0.8)
                axis.plot(x, values, color=ink, linewidth=width, label=_clipped(label, 30))
            axis.tick_params(labelsize=8)
            axis.xaxis.set_major_locator(MaxNLocator(3))
            axis.yaxis.set_major_locator(MaxNLocator(3))
    for top, bottom, title in zip(grid[0], grid[-1], titles, strict=True):
        top.set_title(title, size=11)
        bottom.set_xlabel("row")
    figure.legend(*axes[0].get_legend_handles_labels(), loc="outside upper center", ncols=3)
    return figure


@styled
def learning(rows: Array, errors: Array, horizons: Sequence[str]) -> Figure:
    """`errors` is by stretch, then ours or the best moving average's, then horizon."""
    figure, (axis,) = panels(height=3.2)
    for index, horizon in enumerate(horizons):
        axis.plot(rows, errors[:, 0, index], color=colour(index), label=f"horizon {horizon}")
        axis.plot(rows, errors[:, 1, index], "--", color=colour(index), linewidth=1, alpha=0.7)
    axis.set(xlabel="row", ylabel="error (last value = 1)")
    axis.xaxis.set_major_formatter(short)
    axis.grid(alpha=0.25)
    figure.legend(loc="outside upper center", ncols=6)
    return figure


@styled
def surprise(rows: Array, peaks: Array, marked: Sequence[tuple[float, int]]) -> Figure:
    figure, (axis,) = panels(height=2.4)
    starts = _starts(len(rows))
    axis.plot(rows[starts], np.maximum.reduceat(peaks, starts), color=colour(0), linewidth=0.8)
    axis.plot([row for _, row in marked], [peak for peak, _ in marked], "o", color=colour(1))
    axis.set(xlabel="row", ylabel="surprise", ylim=(0, None))
    axis.xaxis.set_major_formatter(short)
    return figure


@styled
def coverage(rows: Array, thin: Array, actions: Sequence[str]) -> Figure:
    """A strip for each action, coloured where it is `thin`."""
    figure, (axis,) = panels(height=0.8 + 0.35 * len(actions))
    starts = _starts(len(rows))
    shares = (
        np.add.reduceat(thin.astype(float), starts) / np.diff(starts, append=len(rows))[:, None]
    )
    inks = LinearSegmentedColormap.from_list("thin", ["#e8eef4", colour(1)])
    extent = (0, rows[-1], len(actions) - 0.5, -0.5)
    axis.imshow(
        shares.T, inks, aspect="auto", interpolation="nearest", extent=extent, vmin=0, vmax=1
    )
    axis.hlines(np.arange(len(actions)) + 0.5, 0, rows[-1], color="white", linewidth=3)
    axis.set_yticks(range(len(actions)), map(_clipped, actions))
    axis.set_xlabel("row")
    axis.xaxis.set_major_formatter(short)
    return figure


def _starts(count: int) -> Array:
    return np.arange(0, count, -(-count // _POINTS))


def _clipped(name: str, most: int = 20) -> str:
    return name if len(name) <= most else name[: most - 1] + "…"
