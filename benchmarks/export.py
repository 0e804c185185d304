"""Exported policies: their size, their speed, and how often they differ from the agent's habit."""

import tempfile
import time
import warnings
from pathlib import Path

import gymnasium
import numpy as np
import onnxruntime
from minigrid.wrappers import ImgObsWrapper

import habitus

COMPARED = 20_000
CASES = [
    ("habs", "CartPole-v1", 50_000),
    ("engine", "CartPole-v1", 50_000),
    ("flat", "CartPole-v1", 50_000),
    ("habs", "MiniGrid-DoorKey-5x5-v0", 20_000),
    ("habs", "Taxi-v4", 50_000),
    ("habs", "maze", 50_000),
    ("engine", "maze", 50_000),
]


def compare(policy, env, path):
    """The actions that differ over whole episodes, and the median seconds of one call."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(path, options)
    differ, seconds, ended = 0, [], True
    for step in range(COMPARED):
        if ended:
            observation, state = env.reset(seed=step)[0], None
            carried = [np.zeros((1, policy.machine.memory_size))]
        fields = observation if isinstance(observation, dict) else {"observation": observation}
        feed = {name: np.asarray(value)[None] for name, value in fields.items()}
        feed |= {"state": carried[0]} if policy.machine.memory_size else {}
        began = time.perf_counter()
        action, *carried = session.run(None, feed)
        seconds.append(time.perf_counter() - began)
        own, state = policy.predict(observation, state, deterministic=True)
        differ += own != action[0]
        observation, _, terminated, truncated, _ = env.step(own)
        ended = terminated or truncated
    return differ, np.median(seconds)


def main(folder):
    saved, exported = folder / "agent.safetensors", folder / "policy.onnx"
    print("| Agent | Task | Steps | Saved | Exported | Actions that differ | A call |")
    for name, task, steps in CASES:
        env = ImgObsWrapper(gymnasium.make(task)) if task.startswith("MiniGrid") else task
        agent = habitus.make_agent(name, env, seed=100).learn(steps)
        agent.save(saved)
        with warnings.catch_warnings(action="ignore"):
            agent.export(exported)
        policy = agent.habit() if hasattr(agent, "habit") else agent
        differ, seconds = compare(policy, agent.env, exported)
        print(
            f"| `{name}` | {task} | {steps // 1000}k | {saved.stat().st_size / 1e6:.1f} MB "
            f"| {exported.stat().st_size / 1e3:.0f} kB | {differ} | {seconds * 1e6:.0f} µs |",
            flush=True,
        )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
