"""Building the default agent's hierarchy and habit from its settings."""

from itertools import pairwise
from typing import Any

import numpy as np

from habitus.agents.habs.settings import HabsSettings
from habitus.agents.unified.turns import Arbiter
from habitus.agents.wiring import Wiring
from habitus.control.build import make_replay
from habitus.control.repetition import RepetitionPenalty
from habitus.control.settings import LearnerSettings
from habitus.core.part import Array
from habitus.core.random import Random
from habitus.features.choice import NOTHING
from habitus.features.columns import FEW_COLUMNS
from habitus.features.states import States
from habitus.habits.network import NetworkHabit
from habitus.habits.table import TableHabit
from habitus.options.skills.abstraction import Abstraction
from habitus.options.skills.behaviours import BEHAVIOURS
from habitus.options.skills.clusters import Clusters
from habitus.options.skills.discovery import SLOTS, UNUSED, EffectCounts, Quantiser
from habitus.options.skills.free import FreeSkill
from habitus.options.skills.growing import GrowingLayer
from habitus.planning.high_level import HighLevelPlanner
from habitus.planning.learner import make_planner


class HabsBuilder:
    def __init__(self, settings: HabsSettings, wiring: Wiring, random: Random) -> None:
        self.settings, self.wiring, self.random = settings, wiring, random
        self.features = wiring.view("features", settings.features)
        self.skill_view = wiring.view("skill_features", settings.skill_features)
        self.discovers = not (settings.abstraction or "abstraction" in wiring.functions)
        self.ended = wiring.derive("ended", 1)
        self.context = self.quantiser(
            "context", np.array([UNUSED]) if self.discovers else NOTHING, 1
        )

    def build(self) -> Arbiter:
        columns = self.wiring.columns
        watched = np.union1d(self.features, self.skill_view) if self.discovers else NOTHING
        spans, whole = (columns.high - columns.low)[watched], columns.kinds[watched] != "real"
        survey = EffectCounts(watched, len(self.wiring.mask), spans, whole)
        return Arbiter(
            self.hierarchy(),
            self.habit(),
            survey,
            int(self.ended[0]),
            self.settings.exploring_share,
        )

    def hierarchy(self) -> GrowingLayer:
        """Layers are built from the top down, since each holds the one above it."""
        settings, abstractions = self.settings, [self.first_abstraction()]
        while len(abstractions) < settings.layers - 1:
            below = abstractions[-1]
            sources = below.quantiser.cells if settings.distance else below.measure[:-1]
            coarser = self.quantiser("coarse", sources, settings.coarsening)
            abstractions.append(self.abstraction(coarser.cells, coarser.cells, coarser))
        above: Any = self.strategist(abstractions[-1])
        for below, abstraction in reversed(list(pairwise(abstractions))):
            above = self.layer(above, abstraction, self.strategist(below))
        return self.layer(above, abstractions[0])

    def first_abstraction(self) -> Abstraction:
        settings, wiring = self.settings, self.wiring
        if self.discovers:
            quantiser = self.quantiser("abstraction", np.full(SLOTS, UNUSED), 1)
            return self.abstraction(
                quantiser.cells,
                wiring.view("behaviour", settings.behaviour, quantiser.cells),
                quantiser,
            )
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

    def strategist(self, abstraction: Abstraction) -> HighLevelPlanner:
        """One that chooses among the skills that end with `abstraction`."""
        high, skills = self.settings.high, np.ones(self.settings.skills.most + 1, np.bool_)
        cells = abstraction.quantiser.cells
        places = cells if len(cells) else abstraction.state
        by_default = np.append(places, self.context.cells)
        view = self.wiring.view("high_level", self.settings.high_level, by_default)
        choice = LearnerSettings(
            gamma=high.gamma, epsilon=0, temperature=high.temperature, relative_temperature=True
        )
        task = make_planner(view, skills, choice, self.random, high.sweeps, high.forgetting)
        return HighLevelPlanner(task, States(places), self.context)

    def layer(self, above: Any, abstraction: Abstraction, free: Any = None) -> GrowingLayer:
        settings, mask = self.settings.skills, free.mask if free else self.wiring.mask
        view = np.concatenate([self.skill_view, abstraction.moved, abstraction.quantiser.offsets])
        skills = make_replay(
            self.wiring.columns, view, mask, settings, self.random, settings.most + 1
        )
        boredom = RepetitionPenalty(view, settings.boredom)
        centres = np.zeros((settings.most, abstraction.code.size))
        clusters = Clusters(centres, 0, settings.cluster_rate)
        free = free or FreeSkill(boredom, mask, self.random)
        return GrowingLayer(above, skills, boredom, free, abstraction, clusters, settings)

    def habit(self) -> TableHabit | NetworkHabit:
        settings, wiring, view = self.settings.habit, self.wiring, self.features
        discrete = bool((wiring.columns.kinds[view] != "real").all())
        few = len(view) <= FEW_COLUMNS
        tabular = (
            discrete and few
            if settings.approximator == "auto"
            else settings.approximator == "table"
        )
        if tabular:
            choice = LearnerSettings(gamma=settings.gamma or 0.99, epsilon=settings.epsilon)
            return TableHabit(
                make_planner(view, wiring.mask, choice, self.random, settings.sweeps, 0.0)
            )
        adapt_gamma = discrete and settings.gamma is None
        settings = settings.completed(discrete, few)
        codes = 0, len(wiring.mask)
        recalled = wiring.derive("recalled", settings.recall * discrete, codes, "category")
        inputs = np.append(view, recalled)
        learner = make_replay(wiring.columns, inputs, wiring.mask, settings, self.random)
        learner.gamma, boredom = settings.gamma or 0.0, RepetitionPenalty(view, settings.boredom)
        return NetworkHabit(learner, boredom, recalled, settings.curiosity * discrete, adapt_gamma)
