"""A demonstrator for MiniGrid's KeyCorridor. It sees the whole grid, and takes a shortest way."""

from collections import deque
from collections.abc import Iterator
from typing import Any, NamedTuple

from habitus.agents.environments import Env
from habitus.features.reader import Observation

_LEFT, _RIGHT, _FORWARD, _PICK_UP, _DROP, _TOGGLE = range(6)
_HEADINGS = ((1, 0), (0, 1), (-1, 0), (0, -1))

Cell = tuple[int, int]


class _State(NamedTuple):
    place: Cell
    heading: int
    opened: frozenset[Cell]
    key: Cell | None
    """Where it lies, unless it is carried."""

    @property
    def ahead(self) -> Cell:
        right, down = _HEADINGS[self.heading]
        return self.place[0] + right, self.place[1] + down


class Expert:
    """A policy that must choose every action of its episodes."""

    def __init__(self, env: Env) -> None:
        self.world: Any = env.unwrapped
        self.plan: list[int] = []

    def __call__(self, _: Observation) -> int:
        if not self.world.step_count:
            self.plan = self._search()
        return self.plan[self.world.step_count]

    def _search(self) -> list[int]:
        world = self.world
        key = next(tuple(x.cur_pos) for x in world.grid.grid if x and x.type == "key")
        start = _State(tuple(world.agent_pos), world.agent_dir, frozenset(), key)
        plans: dict[_State, list[int]] = {start: []}
        waiting = deque([start])
        while not ((state := waiting.popleft()).key and world.grid.get(*state.ahead) is world.obj):
            for action, after in self._moves(state):
                if after not in plans:
                    plans[after] = [*plans[state], action]
                    waiting.append(after)
        return [*plans[state], _PICK_UP]

    def _moves(self, state: _State) -> Iterator[tuple[int, _State]]:
        yield _LEFT, state._replace(heading=(state.heading - 1) % 4)
        yield _RIGHT, state._replace(heading=(state.heading + 1) % 4)
        ahead, thing = state.ahead, self.world.grid.get(*state.ahead)
        is_floor = thing is None or thing.type == "key"
        if ahead == state.key:
            yield _PICK_UP, state._replace(key=None)
        elif is_floor or ahead in state.opened:
            yield _FORWARD, state._replace(place=ahead)
            if is_floor and not state.key:
                yield _DROP, state._replace(key=ahead)
        elif thing.type == "door" and not (thing.is_locked and state.key):
            yield _TOGGLE, state._replace(opened=state.opened | {ahead})
