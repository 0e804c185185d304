"""The states to plan from, with all that a backup needs to know about them."""

import numpy as np

from habitus.control.chooser import NO_ACTION
from habitus.control.exploration import greedy
from habitus.core.jit import kernel
from habitus.core.part import Array, Part, grown
from habitus.core.snapshot import inconsistent, require_within
from habitus.features.basis import Basis, copy_features
from habitus.options.choices import Choices


class Memory(Part):
    """With `by_state`, a slot for each of a table's rows. Otherwise a ring of the latest states."""

    growing = ("x", "model_x", "masks", "firsts", "outcomes", "open", "actions", "results", "gaps")
    saved = ("used", "newest", *growing)
    episodic = ("present",)

    def __init__(
        self,
        bases: tuple[Basis, Basis],
        choices: Choices,
        outcomes: int,
        capacity: int,
        by_state: bool,
    ) -> None:
        self.basis, self.model_basis = bases
        self.choices, self.outcome_count = choices, outcomes
        # A table can outgrow its space, since a Box's bounds are only a hint.
        self.capacity, self.by_state = 2**31 if by_state else capacity, by_state
        self.used, self.newest, self.present = 1, 0, 0
        self.gaps = np.zeros(1, np.int32)
        """In a ring, how many slots of other streams lie between each and its next."""
        options, actions = choices.live, choices.policy.shape[1]  # Skills have their own planner.
        self.x, self.model_x = (basis.blank(1) for basis in bases)
        self.masks = np.zeros((1, actions), np.bool_)
        self.firsts = np.zeros((1, options), np.int16)
        """Each available option's likeliest first action."""
        self.outcomes = np.zeros(1, np.int32)
        self.open = np.zeros(1, np.bool_)
        """False where an episode ended, since nothing can be done there."""
        self.actions, self.results = np.zeros(1, np.int16), np.zeros((1, 2))
        """In a ring, the action that led to the next slot, and its reward and discount."""

    def rows_used(self, name: str) -> int:
        return self.used

    def reserve(self, steps: int) -> None:
        rows = min(self.used + steps, self.capacity)
        if rows > len(self.open):
            for name in self.growing:
                setattr(self, name, grown(getattr(self, name), rows))

    def restored(self) -> None:
        require_within("the planner's memory", self.used, 1, self.capacity + 1)
        require_within("the newest state", self.newest, 0, self.used)
        require_within("a gap in the planner's memory", self.gaps, 0, self.capacity)
        self.present = self.newest
        self.basis.require_valid(self.x)
        self.model_basis.require_valid(self.model_x)
        require_within("a remembered outcome", self.outcomes, 0, self.outcome_count)
        require_within("a remembered discount", self.results[:, 1], 0, 1 + 1e-9)
        for actions in (self.firsts, self.actions):
            require_within("a remembered action", actions, NO_ACTION, self.masks.shape[1])
        if self.by_state and self.used != self.basis.size():
            raise inconsistent("the planner remembers other states than the table")

    @kernel
    def add(self, x: Array, model_x: Array, mask: Array, outcome: int, terminated: bool) -> None:
        slot = self.newest = int(x[0, 0]) if self.by_state else (self.newest + 1) % self.capacity
        if not self.by_state:
            self.gaps[self.present] = (slot - self.present - 1) % self.capacity
        self.used, self.present = max(self.used, slot + 1), slot
        if terminated and self.by_state:
            return  # The same observation may also occur within an episode.
        copy_features(x, self.x[slot])
        copy_features(model_x, self.model_x[slot])
        for action in range(len(mask)):
            self.masks[slot, action] = mask[action]
        for option in range(self.firsts.shape[1]):
            available = self.choices.available[option]
            self.firsts[slot, option] = (
                greedy(self.choices.policy[option]) if available else NO_ACTION
            )
        self.outcomes[slot], self.open[slot], self.actions[slot] = (
            outcome,
            not terminated,
            NO_ACTION,
        )

    @kernel
    def leave(self, action: int, reward: float, discount: float) -> None:
        self.actions[self.present] = action
        self.results[self.present, 0], self.results[self.present, 1] = reward, discount
