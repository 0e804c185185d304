"""`predict`: acting on one observation or a batch, in Stable-Baselines3's manner."""

from collections.abc import Hashable, Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from habitus.agents.assembly import Assembly
from habitus.core.errors import InputError
from habitus.core.part import Array
from habitus.features.columns import Field
from habitus.features.keys import member, plain
from habitus.features.reader import Observation


def predict(
    agent: Assembly,
    observation: Observation,
    state: ArrayLike | None,
    starts: ArrayLike | None,
    deterministic: bool,
    masks: ArrayLike | None,
) -> tuple[Any, Array | None]:
    batch = _batch_size(agent.wiring.observed[0], observation)
    rows, size = 1 if batch is None else batch, agent.machine.memory_size
    memory = np.zeros((rows, size))
    if state is not None and size:
        memory[:] = _shaped("state", state, rows, size)
    if starts is not None:
        memory[_shaped("episode_start", starts, rows, 1)[:, 0] != 0] = 0
    if masks is not None:
        masks = _shaped("action_masks", masks, rows, len(agent.wiring.actions))
    actions = []
    for row in range(rows):
        one = observation if batch is None else _row(observation, row, agent.wiring.observed)
        agent.reader.read(one, None if masks is None else masks[row], False)
        reading = agent.reader.percept.reading
        index = agent.machine.act(reading, memory[row], bool(deterministic), agent.acting_random)
        actions.append(agent.wiring.actions[index])
    if batch is None:
        return actions[0], memory[0] if size else None
    return np.array(actions, np.int64), memory if size else None


def _batch_size(field: Field, observation: Observation) -> int | None:
    try:
        for key in field.path:
            observation = member(observation, key)
        shape = np.shape(observation)
    except (LookupError, TypeError, ValueError):
        return None  # The reader says what is wrong with it.
    return shape[0] if len(shape) == len(field.shape) + 1 else None


def _row(
    batch: Observation, row: int, fields: list[Field], path: tuple[Hashable, ...] = ()
) -> Observation:
    """One observation of a batch, whose leaves each have a row for every observation."""
    if isinstance(batch, Mapping):
        return {key: _row(part, row, fields, (*path, plain(key))) for key, part in batch.items()}
    if any(field.path[: len(path)] == path != field.path for field in fields):
        return tuple(_row(part, row, fields, (*path, key)) for key, part in enumerate(batch))
    try:
        return batch[row]
    except (LookupError, TypeError):
        raise InputError(f"The batch has no row {row} for {path}. Give every field one.") from None


def _shaped(name: str, value: ArrayLike, rows: int, size: int) -> Array:
    try:
        array = np.asarray(value, float).reshape(rows, size)
        if np.isfinite(array).all():
            return array
    except (TypeError, ValueError):
        pass
    raise InputError(f"{name} must hold {size} finite number(s) for each of {rows} observation(s).")
