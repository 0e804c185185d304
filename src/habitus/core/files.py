"""The saved-file format: safetensors, with one JSON header entry. Loading runs no code."""

import json
import os
import uuid
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save_file

from habitus.core.errors import InputError
from habitus.core.migrations import to_version_2
from habitus.core.part import Array

FORMAT_VERSION = 2

FilePath = str | os.PathLike[str]


class Saved(NamedTuple):
    kind: str
    """The name of the class that wrote the file."""
    details: dict[str, Any]
    """What that class needs to build itself again, as JSON values."""
    arrays: dict[str, Array]


@contextmanager
def replacing(path: FilePath) -> Iterator[Path]:
    """Yield a scratch path that takes the place of `path` only once it is whole and on disk.

    A new file's permissions follow the umask, and a replaced one keeps its own.
    """
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{path.name}.{uuid.uuid4().hex[:8]}.partial")
    try:
        scratch.touch()
        mode = (path if path.exists() else scratch).stat().st_mode
        yield scratch
        with scratch.open("rb+") as file:
            os.fsync(file.fileno())
        if scratch.stat().st_mode != mode:  # safetensors puts a private file in its place.
            scratch.chmod(mode)
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


def write_saved(path: FilePath, saved: Saved) -> None:
    arrays = {name: np.require(array, requirements="C") for name, array in saved.arrays.items()}
    header = {"version": FORMAT_VERSION, "kind": saved.kind, "details": saved.details}
    header["checksum"] = _checksum(saved.details, arrays)
    with replacing(path) as scratch:
        try:
            save_file(arrays, scratch, {"habitus": json.dumps(header)})
        except SafetensorError as error:
            raise OSError(f"Could not write {path}: {error}") from error


def read_saved(path: FilePath) -> Saved:
    if not Path(path).is_file():
        raise InputError(f"There is no file {path}.")
    try:
        with safe_open(path, "numpy") as file:
            header = json.loads(file.metadata()["habitus"])
            if header["version"] > FORMAT_VERSION:
                raise InputError(f"{path} was saved by a newer habitus. Upgrade to open it.")
            arrays = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
        if header["checksum"] != _checksum(header["details"], arrays):
            raise InputError(f"{path} is damaged: its checksum is wrong. Use another copy.")
        saved = Saved(str(header["kind"]), dict(header["details"]), arrays)
        if header["version"] < 2:
            to_version_2(*saved)
        return saved
    except InputError:
        raise
    except (SafetensorError, LookupError, TypeError, ValueError, AttributeError) as error:
        raise InputError(f"{path} is cut short or was not saved by habitus ({error}).") from error


def _checksum(details: dict[str, Any], arrays: dict[str, Array]) -> int:
    checksum = zlib.crc32(json.dumps(details).encode())
    for name in sorted(arrays):
        checksum = zlib.crc32(arrays[name].reshape(-1).view(np.uint8).data, checksum)
    return checksum
