"""A table that learns from a model of the steps seen, not from the steps themselves."""

from typing import cast

from habitus.approximators.table import Table
from habitus.control.chooser import NO_ACTION, Chooser
from habitus.control.settings import LearnerSettings
from habitus.control.td import explorer_for
from habitus.core.jit import kernel
from habitus.core.part import Array, Sections
from habitus.core.random import Random
from habitus.core.snapshot import require_within
from habitus.features.states import TableFeatures
from habitus.planning.sweeping import Sweeper


class SweepingLearner(Chooser):
    """Its updates are prioritized sweeping."""

    values: Table
    saved = ("action", "probability")
    episodic = ("action", "probability")

    def __init__(
        self, sweeper: Sweeper, mask: Array, settings: LearnerSettings, random: Random
    ) -> None:
        super().__init__(sweeper.table, mask, explorer_for(settings, len(mask)), random)
        self.sweeper, self.also = sweeper, NO_ACTION
        self.gamma, self.reward_scale = settings.gamma, cast(float, settings.reward_scale)

    def owns(self) -> Sections:
        return {self.values: "", self.sweeper: ""}

    def restored(self) -> None:
        require_within("the last action", self.action, NO_ACTION, len(self.q))

    @kernel
    def state(self) -> int:
        return self.values.features.rows[0]

    @kernel
    def begin(self, reading: Array, policy: int) -> None:
        self.values.features.encode(reading, 0, True)
        self.sweeper.allow(self.state(), self.mask)

    @kernel
    def choose(self) -> int:
        self.evaluate(0, 0)
        return self.draw()

    @kernel
    def learn(self, reward: float, discount: float, reading: Array) -> None:
        state = self.state()
        self.begin(reading, 0)
        self.record(state, reward, discount)
        self.sweeper.sweep(self.sweeper.sweeps)

    @kernel
    def finish(self, reward: float) -> None:
        self.record(self.state(), reward, 0.0)
        self.sweeper.sweep(self.sweeper.sweeps)

    @kernel
    def knows(self, reading: Array) -> bool:
        """Whether any reward has reached this state's values."""
        known = False
        for value in self.values.cells[self.values.features.states.row(reading, False)]:
            known |= value != self.values.initial
        return known

    @kernel
    def record(self, state: int, reward: float, discount: float) -> None:
        """Tell the model of the last action, and of `also`, which led to the same result."""
        scaled = reward * self.reward_scale
        for action in (self.action, self.also):
            if action != NO_ACTION:
                self.sweeper.observe(state, action, scaled, discount, self.state())
        self.also = NO_ACTION


def make_planner(
    view: Array,
    mask: Array,
    settings: LearnerSettings,
    random: Random,
    sweeps: int,
    forgetting: float,
) -> SweepingLearner:
    table = Table(TableFeatures(view, 2), len(mask), settings.initial_value)
    return SweepingLearner(
        Sweeper(table, sweeps, forgetting), mask, settings.completed("table"), random
    )
