"""Putting an engine's parts together from its settings."""

from collections.abc import Mapping, Sequence

import numpy as np

from habitus.agents.engine.settings import EngineSettings
from habitus.agents.unified.given import build_sources
from habitus.agents.unified.step import EngineMachine
from habitus.agents.wiring import Wiring
from habitus.core.errors import InputError, unknown
from habitus.core.part import Array
from habitus.core.random import Random
from habitus.features.aggregation import ELSEWHERE, Outcomes
from habitus.features.basis import Basis, combinations
from habitus.features.reader import Function
from habitus.habits.actor import FlatPolicy
from habitus.options.choices import Choices
from habitus.planning.dyna import Dyna
from habitus.planning.memory import Memory
from habitus.planning.models import ENDED, OUTCOMES, REWARD, STEPS, OptionModels

_SIGNALS = {"reward": REWARD, "steps": STEPS, "ended": ENDED}
_COARSE = 65  # Outcomes, when the user named none and the states are too many.
_MEMORY_NUMBERS = 2**22  # Wide features get fewer slots.


def option_names(settings: EngineSettings) -> list[str]:
    if isinstance(settings.options, int):
        return [f"landmark {number}" for number in range(settings.options)]
    names = [each.name for each in settings.options]
    if twice := [name for name in names if names.count(name) > 1]:
        raise InputError(f"Two options are called {twice[0]!r}. Give each its own name.")
    return names


def build_outcomes(wiring: Wiring, settings: EngineSettings) -> Outcomes:
    features = wiring.view("features", settings.features)
    view = wiring.view("outcomes", settings.outcomes, features)
    needed = combinations(wiring.columns, view) + 1
    if needed > settings.max_outcomes and view is features:
        needed = _COARSE
    return Outcomes(wiring.columns, view, int(min(needed, settings.max_outcomes)))


def pick_predictions(wanted: Sequence[str], names: list[str], outcomes: Outcomes) -> Array:
    """A line for each prediction of the state: an option, and a signal of its model."""
    picks = np.zeros((len(wanted), 2), np.int64)
    for pick, text in zip(picks, wanted, strict=True):
        option, _, what = text.rpartition(":")
        if option not in names:
            raise unknown("option in predictive_state", option or text, names)
        pick[0] = names.index(option)
        pick[1] = _SIGNALS[what] if what in _SIGNALS else OUTCOMES + _register(what, outcomes)
    return picks


def _register(text: str, outcomes: Outcomes) -> int:
    try:
        values = np.array(text.split(","), float)
    except ValueError:
        values = np.zeros(0)
    if len(values) != len(outcomes.columns) or not np.isfinite(values).all():
        raise InputError(
            f"Cannot predict {text!r}. After the colon write {', '.join(_SIGNALS)}, or the "
            f"{len(outcomes.columns)} number(s) of an outcome with commas between them."
        )
    if (outcome := outcomes.register(values)) == ELSEWHERE:
        raise InputError(f"There is no room for the outcome {text}. Raise max_outcomes.")
    return outcome


def build_machine(
    wiring: Wiring,
    settings: EngineSettings,
    functions: Mapping[str, Function],
    policy: FlatPolicy,
    outcomes: Outcomes,
) -> EngineMachine:
    basis, count = policy.basis, len(option_names(settings))
    model_basis = basis
    if settings.model_features or "model_features" in wiring.functions:
        view = wiring.view("model_features", settings.model_features)
        model_basis = Basis(wiring.columns, view, "auto")
    by_state = bool(
        basis.most <= outcomes.capacity and np.array_equal(basis.states.columns, outcomes.columns)
    )
    widest = max(basis.width, model_basis.width)
    slots = int(basis.most if by_state else min(settings.planning.memory, _MEMORY_NUMBERS / widest))
    choices = Choices(count, len(wiring.actions))
    memory = Memory((basis, model_basis), choices, outcomes.capacity, slots, by_state)
    models = OptionModels(choices, model_basis, outcomes.capacity, settings.gamma, settings.models)
    random = Random(int(policy.random.state[0]), stream=4)  # So options leave behaviour's alone.
    sources = build_sources(settings.options, wiring, functions, policy, settings.subtasks, random)
    planner = Dyna(policy.learner, models, memory, settings.planning)
    return EngineMachine(policy, sources, outcomes, planner)
