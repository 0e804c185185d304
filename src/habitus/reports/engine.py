"""What an engine knows: its options' policies, their models, and how planning spreads value."""

import math
from typing import Any, cast

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.image import AxesImage

from habitus.agents.engine.agent import Engine
from habitus.agents.evaluation import evaluation_env
from habitus.agents.unified.forecast import Outcome
from habitus.core.part import Array
from habitus.features.reader import Observation
from habitus.habits.actor import ActorHabit
from habitus.reports.page import Block, Plot, ReportTable, Section
from habitus.reports.style import panels, short, styled
from habitus.worlds import picture
from habitus.worlds.cells import observations
from habitus.worlds.floor import DIRECTIONS
from habitus.worlds.world import World

_DRAWN, _LISTED, _SWEEPS = 8, 50, (1, 2, 4, 16)


def engine_sections(engine: Engine, label: str) -> list[Section]:
    world = evaluation_env(engine, None)
    start, blocks = world.reset(seed=engine.seed)[0], list[Block]()
    if engine.option_names:
        blocks += [
            "What each option's model predicts from a start state:",
            _forecasts(engine, start),
        ]
    if isinstance(world, World):
        seen = observations(world)
        if engine.option_names:
            caption = "Each option's likeliest action (a dot is no move), over its predicted steps."
            blocks.append(Plot(_option_maps(engine.copy(), world, seen), caption))
        if engine.has_actor and engine.policy.state.basis.tabular:
            caption = "The critic, cleared and then rebuilt by planning alone. White is still 0."
            blocks.append(Plot(_spreading(engine, world, seen), caption))
    return [Section(f"Options and planning of {label}", blocks)] if blocks else []


def _forecasts(engine: Engine, observation: Observation) -> ReportTable:
    rows = []
    for name in engine.option_names[:_LISTED]:
        reward, steps, outcomes, known = engine.ask(name, observation)
        ends = ", ".join(f"{_brief(at)}: {share:.0%}" for at, share in list(outcomes.items())[:3])
        figures = [f"{reward:.3g}", f"{steps:.1f}", ends] if known else ["", "", ""]
        rows.append([name, *figures, f"{known:.0%}"])
    return ReportTable(["Option", "Reward on the way", "Steps", "Ends at", "Known"], rows)


def _brief(outcome: Outcome) -> str:
    if not isinstance(outcome, tuple):
        return outcome if isinstance(outcome, str) else f"{outcome:.4g}"
    return "(" + ", ".join(f"{x:.4g}" for x in outcome[:6]) + ", …" * (len(outcome) > 6) + ")"


def _paint(axis: Axes, world: World, values: Array, **style: Any) -> AxesImage:
    """Colour the cells that have a finite value."""
    height, width = world.core.floor.numbers.shape
    axis.imshow(picture.backdrop(world.core), extent=(-0.5, width - 0.5, height - 0.5, -0.5))
    grid = np.full((height, width), np.nan)
    grid[tuple(world.core.floor.positions.T)] = np.where(np.isfinite(values), values, np.nan)
    return axis.imshow(grid, **style)


@styled
def _option_maps(spare: Engine, world: World, seen: list[Observation]) -> Figure:
    names, choices = spare.option_names[:_DRAWN], spare.machine.choices
    actions, steps = np.full((2, len(names), len(seen)), np.nan)
    for cell, observation in enumerate(seen):
        spare.meet(observation)
        for option in np.flatnonzero(choices.available[:_DRAWN]):
            actions[option, cell] = choices.policy[option].argmax()
            steps[option, cell] = spare.ask(int(option), observation).steps
    columns = 4 if len(seen) < 400 else 2
    figure, axes = panels(-(-len(names) // columns), columns, height=10 / columns)
    rows, sides = world.core.floor.positions.T
    longest = np.quantile(np.append(steps[np.isfinite(steps)], 1), 0.98)
    for name, axis, taken, lengths in zip(names, axes, actions, steps, strict=False):
        image = _paint(axis, world, lengths, cmap="YlGnBu", vmin=0, vmax=1.4 * longest)
        moving, still = taken < len(DIRECTIONS), taken >= len(DIRECTIONS)
        down, right = np.array(list(DIRECTIONS.values()))[taken[moving].astype(int)].T
        arrows = {"pivot": "middle", "angles": "xy", "scale_units": "xy", "scale": 1.4}
        if moving.any():
            axis.quiver(sides[moving], rows[moving], right, down, units="xy", width=0.1, **arrows)
        axis.plot(sides[still], rows[still], "k.", markersize=2)
        axis.set_title(name, size=10)
    for axis in axes:
        axis.set_axis_off()
    figure.colorbar(image, ax=axes, label="predicted steps", shrink=0.6, aspect=30)
    return figure


def _replanned(
    engine: Engine, seen: list[Observation], with_options: bool
) -> list[tuple[int, Array]]:
    """Look-aheads and each cell's value, after more and more sweeps of the planner's memory."""
    spare = engine.copy()
    planner, found = cast(ActorHabit, spare.machine.habit).planner, []
    planner.start_afresh()
    planner.optimism, planner.option_optimism = 0.0, math.nan
    planner.patience, first = 2**62 * with_options, planner.look_aheads
    slots = [s for s in range(planner.memory.used - 1, -1, -1) if planner.is_open(s)]
    for sweep in range(1, _SWEEPS[-1] + 1):
        for slot in slots:
            planner.back_up(slot)
        if sweep in _SWEEPS:
            values = np.array([spare.estimates(observation).value for observation in seen])
            found.append((planner.look_aheads - first, values))
    return found


@styled
def _spreading(engine: Engine, world: World, seen: list[Observation]) -> Figure:
    kinds = {"with options": True} if engine.option_names else {}
    runs = {k: _replanned(engine, seen, on) for k, on in (kinds | {"actions only": False}).items()}
    figure, axes = panels(len(runs), len(_SWEEPS), height=2.8)
    frames = [
        (kind, *frame) for kind, run in runs.items() for frame in zip(_SWEEPS, run, strict=True)
    ]
    everything = np.concatenate([values for *_, (_, values) in frames])
    scale = {"vmin": min(everything.min(), 0), "vmax": max(everything.max(), 1e-9)}
    for axis, (kind, sweeps, (look_aheads, values)) in zip(axes, frames, strict=True):
        image = _paint(axis, world, np.where(abs(values) > 1e-9, values, np.nan), **scale)
        axis.set_title(f"{kind}, sweep {sweeps}\n{short(look_aheads)} look-aheads", size=10)
        axis.set_axis_off()
    figure.colorbar(image, ax=axes, label="value", shrink=0.6, aspect=30)
    return figure
