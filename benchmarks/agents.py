"""Training speed on one core, as ratios to peers in the same run.

    python benchmarks/agents.py [worlds] [gymnasium] [learning]

`worlds` sets the compiled worlds beside simpleoptions; `gymnasium` sets `learn` beside the bare
environment and Stable-Baselines3's DQN; `learning` times a whole run beside the zoo's settings.
"""

import random
import sys
import time

import gymnasium
import numpy as np

import habitus


def rate(run, steps, repeats=3):
    """Steps a second in the best of a few runs, after one that warms up."""
    run(steps // 4)
    return steps / min(seconds(lambda: run(steps)) for _ in range(repeats))


def seconds(run):
    began = time.perf_counter()
    run()
    return time.perf_counter() - began


def bare(name):
    env = gymnasium.make(name)
    env.reset(seed=0)

    def run(steps):
        for action in np.random.default_rng(0).integers(env.action_space.n, size=steps).tolist():
            _, _, terminated, truncated, _ = env.step(action)
            if terminated or truncated:
                env.reset()

    return run


def simpleoptions_on_taxi():
    """Its option learner with primitive options only, reading Taxi's table: its lightest load."""
    from simpleoptions import BaseEnvironment, OptionAgent, PrimitiveOption

    taxi = gymnasium.make("Taxi-v4").unwrapped
    starts = np.flatnonzero(taxi.initial_state_distrib).tolist()
    ends = {to for row in taxi.P.values() for ((_, to, _, done),) in row.values() if done}

    class Taxi(BaseEnvironment):
        def reset(self, state=None):
            self.current_state = random.choice(starts) if state is None else state
            return self.current_state

        def step(self, action, state=None):
            ((_, self.current_state, reward, done),) = taxi.P[self.current_state][action]
            return self.current_state, reward, done, {}

        def get_state_space(self):
            return set(taxi.P)

        def get_action_space(self):
            return set(range(6))

        def get_available_actions(self, state=None):
            return [] if self.is_state_terminal(state) else list(range(6))

        def is_state_terminal(self, state=None):
            return (self.current_state if state is None else state) in ends

        def get_initial_states(self):
            return starts

        def get_successors(self, state=None, actions=None):
            return [taxi.P[state][action][0][1] for action in actions or range(6)]

        def render(self, mode="human"):
            pass

        close = render

    env = Taxi()
    env.set_options([PrimitiveOption(action, env) for action in range(6)])
    agent = OptionAgent(env)
    return lambda steps: agent.run_agent(1, steps, verbose_logging=False)


def worlds():
    peer = rate(simpleoptions_on_taxi(), 20_000)
    print(f"simpleoptions on Taxi: {peer:,.0f} steps/s")
    for name, world, steps in [
        ("habs-2007", "maze", 1_000_000),
        ("habs-2007", "cleaner", 500_000),
        ("flat", "maze", 2_000_000),
        ("flat-sweeping", "maze", 500_000),
        ("flat", "cleaner", 200_000),
        ("habs", "maze", 50_000),
        ("habs", "cleaner", 20_000),
    ]:
        ours = rate(habitus.make_agent(name, world).learn, steps)
        print(f"{name} in the {world}: {ours:,.0f} steps/s, {ours / peer:.1f}x")


def where_and_cargo(state):
    return state // 200, state // 20 % 5 // 2, state // 4 % 5 == 4


def valley_part(observation):
    return int(observation[0] // 0.3), int(observation[1] > 0)


def gymnasium_tasks():
    from stable_baselines3 import DQN

    for task, abstraction in (("Taxi-v4", where_and_cargo), ("MountainCar-v0", valley_part)):
        dqn = DQN("MlpPolicy", task, learning_starts=100, device="cpu")
        peer = rate(lambda steps, dqn=dqn: dqn.learn(steps, reset_num_timesteps=False), 2000)
        print(f"{task}: DQN {peer:,.0f} steps/s")
        for agent in (
            habitus.Flat(task),
            habitus.Habs2007(task, abstraction=abstraction),
            habitus.Habs(task, abstraction=abstraction),
        ):
            alone, ours = rate(bare(task), 30_000), rate(agent.learn, 30_000)
            print(
                f"  {agent.name}: {ours:,.0f} steps/s, {ours / peer:.0f}x DQN, "
                f"{ours / alone:.2f} of the bare environment's {alone:,.0f}"
            )


def learning():
    """habs for 60,000 steps, against the zoo's DQN for its 120,000, of which a tenth are run."""
    from stable_baselines3 import DQN

    zoo = DQN(
        "MlpPolicy",
        "MountainCar-v0",
        learning_rate=4e-3,
        batch_size=128,
        buffer_size=10_000,
        learning_starts=1000,
        gamma=0.98,
        target_update_interval=600,
        train_freq=16,
        gradient_steps=8,
        exploration_fraction=0.2,
        exploration_final_eps=0.07,
        policy_kwargs={"net_arch": [256, 256]},
        seed=0,
        device="cpu",
    )
    agent = habitus.Habs("MountainCar-v0").learn(1)
    ours, theirs = seconds(lambda: agent.learn(60_000)), 10 * seconds(lambda: zoo.learn(12_000))
    print(f"MountainCar: habs {ours:.1f} s, DQN {theirs:.0f} s, {theirs / ours:.0f}x")


if __name__ == "__main__":
    import torch

    torch.set_num_threads(1)
    parts = {"worlds": worlds, "gymnasium": gymnasium_tasks, "learning": learning}
    for part in sys.argv[1:] or parts:
        parts[part]()
