"""Small published problems, as plain Gymnasium environments whose exact answers are known."""

from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces
from numpy.typing import ArrayLike

from habitus.core.part import Array
from habitus.planning.exact import FiniteTask
from habitus.worlds.baird import FEATURES, GAMMA
from habitus.worlds.floor import Floor
from habitus.worlds.text_map import parse_map

_TWO_ROOMS = """
###############
#.PPPP.#......#
#.PPPP.#......#
#SPPPP.H......#
#.PPPP.#......#
#.PPPP.#......#
#......#..G...#
###############
"""


class Finite(gymnasium.Env[Any, int]):
    """A `FiniteTask` to act in. In state s the agent sees `shown[s]`, by default s itself."""

    def __init__(self, task: FiniteTask, starts: ArrayLike, shown: Array | None = None) -> None:
        self.task, self.starts, self.state = task, np.asarray(starts), 0
        self.shown = np.arange(len(task.terminal)) if shown is None else shown
        self.action_space: Any = spaces.Discrete(task.rewards.shape[1])
        self.observation_space: Any = (
            spaces.Discrete(self.shown.max() + 1)
            if self.shown.ndim == 1
            else spaces.Box(self.shown.min(), self.shown.max(), self.shown.shape[1:], np.float64)
        )
        self._thresholds = task.moves.cumsum(axis=2)[..., :-1]

    def reset(
        self, *, seed: int | None = None, options: object = None
    ) -> tuple[Any, dict[str, Any]]:
        super().reset(seed=seed)
        self.state = self.starts[self.np_random.integers(len(self.starts))]
        return self.shown[self.state], {}

    def step(self, action: int | np.integer) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        reward = float(self.task.rewards[self.state, action])
        thresholds = self._thresholds[self.state, action]
        self.state = thresholds.searchsorted(self.np_random.random(), "right")
        return self.shown[self.state], reward, bool(self.task.terminal[self.state]), False, {}


def random_task(seed: int, states: int = 8, actions: int = 3, gamma: float = 0.9) -> Finite:
    """Random moves and rewards, and no end."""
    rng = np.random.default_rng(seed)
    moves = rng.dirichlet(np.full(states, 0.5), (states, actions))
    task = FiniteTask(moves, rng.normal(size=(states, actions)), np.zeros(states, bool), gamma)
    return Finite(task, range(states))


def baird() -> Finite:
    """Baird's counterexample, with actions: 0 jumps to an upper state and 1 to the lower."""
    moves = np.zeros((7, 2, 7))
    moves[:, 0, :6], moves[:, 1, 6] = 1 / 6, 1
    task = FiniteTask(moves, np.zeros((7, 2)), np.zeros(7, bool), GAMMA)
    return Finite(task, range(7), FEATURES)


def two_rooms() -> tuple[Finite, dict[str, int]]:
    """The world of Sutton et al. (2023), and the states S, H and G. It starts anywhere."""
    floor = Floor(parse_map(_TWO_ROOMS, "SPHG"), 6)
    moves, prizes = np.eye(floor.cells)[floor.moves], np.zeros(floor.cells)
    prizes[floor.marked("P")], prizes[floor.marked("G")] = -1, 1
    task = FiniteTask(moves, moves @ prizes, prizes > 0, 0.99)
    return Finite(task, np.flatnonzero(prizes <= 0)), {m: int(floor.marked(m)[0]) for m in "SHG"}


class TMaze(Finite):
    """Bakker's T-maze (2001). A sign at the start says which arm pays 1, and is never seen again.

    The junction looks the same either way, so a policy with no memory wins at most half the time.
    """

    NORTH, EAST, SOUTH, WEST = range(4)
    SIGN_NORTH, SIGN_SOUTH, CORRIDOR, JUNCTION, END = range(5)

    def __init__(self, length: int = 6) -> None:
        sign, place = np.divmod(np.arange(2 * (length + 1)), length + 1)
        end = len(place)
        to = np.repeat(np.arange(end + 1)[:, None], 4, axis=1)
        to[:end, self.EAST] += place < length
        to[:end, self.WEST] -= place > 0
        rewards = np.zeros((end + 1, 4))
        for junction in np.flatnonzero(place == length):
            to[junction, [self.NORTH, self.SOUTH]] = end
            rewards[junction, self.SOUTH if sign[junction] else self.NORTH] = 1
        shown = np.select([place == 0, place == length], [sign, self.JUNCTION], self.CORRIDOR)
        task = FiniteTask(np.eye(end + 1)[to], rewards, np.arange(end + 1) == end, 0.99)
        super().__init__(task, np.flatnonzero(place == 0), np.append(shown, self.END))
