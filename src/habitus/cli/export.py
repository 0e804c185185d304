from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from habitus.cli import options as o


def export(
    folder: Annotated[Path, Argument(metavar="DIR", help="The folder of a trained agent.")],
    out: Annotated[
        Path | None, Option(metavar="FILE", help="Where to write. [default: DIR/policy.onnx]")
    ] = None,
    action_mask: Annotated[
        bool, Option("--action-mask", help="Add an input for the allowed actions.")
    ] = False,
    agent: Annotated[str | None, Option(help="Whose policy. [default: the first agent's]")] = None,
    seed: Annotated[int | None, Option(help="From which seed. [default: the first]")] = None,
    env: Annotated[str | None, Option(help="As for play.")] = None,
    abstraction: o.Abstraction = None,
    settings: Annotated[
        list[str] | None, Option("--set", metavar="KEY=MODULE:FUNCTION", help="As for play.")
    ] = None,
) -> None:
    """Write a saved agent's flat policy as ONNX."""
    o.get_ready()
    from habitus.experiments.replay import saved_trial

    functions = o.read_settings(None, settings, abstraction)
    trial, saved = saved_trial(folder, agent, seed, env, functions)
    with trial.open_agent(saved) as trained:
        trained.export(path := out or folder / "policy.onnx", action_mask=action_mask)
    print(path)
