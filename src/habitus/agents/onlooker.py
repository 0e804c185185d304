"""A horde that watches an agent train, and learns what other policies would have led to."""

from collections.abc import Callable, Sequence
from operator import attrgetter
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from habitus.agents.agent import Agent
from habitus.agents.drivers import Transition
from habitus.agents.wiring import Wiring
from habitus.core.errors import InputError
from habitus.core.part import Array
from habitus.features.choice import choose_coding, suitable_approximator
from habitus.features.reader import Observation
from habitus.features.tiles import Tiles, Tiling, one_hot, tilings
from habitus.horde.horde import Horde
from habitus.horde.question import Question

Policy = int | Sequence[float] | Callable[[Observation], ArrayLike] | None
"""An action, each action's probability, or a function of the observation that returns either.
`None` is whatever the agent does."""

Signals = Sequence[Callable[[Transition], ArrayLike]]

REWARD = (attrgetter("reward"),)

_LARGEST_TABLE = 30_000


class Onlooker:
    """From now on, teaches `horde` from each of the agent's training steps.

    Args:
        agent: The agent to watch. It then trains through the Python driver.
        horde: The horde to teach. Each of its questions needs a `gamma` or a `rate`.
        features: Turns an observation into the horde's x.
        policies: The target policy of each question: an action, each action's probability, a
            function of the observation that returns either, or `None` for the agent's own.
        signals: Functions of a `Transition`, whose answers together are the horde's signals.
    """

    def __init__(
        self,
        agent: Agent,
        horde: Horde,
        features: Callable[[Observation], ArrayLike],
        policies: Sequence[Policy] | None = None,
        signals: Signals = REWARD,
    ) -> None:
        count = len(horde.questions)
        policies = [None] * count if policies is None else policies
        if not isinstance(policies, Sequence | np.ndarray) or len(policies) != count:
            raise InputError(f"policies must be a list of {count}: one for each question.")
        if any(each.gamma is None and each.rate is None for each in horde.questions):
            raise InputError("An agent's steps give no discount, so each question needs its own.")
        self.horde, self.features, self.signals = horde, features, _checked(signals)
        self._actions, self._agent = agent.wiring.actions, agent
        self._dt = 1.0 if any(each.rate is not None for each in horde.questions) else None
        self._follows_agent = np.array([policy is None for policy in policies])
        self._functions = [(row, each) for row, each in enumerate(policies) if callable(each)]
        self._probabilities = np.zeros((count, len(self._actions)))
        for row, policy in enumerate(policies):
            if policy is not None and not callable(policy):
                self._set_policy(row, policy)
        agent.watchers.append(self)

    def __call__(self, step: Transition) -> None:
        for row, function in self._functions:
            self._set_policy(row, function(step.observation))
        pi = self._probabilities[:, step.action - self._actions.start]
        pi = np.where(self._follows_agent, step.probability, pi)
        self.horde.update(
            np.array(self.features(step.observation)),  # The function may reuse its buffer.
            np.hstack([signal(step) for signal in self.signals]),
            self.features(step.next_observation),
            rho=pi / step.probability,
            pi=np.minimum(pi, 1),
            terminated=step.terminated,
            truncated=step.truncated,
            dt=self._dt,
        )

    def predict(self, observation: Observation) -> Array:
        """The answers for `observation`, in shape (questions, signals)."""
        with self._agent._lock:  # Training uses the same features.
            return self.horde.predict(self.features(observation))

    def _set_policy(self, row: int, choice: ArrayLike) -> None:
        actions, given = self._actions, np.asarray(choice)
        if given.dtype.kind in "iu" and given.shape == () and int(given) in actions:
            given = np.array(actions) == given
        if not (
            given.dtype.kind in "biuf"
            and given.shape == (len(actions),)
            and given.min() >= 0
            and abs(given.sum() - 1) < 1e-4
        ):
            raise InputError(
                f"Policy {row} gave {choice!r}. Give an action from {actions[0]} to {actions[-1]}, "
                f"or {len(actions)} probabilities that sum to 1."
            )
        self._probabilities[row] = given


def attach_horde(
    agent: Agent,
    questions: Sequence[Question],
    policies: Sequence[Policy] | None = None,
    signals: Signals = REWARD,
    fields: Sequence[str] | None = None,
    **options: Any,
) -> Onlooker:
    """An `Onlooker` with a new horde, whose features are made from the observation.

    Args:
        agent: The agent to watch.
        questions: What to learn. Each needs a `gamma` or a `rate`.
        policies: The target policy of each question, as in `Onlooker`; by default the agent's.
        signals: Functions from a `Transition` to one number; by default the reward.
        fields: The parts of the observation to use; by default all.
        options: Further keywords for `Horde`.
    """
    features = _ObservationFeatures(agent, fields)
    horde = Horde(features.tiles.size, len(_checked(signals)), questions, sparse=True, **options)
    return Onlooker(agent, horde, features, policies, signals)


def _checked(signals: Signals) -> Signals:
    if not (isinstance(signals, Sequence) and signals and all(map(callable, signals))):
        raise InputError("signals must be a list of functions, each of a habitus.Transition.")
    return signals


class _ObservationFeatures:
    """A table if there are few states, joint tiles for a few reals, else each column alone."""

    def __init__(self, agent: Agent, fields: Sequence[str] | None) -> None:
        wiring = Wiring(agent.wiring.observed, [], agent.wiring.actions)
        columns, view = wiring.columns, wiring.view("features", fields)
        reals = view[columns.kinds[view] == "real"]
        with np.errstate(over="ignore"):
            states = np.prod(columns.high[view] - columns.low[view] + 1)
        if suitable_approximator(columns, view) == "linear":
            self.tiles = choose_coding(columns, view, 1, tiled=True).tiles
        elif not len(reals) and states <= _LARGEST_TABLE:
            self.tiles = Tiles(columns, [Tiling(list(view))])
        else:
            grids = [grid for real in reals[:, None] for grid in tilings(real, 4, 6)]
            self.tiles = Tiles(columns, grids + one_hot(np.setdiff1d(view, reals)))
        self.reader, self.interaction, self.scaled_at = wiring.connect({}), agent.interaction, -1

    def __call__(self, observation: Observation) -> Array:
        self.reader.read(observation, None, False)
        active = np.empty(len(self.tiles.sizes), np.int64)
        # Unbounded columns learn their scale from training, and not from what is asked later.
        last, self.scaled_at = self.scaled_at, self.interaction.steps
        self.tiles.apply(self.reader.percept.reading, active, last != self.scaled_at)
        return active
