"""Making an agent that has options: afresh, from a file, or from parts of another."""

from collections.abc import Callable, Iterable, Mapping
from numbers import Real
from typing import Any, ClassVar, Self, TypeVar, cast

from habitus.agents.agent import DEFAULT, Agent
from habitus.agents.assembly import AgentSettings
from habitus.agents.environments import Env, EnvArgument, actions_of, opened, second_env, twin_maker
from habitus.agents.hierarchical import Hierarchical
from habitus.agents.saving import UNREADABLE, revive, saved_copy, to_saved
from habitus.agents.unified.build import Builder
from habitus.agents.unified.given import OptionKind, OptionList
from habitus.agents.unified.settings import UnifiedSettings
from habitus.agents.unified.step import Step
from habitus.agents.unified.transfer import order_fields, take_skills
from habitus.agents.watching import OffPolicyAgent
from habitus.agents.wiring import Wiring
from habitus.agents.wrappers import set_statistics
from habitus.core.errors import InputError
from habitus.core.files import FilePath, Saved, read_saved
from habitus.core.locks import locked
from habitus.core.part import Part
from habitus.core.random import Random
from habitus.core.snapshot import inconsistent, restore, snapshot
from habitus.features.reader import Function
from habitus.options.given import GivenOptions
from habitus.options.skills.frozen import SkillOptions
from habitus.options.skills.growing import GrowingLayer
from habitus.options.skills.organised import Skills

OptionsArgument = int | Iterable[OptionKind] | Callable[[Env], Iterable[OptionKind]] | None

_A = TypeVar("_A", bound=Agent)
_S = TypeVar("_S", bound=UnifiedSettings)


class UnifiedAssembly(Hierarchical[_S, Step], OffPolicyAgent[_S, Step]):
    Settings: ClassVar[type[UnifiedSettings]]
    views = (*Hierarchical.views, "features", "model_features", "outcomes")
    _option_functions: Mapping[str, Function] = {}

    def __init__(self, env: EnvArgument, *, options: OptionsArgument, **settings: Any) -> None:
        given = None
        with opened(env, keep=True) as made:
            listed = options(made) if callable(options) else options
            settings["options"] = DEFAULT if listed is None else listed
            if not (settings["options"] is DEFAULT or isinstance(listed, Real | str)):
                given = OptionList(settings["options"], actions_of(made))
                settings["options"] = given.descriptions
                self._option_functions = given.functions()
            super().__init__(made, **settings)
        self.make_twin, self.made_env = twin_maker(env, made), made is not env
        if given and given.hierarchy:
            adopted = cast(GivenOptions, self.machine.given).adopted
            given.hierarchy.fill(cast(SkillOptions, adopted))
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
        if clash := [n for n, f in self._option_functions.items() if functions.get(n, f) != f]:
            raise InputError(f"These skills need their own {clash[0]}. Pass the same or none.")
        if env is not None and set(self._option_functions) - set(functions):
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
        cls, saved: Saved, env: EnvArgument | None = None, options: Any = (), **functions: Function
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
            given = OptionList(options, actions)
            needed = [each.name for each in described if each.needs_code]
            if [option.name for option in given.in_python] != needed:
                raise InputError(
                    f"Files hold no code, and these options were written in Python: "
                    f"{', '.join(needed)}. Pass the same list again as options=[...]."
                )
            functions["options"] = given.answer
        return super().from_saved(saved, env, **functions)

    @property
    def has_skills(self) -> bool:
        return isinstance(self.machine.skills, Skills)

    @property
    def layer(self) -> GrowingLayer:
        if not isinstance(self.machine.skills, Skills):
            raise InputError("This agent organises no skills. Give it an abstraction.")
        return self.machine.skills.layer

    @locked
    def adopt_skills(self, source: Hierarchical | FilePath) -> None:
        """Start from the skills of another agent or its file, and learn the task anew."""
        if self.steps:
            raise InputError("Adopt skills before learning: the plans so far rest on the old ones.")
        saved = saved_copy(source) if isinstance(source, Agent) else read_saved(source)
        if "wiring" in saved.details:
            order_fields(self, Wiring.from_json(saved.details["wiring"]).observed)
        take_skills(self.layer, saved)
        self.machine.skills.restored()

    @locked
    def copy(self) -> Self:
        """An agent that knows the same. It has an environment only if that is a built-in world."""
        twin = type(self).__new__(type(self))
        revive(twin, to_saved(self), None, self.functions)
        return twin

    def without_options(self) -> Self:
        """A copy that has the habit alone."""
        alone = {"execute": False, "options": 0, "skills.most": 0, "skills_from": None}
        no_models = dict.fromkeys(("model_features", "outcomes"))
        settings = self.Settings.parse(self.settings.model_dump(), alone, no_models)
        agent = self.bare(type(self), settings)
        restore(cast(Part, agent.machine.habit), snapshot(cast(Part, self.machine.habit)))
        return agent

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
