"""Built-in worlds: each is written once, compiled, with a thin Gymnasium class over it."""

import gymnasium

WORLDS = {
    "maze": ("habitus/Maze-v0", "habitus.worlds.maze:Maze"),
    "cleaner": ("habitus/Cleaner-v0", "habitus.worlds.cleaner:Cleaner"),
    "four-rooms": ("habitus/FourRooms-v0", "habitus.worlds.four_rooms:FourRooms"),
}

for _id, _entry_point in WORLDS.values():
    # With no wrappers, what `gymnasium.make` returns can take the compiled path.
    gymnasium.register(_id, _entry_point, order_enforce=False, disable_env_checker=True)
