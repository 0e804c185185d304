"""A priority queue of states, in which a waiting state can change its priority."""

import numpy as np

from habitus.core.jit import kernel
from habitus.core.part import Part, grown
from habitus.core.snapshot import inconsistent, require_within


class Queue(Part):
    """A binary heap, largest priority first."""

    saved = ("length", "states", "priorities")
    growing = ("states", "priorities")

    def __init__(self) -> None:
        self.length = 0
        self.states, self.priorities = np.zeros(0, np.int32), np.zeros(0)
        self.places = np.zeros(0, np.int32)  # Of each state in the heap; −1 if it is not waiting.

    def rows_used(self, name: str) -> int:
        return self.length

    def admit(self, states: int) -> None:
        """Make room for the states 0 to `states` − 1."""
        self.states, self.priorities = grown(self.states, states), grown(self.priorities, states)
        self.places = grown(self.places, states, -1)

    def relink(self, states: int) -> None:
        """Check a restored heap and find its states' places again."""
        waiting = self.states
        require_within("the planner's queue", waiting, 0, states)
        if len(np.unique(waiting)) != len(waiting):
            raise inconsistent("the planner's queue holds a state twice")
        self.admit(states)
        self.places[waiting] = np.arange(len(waiting))

    @kernel
    def raise_to(self, state: int, priority: float) -> None:
        """Queue `state`, or raise its priority if it waits with a lower one."""
        place = self.places[state]
        if place < 0:
            place = self.length
            self.length += 1
        elif self.priorities[place] >= priority:
            return
        while place:
            parent = (place - 1) >> 1
            if self.priorities[parent] >= priority:
                break
            self._put(place, self.states[parent], self.priorities[parent])
            place = parent
        self._put(place, state, priority)

    @kernel
    def pop(self) -> int:
        first, priorities = self.states[0], self.priorities
        self.length -= 1
        last, priority, place = self.states[self.length], priorities[self.length], 0
        while 2 * place + 1 < self.length:
            child = 2 * place + 1
            child += child + 1 < self.length and priorities[child + 1] > priorities[child]
            if priorities[child] <= priority:
                break
            self._put(place, self.states[child], priorities[child])
            place = child
        self._put(place, last, priority)
        self.places[first] = -1
        return first

    @kernel
    def _put(self, place: int, state: int, priority: float) -> None:
        self.states[place], self.priorities[place], self.places[state] = state, priority, place
