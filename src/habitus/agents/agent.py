"""The verbs that every agent shares: `learn`, `predict` and `save`."""

import inspect
import time
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Annotated, Any, ClassVar, Generic, Protocol, Self, SupportsFloat, TypeVar

import numpy as np
from numpy.typing import ArrayLike
from pydantic import BeforeValidator

from habitus.agents import copying, prediction, saving
from habitus.agents.assembly import LARGEST_CHUNK, AgentSettings, Assembly
from habitus.agents.drivers import Machine, PythonDriver
from habitus.agents.environments import Env, EnvArgument, opened, preset_for, second_env, twin_maker
from habitus.agents.own_loop import OwnLoop
from habitus.agents.progress import progress_bar as show_progress
from habitus.agents.spaces import Copies, Spaces
from habitus.agents.task import checked_reward
from habitus.agents.vector import VectorDriver
from habitus.agents.wiring import Wiring
from habitus.control.chooser import NO_ACTION
from habitus.core.errors import InputError, whole_number
from habitus.core.files import FilePath, Saved, write_saved
from habitus.core.interrupts import deferred_interrupt
from habitus.core.locks import locked
from habitus.features.reader import Function, Observation
from habitus.worlds.world import World

# Steps run in chunks of about this long: tables grow, and Ctrl-C is heard, between them.
_CHUNK_SECONDS = 0.05
_SETTINGS_HEADING = """

Settings, some of whose defaults a built-in world changes. Write `a.b` as `a={"b": ...}`."""

View = Annotated[
    tuple[str, ...] | None, BeforeValidator(lambda x: x.split(",") if isinstance(x, str) else x)
]
"""Names of an observation's fields. In its place an agent also accepts a function."""

ViewArgument = str | Sequence[str] | Function | None

_S = TypeVar("_S", bound=AgentSettings)
_M = TypeVar("_M", bound=Machine)


class _Default:
    def __repr__(self) -> str:
        return "DEFAULT"


DEFAULT: Any = _Default()
"""An argument that was left out, so that the world's preset or the setting's default applies."""


class _Scheduled(Protocol):
    """What `learn` needs of a `Callback`."""

    def due_after(self, steps: int) -> float: ...
    def __call__(self, agent: "Agent", /) -> bool | None: ...


