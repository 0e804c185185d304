"""Directed exploration: find the skill most worth trying anywhere, and go there."""

import math

import numpy as np

from habitus.control.chooser import NO_ACTION
from habitus.core.jit import kernel
from habitus.core.part import Array, Part, grown
from habitus.core.snapshot import require_within
from habitus.features.states import UNSEEN, States
from habitus.planning.counts import NONE, CountModel
from habitus.planning.queue import Queue

_OVERHEAD = 3.0  # The cost of a try, counted in decisions like the way there.
_SUCCESS, _LEAST_FAILURE = 3.0, 0.5  # What they add to the doubt that another try will teach.
_UNFOUNDED_HOPE = 0.1
_MOST_SEARCHED = 4096


class NoveltySearch(Part):
    """Searches a model of where skills lead for the best ratio of promise to distance.

    Doubts are kept by abstract state, or *place*, which may be coarser than the model's states.
    Each search starts afresh, so a promise that has been used up leaves no stale value behind.
    `ways_back` guesses that a skill undoes its opposite, which keeps a slip from losing a place.
    """

    saved = growing = ("doubts", "place_of", "hopes", "ways_back")

    def __init__(self, model: CountModel, places: States, mask: Array) -> None:
        self.model, self.places, self.mask = model, places, mask
        self.doubts, self.place_of = np.zeros((1, len(mask))), np.zeros(1, np.int32)
        self.hopes = np.zeros((1, len(mask)), np.float32)
        self.ways_back = np.zeros((1, len(mask)), np.int32)
        self.queue, self.found, self.reached = Queue(), np.zeros(1, np.int32), 0
        self.costs, self.first_skills = np.zeros(1), np.zeros(1, np.int32)

    def rows_used(self, name: str) -> int:
        return self.places.count if name == "doubts" else self.model.table.rows_used("cells")

    def reserve(self, steps: int) -> None:
        self.doubts = grown(self.doubts, self.places.count + steps)
        states = self.rows_used("hopes") + steps
        for name in ("place_of", "hopes", "ways_back", "found", "costs", "first_skills"):
            setattr(self, name, grown(getattr(self, name), states))
        self.queue.admit(states)

    def restored(self) -> None:
        require_within("a state's place", self.place_of, 0, self.places.count)
        require_within("a way back", self.ways_back, 0, self.rows_used("hopes"))
        require_within("the scout's queue", self.queue.length, 0, 1)
        self.reserve(0)

    @kernel
    def arrive(self, reading: Array, state: int, prospects: Array) -> None:
        """`prospects` are the skills' own estimates that they can succeed from here."""
        self.place_of[state] = self.places.row(reading, True)
        for skill in range(len(prospects)):
            self.hopes[state, skill] = prospects[skill] if self.mask[skill] else _UNFOUNDED_HOPE

    @kernel
    def note(self, state: int, done: int, tried: int) -> None:
        doubts = self.doubts[self.place_of[state]]
        if done != NO_ACTION:
            doubts[done] += _SUCCESS
        if tried == len(doubts) - 1:
            doubts[tried] += 1
        elif tried not in (done, NO_ACTION):
            doubts[tried] += max(math.sqrt(self.hopes[state, tried]), _LEAST_FAILURE)

    @kernel
    def promise(self, state: int, skill: int) -> float:
        """The free skill's fades more slowly: only it can find a new kind of behaviour."""
        doubt = 1 + self.doubts[self.place_of[state], skill]
        return self.hopes[state, skill] / (doubt if skill == len(self.mask) - 1 else doubt**2)

    @kernel
    def choose(self, here: int) -> int:
        """Dijkstra's search, in which an edge costs the number of tries that it takes."""
        queue, costs, choice = self.queue, self.costs, len(self.mask) - 1
        best, self.reached = 0.0, 0
        self._reach(here, _OVERHEAD, NO_ACTION)
        while queue.length:
            state = queue.pop()
            if 1 / costs[state] <= best or self.reached > _MOST_SEARCHED:
                continue
            for skill in range(len(self.mask)):
                if self.mask[skill]:
                    first = skill if state == here else self.first_skills[state]
                    worth = self.promise(state, skill) / costs[state]
                    if worth > best:
                        best, choice = worth, first
                    self._follow(state, skill, first)
        for state in self.found[: self.reached]:
            costs[state] = 0
        return choice

    @kernel
    def _follow(self, state: int, skill: int, first: int) -> None:
        model, pair, cost = self.model, state * len(self.mask) + skill, self.costs[state]
        if self.ways_back[state, skill] != UNSEEN:
            self._reach(self.ways_back[state, skill], cost + (1 + model.visits[pair]) ** 2, first)
        edge = model.first_out[pair]
        while edge != NONE and self.reached <= _MOST_SEARCHED:
            self._reach(model.targets[edge], cost + 1 / model.weight(edge), first)
            edge = model.next_out[edge]

    @kernel
    def _reach(self, state: int, cost: float, first: int) -> None:
        if not self.costs[state]:
            self.found[self.reached] = state
            self.reached += 1
        elif not cost < self.costs[state]:
            return
        self.costs[state], self.first_skills[state] = cost, first
        self.queue.raise_to(state, -cost)
