"""The four rooms as a finite task, and the hallway options of Sutton, Precup and Singh (1999)."""

from typing import Any

import numpy as np
from gymnasium import Env
from scipy import ndimage

from habitus.core.errors import InputError
from habitus.core.part import Array
from habitus.options.option import Tabulated
from habitus.planning.exact import FiniteTask
from habitus.worlds.four_rooms import GAMMA, FourRooms


def finite_task(world: FourRooms) -> FiniteTask:
    """States are the floor's cells, in the order of `world.core.floor.positions`."""
    core = world.core
    chances = np.where(np.eye(4), 1 - core.slip, core.slip / 3)
    moves = np.einsum("ad,sdt->sat", chances, np.eye(core.floor.cells)[core.floor.moves])
    return FiniteTask(moves, moves @ core.on_target, core.on_target, GAMMA)


def with_goal(cell: int) -> FourRooms:
    """The four rooms with the goal in another state."""
    floor = FourRooms().core.floor
    marks = np.where(floor.numbers == cell, "G", np.where(floor.numbers < 0, "#", "."))
    return FourRooms("\n".join(map("".join, marks)))


def hallway_options(world: Env[Any, Any]) -> list[Tabulated]:
    """For each room and each of its hallways, an option that heads there until it leaves the room.

    It can start in the room or in one of the room's other hallways.
    """
    if not isinstance(world := getattr(world, "unwrapped", world), FourRooms):
        raise InputError("Hallway options are for the world 'four-rooms'.")
    floor, moves = world.core.floor, finite_task(world).moves
    blocked = floor.moves == np.arange(floor.cells)[:, None]
    is_hallway = (blocked[:, 0] & blocked[:, 2]) | (blocked[:, 1] & blocked[:, 3])
    labels, rooms = ndimage.label((floor.numbers >= 0) & ~is_hallway[floor.numbers])
    options = []
    for room in range(1, rooms + 1):
        inside = labels[floor.numbers >= 0] == room
        doors = is_hallway & inside[floor.moves].any(axis=1)
        for door in np.flatnonzero(doors):
            target = np.arange(floor.cells) == door
            starts = inside | (doors & ~target)
            policy = np.eye(4)[_way_to(target, inside, moves)] * starts[:, None]
            name = "room {} to ({}, {})".format(room, *floor.positions[door])
            answers = np.column_stack([policy, ~inside, starts])
            options.append(Tabulated(("position",), floor.positions, answers, name=name))
    return options


def _way_to(target: Array, inside: Array, moves: Array) -> Array:
    """The actions that maximise the discounted chance of leaving `inside` at `target`."""
    values = np.zeros(len(target))
    for _ in range(200):
        q = GAMMA * moves @ np.where(inside, values, target)
        values = q.max(axis=1)
    return q.argmax(axis=1)
