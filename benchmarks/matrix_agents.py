"""The agents' rows of the matrix. Rates are environment steps a second, on one core."""

import tempfile
from functools import partial
from pathlib import Path

import gymnasium
import numpy as np
import peers
from gymnasium import spaces
from measure import command_seconds, seconds, steady_rate, table

import habitus
from habitus.agents.environments import make_env
from habitus.agents.registry import AGENTS
from habitus.experiments.minigrid_abstraction import progress
from habitus.worlds.maze import Maze

MAZES = {"12 × 13": (12, 13), "36 × 39": (36, 39), "110 × 116": (110, 116)}
COMMAND_STEPS = 5000


def maze(size):
    return Maze(habitus.generate_maze(200, *size))


def each_agent(case):
    return [(f"`{name}`", partial(case, name)) for name in AGENTS]


def learning_rate(agent):
    """Cost changes as an agent learns, so this is the mean over its first 2M steps or 1 s."""
    agent.learn(1)
    took = 0.0
    while took < 1 and agent.steps < 2_000_000:
        took += seconds(agent.learn, min(max(agent.steps // 4, 500), 100_000))
    return (agent.steps - 1) / took


def compiled(name, size):
    return learning_rate(habitus.make_agent(name, maze(size)))


def wrapped(name, size):
    return learning_rate(habitus.make_agent(name, gymnasium.Wrapper(maze(size))))


def acting_rate(agent, observation):
    def run(steps):
        state = None
        for _ in range(steps):
            _, state = agent.predict(observation, state, deterministic=True)

    return steady_rate(run)


def predicting(name, size):
    agent = habitus.make_agent(name, maze(size)).learn(5000)
    return acting_rate(agent, agent.twin.reset(seed=0)[0])


def command(name, size):
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "map.txt")).write_text(maze(size).map)
        arguments = f"-m habitus train maze --agent {name} --steps {COMMAND_STEPS} --map"
        return COMMAND_STEPS / command_seconds(*arguments.split(), path)


def walking_peer(size):
    return peers.simpleoptions_rate(maze(size))


def wrapped_peer(size):
    return peers.dqn_rate(for_dqn(size))


def for_dqn(size):
    """The sensors that skills see, with no one-hot copies of the cell numbers to slow it down."""
    return gymnasium.wrappers.FilterObservation(maze(size), ["status", "within", "radar"])


def predicting_peer(size):
    model = peers.dqn(for_dqn(size))
    return acting_rate(model, model.observation_space.sample())


def command_peer(size):
    script = (
        f"import sys; sys.path.append({str(Path(__file__).parent)!r}); import matrix_agents as m; "
        f"m.peers.dqn(m.for_dqn({size})).learn({COMMAND_STEPS}).save('dqn')"
    )
    return COMMAND_STEPS / command_seconds("-c", script)


def interfaces():
    table("`learn`, compiled", MAZES, ("simpleoptions", walking_peer), each_agent(compiled))
    table("`learn`, through Gymnasium", MAZES, ("DQN", wrapped_peer), each_agent(wrapped))
    table("`predict`", MAZES, ("DQN", predicting_peer), each_agent(predicting))


def commands():
    table("`habitus train`", MAZES, ("DQN script", command_peer), each_agent(command))


def where_and_cargo(state):
    return state // 200, state // 20 % 5 // 2, state // 4 % 5 == 4


def valley_part(observation):
    return int(observation[0] // 0.3), int(observation[1] > 0)


TASKS = {
    "Taxi-v4": ("Taxi-v4", where_and_cargo),
    "MountainCar-v0": ("MountainCar-v0", valley_part),
    "DoorKey-8x8": ("minigrid:MiniGrid-DoorKey-8x8-v0", progress),
    "Cleaner, compiled": ("cleaner", None),
}


def on_task(name, task):
    env, abstraction = task
    if name == "flat-sweeping" and env in ("MountainCar-v0", "cleaner"):
        return None  # It needs states that repeat.
    given = {"abstraction": abstraction} if abstraction and name.startswith("habs") else {}
    return learning_rate(habitus.make_agent(name, env, **given))


def bare(task):
    return peers.bare_rate(make_env(task[0]))


def task_peer(task):
    env = make_env(task[0])
    if isinstance(env.observation_space, spaces.Dict):
        fields = {"image", "status", "within", "radar", "location", "far_radar"}
        env = gymnasium.wrappers.FilterObservation(env, sorted(fields & set(env.observation_space)))
    return peers.dqn_rate(env)


def tasks():
    rows = [("*Random actions through Gymnasium*", bare), *each_agent(on_task)]
    table("`learn`", TASKS, ("DQN", task_peer), rows)


class Noise(gymnasium.Env):
    """Costs next to nothing. It shows 1,000 random observations in turn, and pays at random."""

    def __init__(self, inputs, whole=False):
        rng = np.random.default_rng(0)
        self.action_space = spaces.Discrete(4)
        self.observation_space = spaces.Box(0, 9, (inputs,), np.int64 if whole else np.float32)
        self.shown = list(rng.uniform(0, 9, (1000, inputs)).astype(self.observation_space.dtype))
        self.rewards, self.place = rng.random(1000).tolist(), 0

    def reset(self, *, seed=None, options=None):
        return self.shown[self.place], {}

    def step(self, action):
        self.place = (self.place + 1) % 1000
        return self.shown[self.place], self.rewards[self.place], self.place == 0, False, {}


RULES = {"Q(λ)": {}, "SARSA(λ)": {"rule": "sarsa"}, "Advantage": {"k": 0.5}}


def flat(approximator, rule, inputs):
    env = Noise(inputs, whole=approximator == "table")
    return learning_rate(habitus.Flat(env, approximator=approximator, gamma=0.9, **RULES[rule]))


def replaying(inputs):
    return learning_rate(habitus.Habs(Noise(inputs), skills={"most": 0}, exploring_share=0))


def noise_peer(inputs):
    return peers.dqn_rate(Noise(inputs))


def learners():
    rows = [
        (f"{approximator}, {rule}", partial(flat, approximator, rule))
        for approximator in ("table", "linear", "network")
        for rule in RULES
    ]
    rows.append(("the replayed network of `habs`", replaying))
    sizes = {f"{inputs:,} inputs": inputs for inputs in (10, 100, 1000)}
    table("Learners", sizes, ("DQN", noise_peer), rows)
