"""Taking a hierarchy's skills out as options, and putting them to work in another agent."""

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from functools import cached_property
from typing import Any, Protocol, cast

import numpy as np
from numpy.typing import ArrayLike

from habitus.agents.assembly import Assembly
from habitus.agents.registry import agent_class
from habitus.agents.saving import UNREADABLE
from habitus.agents.skill_runner import SkillRunner
from habitus.agents.wiring import Wiring
from habitus.core.errors import InputError, whole_number
from habitus.core.part import Array, Part
from habitus.core.snapshot import inconsistent, restore, snapshot
from habitus.features.reader import Function, Observation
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
    masks: dict[str, Array]

    def fill(self, skills: SkillOptions) -> None:
        restore(cast(Part, skills.approximator), self.approximator)
        restore(skills.abstraction, self.abstraction)

    def new_runner(self) -> SkillRunner:
        agent, layer = _blank(self.recipe, self.functions)
        restore(cast(Part, layer.skills.values), self.approximator)
        restore(layer.abstraction, self.abstraction)
        restore(agent.reader.percept, self.masks)
        layer.skills.restored()
        return SkillRunner(agent, layer)

    runner = cached_property(new_runner)

    def __getstate__(self) -> dict[str, Any]:
        """Compiled parts hold addresses, so a copy builds its own runner."""
        return {name: value for name, value in vars(self).items() if name != "runner"}


@dataclass(frozen=True)
class Skill:
    """One skill of a trained hierarchy, as an option."""

    hierarchy: Hierarchy = field(repr=False)
    number: int
    greedy: bool
    _: KW_ONLY
    name: str = ""

    @property
    def timeout(self) -> int:
        """The steps after which it should be given up, if it has not ended."""
        return int(self.hierarchy.recipe["timeout"])

    def act(
        self,
        observation: Observation,
        first_observation: Observation = None,
        action_mask: ArrayLike | None = None,
    ) -> int:
        """The task's action that the skill takes.

        Args:
            observation: As the environment gives it.
            first_observation: Where the skill started, for a skill that sees how far it has
                moved. By default it acts as if it started here.
            action_mask: Whether each action is allowed.
        """
        with (runner := self.hierarchy.runner).lock:
            runner.see(observation if first_observation is None else first_observation, action_mask)
            runner.begin()
            if first_observation is not None:
                runner.see(observation, action_mask)
            return runner.act(self.number, self.greedy)

    def ends(self, first_observation: Observation, observation: Observation) -> bool:
        """Whether `observation` is in another abstract state than where the skill started."""
        with (runner := self.hierarchy.runner).lock:
            runner.see(first_observation, ended=True)
            runner.begin()
            runner.see(observation, ended=True)
            return runner.has_arrived()


def skills_of(agent: Assembly, layer: Layer, names: Sequence[str], greedy: bool) -> list[Skill]:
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
    approximator, abstraction, masks = (
        {name: array.copy() for name, array in snapshot(cast(Part, part)).items()}
        for part in (layer.skills.values, layer.abstraction, agent.reader.percept)
    )
    hierarchy = Hierarchy(recipe, functions, approximator, abstraction, masks)
    return [Skill(hierarchy, number, bool(greedy), name=name) for number, name in enumerate(names)]


def _blank(recipe: Mapping[str, Any], functions: Mapping[str, Function]) -> tuple[Assembly, Layer]:
    """An untrained agent of the shape that `recipe` gives, and its layer of skills."""
    try:
        theirs, kind = Wiring.from_json(recipe["wiring"]), agent_class(recipe["agent"])
        settings = kind.Settings.parse(recipe["settings"])
        timeout = whole_number("timeout", recipe["timeout"], 1)
        own = {name: functions[name] for name in theirs.functions}
        if not hasattr(kind, "options"):
            raise ValueError(f"{kind.name} has no skills")
    except UNREADABLE as error:
        raise inconsistent(f"its skills' hierarchy cannot be read ({error})") from error
    agent = kind.__new__(kind)
    agent.assemble(None, theirs, settings, own, 0)
    layer = cast(_Layered, agent).layer
    layer.timeout = timeout
    return agent, layer


def build_adopted(
    recipe: Mapping[str, Any],
    chosen: Sequence[tuple[int, int, bool]],
    wiring: Wiring,
    functions: Mapping[str, Function],
) -> SkillOptions:
    """Blank skills for the agent with `wiring`. `chosen` holds (option, skill, greedy)."""
    blank, layer = _blank(recipe, functions)
    theirs = blank.wiring
    if not wiring.fits(theirs.observed, theirs.actions):
        raise InputError(
            "These skills were learned with other observations or actions. Give the engine the "
            "environment, options and wrappers that the hierarchy had."
        )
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
