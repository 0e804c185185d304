from pathlib import Path
from typing import Annotated

from typer import Option

from habitus.cli import options as o
from habitus.cli.output import print_table, tell
from habitus.core.errors import HabitusError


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
    data: Annotated[
        str | None,
        Option(
            metavar="FILE.npz|MINARI_ID",
            help="A log to learn from. With --steps, that many real steps follow it.",
        ),
    ] = None,
    passes: Annotated[int, Option(min=1, help="Times to go through the log.")] = 1,
) -> None:
    """Train one agent, save it and write a report."""
    o.get_ready()
    from habitus.experiments.folder import agent_path, open_folder
    from habitus.experiments.plan import describe, plan_trials, resumed
    from habitus.experiments.training import Lesson, after_lesson, train_in

    given = o.read_settings(config, settings, abstraction)
    arguments = o.env_arguments(map_file, env_settings)
    trials = plan_trials(env, [agent], [seed], steps, given, arguments, episodes)
    trials = resumed(trials, out) if resume else trials
    lesson = None if data is None else Lesson(data, passes)
    with trials[0].make_env() as made:  # One serves throughout: a simulator may be slow to start.
        if lesson:
            trials = [after_lesson(trials[0], lesson, made, interacts=steps is not None)]
        plan = describe(trials, made) | (lesson._asdict() if lesson else {})
        folder = open_folder(out, plan, resume, may_differ=("steps",))
        try:
            run = train_in(folder, trials[0], checkpoint_every, stop_at, tensorboard, made, lesson)
        except BaseException as error:
            if agent_path(folder, agent, seed).exists():
                _say_how_to_continue(folder, error)
            raise

    from habitus.experiments.summary import scores_table, write_report

    print_table(scores_table({agent: [run]}))
    print(write_report(folder, [run]))


def _say_how_to_continue(folder: Path, error: BaseException) -> None:
    advice = f"A checkpoint is saved. To continue, repeat the command with --resume --out {folder}"
    if isinstance(error, Exception) and not isinstance(error, HabitusError | OSError):
        error.add_note(advice)  # Below its traceback, where it is seen.
    else:
        tell(advice)
