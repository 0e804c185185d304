"""One agent trained with one seed: the unit that runs here, on another core or on a cluster."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import gymnasium
import numpy as np
from gymnasium.envs.registration import EnvSpec

from habitus.agents.agent import Agent
from habitus.agents.callbacks import Callback, EarlyStop, Evaluate, Point
from habitus.agents.environments import Env, make_env
from habitus.agents.registry import agent_class
from habitus.agents.saving import to_saved
from habitus.core.files import Saved

# Evaluation draws its episodes from seeds that no training run starts with.
_EVALUATION_SEEDS = 2**40


def even_marks(steps: int, count: int = 40) -> tuple[int, ...]:
    return tuple(np.unique(np.linspace(0, steps, count + 1).round().astype(int)).tolist())


def log_marks(first: int, last: int, count: int = 50) -> tuple[int, ...]:
    return (0, *np.unique(np.geomspace(first, last, count).round().astype(int)).tolist())


@dataclass(frozen=True)
class Trial:
    env: str
    agent: str
    seed: int
    marks: tuple[int, ...]
    """The step counts at which to evaluate. Training ends at the last."""
    settings: Mapping[str, Any] = field(default_factory=dict)
    """The agent's keywords, functions included."""
    env_arguments: Mapping[str, Any] = field(default_factory=dict)
    episodes: int = 20
    label: str = ""
    """What to call the agent, when one appears with different settings."""
    stop_at: float | None = None
    """A score that ends the run."""
    final_episodes: int | None = None
    """For a last evaluation that is to be more exact than the others."""
    registration: EnvSpec | None = None
    """Another process has not run the notebook or script that registered the id."""
    prepare: Callable[[Any], None] | None = None
    """Changes a new agent in a way that no setting does."""

    @property
    def name(self) -> str:
        return self.label or self.agent

    def __str__(self) -> str:
        return f"{self.name} with seed {self.seed}"

    def make_env(self) -> Env:
        if self.registration:
            gymnasium.registry[self.registration.id] = self.registration
        return make_env(self.env, **self.env_arguments)

    def make_agent(self, saved: Saved | None = None) -> Agent:
        kind = agent_class(self.agent)
        if saved is None:
            agent = kind(self.make_env(), seed=self.seed, **self.settings)
            if self.prepare:
                self.prepare(agent)
        else:
            functions = {name: value for name, value in self.settings.items() if callable(value)}
            agent = kind.from_saved(saved, self.make_env(), **functions)
        agent.make_twin = self.make_env
        return agent

    def evaluations(self) -> Evaluate:
        return Evaluate(self.marks, None, self.episodes, _EVALUATION_SEEDS + self.seed)


class Run(NamedTuple):
    """A trial's learning curve and, if it was kept, its agent."""

    trial: Trial
    curve: list[Point]
    saved: Saved | None = None

    @property
    def final(self) -> float:
        return self.curve[-1].score

    def steps_to(self, score: float) -> float:
        """When an evaluation first reached `score`; ∞ if none did."""
        return next((point.steps for point in self.curve if point.score >= score), np.inf)

    def convergence_steps(self) -> float:
        """When 90% of this run's own gain was first reached; ∞ if it gained nothing."""
        first = self.curve[0].score
        return self.steps_to(first + 0.9 * (self.final - first)) if self.final > first else np.inf


def train(
    agent: Agent,
    evaluations: Evaluate,
    others: Sequence[Callback] = (),
    stop_at: float | None = None,
    bar: bool = False,
) -> None:
    """Bring `agent` from wherever it is to the evaluations' last mark or the score `stop_at`."""
    assert evaluations.marks
    if agent.steps == evaluations.marks[0] and not evaluations.curve:
        evaluations(agent)
    early_stop = EarlyStop(evaluations, stop_at)
    if not early_stop(agent):
        agent.learn(
            max(evaluations.marks[-1] - agent.steps, 0), bar, [evaluations, *others, early_stop]
        )


def run_trial(trial: Trial, keep: bool = True, saved: Saved | None = None) -> Run:
    agent, evaluations = trial.make_agent(saved), trial.evaluations()
    train(agent, evaluations, stop_at=trial.stop_at)
    if trial.final_episodes:
        evaluations.curve.pop()
        evaluations.episodes = trial.final_episodes
        evaluations(agent)
    return Run(trial, evaluations.curve, to_saved(agent) if keep else None)


def rehearse(trials: Sequence[Trial]) -> dict[str, Agent]:
    """Meet bad settings, and compile, once and here rather than in every worker."""
    agents = {name: trial.make_agent() for name, trial in {t.name: t for t in trials}.items()}
    for agent in agents.values():
        Evaluate(1, episodes=1, max_steps=2)(agent.learn(2))
    return agents
