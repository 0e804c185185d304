from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from habitus.cli import options as o
from habitus.core.errors import HabitusError


def play(
    folder: Annotated[Path, Argument(metavar="DIR", help="A folder that train or compare wrote.")],
    agent: Annotated[str | None, Option(help="Which of its agents. [default: the first]")] = None,
    seed: Annotated[int | None, Option(help="Which of its seeds. [default: the first]")] = None,
    episodes: o.Episodes = 10,
    env: Annotated[
        str | None, Option(help="The environment, if a module of yours makes it.")
    ] = None,
    abstraction: o.Abstraction = None,
    settings: Annotated[
        list[str] | None,
        Option("--set", metavar="KEY=MODULE:FUNCTION", help="Its other functions."),
    ] = None,
    window: Annotated[bool, Option("--window", help="Show a Gymnasium task live.")] = False,
) -> None:
    """Run a saved agent, print its scores and write an episode as a GIF."""
    o.get_ready()
    from habitus.agents.evaluation import evaluate
    from habitus.core.files import replacing
    from habitus.experiments.replay import on_show, saved_trial
    from habitus.reports.animation import animate

    functions = o.read_settings(None, settings, abstraction)
    with on_show(*saved_trial(folder, agent, seed, env, functions), window) as player:
        result = evaluate(player, episodes=episodes)
        for index, (total, length, score) in enumerate(zip(*result, strict=True), 1):
            print(f"Episode {index}: return {total:g} in {length} steps, score {score:.3g}")
        print(f"Mean score {result.score:.3g}")
        if window:
            return
        try:
            gif = animate(player)
        except HabitusError as reason:
            print(reason)
            return
    with replacing(path := folder / f"play-{player.name}-{player.seed}.gif") as scratch:
        scratch.write_bytes(gif)
    print(path)
