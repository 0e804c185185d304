"""Writing the file, and telling the user where it differs from the agent."""

import json
import warnings
from collections.abc import Iterator
from typing import cast

import ndonnx as ndx
import numpy as np
import onnx

from habitus import __version__
from habitus.agents.assembly import Assembly
from habitus.agents.drivers import Machine
from habitus.agents.export.inputs import Inputs
from habitus.agents.export.policies import act
from habitus.agents.unified.step import Step
from habitus.core.errors import InputError
from habitus.core.files import FilePath, replacing
from habitus.core.part import Part
from habitus.habits.actor import ActorHabit
from habitus.habits.habit import Habit
from habitus.habits.network import NetworkHabit
from habitus.habits.table import TableHabit

_RARE = 0.001  # A share of steps that is too small to warn of.


def export(agent: Assembly, path: FilePath, action_mask: bool) -> None:
    model = policy_model(agent, action_mask)
    with replacing(path) as scratch:
        scratch.write_bytes(model.SerializeToString())
    for caveat in _caveats(agent, action_mask):
        warnings.warn(caveat, stacklevel=4)


def policy_model(agent: Assembly, action_mask: bool) -> onnx.ModelProto:
    policy = _flat_policy(agent)
    if type(policy) not in act.registry:
        raise InputError(
            f"The agent {agent.name!r} has no flat policy to export: it acts through its skills. "
            "Train 'habs', which compiles its skills into a habit."
        )
    size = policy.memory_size
    inputs = Inputs(agent, cast(Part, policy), action_mask)
    memory = inputs.add("state", (size,), np.dtype(float)) if size else ndx.zeros(0)
    index, memory = act(policy, inputs.reading, inputs.mask, memory)
    outputs = {"action": index + agent.wiring.actions.start}
    model = ndx.build(inputs.tensors, outputs | {"next_state": memory} if size else outputs)
    for output in model.graph.output:
        output.type.tensor_type.shape.dim[0].dim_param = "batch"
    model.producer_name, model.producer_version = "habitus", __version__
    details = {"agent": agent.name, "steps": str(agent.steps)}
    onnx.helper.set_model_props(model, details | _normalisation(agent))
    return model


def _flat_policy(agent: Assembly) -> Habit | Machine:
    return agent.machine.habit if isinstance(agent.machine, Step) else agent.machine


def _normalisation(agent: Assembly) -> dict[str, str]:
    return {
        name: json.dumps(moment.tolist())
        for name, moment in agent.statistics.items()
        if name.startswith("obs_rms") and not name.endswith("count")
    }


def _caveats(agent: Assembly, action_mask: bool) -> Iterator[str]:
    percept = agent.reader.percept
    was_masked = percept.masked or not percept.offered.all()
    if was_masked and not (action_mask or percept.discrete or len(percept.mask_columns)):
        yield "This task masks actions, and the file cannot know which. Pass action_mask=True."
    if "features" in agent.wiring.functions:
        yield (
            "Your features function cannot be exported, so the input 'observation' is what that "
            "function returns."
        )
    if _normalisation(agent):
        yield (
            "The file does not normalise observations. Give it (x - mean) / sqrt(var + epsilon), "
            "as NormalizeObservation does. Its metadata holds obs_rms0.mean and obs_rms0.var."
        )
    is_always_greedy = isinstance(_flat_policy(agent), TableHabit | NetworkHabit)
    if not (agent.settings.greedy_evaluation or is_always_greedy):
        yield (
            "The file always takes the best action, but evaluate lets this agent draw its actions. "
            "Check it with habitus.evaluate(agent, deterministic=True)."
        )
    if isinstance(agent.machine, Step) and (reason := _reliance(agent.machine)):
        yield (
            f"This agent still acts through its options {reason}. The file holds the habit alone, "
            "which may do worse than the agent. Check it with habitus.evaluate(agent.habit()), "
            "or train for longer."
        )


def _reliance(step: Step) -> str | None:
    """Why `Step.act` would pass the habit over."""
    habit = step.habit
    if not (step.execute and step.skills.advising):
        return None
    if isinstance(habit, TableHabit):
        share = _ignorance(habit)
        return f"on about {share:.1%} of steps, where its table is blank" if share > _RARE else None
    usual = (
        habit.learner.usual if isinstance(habit, NetworkHabit) else cast(ActorHabit, habit).usual
    )
    if not usual.informed:
        return "because no reward has taught its habit"
    return "because they have earned more" if step.turns.habit_is_outdone() else None


def _ignorance(habit: TableHabit) -> float:
    """The chance that a step is in a state with no values, or in one that has never been seen.

    The share of steps in states seen only once estimates the second (Good, 1953).
    """
    table = habit.learner.values
    cells = table.cells[: table.features.states.count]
    visits = habit.learner.sweeper.model.visits[: cells.size].reshape(cells.shape).sum(axis=1)
    unknown = np.all(cells == table.initial, axis=1) | (visits == 1)
    return float(visits[unknown].sum() / visits.sum()) if visits.any() else 1.0
