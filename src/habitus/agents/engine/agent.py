"""The experience engine: options, models and planning behind one flat policy."""

from collections.abc import Mapping
from numbers import Real
from typing import Any, ClassVar, Self

import numpy as np

from habitus.agents.engine.settings import EngineSettings, HabitSettings
from habitus.agents.environments import Env, actions_of, opened, second_env, twin_maker
from habitus.agents.opaca.agent import Opaca, OpacaSettings
from habitus.agents.saving import UNREADABLE, revive, to_saved
from habitus.agents.unified.build import (
    build_machine,
    build_outcomes,
    option_names,
    pick_predictions,
)
from habitus.agents.unified.forecast import Forecast, forecast
from habitus.agents.unified.given import Gathered
from habitus.agents.wiring import Wiring
from habitus.agents.wrappers import set_statistics
from habitus.core.errors import InputError, unknown, whole_number
from habitus.core.files import Saved
from habitus.core.locks import locked
from habitus.core.part import Array
from habitus.core.random import Random
from habitus.core.snapshot import inconsistent, restore, snapshot
from habitus.features.aggregation import ELSEWHERE
from habitus.features.reader import Function
from habitus.habits.actor import FlatPolicy

_LOOK_AHEADS_AT_ONCE = 100_000  # Ctrl-C is heard between these.


