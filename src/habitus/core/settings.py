"""Validated settings whose errors name the setting and the likely spelling."""

from collections.abc import Mapping
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, ValidationError

from habitus.core.errors import InputError, unknown


class Settings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    @classmethod
    def parse(cls, *layers: Mapping[str, Any]) -> Self:
        """Lay each mapping over the defaults and the ones before it. Keys may be dotted."""
        try:
            return cls.model_validate(merged(cls().model_dump(), *layers))
        except ValidationError as error:
            problem = error.errors()[0]
        name = ".".join(map(str, problem["loc"]))
        if problem["type"] == "extra_forbidden":
            raise unknown("setting", name, dotted(cls().model_dump()))
        if not name:
            raise InputError(problem["msg"].removeprefix("Value error, "))
        raise InputError(f"Setting {name} cannot be {problem['input']!r}: {problem['msg']}.")


def merged(*layers: Mapping[str, Any]) -> dict[str, Any]:
    """Nested mappings as one, where later layers win key by key."""
    result: dict[str, Any] = {}
    for layer in layers:
        for key, value in layer.items():
            key, _, rest = key.partition(".")
            value = {rest: value} if rest else value
            if isinstance(value, Mapping):
                value = merged(result[key] if isinstance(result.get(key), dict) else {}, value)
            result[key] = value
    return result


def dotted(nested: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    """A nested mapping with keys such as `high.step_size`."""
    flat = {}
    for key, value in nested.items():
        inner = isinstance(value, Mapping)
        flat.update(dotted(value, f"{prefix}{key}.") if inner else {prefix + key: value})
    return flat
