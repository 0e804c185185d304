"""What `ask` says of the default agent's skills, beside what running them gives."""

from collections import Counter
from functools import partial
from typing import Any, cast

import numpy as np

from habitus.agents.drivers import Transition
from habitus.agents.habs.agent import Habs
from habitus.agents.skill_runner import SkillRunner
from habitus.core.part import Array
from habitus.core.snapshot import restore, snapshot
from habitus.experiments.findings import Bench, Claim, Findings
from habitus.worlds.world import World

# Steps of training, and runs from each start: the Maze has no noise.
_WORLDS = {"maze": (300_000, 1), "four-rooms": (200_000, 100)}
_STARTS, _APART, _KNOWN = 30, 97, 0.9


def _starts(agent: Habs) -> list[dict[str, Array]]:
    """States that the agent would visit next."""
    twin, starts = agent.copy(), []

    def note(step: Transition) -> None:
        if twin.steps % _APART == 0 and not (step.terminated or step.truncated):
            starts.append({name: x.copy() for name, x in snapshot(world.core).items()})

    world = cast(World, twin.env)
    twin.watchers.append(note)
    twin.learn(_STARTS * _APART)
    return starts


def errors(agent: Habs, runs: int) -> Array:
    """For each start and skill: `known`, the share of outcomes missed, and the duration's error.

    That counts as 100% at most, which is also what an empty forecast gets.
    """
    rows, runner, fields = [], SkillRunner(agent, agent.layer), agent.settings.abstraction or ()
    world = cast(World, agent.twin)
    world.reset(seed=0)
    for start in _starts(agent):
        for skill in range(len(agent.option_names)):
            ends, steps = Counter[Any](), 0
            for seed in range(runs):
                restore(world.core, start)
                world.reseed(seed)
                path = runner.run(world, world.observation(), skill, True).observations
                place = tuple(int(path[-1][field]) for field in fields)
                ends[
                    "ended" if world.core.terminated else place[0] if len(place) == 1 else place
                ] += 1
                steps += len(path) - 1
            said = agent.ask(skill, path[0])
            shared = sum(min(said.outcomes.get(end, 0), n / runs) for end, n in ends.items())
            rows.append((said.known, 1 - shared, np.fmin(abs(said.steps * runs / steps - 1), 1)))
    return np.array(rows)


def _errors(seed: int, world: str, bench: Bench) -> Array:
    steps, runs = _WORLDS[world]
    return errors(Habs(world, seed=seed).learn(bench.scaled(steps)), bench.scaled(runs)).reshape(
        -1, 3
    )


def run(bench: Bench) -> Findings:
    claims = []
    for world in _WORLDS:
        work = partial(_errors, world=world, bench=Bench(scale=bench.scale))
        rows = np.vstack(bench.workers.gather(work, bench.later_seeds, world))
        for which, least in ((f"whose `known` is {_KNOWN} or more", _KNOWN), ("of any `known`", 0)):
            chosen = rows[rows[:, 0] >= least]
            outcomes, durations = chosen[:, 1:].mean(axis=0) if len(chosen) else (1, 1)
            claims.append(
                Claim(
                    f"In {world}, forecasts {which} agree with running the skill",
                    "mean errors within 10%",
                    f"outcomes {outcomes:.1%}, durations {durations:.1%}, over {len(chosen):,} of "
                    f"{len(rows):,} forecasts",
                    max(outcomes, durations) <= 0.1,
                )
            )
    return Findings(claims, [])
