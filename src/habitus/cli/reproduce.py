from typing import Annotated

from typer import Argument, Option

from habitus.cli import options as o
from habitus.cli.output import print_table


def reproduce(
    name: Annotated[
        str | None, Argument(help="An experiment, or all. Leave it out for the list.")
    ] = None,
    seeds: Annotated[int, Option(min=2, max=10_000)] = 10,
    scale: Annotated[float, Option(min=1e-6, help="Shorten every run, for a rehearsal.")] = 1.0,
    out: o.Out = None,
    jobs: o.Jobs = None,
    cluster: o.Cluster = None,
) -> None:
    """Rerun an experiment, and set each claim beside the measured figure."""
    from habitus.core.errors import unknown
    from habitus.experiments.reproductions import EXPERIMENTS

    if name is None:
        print("\n".join(f"{key:18} {summary}" for key, summary in EXPERIMENTS.items()))
        return
    if name not in (*EXPERIMENTS, "all"):
        raise unknown("experiment", name, [*EXPERIMENTS, "all"])
    o.get_ready()
    from habitus.experiments.findings import Bench, claims_table
    from habitus.experiments.folder import new_folder
    from habitus.experiments.reproduce import run_experiment, write_findings
    from habitus.experiments.workers import Workers

    with Workers(jobs, cluster) as workers:
        folder = new_folder(out, f"reproduce-{name}")
        bench = Bench(seeds, scale, workers)
        found = []
        try:
            for each in EXPERIMENTS if name == "all" else [name]:
                found.append((each, run_experiment(each, bench)))
                print_table(claims_table(found[-1][1].claims))
        finally:
            if found:  # What finished is kept, whatever stopped the rest.
                print(write_findings(folder, found, bench))
