"""Opening a trained agent to watch it, without letting its folder choose code to import."""

import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from habitus.agents.agent import Agent
from habitus.agents.environments import Env
from habitus.core.errors import InputError
from habitus.core.files import Saved, read_saved
from habitus.experiments.folder import agent_path, read_plan
from habitus.experiments.trial import Trial


@contextmanager
def on_show(trial: Trial, saved: Saved, window: bool = False) -> Iterator[Agent]:
    """The agent in a single environment, which draws itself if it can."""
    with (
        trial.make_env(render_mode="human") if window else _drawing_env(trial) as env,
        trial.open_agent(saved, env) as agent,
    ):
        agent.make_twin = None
        yield agent


def _drawing_env(trial: Trial) -> Env:
    # Only trying tells whether an entry point takes a render mode.
    with suppress(Exception), warnings.catch_warnings(action="ignore"):
        return trial.make_env(render_mode="rgb_array")
    return trial.make_env()


def saved_trial(
    folder: Path,
    name: str | None,
    seed: int | None,
    env: str | None,
    functions: Mapping[str, object],
) -> tuple[Trial, Saved]:
    plan = read_plan(folder)
    try:
        name, seed = name or next(iter(plan["agents"])), plan["seeds"][0] if seed is None else seed
        recorded, arguments = str(plan["env"]), dict(plan["env_arguments"])
    except (LookupError, TypeError, ValueError, StopIteration) as error:
        raise InputError(
            f"{folder}/settings.json is not as habitus wrote it ({error!r})."
        ) from None
    if env is None and ":" in recorded:
        raise InputError(
            f"A saved run never imports a module by itself. If you trust it, add --env {recorded}"
        )
    saved = read_saved(agent_path(folder, str(name), seed))
    return Trial(env or recorded, saved.kind, seed, (), functions, arguments), saved
