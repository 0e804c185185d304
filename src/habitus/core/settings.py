"""Validated settings whose errors name the setting and the likely spelling."""

from collections.abc import Iterator, Mapping
from typing import Any, ClassVar, Self

from pydantic import BaseModel, ConfigDict, ValidationError

from habitus.core.errors import InputError, unknown


class Settings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    shorthands: ClassVar[dict[str, tuple[str, ...]]] = {}
    """Names that each stand for some inner settings. Where both are given, the inner one wins."""

    defaults: ClassVar[dict[str, object]] = {}
    """Those that differ from the inherited fields' own."""

    @classmethod
    def parse(cls, *layers: Mapping[str, object]) -> Self:
        """Lay each mapping over the defaults and the ones before it. Keys may be dotted."""
        try:
            return cls.model_validate(
                merged(cls().model_dump(), cls.defaults, *map(cls.spelt_out, layers))
            )
        except ValidationError as error:
            problem = error.errors()[0]
        name = ".".join(map(str, problem["loc"]))
        if problem["type"] == "extra_forbidden":
            raise unknown("setting", name, [known for known, *_ in cls().described()])
        if not name:
            raise InputError(problem["msg"].removeprefix("Value error, "))
        raise InputError(f"Setting {name} cannot be {problem['input']!r}: {problem['msg']}.")

    @classmethod
    def spelt_out(cls, given: Mapping[str, object]) -> dict[str, Any]:
        """`given`, with each shorthand replaced by the settings that it stands for."""
        inner = {key: given[name] for name in given for key in cls.shorthands.get(name, ())}
        return merged(inner, {name: given[name] for name in given if name not in cls.shorthands})

    def described(self, prefix: str = "") -> Iterator[tuple[str, object, str]]:
        """Each setting's dotted name, value and meaning."""
        for name, keys in self.shorthands.items():
            yield prefix + name, None, "Sets " + " and ".join(f"`{prefix}{key}`" for key in keys)
        for name, field in type(self).model_fields.items():
            if isinstance(value := getattr(self, name), Settings):
                yield from value.described(f"{prefix}{name}.")
            else:
                yield prefix + name, value, field.description or ""


def merged(*layers: Mapping[str, object]) -> dict[str, Any]:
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


def dotted(nested: Mapping[str, object], prefix: str = "") -> dict[str, Any]:
    """A nested mapping with keys such as `high.step_size`."""
    flat: dict[str, Any] = {}
    for key, value in nested.items():
        name = prefix + key
        flat |= dotted(value, f"{name}.") if isinstance(value, Mapping) else {name: value}
    return flat
