"""The verbs of an agent that has options, models of them and a habit."""

from typing import Self, TypeVar, cast

import numpy as np
from numpy.typing import ArrayLike

from habitus.agents.experience.pessimism import plan_pessimistically
from habitus.agents.troubles import discovery_finding, reward_finding
from habitus.agents.unified.assembly import UnifiedAssembly
from habitus.agents.unified.forecast import Forecast, Outcome, forecast
from habitus.agents.unified.given import given_names
from habitus.agents.unified.settings import UnifiedSettings
from habitus.control.chooser import Chooser
from habitus.core.errors import unknown, whole_number
from habitus.core.locks import locked
from habitus.core.part import Array
from habitus.core.snapshot import corner
from habitus.features.aggregation import ELSEWHERE
from habitus.features.reader import Observation
from habitus.habits.actor import ActorHabit
from habitus.options.skills.diagnosis import Finding
from habitus.options.skills.discovery import UNUSED
from habitus.options.skills.growing import GrowingLayer
from habitus.options.skills.organised import Skills
from habitus.options.subtasks import Subtasks
from habitus.planning.high_level import HighLevelPlanner
from habitus.planning.predictors import OUTCOMES

_S = TypeVar("_S", bound=UnifiedSettings)

_DISCOVER_EVERY = 1000
_LOOK_AHEADS_AT_ONCE = 100_000  # Ctrl-C is heard between these.


