"""What a learner asks of whatever holds its action values."""

from typing import Protocol

from habitus.core.part import Array


class Features(Protocol):
    """Keeps a few encoded states in numbered `slots`."""

    slots: int

    def encode(self, reading: Array, slot: int, learning: bool) -> None: ...


class Approximator(Protocol):
    """An output is one action of one policy, so several subpolicies can share the features."""

    @property
    def features(self) -> Features: ...

    def size(self) -> int:
        """How many numbers are being learned."""

    def read(self, slot: int, first: int, values: Array) -> None:
        """Fill `values` with the outputs from `first` on."""


class Incremental(Approximator, Protocol):
    """One that learns from a single example at a time."""

    def value(self, slot: int, output: int) -> float: ...

    def nudge(self, slot: int, output: int, amount: float) -> None:
        """Change one output by `amount`."""
