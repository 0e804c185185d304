"""Integers too large for a float to hold, such as bitboards and hashes."""

import math
from collections.abc import Iterable

EXACT = 2**53
"""From here on, neighbouring integers round to the same float."""

_WIDEST = 2**96


class LargeIntegers:
    """Gives each one a float of its own: the nearest or, if another has that, one close to it."""

    def __init__(self, known: Iterable[int] = ()) -> None:
        self.floats: dict[int, float] = {}
        self.integers: dict[float, int] = {}
        for integer in known:
            self.to_float(integer)

    def to_float(self, integer: int, keep: bool = True) -> float:
        if abs(integer) < EXACT:
            return float(integer)
        if integer in self.floats:
            return self.floats[integer]
        number = nearest = float(integer if abs(integer) < _WIDEST else EXACT + integer % _WIDEST)
        window = 2**24
        while number in self.integers:
            number = nearest + math.copysign(math.ulp(nearest), nearest) * (
                hash((integer, window)) % window
            )
            window += window // 2
        if keep:
            self.floats[integer], self.integers[number] = number, integer
        return number

    def to_number(self, number: float) -> int | float:
        """What `number` stands for, as an integer if it is whole."""
        return self.integers.get(number, int(number) if number.is_integer() else number)
