"""Running an agent at a fixed rate, as a robot needs. An engine plans in the time left over."""

import math
import time
from collections.abc import Callable
from numbers import Real
from typing import NamedTuple, Protocol, TypeVar

import numpy as np

from habitus.agents.agent import Agent
from habitus.agents.engine.agent import Engine
from habitus.core.errors import InputError
from habitus.habits.actor import ActorHabit

MAX_STEPS = 10**8
_ROOM = 2**15  # Steps for which tables grow in advance.
_MARGIN = 0.15  # The share of a period in which no more planning starts.
_SLICE = 0.02  # The share of a period that one call of the planner should take.

_A = TypeVar("_A", bound=Agent)


class TimeSource(Protocol):
    """The module `time`, or a simulator's stand-in for it."""

    def perf_counter(self) -> float: ...
    def sleep(self, seconds: float, /) -> object: ...


class Timing(NamedTuple):
    """How a run kept time. A step misses its deadline if it ends after the next one is due."""

    steps: int
    missed: int
    skipped: int
    """Whole periods that passed during late steps, beyond each one's own."""
    seconds: float
    latencies: np.ndarray
    """For each step, the seconds from when it was due to when it ended."""
    look_aheads: int
    """Made in spare time."""

    def __str__(self) -> str:
        median, worst = np.quantile(self.latencies, [0.5, 1]) * 1000 if self.steps else (0, 0)
        return (
            f"{self.steps:,} steps in {self.seconds:.1f} s, {self.missed:,} deadlines missed; "
            f"latency {median:.2f} ms (worst {worst:.2f} ms); "
            f"{self.look_aheads:,} spare look-aheads"
        )


def run_in_real_time(
    agent: _A,
    rate: float,
    seconds: float,
    each_step: Callable[[_A], object] | None = None,
    clock: TimeSource = time,
) -> Timing:
    """Learn at a fixed rate. After a late step the beat starts afresh, so there is no burst.

    Args:
        agent: The agent, which steps its own environment.
        rate: Steps a second.
        seconds: How long to run.
        each_step: Called with the agent within each deadline. It returns True to stop.
        clock: What tells the time and waits.
    """
    for name, value in (("rate", rate), ("seconds", seconds)):
        if not (isinstance(value, Real) and 0 < value < math.inf):
            raise InputError(f"{name} must be a number above 0, not {value!r}.")
    if rate * seconds > MAX_STEPS:
        raise InputError(f"One run may have {MAX_STEPS:,} steps. Call this again for more.")
    period, now, spare_time = 1 / rate, clock.perf_counter, _SpareTime(agent, clock, 1 / rate)
    _get_ready(agent, math.ceil(rate * seconds))
    latencies: list[float] = []
    began = due = now()
    while due - began < seconds - period / 2:
        agent.learn(1)
        stop = each_step is not None and each_step(agent) is True
        latencies.append(now() - due)
        if stop:
            break
        due += max(period, latencies[-1])
        spare_time.plan(due - _MARGIN * period)
        clock.sleep(max(due - now(), 0))
    late = np.array(latencies)
    missed, skipped = int(np.sum(late > period)), int(np.maximum(late // period - 1, 0).sum())
    return Timing(len(late), missed, skipped, now() - began, late, spare_time.spent)


def _get_ready(agent: Agent, steps: int) -> None:
    """Compile and grow the tables now, so that no deadline waits for either."""
    with agent.learn(0)._lock:
        agent._run(0, [])
        for _, part in agent.interaction.parts():
            part.reserve(2 * min(steps, _ROOM))


class _SpareTime:
    """Plans in slices that are short beside the period, whatever a look-ahead costs."""

    def __init__(self, agent: Agent, clock: TimeSource, period: float) -> None:
        self.agent, self.now, self.slice = agent, clock.perf_counter, _SLICE * period
        self.batch, self.spent, self.planner = 1, 0, None
        if isinstance(agent, Engine) and isinstance(agent.machine.habit, ActorHabit):
            self.planner = agent.machine.habit.planner
            agent.plan(0)

    def plan(self, until: float) -> None:
        while self.planner and (began := self.now()) < until:
            before = self.planner.look_aheads
            with self.agent._lock:
                self.planner.spend(float(self.batch))
            if self.planner.look_aheads == before:
                return
            self.spent += self.planner.look_aheads - before
            self.batch = (
                max(self.batch // 2, 1) if self.now() - began > self.slice else self.batch + 8
            )
