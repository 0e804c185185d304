"""Numbering states as they are first seen, so that tables grow with experience."""

from typing import ClassVar

import numpy as np

from habitus.core.jit import kernel
from habitus.core.part import Array, Part, Sections, grown
from habitus.core.random import scramble
from habitus.core.snapshot import require_within

UNSEEN = 0
"""The row of every state that has no number yet. Nothing learns in it."""

_ODD = np.uint64(0xD1342543DE82EF95)


class States(Part):
    """A hash table from the values of some columns to a row number.

    It keeps a 128-bit fingerprint of the values' bits, so a row costs the same for an image as
    for a number. A billion states share a fingerprint with a chance near 1e-21.
    """

    saved = ("count", "fingerprints")
    growing = ("fingerprints",)
    constants: ClassVar = {"fingerprint_multiplier": hex(_ODD)}

    def __init__(self, view: Array) -> None:
        self.columns, self.count = view, 1
        self.fingerprints = np.zeros((1, 2), np.uint64)
        self.buckets = np.zeros(2, np.int32)

    def rows_used(self, name: str) -> int:
        return self.count

    def reserve(self, steps: int) -> None:
        rows = self.count + steps
        self.fingerprints = grown(self.fingerprints, rows)
        if len(self.buckets) < 2 * rows:
            self.buckets = np.zeros(1 << (2 * rows).bit_length(), np.int32)
            self._rehash()

    def restored(self) -> None:
        require_within("the number of states", self.count, 1, 2**31)
        self.reserve(1)

    @kernel
    def row(self, reading: Array, add: bool) -> int:
        """The state's row. A new state gets the next one if `add`, and `UNSEEN` otherwise."""
        first, second = np.uint64(1), np.uint64(2)
        for column in self.columns:
            word = scramble(np.float64(reading[column] + 0.0).view(np.uint64))  # −0.0 + 0.0 is 0.0
            first = (first ^ (first >> np.uint64(32))) * _ODD + word
            second = (second ^ (second >> np.uint64(29)) ^ word) * _ODD
        bucket = self._find(first, second)
        if self.buckets[bucket] == UNSEEN and add:
            self.fingerprints[self.count, 0], self.fingerprints[self.count, 1] = first, second
            self.buckets[bucket] = self.count
            self.count += 1
        return int(np.int64(self.buckets[bucket]))

    @kernel
    def _find(self, first: np.uint64, second: np.uint64) -> int:
        buckets, fingerprints, last = self.buckets, self.fingerprints, len(self.buckets) - 1
        bucket = int(np.int64(first >> np.uint64(20))) & last
        while buckets[bucket] != UNSEEN:
            row = buckets[bucket]
            if fingerprints[row, 0] == first and fingerprints[row, 1] == second:
                break
            bucket = (bucket + 1) & last
        return bucket

    @kernel
    def _rehash(self) -> None:
        for row in range(1, self.count):
            self.buckets[self._find(self.fingerprints[row, 0], self.fingerprints[row, 1])] = row


class TableFeatures(Part):
    """The features of a `Table`: a row number in each slot."""

    saved: ClassVar = {"rows": "learned_rows"}
    episodic = ("rows",)

    def __init__(self, view: Array, slots: int) -> None:
        self.states, self.slots = States(view), slots
        self.rows = np.zeros(slots, np.int64)

    def owns(self) -> Sections:
        return {self.states: "states"}

    @property
    def learned_rows(self) -> Array:
        """The last slot is for acting without learning, which must leave no mark on a save."""
        return self.rows[:-1]

    def restored(self) -> None:
        require_within("a remembered state", self.rows, 0, self.states.count)

    @kernel
    def encode(self, reading: Array, slot: int, learning: bool) -> None:
        self.rows[slot] = self.states.row(reading, learning)
