"""MiniGrid from its standard observation. Most runs are far shorter than their targets allow."""

from habitus.experiments.findings import Bench, Findings
from habitus.experiments.minigrid_abstraction import progress
from habitus.experiments.reproductions.zoo import Task, measure

_ID = "minigrid:MiniGrid-{}-v0"
_TASKS = [
    Task(_ID.format("DoorKey-5x5"), 30_000, 0.95, "by 50k; the zoo's PPO: 0.964 at 100k"),
    Task(_ID.format("Unlock"), 50_000, 0.95, "the zoo's PPO: 0.963 at 100k"),
    Task(_ID.format("KeyCorridorS3R1"), 50_000, 0.94, "by 250k; the zoo's PPO: 0.949 at 500k"),
    Task(_ID.format("DoorKey-8x8"), 100_000, 0.9, "by 500k"),
    Task(_ID.format("MultiRoom-N4-S5"), 100_000, 0.5, "by 2M; the zoo's PPO: 0 at 10M"),
    Task(_ID.format("FourRooms"), 1_500_000, 0.57, "by 2.5M; the zoo's PPO: 0.573 at 5M", 400),
]
# With its defaults a flat table has no reason to explore, and scores next to nothing here.
_FLAT = {"initial_value": 0.1, "gamma": 0.9}


def run(bench: Bench) -> Findings:
    return measure(bench, _TASKS, {"habs": {"abstraction": progress}, "flat": _FLAT})
