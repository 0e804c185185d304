"""Learning curves and box plots, from figures that are already worked out."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import NullFormatter

from habitus.core.part import Array
from habitus.reports.style import colour, panels, short, styled


class Band(NamedTuple):
    x: Array
    middle: Array
    low: Array
    high: Array


@styled
def band_plot(plots: Mapping[str, Mapping[str, Band]], quantity: str, log: bool = False) -> Figure:
    """A panel for each x-axis named in `plots`, with a line and its interval for each label."""
    figure, axes = panels(1, len(plots), sharey=True)
    for axis, (x_name, bands) in zip(axes, plots.items(), strict=True):
        for index, (label, band) in enumerate(bands.items()):
            shown = band.x > 0 if log else slice(None)
            x, middle, low, high = (values[shown] for values in band)
            axis.plot(x, middle, color=colour(index), label=label, linewidth=2)
            axis.fill_between(x, low, high, color=colour(index), alpha=0.2, linewidth=0)
        axis.set(xlabel=x_name, xscale="log" if log else "linear")
        axis.xaxis.set_major_formatter(short)
        axis.xaxis.set_minor_formatter(NullFormatter())
        axis.grid(alpha=0.25)
    axes[0].set_ylabel(quantity)
    handles, labels = axes[0].get_legend_handles_labels()
    figure.legend(handles, labels, loc="outside upper center", ncols=min(len(labels), 4))
    return figure


@styled
def box_plot(plots: Mapping[str, Mapping[str, Array]]) -> Figure:
    """A panel for each quantity, with a box and a dot a run for each label. ∞ counts as never."""
    labels = list(next(iter(plots.values())))
    figure, axes = panels(1, len(plots), height=1 + 0.6 * len(labels), sharey=True)
    for axis, (quantity, groups) in zip(axes, plots.items(), strict=True):
        for index, values in enumerate(groups.values()):
            finite, ink = values[np.isfinite(values)], {"color": colour(index), "linewidth": 1.5}
            if len(finite):
                axis.boxplot(
                    finite,
                    positions=[index],
                    orientation="horizontal",
                    widths=0.55,
                    showfliers=False,
                    boxprops=ink,
                    whiskerprops=ink,
                    capprops=ink,
                    medianprops=ink,
                )
                spread = np.linspace(-0.15, 0.15, len(finite) + 2)[1:-1]
                axis.plot(finite, index + spread, "o", color=colour(index), alpha=0.6, markersize=4)
            if never := len(values) - len(finite):
                note, place = f"{never} of {len(values)} did not learn", axis.get_yaxis_transform()
                axis.text(
                    0.99,
                    index - 0.33,
                    note,
                    transform=place,
                    ha="right",
                    size=9,
                    color=colour(index),
                )
        axis.set_xlabel(quantity)
        axis.xaxis.set_major_formatter(short)
    axes[0].set_yticks(range(len(labels)), labels)
    axes[0].set_ylim(len(labels) - 0.5, -0.6)
    return figure
