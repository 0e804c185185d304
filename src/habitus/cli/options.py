"""The options that several commands share, and reading their values."""

import sys
import tomllib
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from habitus.core.errors import InputError
from habitus.core.imports import import_named


def _count(text: str) -> int:
    number = float(text.replace(",", ""))
    if not number.is_integer() or number < 1:
        raise ValueError(text)
    return int(number)


Env = Annotated[
    str,
    Argument(
        metavar="ENV", help="maze, cleaner, four-rooms, a Gymnasium id, module:id or file.py:Class."
    ),
]
AgentName = Annotated[
    str, Option("--agent", help="habs, habs-2007, flat, flat-sweeping, opaca or engine.")
]
Steps = Annotated[
    int | None,
    Option(
        parser=_count,
        metavar="N",
        help="Steps for each run, such as 2e6. [default: 200,000, or what a built-in world needs]",
    ),
]
Out = Annotated[Path | None, Option(help="The folder to write. [default: a new one under runs/]")]
Config = Annotated[Path | None, Option(help="A TOML file of settings.")]
Set = Annotated[
    list[str] | None,
    Option("--set", metavar="KEY=VALUE", help="A setting, such as skills.count=8. Repeat it."),
]
Abstraction = Annotated[
    str | None,
    Option(
        metavar="MODULE:FUNCTION",
        help="What matters in an observation. Field names work too: area,cargo.",
    ),
]
Map = Annotated[Path | None, Option("--map", help="A text map for a built-in world.")]
EnvSet = Annotated[
    list[str] | None,
    Option("--env-set", metavar="KEY=VALUE", help="An argument for the environment. Repeat it."),
]
Episodes = Annotated[int, Option(min=1, help="Episodes for each evaluation.")]
Resume = Annotated[bool, Option("--resume", help="Continue the same command's work in --out.")]
Jobs = Annotated[
    int | None, Option(min=0, help="Worker processes; 0 runs in this one. [default: one a core]")
]
Cluster = Annotated[str | None, Option(metavar="ADDRESS", help="Run on this Dask scheduler.")]

_MAX_CONFIG_BYTES = 1_000_000


def get_ready() -> None:
    """Let `module:name` find files in the working folder, and explain a first start's wait."""
    from habitus.core.jit import on_first_compile
    from habitus.experiments.seeding import seed_globals

    sys.path.append(str(Path.cwd()))
    seed_globals(0)  # For what the user's modules draw as they are imported.
    on_first_compile(lambda: print("Compiling; later starts will not need to.", file=sys.stderr))


def assignments(pairs: list[str] | None) -> dict[str, Any]:
    """Each value is read as TOML, or else kept as text."""
    values = {}
    for pair in pairs or []:
        key, equals, text = (part.strip() for part in pair.partition("="))
        if not (key and equals):
            raise InputError(f"Write a setting as key=value, not {pair!r}.")
        try:
            values[key] = tomllib.loads(f"value = {_SPELLINGS.get(text, text)}")["value"]
        except tomllib.TOMLDecodeError:
            values[key] = None if text.lower() == "none" else text
    return values


_SPELLINGS = {"True": "true", "False": "false"}


def read_settings(
    config: Path | None, pairs: list[str] | None, abstraction: str | None
) -> dict[str, Any]:
    if "variants" in (filed := read_config(config)):
        raise InputError(f"{config} has variants, which only `habitus compare` runs.")
    return settings_from(filed, pairs, abstraction)


def settings_from(
    config: dict[str, Any], pairs: list[str] | None, abstraction: str | None
) -> dict[str, Any]:
    """`--config`, then `--set`, then `--abstraction`. Only the command line can name functions."""
    from habitus.core.settings import dotted, merged

    typed = assignments(pairs) | ({"abstraction": abstraction} if abstraction else {})
    typed = {key: _function_or_value(key, value) for key, value in typed.items()}
    filed = dotted(config)
    # What is typed also wins over the same setting under an agent's name in the file.
    filed = {
        k: v for k, v in filed.items() if k.partition(".")[2] not in typed or not _for_agent(k)
    }
    return merged(filed, typed)


def _for_agent(key: str) -> bool:
    from habitus.agents.registry import AGENTS

    return key.partition(".")[0] in AGENTS


def env_arguments(map_file: Path | None, pairs: list[str] | None) -> dict[str, Any]:
    return assignments(pairs) | ({"map": map_file} if map_file else {})


def read_config(path: Path | None) -> dict[str, Any]:
    if path is None:
        return {}
    try:
        if path.stat().st_size > _MAX_CONFIG_BYTES:
            raise InputError(f"it is larger than {_MAX_CONFIG_BYTES:,} bytes")
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (OSError, ValueError, RecursionError) as error:
        raise InputError(f"Cannot read the config {path} as UTF-8 TOML: {error}.") from None


def _function_or_value(key: str, value: object) -> object:
    """Elsewhere, as in a path or a prediction's name, a colon is only a character."""
    from habitus.agents.registry import AGENTS, agent_class

    if not (isinstance(value, str) and ":" in value):
        return value
    views = {view for name in AGENTS for view in agent_class(name).views}
    if key.rpartition(".")[2] not in {*views, "options"}:
        return value
    module, _, name = value.rpartition(":")
    try:
        function = getattr(import_named(module), name)
    except (ImportError, AttributeError, TypeError, ValueError) as error:
        raise InputError(
            f"Cannot find {value}: {error}. Write module:function, where the module is installed "
            "or is a .py file."
        ) from None
    if not callable(function):
        raise InputError(f"{value} is not a function.")
    return function
