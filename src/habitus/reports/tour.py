"""Trying each skill in any environment, with no more than `reset`, `step` and `render`."""

from typing import NamedTuple

import numpy as np
from PIL import Image

from habitus.agents.evaluation import evaluation_env
from habitus.agents.hierarchical import Hierarchical
from habitus.agents.skill_runner import SkillRunner
from habitus.agents.task import Task
from habitus.agents.unified.agent import UnifiedAgent
from habitus.agents.unified.build_skills import places_of
from habitus.agents.wrappers import normalising_with
from habitus.core.part import Array
from habitus.core.random import Random
from habitus.options.skills.organised import ENDING
from habitus.reports.animation import draws_itself, rendered

SKILLS_SHOWN = 12
_STEPS, _EPISODE_STEPS, _SKILL_STEPS = 5000, 500, 100
_RUNS = 30  # Of each skill.
_CHANCE, _CONFIDENT = 0.25, 0.4  # A skill's value is about its chance of arriving soon.
_TAKES, _GOOD_FRAMES, _SIDE = 4, 4, 240
_FRAMES = 10  # One for each of a run's first steps, and at most as many for all the rest.


class Path(NamedTuple):
    points: Array
    """A line for each step, with the values of the tour's `columns`."""
    matched: bool
    """Whether the skill did its own behaviour."""


class Tour:
    """The agent acts without learning, and now and then a skill that expects to arrive takes over.

    So each skill starts where it can work, even one that has a single place far from the start.
    """

    def __init__(self, agent: Hierarchical) -> None:
        self.agent, self.layer, self.env = agent, agent.layer, evaluation_env(agent, None)
        self.task, self.runner = Task(self.env), SkillRunner(agent, agent.layer)
        self.columns = [c for c in agent.measured_columns() if c < agent.wiring.given]
        """Those whose change is a behaviour: the abstraction's, unless `behaviour` gives others."""
        skills = min(self.layer.clusters.used, SKILLS_SHOWN)
        self.paths: list[list[Path]] = [[] for _ in range(skills)]
        self.clips: dict[int, list[Image.Image]] = {}
        self.places: dict[tuple[float, ...], Array] = {}
        """The abstract states that were passed, each with the `columns` where it was first met."""
        self.takes_left = np.full(skills, _TAKES * draws_itself(self.env))
        self.random = Random(agent.seed, stream=3)
        self.steps_left = min(_STEPS, agent.steps // 4)  # A simulator may be slow.
        self.terminated = self.ended = False

    def episode(self, seed: int | None) -> None:
        machine, runner = self.agent.machine, self.runner
        runner.see(*self.task.reset(seed))
        memory, self.ended = np.zeros(machine.memory_size), False
        last = max(self.steps_left - _EPISODE_STEPS, 0)
        while not self.ended and self.steps_left > last:
            runner.begin()
            place = tuple(runner.reading[places_of(self.layer.abstraction)].tolist())
            self.places.setdefault(place, runner.reading[self.columns])
            if self.random.uniform() < _CHANCE and (skill := self._wanted()) is not None:
                self._follow(skill)
                memory[:] = 0
            else:
                action = machine.act(runner.reading, memory, False, self.random)
                self._step(self.agent.wiring.actions[action])

    def _step(self, action: int) -> None:
        observation, _, self.terminated, truncated, mask = self.task.step(action)
        self.ended, self.steps_left = self.terminated or truncated, self.steps_left - 1
        self.runner.see(observation, mask, self.ended)

    def _wanted(self) -> int | None:
        """Of the skills that expect to arrive from here, the one with the fewest runs."""
        for skill in sorted(range(len(self.paths)), key=lambda skill: len(self.paths[skill])):
            if len(self.paths[skill]) < _RUNS:
                self.runner.act(skill, True)
                if self.layer.skills.q.max() >= _CONFIDENT:
                    return skill
        return None

    def _follow(self, skill: int) -> None:
        runner, longest = self.runner, min(self.layer.timeout, _SKILL_STEPS)
        points, frames, over = [runner.reading[self.columns]], list[Image.Image](), False
        self._film(skill, frames)
        while not over:
            self._step(runner.act(skill, True))
            points.append(runner.reading[self.columns])
            over = runner.has_arrived() or self.ended or len(points) > longest
            if over or len(points) <= _FRAMES or len(points) % (1 + longest // _FRAMES) == 0:
                self._film(skill, frames)
        matched = self._winner() == skill
        self.paths[skill].append(Path(np.array(points), matched))
        if frames:
            self._keep(skill, frames if matched else [])

    def _winner(self) -> int | None:
        """The skill whose behaviour has just happened, judged as in training."""
        abstraction, runner = self.layer.abstraction, self.runner
        reading, arrived = runner.reading.copy(), runner.has_arrived()
        if self.terminated and isinstance(self.agent, UnifiedAgent):  # Finishing is a behaviour.
            reading[abstraction.measure[-1]], arrived = ENDING, True
        abstraction.measure_behaviour(reading, runner.entry)
        return self.layer.clusters.nearest(abstraction.behaviour) if arrived else None

    def _film(self, skill: int, frames: list[Image.Image]) -> None:
        try:
            if self.takes_left[skill]:
                frames.append(rendered(self.env, _SIDE))
        except Exception:  # The report's animation of an episode gives the cause.
            self.takes_left[:] = 0
            frames.clear()

    def _keep(self, skill: int, frames: list[Image.Image]) -> None:
        """Rendering is slow, so filming stops at a good clip, or after a few takes."""
        if len(frames) > len(self.clips.get(skill, ())):
            self.clips[skill] = frames
        self.takes_left[skill] = 0 if len(frames) >= _GOOD_FRAMES else self.takes_left[skill] - 1


def take_tour(agent: Hierarchical) -> Tour:
    with agent._lock, normalising_with((tour := Tour(agent)).env, agent.statistics):
        tour.episode(agent.seed)
        while tour.steps_left > 0:
            tour.episode(None)
    return tour
