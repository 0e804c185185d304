import sys
from typing import Annotated

from typer import Option

from habitus.cli import options as o
from habitus.cli.output import print_table


def train(
    env: o.Env,
    agent: o.AgentName = "habs",
    steps: o.Steps = None,
    seed: Annotated[int, Option(min=0)] = 0,
    abstraction: o.Abstraction = None,
    out: o.Out = None,
    config: o.Config = None,
    settings: o.Set = None,
    map_file: o.Map = None,
    env_settings: o.EnvSet = None,
    episodes: o.Episodes = 20,
    resume: o.Resume = False,
    checkpoint_every: Annotated[
        int | None, Option(min=1, help="Steps between saves. [default: a tenth of the run]")
    ] = None,
    stop_at: Annotated[float | None, Option(help="Stop once an evaluation scores this.")] = None,
    tensorboard: Annotated[bool, Option("--tensorboard", help="Log to OUT/tensorboard.")] = False,
) -> None:
    """Train one agent, save it and write a report."""
    o.get_ready()
    from habitus.experiments.folder import open_folder
    from habitus.experiments.plan import describe, plan_trials
    from habitus.experiments.training import train_in

    given = o.read_settings(config, settings, abstraction)
    arguments = o.env_arguments(map_file, env_settings)
    trials = plan_trials(env, [agent], [seed], steps, given, arguments, episodes)
    folder = open_folder(out, describe(trials), resume, may_differ=("steps",))
    try:
        run = train_in(folder, trials[0], checkpoint_every, stop_at, tensorboard)
    except KeyboardInterrupt:
        print(
            f"Saved. To continue, repeat the command with --resume --out {folder}", file=sys.stderr
        )
        raise

    from habitus.experiments.summary import scores_table, write_report

    print_table(scores_table({agent: [run]}))
    print(write_report(folder, [run]))
