"""The user's options: given by Python functions or by a table, adopted, or learned for goals."""

import numpy as np

from habitus.core.jit import kernel
from habitus.core.part import Array, Part, Sections, ignore
from habitus.core.snapshot import require_within
from habitus.features.states import States
from habitus.options.choices import Choices, Options
from habitus.options.option import START, STOP
from habitus.options.subtasks import Subtasks


@kernel
def _take(answer: Array, option: int, choices: Choices) -> None:
    for action in range(choices.policy.shape[1]):
        choices.policy[option, action] = answer[action]
    choices.stop[option], choices.available[option] = answer[STOP], answer[START] != 0


class PythonOptions(Part):
    """Their answers arrive in the reading, each from one of `first_columns` on."""

    def __init__(self, numbers: Array, first_columns: Array) -> None:
        self.numbers, self.first_columns = numbers, first_columns

    @kernel
    def describe(self, reading: Array, starting: bool, choices: Choices) -> None:
        length = choices.policy.shape[1] + 2
        for i in range(len(self.numbers)):
            first = self.first_columns[i]
            _take(reading[first : first + length], self.numbers[i], choices)


class TableOptions(Part):
    def __init__(
        self, numbers: Array, view: Array, tables: list[tuple[Array, Array]], actions: int
    ) -> None:
        """Each table is an option's keys, which are values of `view`, and its answers."""
        self.numbers, self.states = numbers, States(view)
        self.states.reserve(sum(len(keys) for keys, _ in tables))
        reading = np.zeros(view.max(initial=0) + 1)

        def row_of(key: Array) -> int:
            reading[view] = key
            return self.states.row(reading, True)

        rows = [[row_of(key) for key in keys] for keys, _ in tables]
        self.answers = np.zeros((self.states.count, len(tables), actions + 2))
        self.answers[..., STOP] = 1
        for index, (_, answers) in enumerate(tables):
            self.answers[rows[index], index] = answers

    def owns(self) -> Sections:
        return {self.states: ""}

    def restored(self) -> None:
        require_within("the options' states", self.states.count, 1, len(self.answers) + 1)

    @kernel
    def describe(self, reading: Array, starting: bool, choices: Choices) -> None:
        if len(self.numbers):
            answers = self.answers[self.states.row(reading, False)]
            for i in range(len(self.numbers)):
                _take(answers[i], self.numbers[i], choices)


class GivenOptions(Part):
    def __init__(
        self, python: PythonOptions, tables: TableOptions, adopted: Options, subtasks: Subtasks
    ) -> None:
        self.python, self.tables, self.adopted, self.subtasks = python, tables, adopted, subtasks

    def owns(self) -> Sections:
        return {self.tables: "tables", self.adopted: "adopted", self.subtasks: "subtasks"}

    @kernel
    def describe(self, reading: Array, starting: bool, choices: Choices) -> None:
        self.python.describe(reading, starting, choices)
        self.tables.describe(reading, starting, choices)
        self.adopted.describe(reading, starting, choices)
        self.subtasks.describe(reading, starting, choices)

    @kernel
    def learn(self, reading: Array, reward: float, terminated: bool, choices: Choices) -> None:
        self.describe(reading, False, choices)
        self.subtasks.learn(reward, terminated)


class NoOptions(Part):
    """In the place of some kind of option, so that an agent without it compiles none of it."""

    describe = learn = ignore
