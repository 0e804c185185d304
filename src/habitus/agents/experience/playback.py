"""The loop that takes an agent through logged steps."""

from typing import Protocol

import numpy as np

from habitus.agents.assembly import Assembly
from habitus.agents.drivers import Interaction, Machine
from habitus.agents.experience.log import Steps
from habitus.approximators.sparse_linear import SparseLinear
from habitus.control.chooser import NO_ACTION
from habitus.control.exploration import normalise
from habitus.core.jit import kernel
from habitus.core.part import Array, Part
from habitus.features.integers import EXACT
from habitus.habits.network import NetworkHabit
from habitus.planning.models import count_action
from habitus.planning.state import State


class OffPolicyMachine(Machine, Protocol):
    state: State

    def commit(self, action: int, probability: float, least: Array) -> None:
        """Note an action that another policy chose. `least` bounds every action's probability."""


class Playback(Part):
    """A log has no probabilities, so they are estimated from how often it takes each action."""

    def __init__(self, interaction: Interaction, machine: OffPolicyMachine) -> None:
        self.interaction, self.machine, self.percept = interaction, machine, interaction.percept
        self.behaviour = np.ones(len(self.percept.mask))
        self.visits = SparseLinear(machine.state.basis, len(self.behaviour))
        self.going_on, self.played_to = False, 0
        self.records = [p.learner.logged for _, p in machine.parts() if isinstance(p, NetworkHabit)]
        rows, flags = np.zeros((0, 1)), np.zeros(0, bool)
        self._run(rows, rows, np.zeros(0, np.int64), np.zeros(0), flags, flags, flags)  # Compiles.

    def play(self, agent: Assembly, steps: Steps, rows: slice) -> None:
        """Learn from these rows. The agent's tables must have room for them."""
        before, after = steps.before.readings[rows], steps.after.readings[rows]
        if agent.functions or max(np.abs(before).max(), np.abs(after).max()) >= EXACT:
            before, after = _read_in_python(agent, steps, range(len(steps.actions))[rows])
        agent.reader.masked = self.percept.masked = False
        self.visits.reserve(2 * len(after))
        columns = steps.actions, steps.rewards, steps.terminals, steps.timeouts, steps.breaks
        # The episode goes on unless the agent has done anything else since the last rows.
        self.going_on &= self.played_to == agent.steps and self.interaction.action == NO_ACTION
        self._mark(playing=True)
        try:
            self._run(before, after, *(column[rows] for column in columns))
        finally:
            self._mark(playing=False)
            self.played_to, self.interaction.action = agent.steps, NO_ACTION

    def _mark(self, playing: bool) -> None:
        for record in self.records:
            record.playing = playing

    @kernel
    def _run(
        self,
        before: Array,
        after: Array,
        actions: Array,
        rewards: Array,
        terminals: Array,
        timeouts: Array,
        breaks: Array,
    ) -> None:
        for row in range(len(actions)):
            if breaks[row] or not self.going_on:
                self._show(before[row], False)
                self.interaction.begin()
            count_action(self.visits.cells, self.machine.state.x, actions[row], self.behaviour)
            normalise(self.behaviour)
            self.machine.commit(actions[row], self.behaviour[actions[row]], self.behaviour)
            self._show(after[row], terminals[row] or timeouts[row])
            action = self.interaction.advance(rewards[row], terminals[row], timeouts[row])
            self.going_on = action != NO_ACTION

    @kernel
    def _show(self, reading: Array, ended: bool) -> None:
        for column in range(len(reading)):
            self.percept.reading[column] = reading[column]
        self.percept.settle_mask(True, ended)


def _read_in_python(agent: Assembly, steps: Steps, rows: range) -> tuple[Array, Array]:
    """For the user's functions, and for numbers too large to be exact."""
    reader, reading = agent.reader, agent.reader.percept.reading[: agent.wiring.given]
    before, after = np.zeros((2, len(rows), len(reading)))
    for i, row in enumerate(rows):
        if steps.breaks[row] or not i:
            reader.read(steps.before[row], None, True)
        before[i] = reading
        reader.read(observation := steps.after[row], None, True, ended=True)
        agent.examples.note(observation, agent.steps + i)
        after[i] = reading
    return before, after