class Engine(Opaca):
    """On every step it learns about every option and plans, but acts from OPACA's actor alone."""

    name, views = "engine", ("features", "model_features", "outcomes")
    Settings: ClassVar[Any] = EngineSettings
    tunable: ClassVar[dict[str, Any]] = {
        **Opaca.tunable,
        "planning.budget": (1.0, 100.0),
        "planning.optimism": [0.0, 0.01, 1.0],
        "models.step_size": (0.02, 0.5),
    }
    _option_functions: Mapping[str, Function] = {}

    def __init__(
        self, env: str | Env, *, seed: int = 0, options: Any = None, **settings: Any
    ) -> None:
        """`options` is a list, a function from the environment to one, or how many to discover."""
        gathered = None
        with opened(env, keep=True) as made:
            options = options(made) if callable(options) else options
            if options is not None and not isinstance(options, Real | str):
                gathered = Gathered(options, actions_of(made))
                options, self._option_functions = gathered.descriptions, gathered.functions()
            if options is not None:
                settings["options"] = options
            super().__init__(made, seed=seed, **settings)
        self.make_twin, self.made_env = twin_maker(env, made), made is not env
        if gathered and gathered.hierarchy:
            gathered.hierarchy.fill(self.machine.skills)

    def assemble(
        self,
        env: Env | None,
        wiring: Wiring,
        settings: Any,
        functions: Mapping[str, Function],
        seed: int,
    ) -> None:
        if env is not None and self._option_functions:
            functions = {**functions, **self._option_functions}
            wiring = Wiring.of(env, functions, seed)
        super().assemble(env, wiring, settings, functions, seed)

    def build(self, wiring: Wiring, random: Random) -> Any:
        settings, outcomes = self.settings, build_outcomes(wiring, self.settings)
        self.option_names = option_names(settings)
        picks = pick_predictions(settings.predictive_state, self.option_names, outcomes)
        policy = self.build_policy(wiring, random, picks, settings.predictions)
        if settings.step_size is None and not (policy.basis.tabular and settings.planning.budget):
            policy.learner.step_size = OpacaSettings.parse().step_size
        return build_machine(wiring, settings, self.functions, policy, outcomes)

    @classmethod
    def from_saved(
        cls, saved: Saved, env: str | Env | None = None, options: Any = (), **functions: Any
    ) -> Self:
        """Options written in Python must be given again; the others are in the file."""
        try:
            described = cls.Settings.parse(saved.details["settings"]).options
            actions = Wiring.from_json(saved.details["wiring"]).actions
        except UNREADABLE as error:
            raise inconsistent(f"its header cannot be read ({error})") from error
        if not isinstance(described, int) and any(each.needs_code for each in described):
            if callable(options) and env is not None:
                with opened(env) as made:
                    options = options(made)
            gathered = Gathered(options, actions)
            needed = [each.name for each in described if each.needs_code]
            if [option.name for option in gathered.in_python] != needed:
                raise InputError(
                    f"Files hold no code, and these options were written in Python: "
                    f"{', '.join(needed)}. Pass the same list again as options=[...]."
                )
            functions["options"] = gathered.answer
        return super().from_saved(saved, env, **functions)

    @property
    def policy(self) -> FlatPolicy:
        return self.machine.policy

    @property
    def size(self) -> int:
        machine, rows = self.machine, self.policy.basis.size()
        models = machine.models.predictors.horde.base.size * bool(self.option_names)
        return super().size + models + rows * machine.subtasks.q.cells.shape[1]

    def plan(self, look_aheads: int) -> Self:
        """Think without acting: back up remembered states for about this many look-aheads."""
        left = whole_number("look_aheads", look_aheads)
        while True:
            with self._lock:
                self.make_room(0)
                self.machine.planner.spend(float(min(left, _LOOK_AHEADS_AT_ONCE)))
            if (left := left - _LOOK_AHEADS_AT_ONCE) <= 0:
                return self

    @locked
    def ask(self, option: str | int, observation: Any, state: Any = None) -> Forecast:
        """What would come of following `option`, a name or a number, from `observation`."""
        names, models = self.option_names, self.machine.models.predictors
        if isinstance(option, int | np.integer) and 0 <= option < len(names):
            option = names[option]
        if option not in names:
            raise unknown("option", str(option), names)
        models.predict(names.index(option), self._model_features(observation, state))
        return forecast(models.prediction, self.machine, self._label)

    @locked
    def predictions(self, observation: Any, state: Any = None) -> Array:
        """Every model's raw output, a line an option, in the order of `prediction_names`."""
        models = self.machine.models.predictors
        out = np.empty((len(self.option_names), len(models.prediction)), np.float32)
        models.predict_all(self._model_features(observation, state), out)
        return out

    @property
    @locked
    def prediction_names(self) -> list[Any]:
        """Reward, steps and ended, then the outcomes seen so far. Later columns are still 0."""
        seen = range(self.machine.outcomes.states.count)
        return ["reward", "steps", "ended", *map(self._label, seen)]

    @locked
    def copy(self) -> Self:
        """An engine that knows the same. It has an environment only if that is a built-in world."""
        twin = type(self).__new__(type(self))
        revive(twin, to_saved(self), None, self.functions)
        return twin

    @locked
    def habit(self) -> "Habit":
        """A copy of the flat policy and its state: no options, no planner, no other models."""
        kept = {name: getattr(self.settings, name) for name in OpacaSettings.model_fields}
        kept["step_size"] = self.policy.learner.step_size
        held = {"held": len(self.policy.state.picks), "predictions": self.settings.predictions}
        functions = {name: f for name, f in self.functions.items() if name == "features"}
        computed = [field for field in self.wiring.computed if field.name in functions]
        wiring = Wiring(
            self.wiring.observed, computed, self.wiring.actions, self.wiring.integers.floats
        )
        habit = Habit.__new__(Habit)
        env = second_env(self.make_twin, self.env) if self.make_twin else None
        habit.assemble(env, wiring, HabitSettings(**kept, **held), functions, self.seed)
        habit.make_twin, habit.made_env = self.make_twin, env is not self.env
        habit.loaded_statistics = self.statistics
        set_statistics(env, self.statistics)
        habit.examples.kept.extend(self.examples.kept)
        restore(habit.machine, snapshot(self.policy))
        restore(habit.reader.percept, snapshot(self.reader.percept))
        return habit

    def _label(self, outcome: int) -> Any:
        """An outcome's values. For a cell of real numbers, those of the first state seen in it."""
        if outcome == ELSEWHERE:
            return "elsewhere"
        example = self.machine.outcomes.examples[outcome].tolist()
        values = tuple(map(self.wiring.integers.to_number, example))
        return values[0] if len(values) == 1 else values

    def _model_features(self, observation: Any, state: Any) -> Array:
        x, basis = self.features_of(observation, state), self.machine.model_basis
        if basis is not self.policy.basis:
            basis.encode(self.reader.percept.reading, x := basis.blank(), False)
        return x


class Habit(Opaca):
    """What `Engine.habit` returns. If it learns on, the predictions in its state stay fixed."""

    name, Settings = "habit", HabitSettings

    def build(self, wiring: Wiring, random: Random) -> Any:
        picks = np.zeros((self.settings.held, 2), np.int64)  # Only learning them reads these.
        return self.build_policy(wiring, random, picks, self.settings.predictions)
