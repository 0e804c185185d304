"""Seeded fuzzing of maps, configs and saved files. Anything but a clear error is a failure.

NUMBA_BOUNDSCHECK=1 python tests/experiments/fuzz.py ROUNDS AGENT...
"""

import copy
import resource
import sys
import tempfile
import warnings
from collections import Counter
from pathlib import Path

import numpy as np

import habitus
from habitus.cli.options import read_settings
from habitus.core.files import Saved, read_saved, write_saved
from habitus.core.settings import dotted
from habitus.worlds.four_rooms import FourRooms

ODD = [
    0,
    -1,
    1,
    2,
    3,
    99,
    10**6,
    2**31,
    2**62,
    -(2**62),
    0.5,
    1e308,
    "",
    "x",
    None,
    [],
    [[]],
    {},
    True,
]
MAP = "S....\n.#...\n....G\n"
rng = np.random.default_rng(0)


def pick(options):
    return options[rng.integers(len(options))]


def odd_map(name, folder):
    text = list(MAP)
    for _ in range(rng.integers(1, 4)):
        text[rng.integers(len(text))] = pick(
            ["", "#", "G", "S", " ", "\n", "\r", "\0", "é", "##", "\t"]
        )
    (folder / "map").write_text("".join(text))
    return habitus.make_agent(name, FourRooms(folder / "map", tile=pick([1, 2, 6, 256])))


def odd_config(name, folder):
    keys = list(dotted(habitus.make_agent(name, FourRooms(MAP)).settings.model_dump()))
    lines = [f"{pick([key for key in keys if key != 'layers'])} = {pick(ODD)!r}" for _ in range(2)]
    (folder / "config").write_text("\n".join(lines[: rng.integers(1, 3)]).replace("True", "true"))
    return habitus.make_agent(name, FourRooms(MAP), **read_settings(folder / "config", None, None))


def odd_file(name, folder):
    """The checksum is made right again, so every later check has to hold by itself."""
    if not (folder / name).exists():
        habitus.make_agent(name, FourRooms(MAP, tile=2)).learn(700).save(folder / name)
    kind, details, arrays = copy.deepcopy(read_saved(folder / name))
    key, change = pick(sorted(arrays)), rng.random()
    if change < 0.25:
        node = details
        while True:
            key = pick(list(node) if isinstance(node, dict) else range(len(node)))
            if not (node[key] and isinstance(node[key], dict | list)) or rng.random() < 0.1:
                break
            node = node[key]
        node[key] = pick(ODD) if key != "layers" else 0
    elif change < 0.35 and arrays[key].ndim:
        arrays[key] = pick([arrays[key][:-1], np.concatenate([arrays[key]] * 2)])
    elif arrays[key].size:
        value = np.array(pick([value for value in ODD if type(value) in (int, float)]))
        arrays[key].flat[pick([slice(None), rng.integers(arrays[key].size)])] = value.astype(
            arrays[key].dtype
        )
    write_saved(folder / "odd", Saved(kind, details, arrays))
    return habitus.load(folder / "odd")


if __name__ == "__main__":
    resource.setrlimit(resource.RLIMIT_AS, (8 * 2**30,) * 2)
    warnings.simplefilter("ignore")
    outcomes = Counter()
    with tempfile.TemporaryDirectory() as scratch:
        for name in sys.argv[2:]:
            for make in [odd_map, odd_config, odd_file, odd_file] * int(sys.argv[1]):
                try:
                    habitus.evaluate(make(name, Path(scratch)).learn(300), episodes=1, max_steps=30)
                    outcomes["ran"] += 1
                except habitus.HabitusError:
                    outcomes["refused"] += 1
    print(outcomes["ran"], outcomes["refused"])
