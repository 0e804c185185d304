"""Other people's agents, set up for the benchmarks."""

import random

import numpy as np
from measure import seconds, steady_rate


def bare_rate(env):
    """Random actions and no learning."""
    env.reset(seed=0)

    def run(steps):
        for action in np.random.default_rng(0).integers(env.action_space.n, size=steps).tolist():
            _, _, terminated, truncated, _ = env.step(action)
            if terminated or truncated:
                env.reset()

    return steady_rate(run)


def dqn(env, **settings):
    """Stable-Baselines3's, on one core. By default it keeps its own settings, but for a memory
    as long as ours."""
    import torch
    from gymnasium import spaces, wrappers
    from stable_baselines3 import DQN

    torch.set_num_threads(1)
    if isinstance(env.observation_space, spaces.Dict):
        env = wrappers.FlattenObservation(env)
    return DQN("MlpPolicy", env, seed=0, device="cpu", **{"buffer_size": 100_000} | settings)


def dqn_rate(env):
    model = dqn(env).learn(200)
    return steady_rate(lambda steps: model.learn(steps, reset_num_timesteps=False), 0.3)


def simpleoptions_rate(world, options=(), slip=0.0):
    """Its intra-option Q-learning, walking to a world's goal on a bare Python table of moves.

    That is its lightest load: there is no Gymnasium, observation or object to carry.
    """
    from simpleoptions import BaseEnvironment, OptionAgent, PrimitiveOption

    core = world.core
    moves, goal, starts = (x.tolist() for x in (core.floor.moves, core.on_target, core.starts))
    starts = [state for state in starts if not goal[state]]

    class Walk(BaseEnvironment):
        def reset(self, state=None):
            self.current_state = random.choice(starts)
            return self.current_state

        def step(self, action, state=None):
            if random.random() < slip:
                action = (action + random.randrange(1, 4)) % 4
            state = self.current_state = moves[self.current_state][action]
            return state, float(goal[state]), goal[state], {}

        def get_state_space(self):
            return range(len(moves))

        def get_available_actions(self, state=None):
            return range(4)

        def is_state_terminal(self, state=None):
            return goal[self.current_state if state is None else state]

        get_action_space = get_available_actions
        render = close = get_initial_states = get_successors = None

    env = Walk()
    env.set_options([*(PrimitiveOption(action, env) for action in range(4)), *options])
    agent = OptionAgent(env, gamma=0.9)
    steps = 100_000  # Enough to hide the fixed cost of a call.
    return steps / seconds(lambda: agent.run_agent(1, steps, verbose_logging=False))
