"""The default agent: skills that grow, planning over them, and a flat habit that ends optimal."""

from typing import Any, ClassVar

from habitus.agents.habs.settings import HabsSettings
from habitus.agents.hierarchical import Hierarchical
from habitus.agents.saving import saved_copy
from habitus.agents.unified.build_skills import HabsBuilder
from habitus.agents.wiring import Wiring
from habitus.core.errors import InputError
from habitus.core.files import FilePath, read_saved
from habitus.core.locks import locked
from habitus.core.random import Random
from habitus.core.snapshot import restore, snapshot
from habitus.features.columns import Field
from habitus.options.skills.discovery import UNUSED
from habitus.options.skills.growing import GrowingLayer

_SURVEY_EVERY = 1000
_HOPE_WITH_OLD_SKILLS = 0.01  # Wandering finds new behaviours, and most are known by now.
_LAYER = "machine.hierarchy."


class Habs(Hierarchical):
    """HABS with planning, replay and curiosity, whose skills are compiled away into a habit."""

    name, Settings = "habs", HabsSettings
    views = (*Hierarchical.views, "features")
    tunable: ClassVar[dict[str, Any]] = {
        "habit.step_size": (1e-4, 3e-3),
        "habit.gamma": [0.9, 0.95, 0.98, 0.99, 0.997],
        "habit.lam": (0.0, 0.95),
        "habit.k": (0.1, 1.0),
        "habit.epsilon": (0.005, 0.2),
        "skills.temperature": (0.03, 0.5),
        "skills.boredom": (0.1, 3.0),
        "exploring_share": (0.02, 0.5),
    }

    def __init__(self, env: Any, *, seed: int = 0, **settings: Any) -> None:
        super().__init__(env, seed=seed, **settings)
        if self.settings.skills_from:
            self.adopt_skills(self.settings.skills_from)

    @property
    def layer(self) -> GrowingLayer:
        return self.machine.hierarchy

    def build(self, wiring: Wiring, random: Random) -> Any:
        builder = HabsBuilder(self.settings, wiring, random)
        self.discovers, self.context = builder.discovers, builder.context
        return builder.build()

    def steps_to_review(self) -> int:
        return (
            _SURVEY_EVERY - self.steps % _SURVEY_EVERY
            if self.discovers
            else super().steps_to_review()
        )

    def review(self) -> None:
        super().review()
        if self.discovers and self.steps % _SURVEY_EVERY == 0 and not self.settings.skills.frozen:
            quantiser = self.layer.abstraction.quantiser
            self.machine.revised |= self.machine.survey.extend(quantiser, self.context)

    @locked
    def discovered(self) -> dict[str, float]:
        """With no abstraction given: the columns chosen so far, and the width of their cells."""
        quantiser = self.layer.abstraction.quantiser
        chosen = zip(quantiser.sources, quantiser.widths, strict=True) if self.discovers else ()
        return {self.wiring.columns.name(c): float(width) for c, width in chosen if c != UNUSED}

    def behaviour_names(self) -> list[str]:
        names, found = super().behaviour_names(), list(self.discovered())
        return found + names[len(found) :] if names[0] == "abstraction[0]" else names

    @locked
    def adopt_skills(self, source: "Habs | FilePath") -> None:
        """Start from the skills of another `habs` agent or its file, and learn the task anew."""
        if self.steps:
            raise InputError("Adopt skills before learning: the plans so far rest on the old ones.")
        saved = saved_copy(source) if isinstance(source, Habs) else read_saved(source)
        if saved.kind == self.name:
            self._order_fields(Wiring.from_json(saved.details["wiring"]).observed)
        arrays, layer = saved.arrays, self.layer
        parts = {
            "clusters.": layer.clusters,
            "abstraction.": layer.abstraction,
            "skills.values.": layer.skills.values,
        }
        blank = {
            prefix: {k: v.copy() for k, v in snapshot(part).items()}
            for prefix, part in parts.items()
        }
        try:
            for prefix, part in parts.items():
                restore(part, {name: arrays[_LAYER + prefix + name] for name in blank[prefix]})
            pace = float(arrays[_LAYER + "pace"])
        except (KeyError, InputError):
            for prefix, part in parts.items():
                restore(part, blank[prefix])
            raise InputError(
                "Skills transfer between habs agents whose actions, skill_features, behaviour and "
                "skills settings have the same sizes, and these do not."
            ) from None
        layer.free.hope = _HOPE_WITH_OLD_SKILLS
        layer.take_over(pace)

    def _order_fields(self, theirs: list[Field]) -> None:
        """Skills read their inputs by position, so take a Dict's keys in the order they know."""
        ours, watchers = self.wiring, self.watchers
        ranks = {field.path: rank for rank, field in enumerate(theirs)}
        fields = sorted(ours.observed, key=lambda field: ranks.get(field.path, -1))
        if fields != ours.observed and set(ranks) == {field.path for field in fields}:
            wiring = Wiring(fields, ours.computed, ours.actions)
            self.assemble(self.env, wiring, self.settings, self.functions, self.seed)
            self.watchers = watchers
