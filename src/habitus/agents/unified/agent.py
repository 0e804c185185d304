"""The verbs of an agent that has options, models of them and a habit."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from numbers import Real
from typing import Any, Self, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from habitus.agents.agent import DEFAULT, Agent
from habitus.agents.assembly import AgentSettings
from habitus.agents.environments import Env, Observation, actions_of, opened, second_env, twin_maker
from habitus.agents.hierarchical import Hierarchical
from habitus.agents.saving import UNREADABLE, revive, saved_copy, to_saved
from habitus.agents.unified.adopted import Skill
from habitus.agents.unified.build import Builder
from habitus.agents.unified.forecast import Forecast, forecast
from habitus.agents.unified.given import Gathered, OptionKind, given_names
from habitus.agents.unified.step import Step
from habitus.agents.unified.transfer import order_fields, take_skills
from habitus.agents.watching import OffPolicyAgent
from habitus.agents.wiring import Wiring
from habitus.agents.wrappers import set_statistics
from habitus.control.chooser import Chooser
from habitus.core.errors import InputError, unknown, whole_number
from habitus.core.files import FilePath, Saved, read_saved
from habitus.core.locks import locked
from habitus.core.part import Array
from habitus.core.random import Random
from habitus.core.snapshot import inconsistent, restore, snapshot
from habitus.features.aggregation import ELSEWHERE
from habitus.features.reader import Function
from habitus.options.skills.discovery import UNUSED
from habitus.options.skills.growing import GrowingLayer
from habitus.options.skills.organised import Skills
from habitus.options.subtasks import Subtasks

OptionsArgument = int | Iterable[OptionKind] | Callable[[Env], Iterable[OptionKind]] | None

_A = TypeVar("_A", bound=Agent)
_DISCOVER_EVERY = 1000
_LOOK_AHEADS_AT_ONCE = 100_000  # Ctrl-C is heard between these.


class UnifiedAgent(Hierarchical, OffPolicyAgent):
    machine: Step
    views = (*Hierarchical.views, "features", "model_features", "outcomes")
    _option_functions: Mapping[str, Function] = {}

    def __init__(self, env: str | Env, *, options: OptionsArgument, **settings: Any) -> None:
        gathered = None
        with opened(env, keep=True) as made:
            listed = options(made) if callable(options) else options
            settings["options"] = DEFAULT if listed is None else listed
            if not (settings["options"] is DEFAULT or isinstance(listed, Real | str)):
                gathered = Gathered(settings["options"], actions_of(made))
                settings["options"] = gathered.descriptions
                self._option_functions = gathered.functions()
            super().__init__(made, **settings)
        self.make_twin, self.made_env = twin_maker(env, made), made is not env
        if gathered and gathered.hierarchy:
            gathered.hierarchy.fill(self.machine.given.adopted)
        if self.settings.skills_from:
            self.adopt_skills(self.settings.skills_from)

    def assemble(
        self,
        env: Env | None,
        wiring: Wiring,
        settings: AgentSettings,
        functions: Mapping[str, Function],
        seed: int,
    ) -> None:
        if env is not None and set(self._option_functions) - set(functions):
            if clash := [n for n, f in self._option_functions.items() if functions.get(n, f) != f]:
                raise InputError(f"These skills need their own {clash[0]}. Pass the same or none.")
            functions = {**functions, **self._option_functions}
            wiring = Wiring.of(env, functions, seed)
        super().assemble(env, wiring, settings, functions, seed)

    def builder(self, wiring: Wiring, random: Random) -> Builder:
        return Builder(self.settings, wiring, self.functions, random)

    def build(self, wiring: Wiring, random: Random) -> Step:
        machine = (builder := self.builder(wiring, random)).build()
        self.discovers = builder.discovers
        return machine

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
    def has_skills(self) -> bool:
        return isinstance(self.machine.skills, Skills)

    @property
    def layer(self) -> GrowingLayer:
        if not self.has_skills:
            raise InputError("This agent organises no skills. Give it an abstraction.")
        return self.machine.skills.layer

    @property
    def option_names(self) -> list[str]:
        """The user's options, then the skills founded so far."""
        names = given_names(self.settings.options)
        own = "own " * any(name.startswith("skill ") for name in names)
        return names + [f"{own}skill {n}" for n in range(self.machine.choices.live - len(names))]

    @property
    def size(self) -> int:
        """How many values or weights the agent is learning."""
        parts = dict.fromkeys(part for _, part in self.machine.parts())
        values = sum(part.values.size() for part in parts if isinstance(part, Chooser))
        models, rows = self.machine.models.predictors, self.machine.state.basis.size()
        subtasks = sum(part.q.cells.shape[1] for part in parts if isinstance(part, Subtasks))
        return values + rows * subtasks + models.horde.base[: self.machine.choices.live].size

    @locked
    def options(self, greedy: bool = True) -> list[Skill]:
        """A copy of each skill as an option, for another agent's `options`."""
        own = self.option_names[len(given_names(self.settings.options)) :]
        skills = super().options(greedy) if self.has_skills else []
        return [replace(skill, name=name) for skill, name in zip(skills, own, strict=True)]

    def running_skill(self, state: Array) -> int | None:
        return super().running_skill(state) if self.settings.execute else None

    def steps_to_review(self) -> int:
        due = _DISCOVER_EVERY - self.steps % _DISCOVER_EVERY
        return due if self.discovers else super().steps_to_review()

    def review(self) -> None:
        if not self.has_skills:
            return
        super().review()
        is_due = self.discovers and self.steps % _DISCOVER_EVERY == 0
        if is_due and not self.settings.skills.frozen and self.machine.skills.discover():
            self.machine.models.forget(self.layer.abstraction.quantiser.cells)

    @locked
    def discovered(self) -> dict[str, float]:
        """With no abstraction given: the columns chosen so far, and the width of their cells."""
        if not self.discovers:
            return {}
        quantiser = self.layer.abstraction.quantiser
        chosen = zip(quantiser.sources, quantiser.widths, strict=True)
        return {self.wiring.columns.name(c): float(width) for c, width in chosen if c != UNUSED}

    def behaviour_names(self) -> list[str]:
        names, found = super().behaviour_names(), list(self.discovered())
        return found + names[len(found) :] if names[0] == "abstraction[0]" else names

    @locked
    def adopt_skills(self, source: "UnifiedAgent | FilePath") -> None:
        """Start from the skills of another agent or its file, and learn the task anew."""
        if self.steps:
            raise InputError("Adopt skills before learning: the plans so far rest on the old ones.")
        saved = saved_copy(source) if isinstance(source, Agent) else read_saved(source)
        if "wiring" in saved.details:
            order_fields(self, Wiring.from_json(saved.details["wiring"]).observed)
        take_skills(self.layer, saved)
        self.machine.skills.restored()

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
        """What would come of following `option`, a name or a number, from `observation`."""
        names, models = self.option_names, self.machine.models
        if isinstance(option, int | np.integer) and 0 <= option < len(names):
            option = names[option]
        if option not in names:
            raise unknown("option", str(option), names)
        models.predictors.predict(names.index(option), self._model_features(observation, state))
        goals = self.machine.habit.planner.goals.values() if models.goals else {}
        return forecast(models.predictors.prediction, models.gamma, goals, self._label)

    @locked
    def predictions(self, observation: Observation, state: ArrayLike | None = None) -> Array:
        """Every model's raw output, a line an option, in the order of `prediction_names`."""
        models = self.machine.models.predictors
        out = np.empty((len(self.option_names), len(models.prediction)), np.float32)
        models.predict_all(self._model_features(observation, state), out)
        return out

    @property
    @locked
    def prediction_names(self) -> list[Any]:
        """Reward, steps and ended, then the outcomes seen so far. Later columns are still 0."""
        seen = range(self.machine.models.outcomes.states.count)
        return ["reward", "steps", "ended", *map(self._label, seen)]

    @locked
    def copy(self) -> Self:
        """An agent that knows the same. It has an environment only if that is a built-in world."""
        twin = type(self).__new__(type(self))
        revive(twin, to_saved(self), None, self.functions)
        return twin

    @locked
    def habit(self) -> Agent:
        """A copy of the flat policy, as an agent with no options. It can learn on by itself."""
        alone = {"execute": False, "options": 0, "skills.most": 0, "skills_from": None}
        habit = self.bare(
            type(self),
            self.Settings.parse(
                self.settings.model_dump(), alone, dict.fromkeys(("model_features", "outcomes"))
            ),
        )
        restore(habit.machine.habit, snapshot(self.machine.habit))
        return habit

    def bare(self, kind: type[_A], settings: AgentSettings) -> _A:
        """An untrained agent that reads the task as this one's habit does."""
        functions = {name: f for name, f in self.functions.items() if name == "features"}
        computed = [field for field in self.wiring.computed if field.name in functions]
        wiring = Wiring(
            self.wiring.observed, computed, self.wiring.actions, self.wiring.integers.floats
        )
        agent = kind.__new__(kind)
        env = second_env(self.make_twin, self.env) if self.make_twin else None
        agent.assemble(env, wiring, settings, functions, self.seed)
        agent.make_twin, agent.made_env = self.make_twin, env is not self.env
        agent.loaded_statistics = self.statistics
        set_statistics(env, self.statistics)
        agent.examples.kept.extend(self.examples.kept)
        restore(agent.reader.percept, snapshot(self.reader.percept))
        return agent

    def _label(self, outcome: int) -> Any:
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
        self.features_of(observation, state)  # This fills in any predictions that feed back.
        if self.has_skills:  # The models may see the abstract state.
            self.layer.abstraction.quantiser.apply(reading)
        models.basis.encode(reading, x := models.basis.blank(), False)
        return x
