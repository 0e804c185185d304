"""Each skill's paths in the abstraction's space."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from habitus.core.part import Array
from habitus.reports.plane import by_variety, in_plane, label_axes
from habitus.reports.style import colour, panels, skill_label, styled
from habitus.reports.tour import Path

_FAILED = "#c4c8d0"


@styled
def paths_figure(paths: list[list[Path]], skills: list[str], names: list[str]) -> Figure:
    """A panel a skill, over the column that it changes most and the most varied other one."""
    everywhere = np.concatenate([path.points for own in paths for path in own])
    varied, whole = by_variety(everywhere), (everywhere % 1 == 0).all(axis=0)
    corners = np.array([everywhere.min(axis=0) - whole / 2, everywhere.max(axis=0) + whole / 2])
    figure, axes = panels(-(-len(paths) // 3), 3, height=2.9)
    scatter = np.random.default_rng(0)
    for skill, (own, axis) in enumerate(zip(paths, axes, strict=False)):
        done = [path.points[-1] - path.points[0] for path in own if path.matched]
        change = np.abs(sum(done)) / np.maximum(corners[1] - corners[0], 1e-30)
        main = [int(change.argmax())] if change.any() else []
        shown = sorted(list(dict.fromkeys(main + varied))[:2])
        for path in own:
            line = in_plane(path.points + scatter.uniform(-0.22, 0.22, len(names)) * whole, shown)
            line[:, 1] += scatter.uniform() * (len(shown) == 1)
            _draw_path(axis, line, colour(skill) if path.matched else _FAILED)
        axis.update_datalim(in_plane(corners, shown))
        axis.autoscale_view()
        label_axes(axis, names, shown, everywhere)
        tally = f"{len(done)} of {len(own)} runs" if own else "it never expected to arrive"
        axis.set_title(f"{skill_label(skill, skills)}\n{tally}", color=colour(skill), size=10)
    for axis in axes[len(paths) :]:
        axis.set_axis_off()
    return figure


def _draw_path(axis: Axes, line: Array, ink: str) -> None:
    """A dot at its start and, if it moved, an arrowhead at its end."""
    line = line[np.append(True, np.diff(line, axis=0).any(axis=1))]
    style: dict[str, Any] = {"color": ink, "linewidth": 1.1, "zorder": 1 + (ink != _FAILED)}
    axis.plot(*line.T, marker="o", markersize=2.5, markevery=[0], **style)
    if len(line) > 1:
        head = {"arrowstyle": "->", "shrinkA": 0, "shrinkB": 0, **style}
        axis.annotate("", line[-1], line[-2], arrowprops=head).set_in_layout(False)
