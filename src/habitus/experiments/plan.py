"""From one request that may name several agents to the trials that answer it."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import gymnasium

from habitus.agents.environments import make_env
from habitus.agents.registry import AGENTS, agent_class
from habitus.core.errors import InputError, unknown, whole_number
from habitus.core.settings import merged
from habitus.experiments.trial import Trial, even_marks, rehearse
from habitus.worlds.text_map import map_text

DEFAULT_STEPS = 200_000


def plan_trials(
    env: str,
    agents: Sequence[str],
    seeds: Sequence[int],
    steps: int | None,
    settings: Mapping[str, Any],
    env_arguments: Mapping[str, Any],
    episodes: int,
) -> list[Trial]:
    """A setting goes to each agent that has it, or to one agent if it is under that one's name."""
    if not isinstance(env, str):
        raise InputError("Give the environment's id, so that each run can make its own.")
    if not agents or not seeds or len(set(agents)) < len(agents):
        raise InputError("Name at least one seed and one agent, and each agent once.")
    arguments = dict(env_arguments)
    if isinstance(arguments.get("map"), Path):
        arguments["map"] = map_text(arguments["map"])  # Workers may not see this disk.
    made = make_env(env, **arguments)
    registration = gymnasium.registry.get(made.spec.id) if made.spec and ":" not in env else None
    usual_steps = getattr(type(made.unwrapped), "usual_steps", {})
    usual = max(usual_steps.get(name, DEFAULT_STEPS) for name in agents)
    marks = even_marks(whole_number("steps", usual if steps is None else steps, 1))

    settings = merged(settings)
    known = {name: agent_class(name).Settings.model_fields for name in agents}
    for key, value in settings.items():
        if key in AGENTS and isinstance(value, Mapping):
            continue
        if not any(key in fields for fields in known.values()):
            raise unknown("setting", key, dict.fromkeys(k for f in known.values() for k in f))
    own = {
        name: merged({k: v for k, v in settings.items() if k in fields}, settings.get(name, {}))
        for name, fields in known.items()
    }
    episodes = whole_number("episodes", episodes, 1)
    return [
        Trial(env, name, seed, marks, own[name], arguments, episodes, registration=registration)
        for seed in seeds
        for name in agents
    ]


def describe(trials: Sequence[Trial]) -> dict[str, Any]:
    """Everything that decides the trials' results, as JSON values, once they are rehearsed."""
    agents = {}
    for label, agent in rehearse(trials).items():
        functions = {
            name: f"{function.__module__}:{getattr(function, '__qualname__', '?')}"
            for name, function in agent.functions.items()
        }
        agents[label] = {
            "settings": agent.settings.model_dump(mode="json"),
            "functions": functions,
        }
    return {
        "env": trials[0].env,
        "env_arguments": dict(trials[0].env_arguments),
        "steps": trials[0].marks[-1],
        "episodes": trials[0].episodes,
        "seeds": sorted({trial.seed for trial in trials}),
        "agents": agents,
    }
