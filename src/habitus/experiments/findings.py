"""What an experiment is given, and what it returns."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import NamedTuple

from habitus.experiments.summary import by_agent
from habitus.experiments.trial import Run, Trial, rehearse, run_trial
from habitus.experiments.workers import Workers
from habitus.reports.page import ReportTable, Section

# Presets and defaults were tuned on the seeds below this one.
FIRST_SEED = 100


@dataclass(frozen=True)
class Bench:
    seed_count: int = 10
    scale: float = 1.0
    """Multiplies the length of every run. Below 1 it gives a quick rehearsal."""
    workers: Workers = field(default_factory=Workers)

    @property
    def seeds(self) -> range:
        return range(FIRST_SEED, FIRST_SEED + self.seed_count)

    @property
    def later_seeds(self) -> list[int]:
        """For a claim whose mechanism was changed after it was measured on the usual ones."""
        return [seed + FIRST_SEED for seed in self.seeds]

    def scaled(self, steps: int) -> int:
        return max(round(steps * self.scale), 1)

    def expand(self, template: Trial) -> list[Trial]:
        """The template with each seed, at this scale."""
        marks = tuple(sorted({mark and self.scaled(mark) for mark in template.marks}))
        episodes, final = self.scaled(template.episodes), template.final_episodes
        scaled = replace(
            template, marks=marks, episodes=episodes, final_episodes=final and self.scaled(final)
        )
        return [replace(scaled, seed=seed) for seed in self.seeds]

    def run(self, *templates: Trial, keep: bool = False) -> dict[str, list[Run]]:
        """Run each template with every seed. `keep` keeps the trained agents."""
        trials = [trial for template in templates for trial in self.expand(template)]
        rehearse(trials)
        title = ", ".join(template.name for template in templates)
        return by_agent(self.workers.gather(partial(run_trial, keep=keep), trials, title))


class Claim(NamedTuple):
    statement: str
    expected: str
    """The published figure, or this project's target."""
    measured: str
    holds: bool


class Findings(NamedTuple):
    claims: list[Claim]
    sections: list[Section]


def claims_table(claims: Sequence[Claim]) -> ReportTable:
    rows = [[*claim[:3], "holds" if claim.holds else "does not hold"] for claim in claims]
    return ReportTable(["Claim", "Published or target", "Measured", "Verdict"], rows)
