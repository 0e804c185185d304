"""The engine's steps a second beside simpleoptions, and its deadlines at 100 Hz.

python benchmarks/engine.py [speed] [real-time]
"""

import sys

import numpy as np
import peers

import habitus
from habitus.options.option import START, STOP
from habitus.worlds.four_rooms import FourRooms
from habitus.worlds.hallways import hallway_options


def rate_of(agent, steps):
    before = agent.learn(steps // 2).seconds
    return steps / (agent.learn(steps).seconds - before)


def simpleoptions_rate():
    """With the same options. It learns no models."""
    from simpleoptions import BaseOption

    world = FourRooms()

    class Hallway(BaseOption):
        def __init__(self, option):
            self.name, self.answers = option.name, option.answers.tolist()
            self.actions = option.answers[:, :STOP].argmax(axis=1).tolist()

        def initiation(self, state):
            return bool(self.answers[state][START])

        def policy(self, state, test=False):
            return self.actions[state]

        def termination(self, state):
            return self.answers[state][STOP]

        def __hash__(self):
            return hash(self.name)

    return peers.simpleoptions_rate(world, list(map(Hallway, hallway_options(world))), slip=1 / 3)


def speed():
    def engine(env="four-rooms", budget=0, options=hallway_options):
        return habitus.Engine(env, options=options, planning={"budget": budget})

    peer = simpleoptions_rate()
    print(f"{'simpleoptions':44}{peer:12,.0f} steps/s")
    for name, agent, steps in [
        ("8 hallway options, no planning", engine(), 500_000),
        ("8 options of its own, no planning", engine(options=8), 500_000),
        ("8 hallway options, 10 look-aheads", engine(budget=10), 500_000),
        ("Opaca", habitus.Opaca("four-rooms"), 2_000_000),
    ]:
        rate = rate_of(agent, steps)
        print(f"{name:44}{rate:12,.0f} steps/s {rate / peer:7.1f}×")


def real_time(seconds=60):
    """Every model learns, and every prediction is read out, on every step."""
    places = {"model_features": ["position"], "outcomes": ["position"]}
    engine = habitus.Engine("maze", options=100, **places).learn(20_000)

    def read_out(engine):
        return engine.predictions(engine.env.observation())

    print(f"{len(engine.option_names)} options, {read_out(engine).size:,} predictions")
    timing = habitus.run_in_real_time(engine, 100, seconds, read_out)
    print(timing, f"99th percentile {1000 * np.quantile(timing.latencies, 0.99):.2f} ms", sep="; ")


if __name__ == "__main__":
    for part in sys.argv[1:] or ["speed", "real-time"]:
        {"speed": speed, "real-time": real_time}[part]()
