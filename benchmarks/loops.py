"""The latency of a step in the user's own loop, and what copies of a slow environment give.

python benchmarks/loops.py
"""

import time

import gymnasium
import numpy as np
from measure import seconds

import habitus

STEPS, WAIT, COPIES = 30_000, 0.005, 8


class Slow(gymnasium.Wrapper):
    def step(self, action):
        time.sleep(WAIT)
        return super().step(action)


def latency(name):
    env, taken, action = gymnasium.make("CartPole-v1"), [], None
    agent = habitus.make_agent(name, habitus.Spaces(env.observation_space, env.action_space))
    env.reset(seed=0)
    for _ in range(STEPS):
        if action is None:
            action = agent.start(env.reset()[0])
        observation, reward, *ends, _ = env.step(action)
        began = time.perf_counter()
        action = agent.step(reward, observation, *ends)
        taken.append(time.perf_counter() - began)
    median, high, worst = 1000 * np.quantile(taken, [0.5, 0.999, 1])
    print(f"{name}: median {median:.3f} ms, 99.9th percentile {high:.2f} ms, worst {worst:.1f} ms")


def copies():
    vector = gymnasium.make_vec("CartPole-v1", COPIES, "async", wrappers=[Slow])
    one, many = (
        habitus.Habs(env).learn(400) for env in (Slow(gymnasium.make("CartPole-v1")), vector)
    )
    slow, quick = (seconds(agent.learn, 6000) for agent in (one, many))
    vector.close()
    print(f"{COPIES} copies that wait {WAIT * 1000:g} ms a step: {slow / quick:.1f} times as quick")


if __name__ == "__main__":
    for name in ("habs", "engine", "opaca", "flat"):
        latency(name)
    copies()
