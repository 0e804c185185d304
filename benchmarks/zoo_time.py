"""The wall time of `habs` on other people's tasks, beside Stable-Baselines3's, on one core.

The peer has the settings and steps of rl-baselines3-zoo. It runs for a few seconds, and that pace
is scaled to its whole run. `habs` runs for the steps that `habitus reproduce` gives it.
"""

import gymnasium
import peers
from measure import seconds
from minigrid.wrappers import FlatObsWrapper
from stable_baselines3 import PPO
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.vec_env import VecNormalize

import habitus
from habitus.experiments.minigrid_abstraction import progress

# Settings that change what is learned but not the cost of a step are left out.
DQN = {"batch_size": 128, "learning_starts": 0, "policy_kwargs": {"net_arch": [256, 256]}}


def dqn_pace(task, **settings):
    model = peers.dqn(gymnasium.make(task), **DQN, **settings).learn(200)
    return seconds(model.learn, 1600) / 1600


def ppo_pace(task):
    envs = VecNormalize(make_vec_env(task, n_envs=8, seed=0, wrapper_class=FlatObsWrapper))
    model = PPO("MlpPolicy", envs, n_steps=128, batch_size=64, n_epochs=10, device="cpu")
    return seconds(model.learn(1024).learn, 2048) / 2048


def report(task, steps, theirs, **settings):
    ours = seconds(habitus.Habs(task, **settings).learn(1).learn, steps)
    print(f"{task}: habs {ours:.1f} s, the zoo {theirs:.0f} s, {theirs / ours:.0f}×")


if __name__ == "__main__":
    for task, steps, their_steps, every, updates in [
        ("MountainCar-v0", 60_000, 120_000, 16, 8),
        ("Acrobot-v1", 50_000, 100_000, 4, 4),
    ]:
        report(task, steps, their_steps * dqn_pace(task, train_freq=every, gradient_steps=updates))
    for name, steps, their_steps in [
        ("DoorKey-5x5", 30_000, 100_000),
        ("Unlock", 50_000, 100_000),
        ("KeyCorridorS3R1", 50_000, 500_000),
    ]:
        task = f"MiniGrid-{name}-v0"
        report(task, steps, their_steps * ppo_pace(task), abstraction=progress)
