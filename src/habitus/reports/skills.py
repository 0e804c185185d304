"""What a hierarchy's skills are: how they end, what they change, their paths and clips."""

from typing import cast

import numpy as np
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure

from habitus.agents.evaluation import act_out, evaluation_env
from habitus.agents.hierarchical import Hierarchical
from habitus.agents.skill_runner import SkillRunner
from habitus.agents.unified.agent import UnifiedAgent
from habitus.core.part import Array
from habitus.core.random import Random
from habitus.core.snapshot import restore, snapshot
from habitus.options.skills.record import MATCHED, MISMATCHED, TIMED_OUT
from habitus.reports.animation import as_gif
from habitus.reports.graph import graph_plots
from habitus.reports.page import Animation, Block, Gallery, Plot, ReportTable, Section
from habitus.reports.paths import paths_figure
from habitus.reports.style import colour, panels, skill_label, styled
from habitus.reports.tour import take_tour
from habitus.worlds import picture
from habitus.worlds.world import World

_STARTS = 250
# The (x, y) axes of each panel, by the number of dimensions.
_PANELS = {1: [(0, 0)], 2: [(1, 0)], 3: [(1, 0), (1, 2)], 4: [(1, 0), (3, 2)]}


def skill_names(agent: Hierarchical) -> list[str]:
    """Each skill's main change, such as 'north' in a built-in world or 'row up'."""
    return agent.skill_names


def skill_sections(agent: Hierarchical, label: str) -> list[Section]:
    rows = [[*finding[:2], finding.advice or "Nothing"] for finding in agent.diagnose()]
    blocks: list[Block] = [ReportTable(["Diagnosis", "Lately", "What to try"], rows)]
    if not agent.has_skills:
        return [Section(f"Diagnosis of {label}", blocks)]
    if found := isinstance(agent, UnifiedAgent) and agent.discovered():
        cells = ", ".join(f"{name} in cells of {width:.3g}" for name, width in found.items())
        blocks.insert(0, f"No abstraction was given. The agent chose: {cells}.")
    if not agent.layer.record.count or not agent.layer.clusters.used:
        return [Section(f"Skills of {label}", blocks)]
    caption = "The latest behaviours, coloured by the skill that ran, and the cluster centres."
    blocks += [_endings(agent), Plot(_behaviour_space(agent), caption)]
    if isinstance(agent.env, World):
        caption = (
            "Each skill, started from states that the agent visits. Dots mark where it arrived."
        )
        blocks.append(Plot(_skill_maps(agent), caption))
    blocks += _from_a_tour(agent)
    return [Section(f"Skills of {label}", blocks)]


def _from_a_tour(agent: Hierarchical) -> list[Block]:
    tour, names = take_tour(agent), agent.skill_names
    columns, blocks = list(map(agent.wiring.columns.name, tour.columns)), list[Block]()
    if columns and any(tour.paths):
        caption = (
            "Each skill in the abstraction's space, from states where it expects to arrive. Pale "
            "runs timed out or did another's behaviour. Whole numbers are scattered a little."
        )
        blocks.append(Plot(paths_figure(tour.paths, names, columns), caption))
    if columns and isinstance(agent, UnifiedAgent):
        blocks += graph_plots(agent, tour, columns)
    clips = [
        Animation(as_gif(clip, 200), f"{skill}: {names[skill]}")
        for skill, clip in sorted(tour.clips.items())
    ]
    if clips:
        blocks += ["One run of each skill that was seen to do what it should:", Gallery(clips)]
    return blocks


def _endings(agent: Hierarchical) -> ReportTable:
    skills, outcomes, lengths = map(agent.layer.record.latest, ("skills", "outcomes", "lengths"))
    rows = []
    for skill, name in enumerate(agent.skill_names):
        ran = skills == skill
        shares = [
            np.sum(ran & (outcomes == how)) / max(ran.sum(), 1)
            for how in (MATCHED, MISMATCHED, TIMED_OUT)
        ]
        steps = lengths[ran].sum() / max(ran.sum(), 1)
        rows.append([skill, name, *(f"{x:.0%}" for x in (ran.mean(), *shares)), f"{steps:.1f}"])
    return ReportTable(
        ["Skill", "Does", "Chosen", "Matched", "Did another's", "Timed out", "Steps"], rows
    )


