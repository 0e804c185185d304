"""Writes one small file of each kind in today's format, and records what each of them answers.

It leaves alone the files that exist. Until a version is released, its files may be deleted first.
"""

import json
import lzma
import tempfile
from pathlib import Path

import numpy as np

import habitus
from habitus.agents.agent import Agent
from habitus.agents.registry import AGENTS
from habitus.core.files import FORMAT_VERSION
from habitus.worlds.four_rooms import FourRooms
from habitus.worlds.maze import Maze

MAP = "S....\n.#...\n....G\n"
SMALL = {"habs": {"skills": {"most": 3, "memory": 100}, "habit": {"memory": 100}}}


def examples():
    for name in AGENTS:
        agent = habitus.make_agent(name, FourRooms(MAP, tile=2), **SMALL.get(name, {}))
        yield name, agent.learn(500)
    yield "habit", agent.habit()
    network = {**SMALL["habs"], "habit.approximator": "network", "abstraction": None}
    yield "habs-network", habitus.Habs(FourRooms(MAP), **network).learn(1500)
    skills = habitus.Habs(FourRooms(MAP, tile=2), **SMALL["habs"]).learn(500).options()
    yield "engine-skills", habitus.Engine(FourRooms(MAP, tile=2), options=skills).learn(500)
    yield "habs-layers", habitus.Habs(FourRooms(MAP, tile=2), layers=3, **SMALL["habs"]).learn(500)
    predictive = {"predictive_state": ["landmark 0:ended"], "model_features": ["area"]}
    yield "engine-predictive", habitus.Engine(FourRooms(MAP, tile=2), **predictive).learn(2000)
    yield "flat-maze", habitus.Flat(Maze("O..\n..D\n", tile=2)).learn(500)
    yield "flat-tiles", habitus.Flat("MountainCar-v0").learn(5000)
    yield "flat-network", habitus.Flat("CartPole-v1", approximator="network").learn(40_000)
    rng = np.random.default_rng(0)
    horde = habitus.Horde(4, 2, [habitus.Question(0.9, 0.5)])
    horde.learn(rng.random((50, 4)), rng.random((50, 2)), rng.random((50, 4)))
    yield "horde", horde
    predictor = habitus.Predictor(horizons=[3], actions=["on"])
    predictor.learn(rng.random((50, 1)), actions=["on"] * 50)
    yield "predictor", predictor


def answers(thing):
    """What a loaded file says before it has learned anything more."""
    if isinstance(thing, habitus.Horde):
        return thing.predict(np.arange(4)).ravel().tolist()
    if not isinstance(thing, Agent):
        return []
    if thing.env is not None:
        lengths = habitus.evaluate(thing, episodes=20).lengths.tolist()
        if not isinstance(thing, habitus.Engine):
            return lengths
        return lengths + thing.predictions(thing.twin.reset(seed=0)[0])[:, :5].ravel().tolist()
    reach = np.minimum(thing.wiring.observed[0].high, 0.5)
    observations = np.random.RandomState(0).uniform(-reach, reach, (40, len(reach)))
    return thing.predict(observations, deterministic=True)[0].tolist()


if __name__ == "__main__":
    recorded = {}
    with tempfile.TemporaryDirectory() as folder:
        for name, thing in examples():
            plain = Path(folder, name)
            packed = Path(__file__).with_name(f"{FORMAT_VERSION}-{name}.safetensors.xz")
            if not packed.exists():
                thing.save(plain)
                packed.write_bytes(lzma.compress(plain.read_bytes()))
            plain.write_bytes(lzma.decompress(packed.read_bytes()))
            recorded[name] = answers(habitus.load(plain))
    Path(__file__).with_name(f"{FORMAT_VERSION}-answers.json").write_text(
        json.dumps(recorded) + "\n"
    )
