"""A habit that is OPACA's actor: by itself, and with Dyna planning through option models."""

from habitus.control.actor_critic import ActorCritic, V
from habitus.control.chooser import NO_ACTION
from habitus.control.exploration import Explorer, greedy
from habitus.control.settings import ActorCriticSettings
from habitus.control.usual import UsualReward
from habitus.core.jit import kernel
from habitus.core.part import Array, Part, Sections, ignore
from habitus.core.random import Random
from habitus.planning.dyna import Dyna
from habitus.planning.state import State


class FlatPolicy(Part):
    """The state machine of `Opaca`: update the state, learn, and sample the actor."""

    def __init__(self, state: State, settings: ActorCriticSettings, random: Random) -> None:
        self.state, self.random, self.gamma = state, random, settings.gamma
        self.learner = ActorCritic(state.basis, len(state.mask), settings)
        self.explorer = Explorer(len(state.mask), settings.epsilon, 1.0, False)
        self.memory_size = len(state.predictive.memory)

    def owns(self) -> Sections:
        return {self.random: "random", self.state: "state", self.learner: "habit"}

    def size(self) -> int:
        return self.state.basis.size() * (len(self.learner.policy) + len(self.learner.gradient))

    @kernel
    def start(self, reading: Array) -> int:
        self.state.update(reading, True)
        return self.choose()

    @kernel
    def step(self, reading: Array, reward: float, terminated: bool, truncated: bool) -> int:
        self.state.update(reading, False)
        self.learn(reward, terminated)
        return NO_ACTION if terminated or truncated else self.choose()

    @kernel
    def probability(self) -> float:
        return self.state.probability

    @kernel
    def act(self, reading: Array, memory: Array, deterministic: bool, random: Random) -> int:
        state, logits = self.state, self.learner.logits
        state.encode(reading, memory, state.x_spare, False)
        self.learner.prefer(state.x_spare, state.mask)
        action = greedy(logits) if deterministic else self.explorer.choose(logits, random)
        state.predictive.note(action, memory)
        return action

    @kernel
    def learn(self, reward: float, terminated: bool) -> None:
        state, learner, discount = self.state, self.learner, 0.0 if terminated else self.gamma
        learner.look(state.x_last, state.allowed_last)
        learner.learn(state.x_last, state.action, reward, discount, state.x)
        learner.improve(state.x_last, learner.actor_step)

    @kernel
    def choose(self) -> int:
        self.learner.prefer(self.state.x, self.state.allowed)
        action = self.explorer.choose(self.learner.logits, self.random)
        self.state.commit(action, self.explorer.policy[action], self.explorer.policy)
        return action

    @kernel
    def commit(self, action: int, probability: float, least: Array) -> None:
        self.state.commit(action, probability, least)


class ActorHabit(Part):
    def __init__(self, policy: FlatPolicy, planner: Dyna) -> None:
        self.policy, self.planner, self.usual = policy, planner, UsualReward()
        self.memory_size, self.exact = policy.memory_size, False

    def owns(self) -> Sections:
        return {self.policy.learner: "", self.planner: "dyna", self.usual: "usual"}

    start = trust = ignore

    @kernel
    def learn(self, reading: Array, reward: float, terminated: bool) -> bool:
        self.planner.measure(reward)
        self.usual.note(reward, terminated)
        if self.policy.learner.step_size:
            self.policy.learn(reward, terminated)
        vanished = self.planner.observe(self.policy.state, reward, terminated)
        self.usual.informed &= not vanished
        return vanished

    @kernel
    def plan(self, reward: float, terminated: bool, truncated: bool) -> None:
        self.planner.remember(self.policy.state, reward, terminated)
        if not (terminated or truncated):  # The next episode's start spends this step's budget.
            self.planner.step()

    @kernel
    def think(self, look_aheads: int) -> None:
        self.planner.spend(float(look_aheads))

    @kernel
    def follow(self, advice: Array, for_reward: bool) -> None:
        self.policy.learner.imitate(self.policy.state.x, self.policy.state.allowed, advice)

    @kernel
    def choose(self) -> int:
        return self.policy.choose()

    @kernel
    def commit(self, action: int, probability: float, least: Array) -> None:
        self.policy.commit(action, probability, least)

    @kernel
    def probability(self) -> float:
        return self.policy.probability()

    @kernel
    def value(self) -> float:
        return self.policy.learner.critic.value(self.policy.state.x, V)

    @kernel
    def knows(self, reading: Array) -> bool:
        state = self.policy.state
        state.basis.encode(reading, state.x_spare, False)
        return self.usual.informed and self.policy.learner.critic.value(state.x_spare, V) != 0

    @kernel
    def act(self, reading: Array, memory: Array, deterministic: bool, random: Random) -> int:
        return self.policy.act(reading, memory, deterministic, random)
