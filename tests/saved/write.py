"""Writes one small file of each kind in today's format. Run it once for each new version."""

import lzma
import tempfile
from pathlib import Path

import numpy as np

import habitus
from habitus.agents.registry import AGENTS
from habitus.core.files import FORMAT_VERSION
from habitus.worlds.four_rooms import FourRooms

MAP = "S....\n.#...\n....G\n"
SMALL = {"habs": {"skills": {"most": 3, "memory": 100}, "habit": {"memory": 100}}}


def examples():
    for name in AGENTS:
        agent = habitus.make_agent(name, FourRooms(MAP, tile=2), **SMALL.get(name, {}))
        yield name, agent.learn(500)
    yield "habit", agent.habit()
    network = {**SMALL["habs"], "habit.approximator": "network", "abstraction": None}
    yield "habs-network", habitus.Habs(FourRooms(MAP), **network).learn(1500)
    rng = np.random.default_rng(0)
    horde = habitus.Horde(4, 2, [habitus.Question(0.9, 0.5)])
    horde.learn(rng.random((50, 4)), rng.random((50, 2)), rng.random((50, 4)))
    yield "horde", horde
    predictor = habitus.Predictor(horizons=[3], actions=["on"])
    predictor.learn(rng.random((50, 1)), actions=["on"] * 50)
    yield "predictor", predictor


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        for name, thing in examples():
            thing.save(plain := Path(folder, name))
            packed = Path(__file__).with_name(f"{FORMAT_VERSION}-{name}.safetensors.xz")
            packed.write_bytes(lzma.compress(plain.read_bytes()))
