"""Taking a hierarchy's skills out as options, and putting them to work in another agent."""

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import Any, Protocol, cast

import numpy as np

from habitus.agents.assembly import Assembly
from habitus.agents.registry import agent_class
from habitus.agents.saving import UNREADABLE
from habitus.agents.wiring import Wiring
from habitus.core.errors import InputError, whole_number
from habitus.core.part import Array, Part
from habitus.core.snapshot import inconsistent, restore, snapshot
from habitus.features.reader import Function
from habitus.options.skills.frozen import SkillOptions
from habitus.options.skills.layer import Layer

_BESIDE_SKILLS: dict[str, object] = {
    "options": 0,
    "model_features": None,
    "outcomes": None,
    "predictive_state": [],
}
"""The settings and functions that a copy of the skills does without."""


class _Layered(Protocol):
    layer: Layer


@dataclass(frozen=True, eq=False)
class Hierarchy:
    """A copy of an agent's skills, which its further training does not change."""

    recipe: dict[str, Any]
    """What builds a blank agent of the same shape, as JSON values."""
    functions: dict[str, Function]
    approximator: dict[str, Array]
    abstraction: dict[str, Array]

    def fill(self, skills: SkillOptions) -> None:
        restore(cast(Part, skills.approximator), self.approximator)
        restore(skills.abstraction, self.abstraction)


@dataclass(frozen=True)
class Skill:
    """One skill of a trained hierarchy, as an option."""

    hierarchy: Hierarchy = field(repr=False)
    number: int
    greedy: bool
    _: KW_ONLY
    name: str = ""


def skills_of(agent: Assembly, layer: Layer, greedy: bool) -> list[Skill]:
    settings, wiring = agent.settings.model_dump(mode="json"), agent.wiring.to_json()
    settings |= {name: off for name, off in _BESIDE_SKILLS.items() if name in settings}
    functions = {name: f for name, f in agent.functions.items() if name not in _BESIDE_SKILLS}
    wiring["computed"] = [field for field in wiring["computed"] if field["path"][0] in functions]
    recipe = {
        "agent": agent.name,
        "settings": settings,
        "wiring": wiring,
        "timeout": layer.timeout,  # It may have been learned.
    }
    approximator, abstraction = (
        {name: array.copy() for name, array in snapshot(cast(Part, part)).items()}
        for part in (layer.skills.values, layer.abstraction)
    )
    hierarchy = Hierarchy(recipe, functions, approximator, abstraction)
    return [
        Skill(hierarchy, number, bool(greedy), name=f"skill {number}")
        for number in range(layer.clusters.used)
    ]


def build_adopted(
    recipe: Mapping[str, Any],
    chosen: Sequence[tuple[int, int, bool]],
    wiring: Wiring,
    functions: Mapping[str, Function],
) -> SkillOptions:
    """Blank skills for the agent with `wiring`. `chosen` holds (option, skill, greedy)."""
    try:
        theirs, kind = Wiring.from_json(recipe["wiring"]), agent_class(recipe["agent"])
        settings = kind.Settings.parse(recipe["settings"])
        timeout = whole_number("timeout", recipe["timeout"], 1)
        own = {name: functions[name] for name in theirs.functions}
        if not hasattr(kind, "options"):
            raise ValueError(f"{kind.name} has no skills")
    except UNREADABLE as error:
        raise inconsistent(f"its skills' hierarchy cannot be read ({error})") from error
    if not wiring.fits(theirs.observed, theirs.actions):
        raise InputError(
            "These skills were learned with other observations or actions. Give the engine the "
            "environment, options and wrappers that the hierarchy had."
        )
    blank = kind.__new__(kind)
    blank.assemble(None, theirs, settings, own, 0)
    layer = cast(_Layered, blank).layer
    layer.timeout = timeout
    if not all(0 <= skill < layer.skills.policies for _, skill, _ in chosen):
        raise InputError("An option names a skill that its hierarchy does not have.")
    for integer in theirs.integers.floats:
        wiring.integers.to_float(integer)
    spans = dict(zip(wiring.observed, wiring.columns.spans, strict=False))
    ours = np.concatenate([spans[field] for field in theirs.observed])[: theirs.width]
    wiring.width = max(wiring.width, 1 + int(ours.max(initial=-1)))
    copied = list(zip(ours, range(theirs.width), strict=True))
    for name, columns in theirs.functions.items():
        copied += zip(wiring.functions[name], columns, strict=True)
    table, pairs = np.array(chosen, np.int64), np.array(copied, np.int64).reshape(-1, 2)
    return SkillOptions(layer, table, pairs, len(theirs.columns), wiring.mask)
