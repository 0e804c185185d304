"""A Dict's keys in a form that a saved file can hold."""

from collections.abc import Mapping
from numbers import Integral
from typing import Any


def plain(key: object) -> Any:
    """Numbers and text stay equal to the key. Anything else, such as an enum, becomes its name."""
    if isinstance(key, tuple | list):
        return tuple(map(plain, key))
    if isinstance(key, str):
        return str.__str__(key)
    if key is None or isinstance(key, bool | float):
        return key
    return int(key) if isinstance(key, Integral) else str(key)


def member(whole: Any, key: object) -> Any:
    """The part of a Dict's or Tuple's observation that has the plain `key`."""
    if isinstance(whole, Mapping) and key not in whole:
        whole = {plain(own): part for own, part in whole.items()}
    return whole[key]


class PlainlyKeyed(dict[Any, Any]):
    """A mapping with plain keys that also answers to the keys they stand for."""

    def __missing__(self, key: object) -> Any:
        return dict(self)[plain(key)]
