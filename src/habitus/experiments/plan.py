"""From one request that may name several agents to the trials that answer it."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from habitus.agents.environments import Env, creator_of, registration_of
from habitus.agents.registry import AGENTS, agent_class
from habitus.core.errors import InputError, unknown, whole_number
from habitus.core.files import FilePath
from habitus.core.settings import merged
from habitus.experiments.folder import Plan, read_plan
from habitus.experiments.trial import Trial, even_marks, rehearse
from habitus.worlds.text_map import map_text

DEFAULT_STEPS = 200_000
_VARIANT_FORM = "In a config, write a table [variants.NAME] for each."


def usual_steps(env: str) -> dict[str, int]:
    """The steps that agents need in a built-in world, where the default is too few."""
    return getattr(creator_of(env), "usual_steps", {})


def strongest_baseline(env: str) -> str:
    """The flat agent that needs the fewest steps, as far as that is known."""
    needs = usual_steps(env)
    return min("flat", "flat-sweeping", key=lambda name: needs.get(name, float("inf")))


def plan_trials(
    env: str,
    agents: Sequence[str],
    seeds: Sequence[int],
    steps: int | None,
    settings: Mapping[str, object],
    env_arguments: Mapping[str, object],
    episodes: int,
) -> list[Trial]:
    """A setting goes to each agent that has it, or to one agent if it is under that one's name."""
    if not isinstance(env, str):
        raise InputError("Give the environment's id, so that each run can make its own.")
    if not agents or not seeds or len(set(agents)) < len(agents):
        raise InputError("Name at least one seed and one agent, and each agent once.")
    arguments = dict(env_arguments)
    if isinstance(path := arguments.get("map"), Path):
        arguments["map"] = map_text(path)  # Workers may not see this disk.
    registration = None if ":" in env else registration_of(env)
    marks = _marks(env, agents, steps)

    settings = merged(settings)
    kinds = {name: agent_class(name).Settings for name in agents}
    known = {name: [*kind.model_fields, *kind.shorthands] for name, kind in kinds.items()}
    for key, value in settings.items():
        if key in AGENTS and isinstance(value, Mapping):
            continue
        if not any(key in fields for fields in known.values()):
            raise unknown("setting", key, dict.fromkeys(k for f in known.values() for k in f))
    own = {
        name: merged(
            kind.spelt_out({key: value for key, value in settings.items() if key in known[name]}),
            kind.spelt_out(settings.get(name, {})),
        )
        for name, kind in kinds.items()
    }
    episodes = whole_number("episodes", episodes, 1)
    return [
        Trial(
            env, name, seed, marks[name], own[name], arguments, episodes, registration=registration
        )
        for seed in seeds
        for name in agents
    ]


def plan_variants(trials: Sequence[Trial], variants: Mapping[str, object]) -> list[Trial]:
    """Each of one agent's trials once for each variant, whose settings win over the shared ones."""
    if len(agents := dict.fromkeys(trial.agent for trial in trials)) > 1:
        raise InputError(f"Variants are of one agent. Name only one of {', '.join(agents)}.")
    kind = agent_class(trials[0].agent).Settings
    own = {name: kind.spelt_out(each) for name, each in _checked_variants(variants).items()}
    return [
        replace(trial, label=name, settings=merged(trial.settings, settings))
        for trial in trials
        for name, settings in own.items()
    ]


def _checked_variants(variants: Any) -> Mapping[str, Mapping[str, object]]:
    """A variant's name is part of its agents' file names, on any system."""
    if not (isinstance(variants, Mapping) and variants):
        raise InputError(f"variants must give each name its settings. {_VARIANT_FORM}")
    for name, settings in variants.items():
        if not isinstance(settings, Mapping):
            raise InputError(f"Variant {name!r} is {settings!r}, not settings. {_VARIANT_FORM}")
        if not (isinstance(name, str) and re.fullmatch(r"\w[\w .,=+()-]{0,59}", name)):
            raise InputError(
                f"A variant cannot be called {name!r}. Use at most 60 letters, digits, spaces and "
                "_ . , = + - ( ), and start with a letter or digit."
            )
    if len({name.casefold() for name in variants}) < len(variants):
        raise InputError("The names of two variants differ only in case. Rename one.")
    return variants


def _marks(env: str, agents: Sequence[str], steps: int | None) -> dict[str, tuple[int, ...]]:
    """Runs of any length share the shortest one's marks, so that they compare at equal steps."""
    if steps is not None:
        return dict.fromkeys(agents, even_marks(whole_number("steps", steps, 1)))
    lengths = {name: usual_steps(env).get(name, DEFAULT_STEPS) for name in agents}
    shared = even_marks(min(lengths.values()))
    return {name: tuple(sorted({*shared, *even_marks(n)})) for name, n in lengths.items()}


def resumed(trials: list[Trial], out: FilePath | None) -> list[Trial]:
    """What the command leaves open stays as `out` recorded it, even if a default has changed."""
    if out is None or not Path(out, "settings.json").exists():
        return trials
    try:
        recorded = {name: dict(each["settings"]) for name, each in read_plan(out)["agents"].items()}
    except (LookupError, TypeError, AttributeError):
        return trials  # Opening the folder will refuse it.
    return [replace(t, settings=merged(recorded.get(t.name, {}), t.settings)) for t in trials]


def describe(trials: Sequence[Trial], env: Env | None = None) -> Plan:
    """Everything that decides the trials' results, as JSON values, once they are rehearsed."""
    agents, steps = {}, {trial.name: trial.marks[-1] for trial in trials}
    for label, agent in rehearse(trials, env).items():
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
        "steps": steps if len(set(steps.values())) > 1 else trials[0].marks[-1],
        "episodes": trials[0].episodes,
        "seeds": sorted({trial.seed for trial in trials}),
        "agents": agents,
    }
