"""Stable-Baselines3's PPO over discovered skills, and over actions, on a task with one reward.

    pip install stable-baselines3
    python examples/ppo_over_skills.py

Both get the same number of the task's steps, and those that discover the skills count.
"""

import gymnasium
import numpy as np
import torch
from gymnasium import spaces
from stable_baselines3 import PPO

import habitus

BLOCK, BLOCKS = 10, 4
SIZE = BLOCK * np.array([2, BLOCKS])
MOVES = np.array([(-1, 0), (0, 1), (1, 0), (0, -1)])
STEPS, DISCOVERY_STEPS, SEEDS, EPISODES = 80_000, 10_000, 3, 50


class Hairpin(gymnasium.Env):
    """Two lanes, joined in their last block. From the start of one, only the other's start pays."""

    observation_space = spaces.Box(-1, 1, (2,))
    action_space = spaces.Discrete(4)

    def __init__(self):
        self.steps = 0

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.cell = self.np_random.integers(3, size=2)
        return self.observation(), {}

    def step(self, action):
        self.steps += 1
        target = (self.cell + MOVES[action]).clip(0, SIZE - 1)
        lane, along = target // BLOCK
        if lane == self.cell[0] // BLOCK or along == BLOCKS - 1:
            self.cell = target
        arrived = tuple(self.cell // BLOCK) == (1, 0)
        return self.observation(), float(arrived), arrived, False, {}

    def observation(self):
        return ((2 * self.cell + 1) / SIZE - 1).astype(np.float32)


def block(observation):
    row, column = ((observation + 1) * SIZE / 2 / BLOCK).astype(int)
    return {"row": row, "column": column}


def make_task():
    return gymnasium.wrappers.TimeLimit(Hairpin(), 500)


def discover(task, seed):
    """With a short timeout, little is lost when PPO sends a skill into a wall."""
    agent = habitus.Habs(task, abstraction=block, skills={"timeout": 15}, seed=seed)
    return agent.learn(DISCOVERY_STEPS)


def train_ppo(env, seed):
    """Until the task has taken `STEPS` steps in all, however many of them one action is."""
    model = PPO("MlpPolicy", env, n_steps=256, seed=seed, device="cpu")
    return model.learn(STEPS, lambda *_: env.unwrapped.steps < STEPS)


def score(model, env):
    """The share of episodes that reach the reward."""
    total = 0.0
    for seed in range(EPISODES):
        observation, ended = env.reset(seed=10_000 + seed)[0], False
        while not ended:
            observation, reward, terminated, truncated, _ = env.step(model.predict(observation)[0])
            total, ended = total + reward, terminated or truncated
    return total / EPISODES


def main():
    torch.set_num_threads(1)
    for seed in range(SEEDS):
        task = make_task()
        agent = discover(task, seed)
        print(f"Seed {seed} found the skills: {'; '.join(agent.skill_names)}")
        for name, env in (("skills", habitus.SkillEnv(task, agent)), ("actions", make_task())):
            model, steps = train_ppo(env, seed), env.unwrapped.steps
            print(f"  PPO over {name} scores {score(model, env):.2f} after {steps:,} steps")


if __name__ == "__main__":
    main()
