"""Building the step round OPACA's actor and Dyna."""

from collections.abc import Sequence

import numpy as np

from habitus.agents.engine.settings import EngineSettings
from habitus.agents.opaca.agent import OpacaSettings, build_policy
from habitus.agents.unified.build import Builder
from habitus.core.errors import InputError, unknown
from habitus.core.part import Array
from habitus.features.aggregation import ELSEWHERE, Outcomes
from habitus.habits.actor import ActorHabit
from habitus.planning.dyna import Dyna
from habitus.planning.memory import Memory
from habitus.planning.models import OptionModels
from habitus.planning.predictors import ENDED, OUTCOMES, REWARD, STEPS
from habitus.planning.state import State

_SIGNALS = {"reward": REWARD, "steps": STEPS, "ended": ENDED}
_MEMORY_NUMBERS = 2**22  # Wide features get fewer slots.


class ActorBuilder(Builder):
    settings: EngineSettings
    has_actor = True

    def habit(self, outcomes: Outcomes) -> tuple[State, OptionModels, ActorHabit]:
        settings, planning = self.settings, self.settings.planning
        picks = _pick_predictions(settings.predictive_state, self.given_names, outcomes)
        policy = build_policy(settings, self.wiring, self.random, picks, settings.predictions)
        state, basis = policy.state, policy.state.basis
        if settings.step_size is None and not (basis.tabular and planning.budget):
            policy.learner.step_size = OpacaSettings.parse().step_size
        models = self.models(state, outcomes, settings.gamma)
        by_state = bool(
            basis.most <= outcomes.capacity
            and np.array_equal(basis.states.columns, outcomes.columns)
        )
        widest = max(basis.width, models.basis.width)
        slots = int(basis.most if by_state else min(planning.memory, _MEMORY_NUMBERS / widest))
        memory = Memory((basis, models.basis), self.choices, outcomes.capacity, slots, by_state)
        return state, models, ActorHabit(policy, Dyna(policy.learner, models, memory, planning))


def _pick_predictions(wanted: Sequence[str], names: list[str], outcomes: Outcomes) -> Array:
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
