from typing import Annotated

from typer import Option

from habitus.cli import options as o


def tune(
    env: o.Env,
    agent: o.AgentName = "habs",
    trials: Annotated[int, Option(min=1, help="Candidates to try, earlier ones included.")] = 40,
    seeds: Annotated[int, Option(min=1, max=1000, help="Runs of each candidate.")] = 2,
    steps: o.Steps = None,
    abstraction: o.Abstraction = None,
    out: o.Out = None,
    config: o.Config = None,
    settings: o.Set = None,
    map_file: o.Map = None,
    env_settings: o.EnvSet = None,
    episodes: o.Episodes = 10,
    resume: o.Resume = False,
    jobs: o.Jobs = None,
    cluster: o.Cluster = None,
) -> None:
    """Search an agent's settings, and write the best as a file for --config."""
    o.get_ready()
    from habitus.experiments.folder import open_folder
    from habitus.experiments.plan import describe, plan_trials, resumed
    from habitus.experiments.search_space import search_space
    from habitus.experiments.tune import TUNING_SEEDS, tune, write_config
    from habitus.experiments.workers import Workers

    given = o.read_settings(config, settings, abstraction)
    arguments = o.env_arguments(map_file, env_settings)
    runs = plan_trials(
        env, [agent], range(TUNING_SEEDS, TUNING_SEEDS + seeds), steps, given, arguments, episodes
    )
    fixed, runs = runs[0].settings, resumed(runs, out) if resume else runs
    with runs[0].open_agent() as built:
        space = search_space(built, fixed)
    with Workers(jobs, cluster) as workers:
        folder = open_folder(out, describe(runs), resume)
        tuned = tune(folder, runs, space, trials, workers)
    config = write_config(folder, agent, fixed, tuned.best)
    print(config.read_text())
    print(
        f"The mean of its learning curves is {tuned.best_score:.4g}, "
        f"against {tuned.default_score:.4g} with the defaults."
    )
    print("The best of many is partly lucky: check it with compare, which uses other seeds.")
    print(config)