class Agent(Assembly, Generic[_S, _M]):
    """A subclass gives a `name`, its `Settings`, and `build`, which returns its `Machine`."""

    settings: _S
    machine: _M
    _own_loop: OwnLoop | None = None
    views: ClassVar[tuple[str, ...]]
    """The settings that may be functions of the observation."""
    tunable: ClassVar[dict[str, Any]] = {}
    """What `habitus tune` searches: for each setting, a (low, high) range or a list."""

    def __init_subclass__(cls) -> None:
        """List the settings in the class's docstring, where `help` finds them."""
        super().__init_subclass__()
        if hasattr(cls, "Settings"):
            rows = ("\n    {}={!r}: {}".format(*row) for row in cls.Settings.parse().described())
            cls.__doc__ = inspect.cleandoc(cls.__doc__ or "") + _SETTINGS_HEADING + "".join(rows)

    def __init__(self, env: EnvArgument, *, seed: int = 0, **settings: Any) -> None:
        """`env` is an environment or its id. A setting that is `DEFAULT` counts as left out."""
        seed = whole_number("seed", seed)
        settings = {name: value for name, value in settings.items() if value is not DEFAULT}
        functions = {
            name: settings.pop(name) for name in self.views if callable(settings.get(name))
        }
        with opened(env, keep=True) as made:
            preset = self.adapt_preset(preset_for(made, self.name), {*settings, *functions})
            parsed = self.Settings.parse(preset, settings, dict.fromkeys(functions))
            self.assemble(made, Wiring.of(made, functions, seed), parsed, functions, seed)
        self.make_twin, self.made_env = twin_maker(env, made), made is not env

    def adapt_preset(self, preset: dict[str, Any], overridden: set[str]) -> dict[str, Any]:
        """Drop the parts of a world's preset that make no sense beside the user's own settings."""
        return preset

    @property
    def size(self) -> int:
        """How many values or weights the agent is learning."""
        learners = [part for _, part in self.machine.parts() if hasattr(part, "values")]
        return sum(learner.values.size() for learner in learners)

    @cached_property
    def twin(self) -> Env | None:
        """A second environment, to evaluate in. If none can be made, it is the agent's own."""
        return second_env(self.make_twin, self.env)

    def close(self) -> None:
        """Close the environments that the agent made. One that it was given stays open."""
        if (twin := vars(self).pop("twin", self.env)) is not self.env:
            twin.close()
        if self.made_env and self.env is not None:
            self.made_env = False
            self.env.close()

    def running_skill(self, state: np.ndarray) -> int | None:
        """The skill that is acting, given the state that `predict` returned."""
        return None

    def runs_compiled(self, env: Env | None) -> bool:
        """Whether whole episodes of `env` can run without a call to Python."""
        if not (isinstance(env, World) and env.is_unchanged()) or self.functions:
            return False
        # A world writes the reading itself, in the order of its own fields.
        return [field.path[0] for field in self.wiring.observed] == list(env.observation_space)

    def learn(
        self, steps: int, progress_bar: bool = False, callbacks: Sequence[_Scheduled] = ()
    ) -> Self:
        """Train, and return the agent. Ctrl-C loses nothing.

        Args:
            steps: Exactly how many more steps to take, unless a callback stops it.
            progress_bar: Whether to show one, on standard error.
            callbacks: Each is a `Callback`. Those due at the same step are called in this order.
        """
        steps = whole_number("steps", steps)
        if self.env is None:
            raise InputError("This agent has no environment. Load it with env=... to train it.")
        if isinstance(self.env, Spaces) and not isinstance(self.env, Copies):
            raise InputError(self.env.refusal)
        with (
            self._learning,
            show_progress(self, goal := self.steps + steps, progress_bar) as report,
        ):
            while self.steps < goal:
                due = [callback.due_after(self.steps) for callback in callbacks]
                self._learn_until(int(min([goal, *due])), report)
                called = [c for c, at in zip(callbacks, due, strict=True) if at <= self.steps]
                if any([callback(self) for callback in called]):  # noqa: C419 - call them all
                    break
        return self

    def learn_from(self, data: Any, passes: int = 1, progress_bar: bool = False) -> Self:
        """Only `Habs`, `Engine` and `Opaca` learn from logged steps."""
        raise InputError(f"{self.name} cannot learn from a log. Use habs, engine or opaca.")

    def _learn_until(self, goal: int, report: Callable[[], None]) -> None:
        with self._lock:
            self._run(0, [])  # Compiles, while Ctrl-C can still stop that.
        with deferred_interrupt() as stop:
            while self.steps < goal and not stop:
                self._learn_chunk(goal, stop)
                report()

    @locked
    def _learn_chunk(self, goal: int, stop: list[int]) -> None:
        chunk = min(max(goal - self.steps, 0), self._chunk, self.steps_to_review())
        began = time.perf_counter()
        self._run(chunk, stop)
        self.seconds += (took := time.perf_counter() - began)
        if took > _CHUNK_SECONDS:
            self._chunk = max(chunk // 2, 1)
        elif chunk == self._chunk:
            self._chunk = min(2 * chunk, LARGEST_CHUNK)
        self.review()

    def _run(self, steps: int, stop: list[int]) -> None:
        env: Any = self.env
        copies = env.vector.num_envs if isinstance(env, Copies) else 0
        if steps:
            self.make_room(steps + copies)
            if self._own_loop:  # Its episode is not the environment's.
                self._own_loop, self.interaction.action = None, NO_ACTION
        seed = None
        if steps and not self.env_is_seeded:
            # Adding the steps keeps a loaded agent from meeting its first episodes again.
            seed, self.env_is_seeded = self.seed + self.steps, True
        if self.runs_compiled(env) and not self.watchers:
            if seed is not None:
                env.reseed(seed)
            self.wiring.mask[:] = True
            self.interaction.run_compiled(env.core, self.wiring.width, steps)
        else:
            if self._driver is None:
                episodes = [self.new_episode() for _ in range(copies or 1)]
                self._driver = (
                    VectorDriver(env, episodes) if copies else PythonDriver(env, episodes[0])
                )
            self._driver.run(steps, seed, self.watchers, stop)

    @locked
    def start(self, observation: Observation, action_mask: ArrayLike | None = None) -> int:
        """Begin an episode of your own loop, and return its first action.

        Args:
            observation: The first one.
            action_mask: Whether each action is allowed.
        """
        action = (loop := OwnLoop(self)).start(observation, action_mask)
        self._own_loop = loop  # Only now, so that a refused observation changes nothing.
        return action

    @locked
    def step(
        self,
        reward: SupportsFloat,
        observation: Observation,
        terminated: bool = False,
        truncated: bool = False,
        action_mask: ArrayLike | None = None,
    ) -> int | None:
        """Learn from the last action's result. Returns the next action, or `None` after the end.

        Args:
            reward: What the last action paid.
            observation: Where it led.
            terminated: Whether the task has ended there.
            truncated: Whether you are cutting the episode short.
            action_mask: Whether each next action is allowed.
        """
        if self._own_loop is None or self.interaction.action == NO_ACTION:
            raise InputError("No episode is under way. Call start(observation) before step.")
        return self._own_loop.step(
            observation, action_mask, checked_reward(reward), bool(terminated), bool(truncated)
        )

    @locked
    def predict(
        self,
        observation: Observation,
        state: ArrayLike | None = None,
        episode_start: ArrayLike | None = None,
        deterministic: bool = False,
        action_masks: ArrayLike | None = None,
    ) -> tuple[Any, np.ndarray | None]:
        """The action for one observation, or an array for a batch, and the `state` to pass next.

        Args:
            observation: As the environment gives it, or with a first axis for the batch.
            state: What the last call returned. Its first column holds the running skill.
            episode_start: For each observation, whether to clear its state.
            deterministic: Whether to take the best action, and not explore.
            action_masks: For each observation, whether each action is allowed.
        """
        return prediction.predict(
            self, observation, state, episode_start, deterministic, action_masks
        )

    @locked
    def save(self, path: FilePath) -> None:
        """Write the whole agent to `path`, atomically. `habitus.load` opens it."""
        write_saved(path, saving.to_saved(self))

    @locked
    def export(self, path: FilePath, *, action_mask: bool = False) -> None:
        """Write the flat policy alone to `path` as ONNX, atomically. It needs the extra `onnx`.

        Args:
            path: The file, whose graph gives the policy's deterministic actions.
            action_mask: Whether the graph gets an input that says which actions are allowed.
        """
        from habitus.agents.export.write import export

        export(self, path, action_mask)

    @classmethod
    def from_saved(
        cls, saved: Saved, env: EnvArgument | None = None, **functions: Function
    ) -> Self:
        """What `habitus.load` calls with an agent's file, once it has read it."""
        agent = cls.__new__(cls)
        saving.revive(agent, saved, env, functions)
        return agent

    def __deepcopy__(self, memo: dict[int, object]) -> Self:
        return copying.deep_copy(self, memo)

    def __reduce__(self) -> tuple[Any, ...]:
        return copying.reduce(self)

    def __repr__(self) -> str:
        return f"<{self.name} agent after {self.steps:,} steps>"
