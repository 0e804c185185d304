"""Things to do at intervals while an agent learns: `agent.learn(steps, callbacks=[...])`."""

import time
import weakref
from collections.abc import Sequence
from functools import cached_property
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple

from habitus.agents.agent import Agent
from habitus.agents.environments import Env
from habitus.agents.evaluation import Evaluation, evaluate
from habitus.core.errors import missing_extra, whole_number
from habitus.core.files import FilePath


class Callback:
    """Called whenever the agent's step count is a multiple of `every`, or is one of a list.

    A subclass writes `__call__`.
    """

    def __init__(self, every: int | Sequence[int]) -> None:
        self.marks = sorted(every) if isinstance(every, Sequence) else None
        self.every = 0 if self.marks is not None else whole_number("every", every, 1)

    def due_after(self, steps: int) -> float:
        """The first step count after `steps` at which to be called; ∞ if there is none."""
        if self.marks is None:
            return (steps // self.every + 1) * self.every
        return next((mark for mark in self.marks if mark > steps), float("inf"))

    def __call__(self, agent: Agent) -> bool | None:
        """Return True to end this call of `learn`."""
        raise NotImplementedError


class Point(NamedTuple):
    """A point of a learning curve. `seconds` counts training alone."""

    steps: int
    seconds: float
    score: float


class Evaluate(Callback):
    """Builds a learning `curve`, on the same episodes each time.

    `every` is an interval in steps, or a list of step counts. The rest are as in `evaluate`.
    """

    def __init__(
        self,
        every: int | Sequence[int],
        env: str | Env | None = None,
        episodes: int = 20,
        seed: int = 0,
        max_steps: int | None = None,
    ) -> None:
        super().__init__(every)
        self.env, self.episodes, self.seed, self.max_steps = env, episodes, seed, max_steps
        self.curve: list[Point] = []
        self.latest: Evaluation | None = None

    def __call__(self, agent: Agent) -> None:
        self.latest = evaluate(agent, self.env, self.episodes, self.seed, max_steps=self.max_steps)
        self.curve.append(Point(agent.steps, agent.seconds, self.latest.score))


class Checkpoint(Callback):
    """Saves the agent to `path`, which is always a whole file, whenever the process dies.

    `every` is an interval in steps, or a list of step counts.
    """

    def __init__(self, every: int | Sequence[int], path: FilePath) -> None:
        super().__init__(every)
        self.path = path

    def __call__(self, agent: Agent) -> None:
        agent.save(self.path)


class EarlyStop(Callback):
    """Ends `learn` early.

    Args:
        evaluations: The callback whose scores decide. List it before this one.
        score: Stop at an evaluation that reaches this.
        patience: Stop after this many evaluations with no new best.
    """

    def __init__(
        self, evaluations: Evaluate, score: float | None = None, patience: int | None = None
    ) -> None:
        super().__init__(evaluations.marks or evaluations.every)
        self.curve, self.score, self.patience = evaluations.curve, score, patience

    def __call__(self, agent: Agent) -> bool:
        scores = [point.score for point in self.curve]
        if not scores:
            return False
        since_best = len(scores) - 1 - scores.index(max(scores))
        reached = self.score is not None and scores[-1] >= self.score
        return reached or (self.patience is not None and since_best >= self.patience)


class TensorBoard(Callback):
    """Logs each evaluation, under Stable-Baselines3's tags.

    Args:
        evaluations: The callback whose results to log. List it before this one.
        folder: Where to write the event file.
    """

    def __init__(self, evaluations: Evaluate, folder: FilePath) -> None:
        super().__init__(evaluations.marks or evaluations.every)
        if not find_spec("tensorboardX"):
            raise missing_extra("tensorboard")
        self.evaluations, self.folder = evaluations, Path(folder)

    @cached_property
    def _writer(self) -> Any:
        """Unlike `SummaryWriter`, it has no queue in which a killed run would lose points."""
        from tensorboardX.event_file_writer import EventsWriter

        self.folder.mkdir(parents=True, exist_ok=True)
        # Without the suffix, a writer would overwrite any other of the same second.
        writer = EventsWriter(str(self.folder / "events"), f".{time.time_ns()}")
        weakref.finalize(self, writer.close)
        return writer

    def __call__(self, agent: Agent) -> None:
        from tensorboardX.proto.event_pb2 import Event

        scalars = {"time/fps": agent.steps / agent.seconds} if agent.seconds else {}
        if agent.interaction.episodes:
            scalars["rollout/ep_rew_mean"] = agent.interaction.recent_return
            scalars["rollout/ep_len_mean"] = agent.interaction.recent_length
        if latest := self.evaluations.latest:
            scalars["eval/mean_reward"] = latest.returns.mean()
            scalars["eval/mean_ep_length"] = latest.lengths.mean()
            scalars["eval/score"] = latest.score
        event = Event(wall_time=time.time(), step=agent.steps)
        for tag, value in scalars.items():
            event.summary.value.add(tag=tag, simple_value=value)
        self._writer.write_event(event)
        self._writer.flush()
