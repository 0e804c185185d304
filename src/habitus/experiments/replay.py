"""Opening an agent of a run folder, without letting the folder choose code to import."""

from pathlib import Path
from typing import Any

from habitus.agents.agent import Agent
from habitus.core.errors import InputError
from habitus.core.files import read_saved
from habitus.experiments.folder import agent_path, read_plan
from habitus.experiments.trial import Trial


def saved_agent(
    folder: Path,
    name: str | None,
    seed: int | None,
    env: str | None,
    functions: dict[str, Any],
    window: bool,
) -> Agent:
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
    if window:
        arguments["render_mode"] = "human"
    return Trial(env or recorded, saved.kind, seed, (), functions, arguments).make_agent(saved)