class UnifiedAgent(UnifiedAssembly[_S]):
    @property
    def option_names(self) -> list[str]:
        """The user's options, then the skills founded so far."""
        return given_names(self.settings.options) + self.own_option_names()

    def own_option_names(self) -> list[str]:
        names, given = super().own_option_names(), self._given_numbers()
        clash = any(name.startswith("skill ") or name in names for name in given)
        return ["own " * clash + name for name in names]

    def _given_numbers(self) -> dict[str, int]:
        """The user's options by name. Another agent's skill also answers to its number there."""
        options = self.settings.options
        listed = enumerate(() if isinstance(options, int) else options)
        numbered = {f"skill {each.skill}": n for n, each in listed if each.kind == "skill"}
        return numbered | {name: n for n, name in enumerate(given_names(options))}

    def _number_of(self, option: str | int) -> int:
        if isinstance(option, int | np.integer) and 0 <= option < self.machine.choices.live:
            return int(option)
        if isinstance(option, str) and option in (given := self._given_numbers()):
            return given[option]
        first = len(given_names(self.settings.options))
        for skill, name in enumerate(self.skill_names):
            if option in (name, f"own {name}", f"skill {skill}", f"own skill {skill}"):
                return first + skill
        raise unknown("option", str(option), dict.fromkeys(self.option_names + self.skill_names))

    @property
    def size(self) -> int:
        """How many values or weights the agent is learning."""
        parts = [part for _, part in self.machine.parts()]
        values = sum(part.values.size() for part in parts if isinstance(part, Chooser))
        models, rows = self.machine.models, self.machine.state.basis.size()
        subtasks = sum(part.q.cells.shape[1] for part in parts if isinstance(part, Subtasks))
        used = models.choices.live, models.basis.size(), OUTCOMES + models.outcomes.states.count
        return values + rows * subtasks + corner(models.predictors.horde.base, used).size

    def running_skill(self, state: Array) -> int | None:
        return super().running_skill(state) if self.settings.execute else None

    def steps_to_review(self) -> int:
        due = _DISCOVER_EVERY - self.steps % _DISCOVER_EVERY
        return due if self.discovers else super().steps_to_review()

    def review(self) -> None:
        if not isinstance(skills := self.machine.skills, Skills):
            return
        super().review()
        is_due = self.discovers and self.steps % _DISCOVER_EVERY == 0
        if is_due and not self.settings.skills.frozen and skills.discover():
            self.machine.models.forget(self.layer.abstraction.quantiser.cells)

    @locked
    def discovered(self) -> dict[str, float]:
        """With no abstraction given: the columns chosen so far, and the width of their cells."""
        if not self.discovers:
            return {}
        quantiser = self.layer.abstraction.quantiser
        chosen = zip(quantiser.sources, quantiser.widths, strict=True)
        return {self.wiring.columns.name(c): float(width) for c, width in chosen if c != UNUSED}

    @locked
    def diagnose(self) -> list[Finding]:
        if not (self.discovers and self.settings.skills.most):
            return super().diagnose()
        discovery = discovery_finding(list(self.discovered()), self.steps)
        # With no abstraction, whatever was said of one would mislead.
        rest = [reward_finding(self)] if discovery.advice else super().diagnose()
        return [*rest, discovery]

    def planner_over_skills(self) -> HighLevelPlanner | None:
        if not self.has_skills:
            return None
        above = self.layer.above
        return cast(HighLevelPlanner, above.free if isinstance(above, GrowingLayer) else above)

    @locked
    def after_log(self) -> None:
        if self.settings.habit.caution:
            plan_pessimistically(self.machine.habit)

    def plan(self, look_aheads: int) -> Self:
        """Think without acting: improve the habit by about this many backups or replayed steps."""
        left = whole_number("look_aheads", look_aheads)
        while True:
            with self._lock:
                self.make_room(0)
                self.machine.habit.think(min(left, _LOOK_AHEADS_AT_ONCE))
            if (left := left - _LOOK_AHEADS_AT_ONCE) <= 0:
                return self

    @locked
    def ask(
        self, option: str | int, observation: Observation, state: ArrayLike | None = None
    ) -> Forecast:
        """What would come of following an option, according to its model.

        Args:
            option: One of `option_names` or its number there, one of `skill_names`, or "skill 0".
            observation: Where it would start.
            state: What `predict` returned, if predictions are part of the agent's state.
        """
        models, number = self.machine.models, self._number_of(option)
        models.predictors.predict(number, self._model_features(observation, state))
        habit = self.machine.habit
        goals = habit.planner.goals.values() if isinstance(habit, ActorHabit) else {}
        answer = forecast(models.predictors.prediction, models.gamma, goals, self._label)
        is_skill = number >= len(given_names(self.settings.options))
        if is_skill and answer.steps > self.layer.timeout:  # It would be stopped where it is.
            here = self._label(models.outcomes.find(self.reader.percept.reading, False))
            steps, outcomes = float(self.layer.timeout), answer.outcomes or {here: 1.0}
            return answer._replace(steps=steps, outcomes=outcomes)
        return answer

    @locked
    def predictions(self, observation: Observation, state: ArrayLike | None = None) -> Array:
        """Every model's raw output, a line an option, in the order of `prediction_names`."""
        models = self.machine.models.predictors
        out = np.empty((self.machine.choices.live, len(models.prediction)), np.float32)
        models.predict_all(self._model_features(observation, state), out)
        return out

    @property
    @locked
    def prediction_names(self) -> list[Outcome]:
        """Reward, steps and ended, then the outcomes seen so far. Later columns are still 0."""
        seen = range(self.machine.models.outcomes.states.count)
        return ["reward", "steps", "ended", *map(self._label, seen)]

    def _label(self, outcome: int) -> Outcome:
        """An outcome's values. For a cell of real numbers, those of the first state seen in it."""
        if outcome == ELSEWHERE:
            return "elsewhere"
        outcomes = self.machine.models.outcomes
        example = outcomes.examples[outcome].tolist()
        if self.discovers and outcomes.columns is self.layer.abstraction.quantiser.cells:
            example = example[: max(len(self.discovered()), 1)]
        values = tuple(map(self.wiring.integers.to_number, example))
        return values[0] if len(values) == 1 else values

    def _model_features(self, observation: Observation, state: ArrayLike | None) -> Array:
        models, reading = self.machine.models, self.reader.percept.reading
        x = self.features_of(observation, state)  # This fills in any predictions that feed back.
        if models.shares_state and not self.has_skills:
            return x
        if self.has_skills:  # The models may see the abstract state.
            self.layer.abstraction.quantiser.apply(reading)
        models.basis.encode(reading, x := models.basis.blank(), False)
        return x
