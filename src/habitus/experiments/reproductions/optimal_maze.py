"""The default agent in the Maze and its variants, against flat prioritized sweeping."""

import numpy as np

from habitus.experiments.findings import Bench, Claim, Findings
from habitus.experiments.statistics import iqm, iqm_estimate
from habitus.experiments.summary import Groups, comparison_sections, finals, steps_to
from habitus.experiments.trial import Trial, log_marks
from habitus.reports.page import Section
from habitus.reports.style import short
from habitus.worlds.generated import generate_maze

_MAPS = range(100, 105)


def _race(bench: Bench, habs: int, flat: int, stop_at: float | None, **world: object) -> Groups:
    trials = [
        Trial(
            "maze",
            agent,
            0,
            log_marks(max(steps // 40, 5000), steps, 40),
            {},
            world,
            50,
            stop_at=stop_at,
        )
        for agent, steps in (("habs", habs), ("flat-sweeping", flat))
    ]
    return bench.run(*trials)


def _sooner(statement: str, groups: Groups, score: float, factor: float, expected: str) -> Claim:
    ours, theirs = (steps_to(runs, score) for runs in groups.values())
    holds = bool(np.isfinite(ours) and ours <= theirs * factor)
    return Claim(statement, expected, f"{short(ours)} against {short(theirs)} steps", holds)


def run(bench: Bench) -> Findings:
    main = _race(bench, 300_000, 9_000_000, None)
    scores, rival = (finals(runs) for runs in main.values())
    claims = [
        _sooner("habs scores 0.9 far sooner than flat sweeping", main, 0.9, 1 / 20, "a twentieth"),
        Claim(
            "It ends optimal, and no seed fails",
            "0.98, and all above 0.9",
            f"{iqm_estimate(scores)}, worst {scores.min():.3g}; flat sweeping {iqm(rival):.3g}",
            iqm(scores) >= 0.98 and scores.min() > 0.9,
        ),
    ]
    scattered = _race(bench, 3_000_000, 12_000_000, 0.5, random_object=True)
    claims.append(
        _sooner("With a random object start it scores 0.5 sooner", scattered, 0.5, 1, "sooner")
    )
    zone = _race(bench, 200_000, 200_000, 0.9, drop_anywhere=False)
    claims.append(
        _sooner(
            "If dropping works only in the zone, it keeps up",
            zone,
            0.9,
            2,
            "at most twice the steps to 0.9",
        )
    )
    for seed in _MAPS:
        groups = _race(bench, 1_000_000, 12_000_000, 0.9, map=generate_maze(seed))
        claims.append(
            _sooner(f"On generated map {seed} it scores 0.9 sooner", groups, 0.9, 1, "sooner")
        )
    return Findings(claims, [Section("The Maze", comparison_sections(main, log=True)[0].blocks)])
