"""The verbs that every agent shares: `learn`, `predict` and `save`."""

import time
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Self

import numpy as np
from pydantic import BeforeValidator, Field

from habitus.agents import copying, prediction, saving
from habitus.agents.drivers import Interaction, PythonDriver, Watcher
from habitus.agents.environments import Env, opened, preset_for, second_env, twin_maker
from habitus.agents.examples import Examples
from habitus.agents.progress import progress_bar as show_progress
from habitus.agents.wiring import Wiring
from habitus.agents.wrappers import statistics_of
from habitus.core.errors import InputError, whole_number
from habitus.core.files import FilePath, Saved, write_saved
from habitus.core.interrupts import deferred_interrupt
from habitus.core.locks import FairLock, locked, new_lock
from habitus.core.part import Array
from habitus.core.random import Random
from habitus.core.settings import Settings
from habitus.features.reader import Function
from habitus.worlds.world import World

if TYPE_CHECKING:
    from habitus.agents.callbacks import Callback

# Steps run in chunks of about this long: tables grow, and Ctrl-C is heard, between them.
_CHUNK_SECONDS, _LARGEST_CHUNK = 0.05, 2**14

View = Annotated[
    tuple[str, ...] | None, BeforeValidator(lambda x: x.split(",") if isinstance(x, str) else x)
]
"""Names of an observation's fields. In its place an agent also accepts a function."""


class AgentSettings(Settings):
    episode_limit: int | None = Field(
        None, ge=1, le=10**12, description="Cut training episodes off after this many steps"
    )
    greedy_evaluation: bool = Field(True, description="Whether `evaluate` acts deterministically")


class Agent:
    """A subclass gives a name, settings, and `build`, which returns its compiled state machine.

    A machine has the kernels `start`, `step`, `probability` and `act`, and a `memory_size`.
    Threads take turns: whatever touches the machine or the reading holds `_lock`.
    """

    name: ClassVar[str]
    Settings: ClassVar[Any]
    views: ClassVar[tuple[str, ...]]
    """The settings that may be functions of the observation."""
    tunable: ClassVar[dict[str, Any]] = {}
    """What `habitus tune` searches: for each setting, a (low, high) range or a list."""
    made_env = False
    """Whether the agent made its environment, and so is the one to close it."""

    def __init__(self, env: str | Env, *, seed: int = 0, **settings: Any) -> None:
        """`env` is an environment or its id. The other keywords are settings."""
        seed = whole_number("seed", seed)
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

    def build(self, wiring: Wiring, random: Random) -> Any:
        raise NotImplementedError

    def assemble(
        self,
        env: Env | None,
        wiring: Wiring,
        settings: Any,
        functions: Mapping[str, Function],
        seed: int,
    ) -> None:
        self.env, self.wiring, self.seed = env, wiring, seed
        self.settings, self.functions = settings, dict(functions)
        self.machine = self.build(wiring, Random(seed))
        self.reader = wiring.connect(functions)
        self.interaction = Interaction(self.machine, self.reader.percept, settings.episode_limit)
        self.examples = Examples(self.functions, wiring, self.reader.percept.reading)
        self.loaded_statistics: dict[str, Array] = {}
        self.acting_random = Random(seed, stream=2)
        self.watchers: list[Watcher] = []
        """Functions called with each training `Transition`. Any selects the Python driver."""
        self.seconds = 0.0
        """Time spent learning since the agent was built or loaded, compilation aside."""
        self.env_is_seeded = False
        self._driver: PythonDriver | None = None
        self._growers = [part.reserve for _, part in self.interaction.parts() if part.grows()]
        self._chunk = 16
        self._lock, self._learning = FairLock(), new_lock()

    @property
    def steps(self) -> int:
        """Environment steps learned from so far."""
        return self.interaction.steps

    @property
    def size(self) -> int:
        """How many values or weights the agent is learning."""
        learners = [part for _, part in self.machine.parts() if hasattr(part, "values")]
        return sum(learner.values.size() for learner in learners)

    @property
    def statistics(self) -> dict[str, Array]:
        """Those of the wrappers that normalised what the agent has learned from."""
        return statistics_of(self.env) or self.loaded_statistics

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
        if not (isinstance(env, World) and env.is_unchanged()) or self.functions:
            return False
        # A world writes the reading itself, in the order of its own fields.
        return [field.path[0] for field in self.wiring.observed] == list(env.observation_space)

    def learn(
        self, steps: int, progress_bar: bool = False, callbacks: Sequence["Callback"] = ()
    ) -> Self:
        """Take exactly `steps` more steps, unless a callback stops it. Ctrl-C loses nothing."""
        steps = whole_number("steps", steps)
        if self.env is None:
            raise InputError("This agent has no environment. Load it with env=... to train it.")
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

    def steps_to_review(self) -> int:
        """The most steps that may pass before `review` is called."""
        return _LARGEST_CHUNK

    def review(self) -> None:
        """A chance, between chunks of steps, to reorganise or to warn of trouble."""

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
            self._chunk = min(2 * chunk, _LARGEST_CHUNK)
        self.review()

    def _run(self, steps: int, stop: list[int]) -> None:
        env: Any = self.env
        for reserve in self._growers if steps else ():
            reserve(2 * steps)  # A step may also start an episode.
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
                self._driver = PythonDriver(
                    env, self.interaction, self.reader, self.wiring.actions, self.examples
                )
            self._driver.run(steps, seed, self.watchers, stop)

    @locked
    def predict(
        self,
        observation: Any,
        state: Any = None,
        episode_start: Any = None,
        deterministic: bool = False,
        action_masks: Any = None,
    ) -> tuple[Any, np.ndarray | None]:
        """The action for one observation, or an array for a batch, and the `state` to pass next.

        `state` holds the running skill in its first column; `episode_start` clears it.
        """
        return prediction.predict(
            self, observation, state, episode_start, deterministic, action_masks
        )

    @locked
    def save(self, path: FilePath) -> None:
        """Write the whole agent, atomically. `habitus.load` opens it."""
        write_saved(path, saving.to_saved(self))

    @classmethod
    def from_saved(
        cls, saved: Saved, env: str | Env | None = None, **functions: Callable[[Any], Any]
    ) -> Self:
        agent = cls.__new__(cls)
        saving.revive(agent, saved, env, functions)
        return agent

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        return copying.deep_copy(self, memo)

    def __reduce__(self) -> tuple[Any, ...]:
        return copying.reduce(self)

    def __repr__(self) -> str:
        return f"<{self.name} agent after {self.steps:,} steps>"
