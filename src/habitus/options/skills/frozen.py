"""A layer's skills as options: each ends when the abstract state changes."""

import numpy as np

from habitus.control.exploration import greedy
from habitus.core.jit import kernel
from habitus.core.part import Array, Part, Sections
from habitus.core.random import Random
from habitus.options.choices import Choices
from habitus.options.skills.layer import Layer


class SkillOptions(Part):
    """Skills read the columns of their own agent, so this keeps a reading in that agent's layout.

    A timeout would need a clock that starts with the option. In its place, a skill gives up with
    the chance 1 ÷ timeout on every step.
    """

    saved = ("entry",)
    episodic = ("entry",)

    def __init__(
        self, layer: Layer, chosen: Array, copied: Array, columns: int, mask: Array
    ) -> None:
        """`chosen` has a line (option, skill, greedy) for each; `copied` (from, to) for columns."""
        self.approximator, self.abstraction = layer.skills.values, layer.abstraction
        self.explorer, self.unused_random = layer.skills.explorer, Random(0)
        self.chosen, self.copied, self.mask = chosen, copied, mask
        self.give_up = 1 / layer.timeout
        self.reading, self.q = np.zeros(columns), np.zeros(len(mask))
        self.entry = np.zeros(len(layer.abstraction.remembered))

    def owns(self) -> Sections:
        return {
            self.approximator: "",
            self.abstraction: "abstraction",
            self.unused_random: "random",
        }

    @kernel
    def describe(self, given: Array, starting: bool, choices: Choices) -> None:
        reading = self.reading
        for i in range(len(self.copied)):
            reading[self.copied[i, 1]] = given[self.copied[i, 0]]
        arrived = starting or self.abstraction.has_changed(reading, self.entry)
        if arrived:
            self.abstraction.enter(reading, self.entry)
        self.abstraction.track(reading, self.entry)
        self.approximator.features.encode(reading, 0, False)
        for i in range(len(self.chosen)):
            option = self.chosen[i, 0]
            self._choose(option, self.chosen[i, 1], self.chosen[i, 2] != 0, choices)
            choices.stop[option], choices.available[option] = max(arrived, self.give_up), True

    @kernel
    def _choose(self, option: int, skill: int, is_greedy: bool, choices: Choices) -> None:
        q = self.q
        self.approximator.read(0, skill * len(q), q)
        for action in range(len(q)):
            if not self.mask[action]:
                q[action] = -np.inf
        if is_greedy:
            choices.pick(option, greedy(q))
            return
        self.explorer.choose(q, self.unused_random)
        for action in range(len(q)):
            choices.policy[option, action] = self.explorer.policy[action]
