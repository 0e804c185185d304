"""The engine plans its way to a moved goal, and turns HABS's skills into a flat habit."""

from functools import partial

import numpy as np

from habitus.agents.engine.agent import Engine
from habitus.agents.evaluation import evaluate
from habitus.agents.habs_2007.agent import Habs2007
from habitus.core.part import Array, Part
from habitus.experiments.findings import Bench, Claim, Findings
from habitus.experiments.reproductions import moved_goal
from habitus.experiments.statistics import iqm, iqm_estimate
from habitus.reports.curves import Band, band_plot, box_plot
from habitus.reports.page import Plot, Section
from habitus.reports.style import short
from habitus.worlds.four_rooms import FourRooms
from habitus.worlds.hallways import finite_task, hallway_options, with_goal

_BEFORE_THE_MOVE, _AFTER, _MOVES = 60_000, 10_000, 4
_SKILL_STEPS, _MAZE_STEPS, _MARKS = 1_000_000, 1_500_000, 6
_RIVALS = ("engine, hallway options", "engine, actions only", "Dyna-Q+")


def _after_moves(seed: int, bench: Bench) -> Array:
    """Each rival's steps to regain a good policy. Half of the moves are to another hallway."""
    engines = [
        Engine("four-rooms", seed=seed, options=options).learn(bench.scaled(_BEFORE_THE_MOVE))
        for options in (hallway_options, 0)
    ]
    needed = []
    for move in range(seed * _MOVES, (seed + 1) * _MOVES):
        moved = with_goal(moved_goal.new_goal(move, in_hallway=move % 2 == 0))
        rivals = [moved_goal.engine_policies(engine, moved) for engine in engines]
        rivals.append(moved_goal.dyna_policies(moved, move))
        needed.append([moved_goal.steps_to_regain(r, moved, bench.scaled(_AFTER)) for r in rivals])
    return np.transpose(needed)


def _planning_alone(seed: int, bench: Bench) -> tuple[float, float]:
    """The share of the optimum after a walk that taught only models, and after planning."""
    engine = Engine(
        "four-rooms",
        seed=seed,
        options=hallway_options,
        step_size=0,
        epsilon=1,
        planning={"budget": 0},
    )
    actions = moved_goal.greedy_actions(engine.learn(bench.scaled(50_000)))
    before = finite_task(FourRooms()).share_of_optimal(actions())
    engine.plan(10_000)
    return before, finite_task(FourRooms()).share_of_optimal(actions())


def _in_the_maze(seed: int, bench: Bench) -> tuple[Array, float, int]:
    """The curves with and without the skills, the hierarchy's own score, and the bytes held."""
    hierarchy = Habs2007("maze", seed=seed).learn(bench.scaled(_SKILL_STEPS))
    engines = [Engine("maze", seed=seed, options=options) for options in (hierarchy.options(), 0)]
    steps = bench.scaled(_MAZE_STEPS // _MARKS)
    curves = [[evaluate(e.learn(steps), seed=seed).score for _ in range(_MARKS)] for e in engines]
    return np.array(curves), evaluate(hierarchy, seed=seed).score, _bytes_in(engines[0].interaction)


def _bytes_in(root: Part) -> int:
    arrays = [x for _, part in root.parts() for x in vars(part).values() if hasattr(x, "nbytes")]
    return sum(array.nbytes for array in arrays)


def run(bench: Bench) -> Findings:
    moves, alone, mazes = (
        bench.workers.gather(
            partial(work, bench=Bench(scale=bench.scale)), list(bench.seeds), title
        )
        for title, work in (
            ("moving the goal", _after_moves),
            ("planning alone", _planning_alone),
            ("the Maze", _in_the_maze),
        )
    )
    needed = dict(zip(_RIVALS, np.hstack(moves), strict=True))
    ours, actions_only, dyna = (float(np.median(steps)) for steps in needed.values())
    before, after = np.transpose(alone)
    curves, hierarchies, sizes = (np.stack(part, axis=-1) for part in zip(*mazes, strict=True))
    with_skills, without = curves[:, -1]
    claims = [
        Claim(
            "After the goal moves, the engine regains 90% of optimal sooner than Dyna-Q+",
            "a third of the steps",
            f"{short(ours)} against {short(dyna)}",
            np.isfinite(ours) and ours <= dyna / 3,
        ),
        Claim(
            "And sooner than the same engine with actions only",
            "a third of the steps",
            f"{short(ours)} against {short(actions_only)}",
            np.isfinite(ours) and ours <= actions_only / 3,
        ),
        Claim(
            "Planning alone improves the flat policy",
            "to 90% of optimal",
            f"from {iqm(before):.0%} to {iqm(after):.1%}, with no real step",
            iqm(before) < 0.9 <= iqm(after),
        ),
        Claim(
            "Given HABS's skills, the flat policy masters the Maze",
            "0.95 within 5M steps and 2 GB",
            f"{iqm_estimate(with_skills)} after {short(bench.scaled(_MAZE_STEPS))} steps, in "
            f"{sizes.max() / 1e9:.2f} GB; {iqm(without):.2f} with no options; the skills' own "
            f"agent scored {iqm(hierarchies):.2f} after its {short(bench.scaled(_SKILL_STEPS))}",
            iqm(with_skills) >= 0.95 and sizes.max() <= 2e9,
        ),
    ]
    steps = np.arange(1, _MARKS + 1) * bench.scaled(_MAZE_STEPS // _MARKS)
    labels = "HABS's skills", "no options"
    bands = {name: Band(steps, *iqm_estimate(c)) for name, c in zip(labels, curves, strict=True)}
    caption = f"Each has {moved_goal.LOOK_AHEADS} look-aheads a step and is not told of the move."
    return Findings(
        claims,
        [
            Section("The goal moves", [Plot(box_plot({"real steps": needed}), caption)]),
            Section("The Maze", [Plot(band_plot({"steps": bands}, "score"), "The greedy actor.")]),
        ],
    )
