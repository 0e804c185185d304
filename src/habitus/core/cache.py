"""The compile cache: one file for each compiled kernel, named after all that went into it.

Numba's own cache misses an edit to a callee in another file, and fails on a file cut short.
"""

import hashlib
import os
import pickle
import re
import sys
import time
import uuid
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import llvmlite
import numba
from numba.core import caching, compiler, serialize
from numba.core.runtime import rtsys

_IMPORT = re.compile(r"^from (habitus[\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)
_TOOLS = sys.version, numba.__version__, llvmlite.__version__, numba.config.BOUNDSCHECK
_KEPT_SECONDS = 30 * 86_400


class KernelCache(caching.NullCache):
    """Keeps the package's own kernels. With nowhere to write, every start compiles."""

    def __init__(self, function: Any) -> None:
        self.name = f"{function.__module__}.{function.__qualname__}"
        self.enabled = self.name.startswith("habitus.")
        self.sources = source_digest(function.__module__) if self.enabled else ""

    def load_overload(self, signature: Any, context: Any) -> Any:
        payload = self.load("entry", signature, context)
        if payload is None:
            return None
        rtsys.initialize(context)  # All of `context.refresh()` would take a third of a start.
        return compiler.CompileResult._rebuild(context, *payload)

    def save_overload(self, signature: Any, result: Any) -> None:
        if self.enabled:
            self.save("entry", signature, result.target_context, result._reduce())

    def load(self, stage: str, signature: Any, context: Any) -> Any:
        path = self._path(stage, signature, context)
        try:
            payload = pickle.loads(path.read_bytes())
        except (OSError, EOFError, pickle.UnpicklingError):
            return None
        with suppress(OSError):
            path.touch()  # Keeps it from being pruned.
        return payload

    def save(self, stage: str, signature: Any, context: Any, payload: Any) -> None:
        if not self.enabled:
            return
        path = self._path(stage, signature, context)
        scratch = path.with_name(f"{uuid.uuid4().hex}.nbc")
        with suppress(OSError):
            path.parent.mkdir(parents=True, exist_ok=True)
            _prune(path.parent)
            scratch.write_bytes(serialize.dumps(payload))
            scratch.replace(path)

    def _path(self, stage: str, signature: Any, context: Any) -> Path:
        machine = context.codegen().magic_tuple()
        key = _digest(self.sources, tuple(map(str, signature)), machine, _TOOLS)
        return cache_folder() / f"{self.name}-{stage}-{key}.nbc"


def cache_folder() -> Path:
    root = numba.config.CACHE_DIR or os.environ.get("XDG_CACHE_HOME") or "~/.cache"
    return Path(root).expanduser() / "habitus"


@cache
def source_digest(module: str) -> str:
    """Stands for the text of an imported module, and of all that it imports from habitus."""
    if not _read(module)[0]:
        return uuid.uuid4().hex  # Nothing tells when a notebook's code has changed.
    reached, waiting = set(), {module}
    while waiting:
        reached.add(name := waiting.pop())
        waiting |= _read(name)[1] - reached
    return _digest(sorted(_read(name)[0] for name in reached))


@cache
def _read(module: str) -> tuple[str, set[str]]:
    """The digest of a module's own text, and the names that it imports, some of them modules."""
    path = Path(getattr(sys.modules.get(module), "__file__", None) or "")
    if not path.is_file():
        return "", set()
    text, imported = path.read_text("latin-1"), set()
    for home, names in _IMPORT.findall(text):
        imported |= {home, *(f"{home}.{name}" for name in re.findall(r"\b[a-z]\w*", names))}
    return _digest(text), imported


def _digest(*values: object) -> str:
    return hashlib.sha256(repr(values).encode()).hexdigest()[:20]


@cache
def _prune(folder: Path) -> None:
    """Delete the compiled code that has long been unused, once in each process that compiles."""
    for path in folder.rglob("*.nb[ci]"):
        with suppress(OSError):
            if path.stat().st_mtime < time.time() - _KEPT_SECONDS:
                path.unlink()
                for emptied in path.relative_to(folder).parents[:-1]:
                    (folder / emptied).rmdir()
