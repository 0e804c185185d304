from typing import Annotated

from typer import Option

from habitus.cli import options as o
from habitus.cli.output import print_table
from habitus.core.errors import HabitusError


def compare(
    env: o.Env,
    agents: Annotated[
        str | None,
        Option(
            help="Separated by commas. [default: habs,flat; in the maze habs,flat-sweeping; "
            "with variants in --config, habs]"
        ),
    ] = None,
    seeds: Annotated[int, Option(min=1, max=10_000, help="Runs of each agent.")] = 5,
    steps: o.Steps = None,
    abstraction: o.Abstraction = None,
    out: o.Out = None,
    config: o.Config = None,
    settings: o.Set = None,
    map_file: o.Map = None,
    env_settings: o.EnvSet = None,
    episodes: o.Episodes = 20,
    resume: o.Resume = False,
    jobs: o.Jobs = None,
    cluster: o.Cluster = None,
) -> None:
    """Train several agents, or variants of one, with several seeds, and write a report."""
    o.get_ready()
    from habitus.experiments.compare import compare
    from habitus.experiments.plan import strongest_baseline
    from habitus.experiments.summary import equal_terms_table, scores_table
    from habitus.experiments.workers import Workers

    filed = o.read_config(config)
    variants = filed.pop("variants", None)
    usual = f"habs,{strongest_baseline(env)}" if variants is None else "habs"
    result = compare(
        env,
        [name.strip() for name in (agents or usual).split(",")],
        seeds,
        steps,
        out,
        settings=o.settings_from(filed, settings, abstraction),
        variants=variants,
        env_arguments=o.env_arguments(map_file, env_settings),
        episodes=episodes,
        resume=resume,
        workers=Workers(jobs, cluster),
    )
    print_table(scores_table(result.runs))
    if len(result.runs) > 1:
        print_table(equal_terms_table(result.runs))
    print(result.report)
    if result.failures:
        raise HabitusError("\n".join([*result.failures, "The other runs are in the report."]))
