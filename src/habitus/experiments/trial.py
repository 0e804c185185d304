"""One agent trained with one seed: the unit that runs here, on another core or on a cluster."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, nullcontext
from dataclasses import dataclass, field, replace
from itertools import takewhile
from typing import Any, NamedTuple

import gymnasium
import numpy as np
from gymnasium.envs.registration import EnvSpec

from habitus.agents.agent import Agent
from habitus.agents.callbacks import Callback, EarlyStop, Evaluate, Point
from habitus.agents.environments import SPARE_SEED, Env, make_env, registration_of
from habitus.agents.registry import agent_class
from habitus.agents.saving import to_saved
from habitus.core.errors import InputError
from habitus.core.files import Saved
from habitus.experiments.seeding import seeded_globals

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

    def make_env(self, **arguments: object) -> Env:
        """The same one each time, even if it draws its layout from a global generator."""
        if self.registration:
            gymnasium.registry[self.registration.id] = self.registration
        registration_of(self.env)  # Only a process's first run imports it, so not under the seed.
        with seeded_globals(self.seed):
            env = make_env(self.env, **{**self.env_arguments, **arguments})
        env.unwrapped.action_space.seed(self.seed)
        env.unwrapped.observation_space.seed(self.seed)
        return env

    def make_agent(self, saved: Saved | None = None, env: Env | None = None) -> Agent:
        """Only a built-in world needs no closing: for any other, use `open_agent`."""
        kind, env = agent_class(self.agent), self.make_env() if env is None else env
        if saved is None:
            agent = kind(env, seed=self.seed, **self.settings)
            if self.prepare:
                self.prepare(agent)
        else:
            functions = {name: value for name, value in self.settings.items() if callable(value)}
            agent = kind.from_saved(saved, env, **functions)
        agent.make_twin = self.make_env
        return agent

    @contextmanager
    def open_agent(self, saved: Saved | None = None, env: Env | None = None) -> Iterator[Agent]:
        """An agent for one block, after which every environment but the given `env` is closed."""
        with (
            self.make_env() if env is None else nullcontext(env) as made,
            closing(self.make_agent(saved, made)) as agent,
            seeded_globals(self.seed + agent.steps),
        ):
            yield agent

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

    def rise_steps(self) -> float:
        """When 90% of this run's own gain was first reached; ∞ if it gained nothing."""
        return self.steps_to(self._nearly_final())

    def convergence_steps(self) -> float:
        """From when on every evaluation kept 90% of the run's gain; ∞ if it gained nothing."""
        least = self._nearly_final()
        kept = takewhile(lambda point: point.score >= least, reversed(self.curve))
        return min((point.steps for point in kept), default=np.inf)

    def _nearly_final(self) -> float:
        gain = self.final - self.curve[0].score
        return self.final - 0.1 * gain if gain > 0 else np.inf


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
    evaluations = trial.evaluations()
    with trial.open_agent(saved) as agent:
        train(agent, evaluations, stop_at=trial.stop_at)
        if trial.final_episodes:
            evaluations.curve.pop()
            evaluations.episodes = trial.final_episodes
            evaluations(agent)
        return Run(trial, evaluations.curve, to_saved(agent) if keep else None)


def rehearse(trials: Sequence[Trial], env: Env | None = None) -> dict[str, Agent]:
    """Meet bad settings, and compile, once and here rather than in every worker."""
    agents = {}
    for name, trial in {trial.name: trial for trial in trials}.items():
        try:
            with replace(trial, seed=SPARE_SEED).open_agent(env=env) as agent:
                agent.make_twin = None
                Evaluate(1, episodes=1, seed=SPARE_SEED, max_steps=2)(agent.learn(2))
        except InputError as error:
            if not trial.label:
                raise
            raise InputError(f"In the variant {name!r}: {error}") from error
        agents[name] = agent
    return agents
