"""The forms that a log comes in, each read as pieces of consecutive rows."""

import math
import zipfile
import zlib
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack
from functools import partial
from os import PathLike
from pathlib import Path
from typing import IO, Any, TypeAlias

import numpy as np
from numpy.lib import format as npy

from habitus.core.errors import InputError, missing_extra
from habitus.core.part import Array

KEYS = ("observations", "actions", "rewards", "next_observations", "terminals", "timeouts")

Data: TypeAlias = Any
"""A Minari dataset or its id, or a mapping of arrays or the path of its .npz file."""

Piece = dict[str, Array]
"""Arrays of equal length. The field `image` of a Dict is under `observations/image`."""

_PIECE_BYTES, _PIECE_ROWS = 2**24, 2**15


def source_of(data: Data) -> Callable[[], Iterator[Piece]]:
    """A function that reads the log from its beginning."""
    if isinstance(data, Mapping):
        return partial(_mapping_pieces, data)
    if isinstance(data, str) and not (data.lower().endswith(".npz") or Path(data).is_file()):
        data = _load_minari(data)
    if isinstance(data, str | PathLike):
        return partial(_npz_pieces, Path(data))
    if hasattr(data, "iterate_episodes"):
        return partial(_minari_pieces, data)
    raise InputError(
        "A log is a Minari dataset or its id, or a mapping of arrays or its .npz file, "
        f"not {type(data).__name__}."
    )


def _is_wanted(name: object) -> bool:
    return str(name).partition("/")[0] in KEYS


def _leaves(name: str, value: Any) -> Iterator[tuple[str, Any]]:
    if isinstance(value, Mapping | tuple):
        for key, part in value.items() if isinstance(value, Mapping) else enumerate(value):
            yield from _leaves(f"{name}/{key}", part)
    else:  # An array on disk stays there.
        yield name, value if isinstance(getattr(value, "dtype", 0), np.dtype) else np.asarray(value)


def _pieces(arrays: Mapping[str, Any]) -> Iterator[Piece]:
    """Cut up anything that has a `shape`, a `dtype` and slices."""
    present = {name.partition("/")[0] for name in arrays}
    if missing := [key for key in KEYS if key not in present]:
        raise InputError(f"The log lacks {', '.join(missing)}. It needs {', '.join(KEYS)}.")
    lengths = {name: (*array.shape, 0)[0] for name, array in arrays.items()}
    if len(distinct := set(lengths.values())) > 1:
        listed = ", ".join(f"{name} has {length:,}" for name, length in lengths.items())
        raise InputError(f"The log's arrays differ in length: {listed}. Each needs a row a step.")
    row_bytes = sum(math.prod(a.shape[1:]) * max(a.dtype.itemsize, 8) for a in arrays.values())
    rows = min(_PIECE_BYTES // row_bytes + 1, _PIECE_ROWS)
    for first in range(0, distinct.pop(), rows):
        yield {name: np.asarray(array[first : first + rows]) for name, array in arrays.items()}


def _mapping_pieces(data: Mapping[str, Any]) -> Iterator[Piece]:
    arrays: dict[str, Any] = {}
    for name in filter(_is_wanted, data):
        try:
            arrays.update(_leaves(name, data[name]))
        except ValueError as error:
            raise InputError(f"The log's {name} cannot be read as an array ({error}).") from None
    return _pieces(arrays)


class _StoredArray:
    """An array in an .npz file. Each slice must begin where the last one ended."""

    def __init__(self, name: str, file: IO[bytes]) -> None:
        is_first_version = npy.read_magic(file) == (1, 0)
        read_header = npy.read_array_header_1_0 if is_first_version else npy.read_array_header_2_0
        self.file, (self.shape, by_column, self.dtype) = file, read_header(file)
        if self.dtype.hasobject:
            raise ValueError(
                f"{name} holds Python objects, and loading those could run code. Save a Dict's "
                "fields as arrays with names such as observations/image"
            )
        file.seek(0 if by_column else file.tell())
        self.whole = npy.read_array(file, allow_pickle=False) if by_column else None

    def __getitem__(self, rows: slice) -> Array:
        if self.whole is not None:
            return self.whole[rows]
        shape = (len(range(self.shape[0])[rows]), *self.shape[1:])
        content = self.file.read(math.prod(shape) * self.dtype.itemsize)
        return np.frombuffer(content, self.dtype).reshape(shape)


def _npz_pieces(path: Path) -> Iterator[Piece]:
    try:
        with zipfile.ZipFile(path) as archive, ExitStack() as stack:
            members = {member.removesuffix(".npy"): member for member in archive.namelist()}
            yield from _pieces(
                {
                    name: _StoredArray(name, stack.enter_context(archive.open(members[name])))
                    for name in filter(_is_wanted, members)
                }
            )
    except InputError:
        raise
    except (OSError, EOFError, ValueError, zipfile.BadZipFile, zlib.error) as error:
        raise InputError(f"{path} cannot be read as an .npz file: {error}.") from None


def _load_minari(name: str) -> Data:
    """Only from this machine's store. Nothing is downloaded."""
    try:
        import minari
        from minari.dataset.minari_storage import MinariStorage
        from minari.storage.datasets_root_dir import get_dataset_path
    except ImportError:
        raise missing_extra("minari") from None
    if not (folder := get_dataset_path(name) / "data").is_dir():
        raise InputError(
            f"{name} is neither an .npz file nor a Minari dataset in {get_dataset_path()}. "
            f"To fetch a published dataset, run: minari download {name}"
        )
    try:
        if {"observation_space", "action_space"} <= set(MinariStorage.read_raw_metadata(folder)):
            return minari.load_dataset(name)
    except (OSError, LookupError, ValueError) as error:
        raise InputError(f"The Minari dataset {name} cannot be read: {error}") from None
    raise InputError(
        f"The Minari dataset {name} does not record its spaces, so opening it would run the code "
        "that it names. If you trust it, pass minari.load_dataset(...) to learn_from."
    )


def _minari_pieces(dataset: Data) -> Iterator[Piece]:
    """An episode has one more observation than steps."""
    try:
        for episode in dataset.iterate_episodes():
            arrays = {
                "actions": episode.actions,
                "rewards": episode.rewards,
                "terminals": episode.terminations,
                "timeouts": episode.truncations,
            }
            for name, seen in _leaves("observations", episode.observations):
                arrays |= {name: seen[:-1], f"next_{name}": seen[1:]}
            yield from _mapping_pieces(arrays)
    except (OSError, KeyError) as error:
        raise InputError(f"The Minari dataset's episodes cannot be read: {error}") from None
