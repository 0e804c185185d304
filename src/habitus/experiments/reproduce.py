"""Running an experiment, and the page that sets each claim beside what was measured."""

from collections.abc import Sequence
from importlib import import_module
from pathlib import Path

from habitus.experiments.findings import Bench, Findings, claims_table
from habitus.experiments.reproductions import EXPERIMENTS
from habitus.reports.page import Section, write_page


def run_experiment(name: str, bench: Bench) -> Findings:
    module = name.replace("-", "_")
    return import_module(f"habitus.experiments.reproductions.{module}").run(bench)


def write_findings(folder: Path, found: Sequence[tuple[str, Findings]], bench: Bench) -> Path:
    sections = []
    if bench.scale != 1:
        note = f"Runs had {bench.scale:g} times their full length, so the claims were not tested."
        sections.append(Section("A rehearsal", [note]))
    sections += [
        Section(name, [EXPERIMENTS[name] + ".", claims_table(f.claims)]) for name, f in found
    ]
    for name, findings in found:
        prefix = f"{name}: " if len(found) > 1 else ""
        sections += [Section(prefix + title, blocks) for title, blocks in findings.sections]
    return write_page(folder, "Claims and measurements", sections)
