"""The flat policy: update the state, then sample the actor. Nothing else produces behaviour."""

import numpy as np

from habitus.control.actor_critic import ActorCritic
from habitus.control.chooser import NO_ACTION
from habitus.control.exploration import Explorer, greedy
from habitus.control.settings import ActorCriticSettings
from habitus.core.jit import kernel
from habitus.core.part import Array, Part
from habitus.core.random import Random
from habitus.core.snapshot import require_within
from habitus.features.basis import Basis, copy_features
from habitus.habits.predictive import PredictiveState


class FlatPolicy(Part):
    """The state machine of `Opaca`, and the part of the engine that acts."""

    saved = ("x", "x_last", "allowed", "allowed_last", "action", "chance", "least_chances")

    def __init__(
        self,
        basis: Basis,
        state: PredictiveState,
        mask: Array,
        settings: ActorCriticSettings,
        random: Random,
    ) -> None:
        self.basis, self.state, self.mask, self.random = basis, state, mask, random
        self.learner, self.gamma = ActorCritic(basis, len(mask), settings), settings.gamma
        self.explorer = Explorer(len(mask), settings.epsilon, 1.0, False)
        self.x, self.x_last, self.x_spare = (basis.blank() for _ in range(3))
        self.allowed, self.allowed_last = mask.copy(), mask.copy()
        self.action, self.chance, self.least_chances = 0, 1.0, np.ones(len(mask))
        self.memory_size = len(state.memory)

    def restored(self) -> None:
        self.basis.require_valid(np.stack([self.x, self.x_last]))
        require_within("the last action", self.action, 0, len(self.mask))

    @kernel
    def start(self, reading: Array) -> int:
        self.perceive(reading, True)
        return self.choose()

    @kernel
    def step(self, reading: Array, reward: float, terminated: bool, truncated: bool) -> int:
        self.perceive(reading, False)
        self.learn(reward, terminated)
        return NO_ACTION if terminated or truncated else self.choose()

    @kernel
    def probability(self) -> float:
        return self.chance

    @kernel
    def act(self, reading: Array, memory: Array, deterministic: bool, random: Random) -> int:
        self.update_state(reading, memory, self.x_spare, False)
        self.learner.prefer(self.x_spare, self.mask)
        logits = self.learner.logits
        action = greedy(logits) if deterministic else self.explorer.choose(logits, random)
        self.state.note(action, memory)
        return action

    @kernel
    def update_state(self, reading: Array, memory: Array, x: Array, learning: bool) -> None:
        self.state.feed(memory, reading)
        self.basis.encode(reading, x, learning)
        self.state.predict(x, memory)

    @kernel
    def perceive(self, reading: Array, starting: bool) -> None:
        self.state.age(starting)
        copy_features(self.x, self.x_last)
        for action in range(len(self.mask)):
            self.allowed_last[action] = self.allowed[action]
            self.allowed[action] = self.mask[action]
        self.update_state(reading, self.state.memory, self.x, True)

    @kernel
    def learn(self, reward: float, terminated: bool) -> None:
        learner, discount = self.learner, 0.0 if terminated else self.gamma
        learner.look(self.x_last, self.allowed_last)
        learner.learn(self.x_last, self.action, reward, discount, self.x)
        learner.improve(self.x_last, learner.actor_step)

    @kernel
    def choose(self) -> int:
        self.learner.prefer(self.x, self.allowed)
        action = self.explorer.choose(self.learner.logits, self.random)
        self.commit(action, self.explorer.policy[action], self.explorer.policy)
        return action

    @kernel
    def commit(self, action: int, chance: float, least_chances: Array) -> None:
        """Note the action taken, whoever chose it, and lower bounds on every action's chance."""
        self.action, self.chance = action, chance
        for other in range(len(least_chances)):
            self.least_chances[other] = least_chances[other]
        self.state.note(action, self.state.memory)
