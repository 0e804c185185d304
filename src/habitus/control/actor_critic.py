"""OPACA, Sutton's off-policy actor-critic-advantage algorithm. It needs no importance ratios.

With φ(s, a) = x(s) in action a's place, the compatible features are ψ(s, a) = x(s) ⊗ (eₐ − π), so
an advantage is one action's w·x less the mean of them all under π.
"""

import math

import numpy as np

from habitus.approximators.sparse_linear import SparseLinear
from habitus.control.exploration import decay, highest, normalise
from habitus.control.rules import LARGEST_VALUE
from habitus.control.settings import ActorCriticSettings
from habitus.core.errors import DivergenceError
from habitus.core.jit import kernel
from habitus.core.part import Array, Part, Sections
from habitus.core.snapshot import require_within
from habitus.features.basis import Basis, squared_length

V, W = 0, 1
"""The critic's outputs: v·x, and from `W` on each action's w·x."""

LOGIT_RANGE = 10.0
"""No action falls further than this behind the best, so the actor can always change its mind."""

_FADED = 1e-200


@kernel
def softmax(logits: Array, policy: Array) -> None:
    best = highest(logits)
    for action in range(len(policy)):
        policy[action] = decay(best - logits[action])
    normalise(policy)


class ActorCritic(Part):
    """`look` at a state, then `learn` from a transition out of it and `improve` the actor there."""

    saved = ("norm", "fade")

    def __init__(self, basis: Basis, actions: int, settings: ActorCriticSettings) -> None:
        self.corrected = settings.rule == "corrected" and not basis.tabular  # A table is stable.
        self.actor, self.critic = SparseLinear(basis, actions), SparseLinear(basis, W + actions)
        self.helpers = SparseLinear(basis, (W + actions) * self.corrected)
        self.fade = 1.0
        """The helpers h are this times their cells, so that decaying them all costs nothing."""
        self.step_size, self.actor_step = settings.step_size or 0.0, settings.actor_step
        self.settling = (settings.settling if basis.tabular else None) or math.inf
        self.visits, self.norm = SparseLinear(basis, 1), 1e-9
        # What `look` found. A masked action's logit is −∞.
        self.logits, self.policy, self.advantages, self.moves = np.zeros((4, actions))
        self.value = 0.0
        self.gradient = np.ones(W + actions)

    def owns(self) -> Sections:
        return {
            self.actor: "actor",
            self.critic: "critic",
            self.helpers: "helpers",
            self.visits: "visits",
        }

    def restored(self) -> None:
        require_within("the largest x·x", self.norm, 1e-9, np.inf)
        require_within("the helpers' decay", self.fade, _FADED, 2)

    @kernel
    def prefer(self, x: Array, mask: Array) -> None:
        """Fill `logits`. This is all that acting needs."""
        for action in range(len(mask)):
            self.logits[action] = self.actor.value(x, action) if mask[action] else -math.inf

    @kernel
    def look(self, x: Array, mask: Array) -> None:
        """Find π(s, ·), V(s) and A(s, ·)."""
        self.prefer(x, mask)
        softmax(self.logits, self.policy)
        self.appraise(x)

    @kernel
    def appraise(self, x: Array) -> None:
        """Read V(s) and A(s, ·) again after they changed."""
        advantages, mean = self.advantages, 0.0
        for action in range(len(advantages)):
            advantages[action] = self.critic.value(x, W + action)
            mean += self.policy[action] * advantages[action]
        for action in range(len(advantages)):
            advantages[action] -= mean
        self.value = self.critic.value(x, V)

    @kernel
    def learn(self, x: Array, action: int, reward: float, discount: float, x_next: Array) -> None:
        """The slides' rule: v += αδf and w += αδψ, with δ = r + γV(s′) − V(s) − A(s, a)."""
        target = reward + discount * self.critic.value(x_next, V)
        delta = target - self.value - self.advantages[action]
        if not abs(delta) < LARGEST_VALUE:
            raise DivergenceError("The critic diverged. Lower step_size, or use rule='corrected'.")
        for other in range(len(self.policy)):
            self.gradient[W + other] = (other == action) - self.policy[other]
        self.norm = max(self.norm, squared_length(x))
        alpha = self.step_size / self.norm
        if self.settling < math.inf:
            alpha /= math.sqrt(1 + self.visits.value(x, 0) / self.settling)
            self.visits.add(x, 0, 1.0)
        self.critic.add_outer(x, self.gradient, alpha * delta)
        if self.corrected:
            self._correct(x, delta, discount, x_next, alpha)
        self.appraise(x)

    @kernel
    def _correct(
        self, x: Array, delta: float, discount: float, x_next: Array, alpha: float
    ) -> None:
        """TDRC (Ghiassian et al., 2020) on the features (f, ψ), whose successor is (f′, 0)."""
        expected = 0.0
        for output in range(len(self.gradient)):
            expected += self.gradient[output] * self.fade * self.helpers.value(x, output)
        self.critic.add(x_next, V, -alpha * discount * expected)
        self.fade *= 1 - min(alpha, self.step_size)
        self.helpers.add_outer(x, self.gradient, alpha * (delta - expected) / self.fade)
        if self.fade < _FADED:
            for row in self.helpers.cells:
                for output in range(len(row)):
                    row[output] *= self.fade
            self.fade = 1.0

    @kernel
    def fit(self, x: Array, deltas: Array, share: float) -> None:
        """Take `share` of each action's δ into V(s) + A(s, a), leaving the other actions' alone."""
        share /= max(squared_length(x), 1e-9)
        for action in range(len(deltas)):
            self.critic.add(x, W + action, share * deltas[action])
            self.critic.add(x, V, share * deltas[action] * self.policy[action])
        self.appraise(x)

    @kernel
    def improve(self, x: Array, step: float) -> None:
        """Follow the natural gradient, which is A(s, ·), scaled so the best action gains `step`."""
        logits, advantages, moves = self.logits, self.advantages, self.moves
        best = 0.0
        for action in range(len(logits)):
            if logits[action] > -math.inf:
                best = max(best, advantages[action])
        if not (step and best):
            return
        for action in range(len(logits)):
            moves[action] = logits[action] + step * max(advantages[action] / best, -1.0)
        self._move(x)

    @kernel
    def imitate(self, x: Array, mask: Array, policy: Array) -> None:
        """Make π(s, ·) equal to `policy`."""
        self.look(x, mask)
        for action in range(len(policy)):
            self.moves[action] = math.log(policy[action] + 1e-30) if mask[action] else -math.inf
        self._move(x)

    @kernel
    def _move(self, x: Array) -> None:
        """Change the logits to `moves`."""
        logits, moves = self.logits, self.moves
        top, share = highest(moves), 1 / max(squared_length(x), 1e-9)
        for action in range(len(logits)):
            if logits[action] > -math.inf:
                logit = max(moves[action] - top, -LOGIT_RANGE)
                self.actor.add(x, action, share * (logit - logits[action]))
                logits[action] = logit
        # A is measured from π's mean, so V takes up the change: V + A must stay as it was.
        softmax(logits, self.policy)
        gain = 0.0
        for action in range(len(logits)):
            gain += self.policy[action] * self.advantages[action]
        self.critic.add(x, V, share * gain)
        self.value += gain
