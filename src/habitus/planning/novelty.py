"""Directed exploration: find the skill most worth trying anywhere, and go there."""

import math

import numpy as np

from habitus.control.chooser import NO_ACTION
from habitus.core.jit import kernel
from habitus.core.part import Array, Part, Sections, grown
from habitus.core.snapshot import require_within
from habitus.features.states import UNSEEN, States
from habitus.planning.counts import NONE, CountModel
from habitus.planning.queue import Queue

_OVERHEAD = 3.0  # The cost of a try, counted in decisions like the way there.
_SUCCESS, _LEAST_FAILURE = 3.0, 0.5  # What they add to a skill's count.
_UNFOUNDED = 0.1
_MOST_SEARCHED = 4096


class NoveltySearch(Part):
    """Searches a model of where skills lead for the best ratio of bonus to distance.

    Counts are kept by abstract state, or *place*, which may be coarser than the model's states.
    Each search starts afresh, so a bonus that has been used up leaves no stale value behind.
    `ways_back` guesses that a skill undoes its opposite, which keeps a slip from losing a place.
    """

    saved = growing = ("counts", "place_of", "prospects", "ways_back")

    def __init__(self, model: CountModel, places: States, mask: Array, skills: int) -> None:
        """`mask` is over the `skills`, then the user's options, then the free skill."""
        self.model, self.places, self.mask, self.skills = model, places, mask, skills
        self.values = np.zeros(len(mask))
        self.counts, self.place_of = np.zeros((1, len(mask))), np.zeros(1, np.int32)
        self.prospects = np.zeros((1, len(mask)), np.float32)
        self.ways_back = np.zeros((1, len(mask)), np.int32)
        self.queue, self.found, self.reached = Queue(), np.zeros(1, np.int32), 0
        self.costs, self.first_skills = np.zeros(1), np.zeros(1, np.int32)

    def owns(self) -> Sections:
        return {self.places: "places", self.queue: "queue"}

    def rows_used(self, name: str) -> int:
        return self.places.count if name == "counts" else self.model.table.rows_used("cells")

    def reserve(self, steps: int) -> None:
        self.counts = grown(self.counts, self.places.count + steps)
        states = self.rows_used("prospects") + steps
        for name in ("place_of", "prospects", "ways_back", "found", "costs", "first_skills"):
            setattr(self, name, grown(getattr(self, name), states))
        self.queue.admit(states)

    def restored(self) -> None:
        require_within("a state's place", self.place_of, 0, self.places.count)
        require_within("a way back", self.ways_back, 0, self.rows_used("prospects"))
        require_within("the search's queue", self.queue.length, 0, 1)
        self.reserve(0)

    @kernel
    def arrive(self, reading: Array, state: int, prospects: Array) -> None:
        """`prospects` are the skills' own estimates that they can succeed from here."""
        self.place_of[state] = self.places.row(reading, True)
        for skill in range(len(prospects)):
            unfounded = skill < self.skills and not self.mask[skill]
            self.prospects[state, skill] = _UNFOUNDED if unfounded else prospects[skill]

    @kernel
    def note(self, state: int, done: int, tried: int) -> None:
        counts = self.counts[self.place_of[state]]
        if done != NO_ACTION:
            counts[done] += _SUCCESS
        if tried >= self.skills:
            counts[tried] += 1
        elif tried not in (done, NO_ACTION):
            counts[tried] += max(math.sqrt(self.prospects[state, tried]), _LEAST_FAILURE)

    @kernel
    def bonus(self, state: int, skill: int) -> float:
        """Those of other options fade more slowly than a skill's: they can find new behaviour."""
        count = 1 + self.counts[self.place_of[state], skill]
        if skill == len(self.mask) - 1:
            return self.prospects[state, skill] / count
        faded = count * min(count, 10) if skill >= self.skills else count**2
        return self.prospects[state, skill] / faded

    @kernel
    def choose(self, here: int) -> int:
        """Dijkstra's search, in which an edge costs the number of tries that it takes.

        It leaves in `values` the best ratio found for each skill to start with.
        """
        self.values[:] = 0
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
                    value = self.bonus(state, skill) / costs[state]
                    self.values[first] = max(self.values[first], value)
                    if value > best:
                        best, choice = value, first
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
