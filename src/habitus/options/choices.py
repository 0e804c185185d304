"""What every option would do in the present state. Each kind of option writes its own lines."""

from typing import Protocol

import numpy as np

from habitus.control.exploration import normalise
from habitus.core.jit import kernel
from habitus.core.part import Array, Part


class Options(Protocol):
    """Any kind of option: written in Python, tabulated, a subgoal, or a skill."""

    def describe(self, reading: Array, starting: bool, choices: "Choices", /) -> object:
        """A kernel that fills these options' lines of `choices` for the present state."""


class Choices(Part):
    saved = ("policy",)
    episodic = ("policy",)

    def __init__(self, options: int, actions: int) -> None:
        self.policy = np.zeros((options, actions))
        """π. It is all zeros where an option cannot be running."""
        self.stop = np.ones(options)
        """β, the chance that the option ends on arriving here."""
        self.available = np.zeros(options, np.bool_)
        """Whether this state is in its initiation set."""
        self.ratio = np.zeros(options)
        """ρ: how much the last transition says about each option."""
        self.live = options
        """How many exist so far. Skills that are still to be founded come last."""

    @kernel
    def pick(self, option: int, action: int) -> None:
        """Make `option` certain to take `action`, or silent if that is −1."""
        for other in range(self.policy.shape[1]):
            self.policy[option, other] = other == action

    @kernel
    def weigh(self, action: int, probability: float, least: Array) -> None:
        """Set `ratio` to π/b, divided by its largest possible value in the state just left.

        That changes how fast each state learns but not what, and it keeps rare actions from
        making huge steps. `least` holds a lower bound on each action's b.
        """
        for option in range(len(self.ratio)):
            policy = self.policy[option]
            self.ratio[option] = policy[action]
            if 0 < policy[action] < 1:
                largest = 0.0
                for other in range(len(policy)):
                    if policy[other]:
                        largest = max(largest, policy[other] / least[other])
                self.ratio[option] /= probability * largest

    @kernel
    def restrict(self, option: int, mask: Array, policy: Array) -> bool:
        """Put the option's policy over the allowed actions in `policy`, if it has any."""
        for action in range(len(mask)):
            policy[action] = self.policy[option, action] * mask[action]
        return normalise(policy)
