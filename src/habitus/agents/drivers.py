"""The loops that train an agent: compiled for a built-in world, Python for any environment."""

import copy
from collections.abc import Callable, Iterator
from typing import ClassVar, NamedTuple, Protocol

from numpy.typing import ArrayLike

from habitus.agents.environments import Env
from habitus.agents.examples import Examples
from habitus.agents.task import Task
from habitus.control.chooser import NO_ACTION
from habitus.core.jit import kernel
from habitus.core.part import Array, Part, Sections
from habitus.core.random import Random
from habitus.core.snapshot import require_within
from habitus.features.choice import TILINGS
from habitus.features.columns import FEW_COLUMNS
from habitus.features.percept import Percept
from habitus.features.reader import Observation, Reader
from habitus.worlds.world import Dynamics, World


class Machine(Protocol):
    """An agent as a compiled `Part`. `start` and `step` learn, and return the next action."""

    @property
    def memory_size(self) -> int:
        """How many numbers `act` carries from one step to the next."""

    def start(self, reading: Array, /) -> int: ...

    def step(self, reading: Array, reward: float, terminated: bool, truncated: bool, /) -> int:
        """Returns `NO_ACTION` once the episode has ended."""

    def probability(self) -> float:
        """With which the last action was chosen."""

    def act(self, reading: Array, memory: Array, deterministic: bool, random: Random, /) -> int:
        """Behave without learning. `memory` is all 0 at the start of an episode."""

    def parts(self) -> Iterator[tuple[str, Part]]: ...


class Transition(NamedTuple):
    """One step of training, as a watcher sees it."""

    observation: Observation
    action: int
    probability: float
    """With which the agent chose `action`."""
    reward: float
    next_observation: Observation
    terminated: bool
    truncated: bool
    mask: ArrayLike | None = None
    """The actions that were allowed, if the task said so beside the observation."""
    next_mask: ArrayLike | None = None


Watcher = Callable[[Transition], object]


class Interaction(Part):
    """An agent's state machine and its place in training. Both drivers go through it."""

    saved = ("action", "steps", "episodes", "age", "gathered", "recent_return", "recent_length")
    constants: ClassVar = {"tilings": str(TILINGS), "few_columns": FEW_COLUMNS}
    section = "training"
    episodic = ("action", "age", "gathered")

    def __init__(self, machine: Machine, percept: Percept, episode_limit: int | None) -> None:
        self.machine, self.percept = machine, percept
        self.episode_limit = episode_limit or 2**62
        self.action, self.steps, self.episodes = NO_ACTION, 0, 0
        self.age, self.gathered = 0, 0.0
        self.recent_return, self.recent_length = 0.0, 0.0

    def owns(self) -> Sections:
        return {self.machine: "", self.percept: "masks"}

    def restored(self) -> None:
        require_within("the next action", self.action, NO_ACTION, len(self.percept.mask))
        require_within("the step count", min(self.steps, self.episodes), 0, 2**62)

    @kernel
    def begin(self) -> int:
        self.age, self.gathered = 0, 0.0
        self.action = self.machine.start(self.percept.reading)
        return self.action

    @kernel
    def advance(self, reward: float, terminated: bool, truncated: bool) -> int:
        """Learn from a step's result. Returns the next action, or `NO_ACTION` at an end."""
        self.steps += 1
        self.age += 1
        self.gathered += reward
        truncated |= self.age >= self.episode_limit
        self.action = self.machine.step(self.percept.reading, reward, terminated, truncated)
        if terminated or truncated:
            self.episodes += 1
            self.recent_return += (self.gathered - self.recent_return) / min(self.episodes, 50)
            self.recent_length += (self.age - self.recent_length) / min(self.episodes, 50)
        return self.action

    @kernel
    def run_compiled(self, world: Dynamics, width: int, steps: int) -> None:
        for _ in range(steps):
            if self.action == NO_ACTION:
                world.reset()
                world.observe(self.percept.reading, width)
                self.begin()
            reward = world.step(self.action)
            world.observe(self.percept.reading, width)
            self.advance(reward, world.terminated, world.truncated)


class Episode:
    """One stream's episodes, a step at a time. Actions here are the task's own numbers."""

    def __init__(
        self, interaction: Interaction, reader: Reader, actions: range, examples: Examples
    ) -> None:
        self.interaction, self.actions, self.examples = interaction, actions, examples
        self._read, self._begin = reader.read, interaction.bind("begin")
        self._advance = interaction.bind("advance", 0.0, True, True)
        self.seen: tuple[Observation, ArrayLike | None] = None, None
        self._held: tuple[Observation, ArrayLike | None, int, float] | None = None

    def begin(self, observation: Observation, mask: ArrayLike | None) -> int:
        self._read(observation, mask, True)
        self.seen, self._held = (observation, mask), None
        return self.actions.start + self._begin()

    def hold(self, watchers: list[Watcher]) -> None:
        """Before the action is taken, copy what watchers need: its buffers may be written again."""
        if watchers:
            action, machine = self.actions[self.interaction.action], self.interaction.machine
            self._held = *copy.deepcopy(self.seen), action, machine.probability()

    def advance(
        self,
        observation: Observation,
        mask: ArrayLike | None,
        reward: float,
        terminated: bool,
        truncated: bool,
        watchers: list[Watcher],
    ) -> int | None:
        """Learn from an action's result, and return the next action unless the episode is over."""
        self._read(observation, mask, True, terminated or truncated)
        if self.examples.functions:
            self.examples.note(observation, self.interaction.steps)
        index, self.seen = self._advance(reward, terminated, truncated), (observation, mask)
        if self._held:
            (last, last_mask, action, probability), self._held = self._held, None
            ends = terminated, index == NO_ACTION and not terminated
            for watcher in watchers:
                watcher(
                    Transition(
                        last, action, probability, reward, observation, *ends, last_mask, mask
                    )
                )
        return None if index == NO_ACTION else self.actions.start + index


class PythonDriver:
    def __init__(self, env: Env, episode: Episode) -> None:
        self.task, self.episode = Task(env), episode

    def run(self, steps: int, seed: int | None, watchers: list[Watcher], stop: list[int]) -> None:
        """Take `steps` steps, or fewer if `stop` turns truthy. `seed` is for the next reset."""
        task, episode, interaction = self.task, self.episode, self.episode.interaction
        action = None if interaction.action == NO_ACTION else episode.actions[interaction.action]
        if watchers and isinstance(task.env, World):
            episode.seen = task.env.observation(), None  # The compiled driver may have moved it.
        try:
            for _ in range(steps):
                if action is None:
                    action, seed = episode.begin(*task.reset(seed)), None
                if watchers:
                    episode.hold(watchers)
                observation, reward, terminated, truncated, mask = task.step(action)
                action = episode.advance(observation, mask, reward, terminated, truncated, watchers)
                if stop:
                    break
        except BaseException:
            interaction.action = NO_ACTION  # The environment may be a step ahead of the agent.
            raise
