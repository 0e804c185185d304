"""The planner's graph of abstract states, with their visits and values."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from habitus.agents.unified.agent import UnifiedAgent
from habitus.core.part import Array
from habitus.features.states import States
from habitus.options.skills.discovery import UNUSED
from habitus.planning.abstract_graph import AbstractGraph, graph_of
from habitus.reports.page import Plot
from habitus.reports.plane import by_variety, in_plane, label_axes
from habitus.reports.style import colour, panels, short, skill_label, styled
from habitus.reports.tour import Tour

_MOST_NODES, _LABELLED_NODES, _SHAPES = 300, 40, "osD^vPX*"
_RARE = 0.1  # An edge is left out below this share of what its skill did from that state.


def graph_plots(agent: UnifiedAgent, tour: Tour, names: list[str]) -> list[Plot]:
    if not (planner := agent.planner_over_skills()):
        return []
    graph, located = graph_of(planner), _located(agent, planner.novelty.places, tour)
    nodes = sorted(located, key=lambda node: -graph.visits[node])[:_MOST_NODES]
    if not nodes:
        return []
    points = np.array([located[node] for node in nodes])
    caption = (
        f"The learned graph: {len(nodes):,} of {len(graph.visits) - 1:,} abstract states. A larger "
        "one has had more visits, and an arrow is where a skill has led. States that differ only "
        "in columns that are on neither axis are set a little apart."
    )
    return [Plot(_figure(graph, nodes, points, names, agent.skill_names), caption)]


def _located(agent: UnifiedAgent, places: States, tour: Tour) -> dict[int, Array]:
    """The planner keeps only its states' fingerprints, so look up those whose values are known."""
    known, outcomes = dict(tour.places), agent.machine.models.outcomes
    quantiser = agent.layer.abstraction.quantiser
    cut = quantiser.sources != UNUSED
    if np.array_equal(quantiser.sources[cut] if len(cut) else places.columns, tour.columns):
        if np.array_equal(outcomes.columns, places.columns):
            known |= {tuple(x): x for x in outcomes.examples[1 : outcomes.states.count]}
        for place in known if len(cut) else ():  # A cell stands at its centre.
            known[place] = (quantiser.origins + np.subtract(place, 0.5) * quantiser.widths)[cut]
    reading, located = np.zeros_like(agent.reader.percept.reading), {}
    for place, point in known.items():
        reading[places.columns] = place
        if node := places.row(reading, False):
            located[node] = point
    return located


@styled
def _figure(
    graph: AbstractGraph, nodes: list[int], points: Array, names: list[str], skills: list[str]
) -> Figure:
    shown = sorted(by_variety(points)[:2])
    rest = [c for c in range(len(names)) if c not in shown and np.ptp(points[:, c])]
    kinds, kind = np.unique(points[:, rest], axis=0, return_inverse=True)
    plane = _set_apart(in_plane(points, shown), kind.ravel())
    figure, (axis,) = panels(height=7.5 if len(shown) > 1 else 3)
    used = _draw_edges(axis, graph, dict(zip(nodes, plane, strict=True)), len(skills))
    dots = _draw_nodes(axis, plane, kind.ravel(), graph.visits[nodes], graph.values[nodes])
    figure.colorbar(dots, ax=axis, label="value", shrink=0.7, aspect=30)
    axis.margins(0.08)
    label_axes(axis, names, shown, points)
    keys = [Line2D([], [], color=colour(n), label=skill_label(n, skills)) for n in used]
    explained = kinds if 1 < len(kinds) <= len(_SHAPES) else ()
    for values, shape in zip(explained, _SHAPES, strict=False):
        label = ", ".join(f"{names[c]} {x:.3g}" for c, x in zip(rest, values, strict=True))
        keys.append(Line2D([], [], color="grey", marker=shape, linestyle="", label=f" {label}"))
    figure.legend(handles=keys, loc="outside lower center", ncols=3, fontsize=9)
    return figure


def _set_apart(plane: Array, kind: Array) -> Array:
    """Each kind of state moves from its point in a direction of its own."""
    angles = np.pi / 4 + 2 * np.pi * kind / (kind.max() + 1)
    gaps = [np.ptp(side) / np.clip(len(np.unique(side)) - 1, 1, 12) for side in plane.T]
    return plane + 0.27 * kind.any() * np.column_stack([np.cos(angles), np.sin(angles)]) * gaps


def _draw_nodes(
    axis: Axes, plane: Array, kind: Array, visits: Array, values: Array
) -> ScalarMappable:
    sizes = 20 + min(400, 16_000 / len(plane)) * np.sqrt(visits / max(visits.max(), 1))
    style: dict[str, Any] = {"vmin": values.min(), "vmax": values.max(), "ec": "white", "zorder": 3}
    shapes = _SHAPES if kind.max() < len(_SHAPES) else "o"
    for number, shape in enumerate(shapes[: kind.max() + 1]):
        own = kind % len(shapes) == number
        dots = axis.scatter(
            plane[own, 0], plane[own, 1], sizes[own], values[own], marker=shape, **style
        )
    for place, count in zip(plane if len(plane) <= _LABELLED_NODES else (), visits, strict=False):
        axis.annotate(short(count), place, (-9, 9), textcoords="offset points", size=8, ha="right")
    axis.set_title(f"From {short(visits.min())} to {short(visits.max())} visits", size=10)
    return dots


def _draw_edges(axis: Axes, graph: AbstractGraph, at: dict[int, Array], skills: int) -> list[int]:
    """An arrow takes the colour of the skill that led there most often. Returns those skills."""
    pair = np.unique(graph.edges[:, :2], axis=0, return_inverse=True)[1].ravel()
    common = graph.counts >= _RARE * np.bincount(pair, graph.counts)[pair]
    drawn = np.isin(graph.edges[:, ::2], list(at)).all(axis=1) & (graph.edges[:, 1] < skills)
    chosen = np.flatnonzero(common & drawn)
    rising = graph.edges[chosen[np.argsort(graph.counts[chosen])]].tolist()
    best = {(source, target): skill for source, skill, target in rising}
    if best:
        starts, ends = (np.array([at[way[side]] for way in best]) for side in (0, 1))
        _draw_arrows(axis, starts, ends, [colour(skill) for skill in best.values()])
    return sorted(set(best.values()))


def _draw_arrows(axis: Axes, starts: Array, ends: Array, inks: list[str]) -> None:
    """Each stops short of its nodes and keeps to its right, so that both ways show."""
    extent = np.ptp(np.vstack([starts, ends]), axis=0)
    extent[extent == 0] = 1
    moves = (ends - starts) / extent
    lengths = np.maximum(np.linalg.norm(moves, axis=1, keepdims=True), 1e-9)
    gaps = moves / lengths * np.minimum(0.025, lengths / 5)
    starts = starts + (gaps + 0.2 * gaps[:, ::-1] * [1, -1]) * extent
    style: dict[str, Any] = {"angles": "xy", "scale_units": "xy", "width": 0.002, "headwidth": 5}
    axis.quiver(*starts.T, *((moves - 2 * gaps) * extent).T, color=inks, scale=1, **style)
