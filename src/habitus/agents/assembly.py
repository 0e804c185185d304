"""What an agent is made of. Saving, copying and `predict` need no more of it than this."""

from collections.abc import Callable, Mapping
from typing import ClassVar

from pydantic import Field

from habitus.agents.drivers import Episode, Interaction, Machine, PythonDriver, Watcher
from habitus.agents.environments import Env
from habitus.agents.examples import Examples
from habitus.agents.vector import VectorDriver
from habitus.agents.wiring import Wiring
from habitus.agents.wrappers import statistics_of
from habitus.core.locks import FairLock, new_lock
from habitus.core.part import Array
from habitus.core.random import Random
from habitus.core.settings import Settings
from habitus.features.reader import Function

LARGEST_CHUNK = 2**14


class AgentSettings(Settings):
    episode_limit: int | None = Field(
        None, ge=1, le=10**12, description="Cut training episodes off after this many steps"
    )
    greedy_evaluation: bool = Field(True, description="Whether `evaluate` acts deterministically")


class Assembly:
    """A state machine joined to its task. Whatever touches it or the reading holds `_lock`."""

    name: ClassVar[str]
    Settings: ClassVar[type[AgentSettings]]
    make_twin: Callable[[], Env] | None
    made_env = False
    """Whether the agent made its environment, and so is the one to close it."""

    def build(self, wiring: Wiring, random: Random) -> Machine:
        """The compiled state machine that `self.settings` ask for."""
        raise NotImplementedError

    def assemble(
        self,
        env: Env | None,
        wiring: Wiring,
        settings: AgentSettings,
        functions: Mapping[str, Function],
        seed: int,
    ) -> None:
        """Put an untrained agent together. Both building and loading go through this."""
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
        self._driver: PythonDriver | VectorDriver | None = None
        self._growers = [part.reserve for _, part in self.interaction.parts() if part.grows()]
        self._chunk = 16
        self._lock, self._learning = FairLock(), new_lock()

    def make_room(self, steps: int) -> None:
        """Grow the tables, so that compiled code cannot overflow them in this many steps."""
        for reserve in self._growers:
            reserve(2 * steps)  # A step may also start an episode.

    def new_episode(self) -> Episode:
        return Episode(self.interaction, self.reader, self.wiring.actions, self.examples)

    def steps_to_review(self) -> int:
        """The most steps that may pass before `review` is called."""
        return LARGEST_CHUNK

    def review(self) -> None:
        """A chance, between chunks of steps, to reorganise or to warn of trouble."""

    @property
    def steps(self) -> int:
        """Environment steps learned from so far."""
        return self.interaction.steps

    @property
    def statistics(self) -> dict[str, Array]:
        """Those of the wrappers that normalised what the agent has learned from."""
        return statistics_of(self.env) or self.loaded_statistics
