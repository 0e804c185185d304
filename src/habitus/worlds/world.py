"""The Gymnasium face of a compiled world."""

from typing import Any, ClassVar, Protocol

import gymnasium
import numpy as np
from gymnasium import spaces
from pydantic import Field

from habitus.core.errors import InputError, unknown
from habitus.core.part import Array
from habitus.core.settings import Settings
from habitus.features.columns import Columns, fields_of
from habitus.worlds import picture
from habitus.worlds.floor import Floor
from habitus.worlds.text_map import MapSource, built_in_map, map_text, parse_map


class Dynamics(Protocol):
    """A world as a compiled `Part`."""

    steps: int
    terminated: bool
    truncated: bool

    def fields(self) -> list[tuple[str, spaces.Space[Any]]]:
        """The observation's parts, in the order in which `observe` writes them."""

    def reset(self) -> None: ...

    def step(self, action: int, /) -> float:
        """Returns the reward."""

    def observe(self, reading: Array, width: int, /) -> None:
        """Write at least the first `width` numbers of the observation."""

    def score(self) -> float:
        """How good the episode has been, in the world's own measure."""


class WorldOptions(Settings):
    tile: int = Field(6, ge=1, le=256, description="Side of the square tiles that make the areas")
    max_steps: int = Field(1000, ge=1, le=10**9, description="Steps before an episode is cut off")


class World(gymnasium.Env[dict[str, Any], int]):
    """A subclass names its map, options and presets, and builds the compiled `core`."""

    metadata = {"render_modes": ["rgb_array"], "render_fps": 12}  # noqa: RUF012

    change_names: ClassVar[dict[str, tuple[str, str]]] = {
        "centre[0]": ("north", "south"),
        "centre[1]": ("west", "east"),
        "cargo": ("drop", "pickup"),
        "position[0]": ("north", "south"),
        "position[1]": ("west", "east"),
        "ended": ("", "finish"),
    }
    """What reports call a fall and a rise of these columns."""

    name: ClassVar[str]
    marks: ClassVar[str]
    action_names: ClassVar[tuple[str, ...]]
    Options: ClassVar[type[WorldOptions]]
    presets: ClassVar[dict[str, dict[str, Any]]]
    """Each agent's settings for this world. The user's own are laid over them."""
    usual_steps: ClassVar[dict[str, int]] = {}
    """How long the command line trains these agents, if its own default is too short."""

    def __init__(
        self, map: MapSource | None = None, render_mode: str | None = None, **options: object
    ) -> None:
        if render_mode not in (None, "rgb_array"):
            raise unknown("render mode", render_mode, ["rgb_array"])
        self.render_mode = render_mode
        self.options: Any = self.Options.parse(options)
        self.map = (built_in_map(self.name) if map is None else map_text(map)).rstrip("\n") + "\n"
        self.core: Any = self.build(Floor(parse_map(self.map, self.marks), self.options.tile))
        self.action_space: Any = spaces.Discrete(len(self.action_names))
        self.observation_space: Any = spaces.Dict(self.core.fields())
        columns = Columns(fields_of(self.observation_space))
        self._reading = np.zeros(len(columns))
        self._layout = [
            (name, slice(span[0], span[-1] + 1), space.shape, space.dtype)
            for (name, space), span in zip(
                self.observation_space.items(), columns.spans, strict=True
            )
        ]
        self.seeded = False

    def build(self, floor: Floor) -> Dynamics:
        """The compiled `core`, which is also a `Grid`."""
        raise NotImplementedError

    def arguments(self) -> dict[str, Any]:
        """What builds this world again."""
        return {"map": self.map, **self.options.model_dump()}

    def is_unchanged(self) -> bool:
        """Whether `core` says it all. A user's subclass may have changed `step` in Python."""
        return type(self).__module__.startswith("habitus.")

    def reseed(self, seed: int) -> None:
        self.core.random.seed(seed, stream=1)
        self.seeded = True

    def reset(
        self, *, seed: int | None = None, options: object = None
    ) -> tuple[Any, dict[str, Any]]:
        super().reset(seed=seed)
        if seed is not None or not self.seeded:
            self.reseed(int(self.np_random.integers(2**63)) if seed is None else seed)
        self.core.reset()
        return self.observation(), {}

    def step(self, action: int | np.integer) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        if not self.seeded:
            raise gymnasium.error.ResetNeeded("Call reset() before step().")
        if action not in range(len(self.action_names)):
            raise InputError(f"The actions are 0 to {len(self.action_names) - 1}, not {action!r}.")
        reward = self.core.step(int(action))
        terminated, truncated = self.core.terminated, self.core.truncated
        info = {"score": self.core.score()} if terminated or truncated else {}
        return self.observation(), reward, terminated, truncated, info

    def observation(self) -> dict[str, Any]:
        reading = self._reading
        self.core.observe(reading, len(reading))
        return {
            name: reading[span].astype(dtype).reshape(shape) if shape else int(reading[span.start])
            for name, span, shape, dtype in self._layout
        }

    def render(self) -> Any:
        return (
            picture.draw_actors(picture.backdrop(self.core), self.core)
            if self.render_mode
            else None
        )
