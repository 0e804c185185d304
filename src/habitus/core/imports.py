"""Importing the user's own code, which they name as a module or as a file."""

import sys
from importlib import import_module
from pathlib import Path
from types import ModuleType

_folders: set[Path] = set()
"""Where files that were named by their path have been imported from."""


def import_named(text: str) -> ModuleType:
    """A module such as `robots.arm`, or a file such as `./robots/arm.py` or `C:\\lab\\arm.py`."""
    if not text.endswith(".py"):
        return import_module(text.replace("/", "."))
    file = Path(text.replace("\\", "/")).expanduser().resolve()
    folder = _import_root(file)
    if str(folder) not in sys.path:
        sys.path.append(str(folder))
    _folders.add(folder)
    module = import_module(".".join(file.relative_to(folder).with_suffix("").parts))
    # A cluster's worker has no such file, but a copy of it elsewhere.
    if file.exists() and Path(getattr(module, "__file__", None) or "").resolve() != file:
        raise ImportError(f"another module is already called {module.__name__!r}; rename {text}")
    return module


def _import_root(file: Path) -> Path:
    """The working folder if a dotted name leads from there, else the one around its package."""
    here = Path.cwd()
    if file.is_relative_to(here) and all(map(str.isidentifier, file.parts[len(here.parts) : -1])):
        return here
    return next(folder for folder in file.parents if not (folder / "__init__.py").exists())


def own_sources() -> dict[str, bytes]:
    """The Python files of the modules and packages imported from the user's own folders."""
    sources = {}
    for name, module in list(sys.modules.items()):
        if "." in name or name.startswith("__") or name == "habitus":
            continue
        spec = getattr(module, "__spec__", None)
        places = spec and (spec.submodule_search_locations or [spec.has_location and spec.origin])
        for place in (Path(each).resolve() for each in places or () if each):
            if place.parent in {Path.cwd(), *_folders}:
                for file in place.rglob("*.py") if place.is_dir() else [place]:
                    sources[file.relative_to(place.parent).as_posix()] = file.read_bytes()
    return sources
