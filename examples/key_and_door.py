"""The tutorial's task: fetch a key from one corner of a field, then reach the opposite door."""

import gymnasium
import numpy as np
from gymnasium import spaces

SIZE = 24
MOVES = np.array([(-1, 0), (0, 1), (1, 0), (0, -1)])


class KeyAndDoor(gymnasium.Env):
    observation_space = spaces.Dict(
        position=spaces.MultiDiscrete([SIZE, SIZE]), key=spaces.Discrete(2)
    )
    action_space = spaces.Discrete(5)  # Four moves, and "use".

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.position, self.key = self.np_random.integers(SIZE, size=2), 0
        return {"position": self.position, "key": self.key}, {}

    def step(self, action):
        opened = False
        if action < 4:
            self.position = (self.position + MOVES[action]).clip(0, SIZE - 1)
        elif self.position.max() == 0:
            self.key = 1
        else:
            opened = bool(self.key and self.position.min() == SIZE - 1)
        return {"position": self.position, "key": self.key}, float(opened), opened, False, {}


def what_matters(observation):
    row, column = observation["position"] // 4
    return {"row": row, "column": column, "key": bool(observation["key"])}


gymnasium.register("KeyAndDoor-v0", KeyAndDoor, max_episode_steps=300)
