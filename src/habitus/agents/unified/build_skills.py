"""Building the layers of skills, and the planner on top of them, from the settings."""

import numpy as np

from habitus.agents.unified.settings import UnifiedSettings
from habitus.agents.wiring import Wiring
from habitus.control.build import make_replay
from habitus.control.repetition import RepetitionPenalty
from habitus.control.settings import LearnerSettings
from habitus.core.part import Array
from habitus.core.random import Random
from habitus.features.choice import NOTHING
from habitus.features.columns import FEW_COLUMNS
from habitus.features.states import States
from habitus.options.choices import Choices
from habitus.options.skills.abstraction import Abstraction
from habitus.options.skills.behaviours import BEHAVIOURS
from habitus.options.skills.clusters import Clusters
from habitus.options.skills.discovery import SLOTS, UNUSED, EffectCounts, Quantiser
from habitus.options.skills.free import FreeSkill
from habitus.options.skills.growing import GrowingLayer
from habitus.options.skills.level import FreeLevel, UpperLevel
from habitus.options.skills.organised import AdvisingSkills, ExecutedSkills, Skills
from habitus.planning.high_level import HighLevelPlanner
from habitus.planning.learner import make_planner


class SkillsBuilder:
    def __init__(
        self,
        settings: UnifiedSettings,
        wiring: Wiring,
        features: Array,
        choices: Choices,
        random: Random,
    ) -> None:
        self.settings, self.wiring, self.random = settings, wiring, random
        self.features, self.choices = features, choices
        self.skill_view = wiring.view("skill_features", settings.skill_features)
        self.discovers = not (settings.abstraction or "abstraction" in wiring.functions)
        self.ended = wiring.derive("ended", 1)
        self.context = self.quantiser("context", np.full(int(self.discovers), UNUSED), 1)

    def build(self) -> Skills:
        columns = self.wiring.columns
        watched = np.union1d(self.features, self.skill_view) if self.discovers else NOTHING
        spans, whole = (columns.high - columns.low)[watched], columns.kinds[watched] != "real"
        effects = EffectCounts(watched, len(self.wiring.mask), spans, whole)
        kind = ExecutedSkills if self.settings.execute else AdvisingSkills
        return kind(self.hierarchy(), effects, self.context, int(self.ended[0]))

    def hierarchy(self) -> GrowingLayer:
        """Layers are built from the top down, since each holds the one above it."""
        settings, abstractions = self.settings, [self.first_abstraction()]
        while len(abstractions) < settings.layers - 1:
            below = abstractions[-1]
            sources = below.quantiser.cells if settings.distance else below.measure[:-1]
            coarser = self.quantiser("coarse", sources, settings.coarsening)
            abstractions.append(self.abstraction(coarser.cells, coarser.cells, coarser))
        # The user's options join the lowest layer.
        planners = [
            self.planner(each, 0 if n else self.choices.live) for n, each in enumerate(abstractions)
        ]
        above: UpperLevel = planners.pop()
        while planners:
            above = self.layer(above, abstractions.pop(), planners.pop())
        return self.layer(above, abstractions[0])

    def first_abstraction(self) -> Abstraction:
        settings, wiring = self.settings, self.wiring
        if self.discovers:
            quantiser = self.quantiser("abstraction", np.full(SLOTS, UNUSED), 1)
            measure = wiring.view("behaviour", settings.behaviour, quantiser.cells)
            return self.abstraction(quantiser.cells, measure, quantiser)
        state = wiring.view("abstraction", settings.abstraction)
        # Planning needs states that repeat, so with `distance` it sees regions of that width.
        regions = self.quantiser(
            "region", state if settings.distance else NOTHING, settings.distance or 1
        )
        sees_all = self.skill_view is wiring.observation and len(self.skill_view) <= FEW_COLUMNS
        measure = wiring.view("behaviour", settings.behaviour, state)
        return self.abstraction(
            state, measure, regions, self.skill_view if sees_all else NOTHING, settings.distance
        )

    def quantiser(self, name: str, sources: Array, width: float) -> Quantiser:
        readable, derive = len(self.wiring.columns), self.wiring.derive
        cells, offsets = derive(name, len(sources)), derive(f"within {name}", len(sources), (-1, 1))
        return Quantiser(sources, width, cells, offsets, readable)

    def abstraction(
        self,
        state: Array,
        measure: Array,
        quantiser: Quantiser,
        tracked: Array = NOTHING,
        distance: float = 0.0,
    ) -> Abstraction:
        moved = self.wiring.derive("moved", len(tracked))
        code = BEHAVIOURS[self.settings.behaviour_code]
        abstraction = Abstraction(state, np.append(measure, self.ended), tracked, moved, code)
        abstraction.quantiser, abstraction.distance = quantiser, distance
        return abstraction

    def planner(self, abstraction: Abstraction, given: int) -> HighLevelPlanner:
        """One that chooses among the skills that end with `abstraction`, and `given` options."""
        high, most, places = self.settings.high, self.settings.skills.most, places_of(abstraction)
        by_default = np.append(places, self.context.cells)
        view = self.wiring.view("high_level", self.settings.high_level, by_default)
        choice = LearnerSettings(
            gamma=high.gamma, epsilon=0, temperature=high.temperature, relative_temperature=True
        )
        mask = np.ones(most + given + 1, np.bool_)
        task = make_planner(view, mask, choice, self.random, high.sweeps, high.forgetting)
        return HighLevelPlanner(task, States(places), self.context, most)

    def layer(
        self, above: UpperLevel, abstraction: Abstraction, free: FreeLevel | None = None
    ) -> GrowingLayer:
        settings, mask = self.settings.skills, free.mask if free else self.wiring.mask
        view = np.concatenate([self.skill_view, abstraction.moved, abstraction.quantiser.offsets])
        skills = make_replay(
            self.wiring.columns, view, mask, settings, self.random, settings.most + 1
        )
        penalty = RepetitionPenalty(view, settings.boredom)
        centres = np.zeros((settings.most, abstraction.code.size))
        clusters = Clusters(centres, 0, settings.cluster_rate)
        free = free or FreeSkill(penalty, mask, self.random)
        layer = GrowingLayer(
            above, skills, penalty, free, abstraction, clusters, self.choices, settings
        )
        layer.executing = self.settings.execute
        return layer


def places_of(abstraction: Abstraction) -> Array:
    """The columns whose values name an abstract state."""
    return abstraction.quantiser.cells if len(abstraction.quantiser.cells) else abstraction.state
