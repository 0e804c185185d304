"""What the agents with skills share."""

import warnings
from typing import Any, ClassVar, TypeVar

from pydantic import Field

from habitus.agents.agent import Agent, AgentSettings, View
from habitus.agents.drivers import Machine
from habitus.agents.troubles import exploration_finding, reward_finding
from habitus.agents.unified.adopted import Skill, skills_of
from habitus.core.locks import locked
from habitus.core.part import Array
from habitus.options.skills.diagnosis import Finding, diagnose
from habitus.options.skills.discovery import UNUSED
from habitus.options.skills.layer import SKILL, Layer
from habitus.options.skills.naming import change_words, name_skills
from habitus.planning.abstract_graph import graph_of
from habitus.planning.high_level import HighLevelPlanner

_FIRST_REVIEW = 200


class HierarchySettings(AgentSettings):
    abstraction: View = Field(None, description="A skill ends when this changes")
    behaviour: View = Field(
        None, description="Its change is the behaviour; by default the abstraction"
    )
    high_level: View = Field(
        None, description="What the high level sees; by default the abstraction"
    )
    skill_features: View = Field(
        None,
        description="What skills see; by default the observation and its change since entry",
    )


_S = TypeVar("_S", bound=HierarchySettings)
_M = TypeVar("_M", bound=Machine)


class Hierarchical(Agent[_S, _M]):
    views: ClassVar[tuple[str, ...]] = ("abstraction", "behaviour", "high_level", "skill_features")
    _reviewed = False

    @property
    def has_skills(self) -> bool:
        return True

    @property
    def layer(self) -> Layer:
        """The layer of skills that choose the task's actions."""
        raise NotImplementedError

    @locked
    def options(self, greedy: bool = True) -> list[Skill]:
        """A copy of each skill, to run yourself or to pass to `Habs` or `Engine` as `options`.

        Args:
            greedy: Whether each takes its best action. Otherwise it explores as in training.
        """
        names = self.own_option_names()
        return skills_of(self, self.layer, names, greedy) if names else []

    @property
    @locked
    def skill_names(self) -> list[str]:
        """What each skill does, such as "row up" or "key gained". No two are the same."""
        if not self.has_skills:
            return []
        columns, clusters = self.wiring.columns, self.layer.clusters
        known = getattr(self.env and self.env.unwrapped, "change_names", {})
        words = [
            known.get(name) or change_words(name, columns.is_flag(column))
            for name, column in zip(self.behaviour_names(), self.measured_columns(), strict=False)
        ]
        return name_skills(clusters.centres[: clusters.used], words)

    def own_option_names(self) -> list[str]:
        """The skills' names as options: what they do if the user named it, and else a number."""
        names = self.skill_names
        if names and self.wiring.columns.locate(self.layer.abstraction.measure[0])[0].labels:
            return names
        return [f"skill {number}" for number in range(len(names))]

    def running_skill(self, state: Array) -> int | None:
        return int(state[SKILL]) if state[SKILL] >= 0 else None

    def adapt_preset(self, preset: dict[str, Any], overridden: set[str]) -> dict[str, Any]:
        dropped = ("behaviour", "high_level") if "abstraction" in overridden else ()
        return {key: value for key, value in preset.items() if key not in dropped}

    def measured_columns(self) -> list[int]:
        """Those whose change is a behaviour. A column that was cut into cells stands for them."""
        abstraction = self.layer.abstraction
        quantiser = abstraction.quantiser
        cut = {c: s for c, s in zip(quantiser.cells, quantiser.sources, strict=True) if s != UNUSED}
        return [int(cut.get(column, column)) for column in abstraction.measure]

    def behaviour_names(self) -> list[str]:
        """What each number of a behaviour vector measures."""
        names = list(map(self.wiring.columns.name, self.measured_columns()))
        codes = len(self.layer.abstraction.behaviour) - len(names)
        return names + [f"code[{i}]" for i in range(codes)]

    @locked
    def diagnose(self) -> list[Finding]:
        """Whether the abstraction is good and the run is getting anywhere, and what to try."""
        reward = reward_finding(self)
        may_have_skills = self.has_skills and len(self.layer.clusters.centres)
        findings = [*diagnose(self.layer), reward] if may_have_skills else [reward]
        if planner := self.planner_over_skills():
            findings.append(exploration_finding(graph_of(planner), not reward.advice))
        return findings

    def planner_over_skills(self) -> HighLevelPlanner | None:
        """The one that has a model of where the skills of `layer` lead, if there is one."""
        return None

    def review(self) -> None:
        switched_off = not len(self.layer.clusters.centres)
        if self._reviewed or switched_off or self.layer.record.count < _FIRST_REVIEW:
            return
        self._reviewed, first = True, diagnose(self.layer)[0]
        if first.advice and (self.settings.abstraction or "abstraction" in self.functions):
            warnings.warn(f"{first.question} {first.answer}. {first.advice}", stacklevel=1)
