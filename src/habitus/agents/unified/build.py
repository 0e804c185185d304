"""Putting the step's parts together from the settings."""

from collections.abc import Mapping
from functools import partial

import numpy as np

from habitus.agents.unified.build_given import build_given
from habitus.agents.unified.build_skills import SkillsBuilder, places_of
from habitus.agents.unified.given import given_names
from habitus.agents.unified.settings import UnifiedSettings
from habitus.agents.unified.step import Step
from habitus.agents.unified.turns import Turns
from habitus.agents.wiring import Wiring
from habitus.control.build import make_replay
from habitus.control.logged import LoggedSteps
from habitus.control.repetition import RepetitionPenalty
from habitus.control.settings import LearnerSettings
from habitus.core.part import Array
from habitus.core.random import Random
from habitus.features.aggregation import Outcomes
from habitus.features.basis import Basis, combinations
from habitus.features.choice import NOTHING, suitable_approximator
from habitus.features.columns import FEW_COLUMNS
from habitus.features.reader import Function
from habitus.habits.habit import Habit
from habitus.habits.network import NetworkHabit
from habitus.habits.table import TableHabit
from habitus.options.choices import Choices
from habitus.options.given import GivenOptions, NoOptions
from habitus.options.skills.organised import NoSkills, Skills
from habitus.options.subtasks import Subtasks
from habitus.planning.learner import make_planner
from habitus.planning.models import OptionModels
from habitus.planning.predictive import NoPredictions
from habitus.planning.state import State

_COARSE = 65  # Outcomes, when the user named none and the states are too many.


class Builder:
    """For a habit that is a table or a network."""

    has_actor = False

    def __init__(
        self,
        settings: UnifiedSettings,
        wiring: Wiring,
        functions: Mapping[str, Function],
        random: Random,
    ) -> None:
        self.settings, self.wiring = settings, wiring
        self.functions, self.random = functions, random
        self.features = wiring.view("features", settings.features)
        self.given_names = given_names(settings.options)
        self.choices = Choices(len(self.given_names) + settings.skills.most, len(wiring.mask))
        self.choices.live = len(self.given_names)
        self.places: Array | None = None
        """The columns of the abstract state, if there are skills."""
        self.discovers = False

    def build(self) -> Step:
        settings, skills, outcomes = self.settings, self.skills(), self.outcomes()
        state, models, habit = self.habit(outcomes)
        given: GivenOptions | NoOptions = NoOptions()
        if self.given_names:
            random = Random(int(self.random.state[0]), stream=4)  # It leaves behaviour's alone.
            subtasks = partial(
                Subtasks,
                state=state,
                outcomes=outcomes,
                critic=habit,
                gamma=models.gamma,
                settings=settings.subtasks,
                random=random,
            )
            given = build_given(settings.options, self.wiring, self.functions, subtasks)
        turns = Turns(settings.exploring_share, self.random)
        return Step(state, habit, given, skills, models, turns, settings.execute)

    def skills(self) -> Skills | NoSkills:
        """Dyna plans with the user's options. For other habits, the skills' planner does."""
        settings = self.settings
        if not (
            settings.execute or settings.skills.most or (self.given_names and not self.has_actor)
        ):
            return NoSkills()
        builder = SkillsBuilder(settings, self.wiring, self.features, self.choices, self.random)
        skills = builder.build()
        self.places, self.discovers = places_of(skills.layer.abstraction), builder.discovers
        return skills

    def outcomes(self) -> Outcomes:
        """By default the abstract states, unless other options would have to wait for those."""
        settings, columns, default = self.settings, self.wiring.columns, self.features
        if self.places is not None and not (self.discovers and self.given_names):
            default = self.places
        view = self.wiring.view("outcomes", settings.outcomes, default)
        needed = combinations(columns, view) + 1
        if needed > settings.max_outcomes and view is self.features:
            needed = _COARSE
        capacity = int(min(needed, settings.max_outcomes))
        return Outcomes(columns, view, capacity, cut=view is not self.places)

    def models(self, state: State, outcomes: Outcomes, gamma: float) -> OptionModels:
        settings, basis = self.settings, state.basis
        if self.has_actor and (
            settings.model_features or "model_features" in self.wiring.functions
        ):
            view = self.wiring.view("model_features", settings.model_features)
            basis = Basis(self.wiring.columns, view, "auto")
        estimates = bool(self.given_names) and (settings.execute or not self.has_actor)
        models = OptionModels(self.choices, basis, outcomes, gamma, settings.models, estimates)
        models.shares_state = basis is state.basis
        return models

    def habit(self, outcomes: Outcomes) -> tuple[State, OptionModels, Habit]:
        """Such a habit has features of its own, so the state's serve options and models."""
        habit, state = self._value_habit(), State(self._basis(), NoPredictions(), self.wiring.mask)
        if not self.given_names:  # Later states get no model, so numbering them would only leak.
            state.basis.limit = self.settings.models.max_features
        return state, self.models(state, outcomes, self.settings.high.gamma), habit

    def _basis(self) -> Basis:
        """Nothing plans with the horde's models of skills alone, so those get a cheap table."""
        columns = self.wiring.columns
        view = self.wiring.view("model_features", self.settings.model_features, self.features)
        kind = suitable_approximator(columns, view)
        if self.given_names or view is not self.features or kind == "table":
            return Basis(columns, view, "auto")
        if kind == "linear":
            return Basis(columns, view, "cells")
        return Basis(columns, NOTHING if self.places is None else self.places, "table")

    def _value_habit(self) -> TableHabit | NetworkHabit:
        settings, wiring, view = self.settings.habit, self.wiring, self.features
        discrete = bool((wiring.columns.kinds[view] != "real").all())
        few, kind = len(view) <= FEW_COLUMNS, settings.approximator
        if kind == "table" or (kind == "auto" and discrete and few):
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
        learner.gamma, penalty = settings.gamma or 0.0, RepetitionPenalty(view, settings.boredom)
        learner.logged = LoggedSteps(settings.log_share, settings.caution, settings.log_trace)
        curiosity = settings.curiosity * discrete
        return NetworkHabit(learner, penalty, recalled, curiosity, settings.guidance, adapt_gamma)