@styled
def _behaviour_space(agent: Hierarchical) -> Figure:
    record, clusters = agent.layer.record, agent.layer.clusters
    arrived = record.latest("outcomes") != TIMED_OUT
    points, skills = record.latest("behaviours")[arrived], record.latest("skills")[arrived]
    centres = clusters.centres[: clusters.used]
    names = [f"change of {n}" for n in agent.behaviour_names()]
    varying = np.flatnonzero(np.any(centres, axis=0))  # Columns that never changed say nothing.
    if len(varying):
        points = points[:, varying]
        centres = centres[:, varying]
        names = [names[i] for i in varying]
    if centres.shape[1] > 4:
        basis = np.linalg.svd(
            np.vstack([points, centres, np.eye(4, centres.shape[1])]), full_matrices=False
        )[2][:4].T
        points = points @ basis
        centres = centres @ basis
        names = [f"component {i + 1}" for i in range(4)]
    pairs = _PANELS[len(names)]
    figure, axes = panels(1, len(pairs), height=4.4)
    points = points + np.random.default_rng(0).normal(0, 0.015, points.shape)  # Repeats would hide.
    for axis, (x, y) in zip(axes, pairs, strict=True):
        axis.scatter(
            points[:, x], points[:, y], s=9, c=[colour(k) for k in skills], alpha=0.35, linewidths=0
        )
        for skill, centre in enumerate(centres):
            label = skill_label(skill, agent.skill_names) if axis is axes[0] else None
            axis.plot(
                centre[x], centre[y], "X", color=colour(skill), ms=13, mec="white", label=label
            )
        axis.set(xlabel=names[x], ylabel=names[y], xlim=(-1.2, 1.2), ylim=(-1.2, 1.2), aspect=1)
        if names[y].endswith("centre[0]"):
            axis.invert_yaxis()  # North is up.
    figure.legend(loc="outside right center", ncols=1 + len(centres) // 17)
    return figure


@styled
def _skill_maps(agent: Hierarchical) -> Figure:
    world = cast(World, evaluation_env(agent, None))
    names, starts = agent.skill_names[:12], _visited_states(agent, world)
    figure, axes = panels(-(-len(names) // 3), 3, height=3.3)
    height, width = world.core.floor.numbers.shape
    for skill, name in enumerate(names):
        paths = [
            path for start in starts if (path := _path(agent, world, start, skill)) is not None
        ]
        axes[skill].imshow(
            picture.backdrop(world.core), extent=(-0.5, width - 0.5, height - 0.5, -0.5)
        )
        axes[skill].add_collection(
            LineCollection(paths, colors=colour(skill), alpha=0.45, linewidths=1.2)
        )
        axes[skill].scatter(
            *np.reshape([path[-1] for path in paths], (-1, 2)).T, s=14, color=colour(skill)
        )
        axes[skill].set_title(f"{skill}: {name}", color=colour(skill))
    for axis in axes:
        axis.set_axis_off()
    return figure


def _visited_states(agent: Hierarchical, world: World) -> list[dict[str, Array]]:
    states, random = [], Random(0)
    for seed in range(40):
        for step, moment in enumerate(act_out(agent, world, seed, False, random, 150)):
            if step % 5 == 0 and not moment.ended:
                states.append({name: array.copy() for name, array in snapshot(world.core).items()})
    return states[:: 1 + len(states) // _STARTS]


def _path(agent: Hierarchical, world: World, start: dict[str, Array], skill: int) -> Array | None:
    """The (x, y) positions that `skill` passes from `start`, if it reaches a new abstract state."""
    restore(world.core, start)
    (runner := SkillRunner(agent, agent.layer)).random.seed(skill)
    run = runner.run(world, world.observation(), skill, False)
    return np.array([seen["position"][::-1] for seen in run.observations]) if run.arrived else None
