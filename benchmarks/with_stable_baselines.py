"""Checks that Stable-Baselines3 trains on the built-in worlds and evaluates every agent."""

import gymnasium
from stable_baselines3 import PPO
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.evaluation import evaluate_policy

import habitus
from habitus.agents.registry import AGENTS
from habitus.worlds import WORLDS

for world, _ in WORLDS.values():
    model = PPO("MultiInputPolicy", gymnasium.make(world), n_steps=128, seed=0).learn(256)
    assert model.num_timesteps == 256
    print(f"PPO trains on {world}")

for name in AGENTS:
    agent = habitus.make_agent(name, "four-rooms").learn(200_000)
    envs = make_vec_env("habitus/FourRooms-v0", n_envs=4, seed=0)
    mean, _ = evaluate_policy(agent, envs, n_eval_episodes=40, deterministic=False)
    assert mean > 0.9
    print(f"evaluate_policy gives {name} {mean:.2f}")
