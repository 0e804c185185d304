"""Why a run is failing, where the cause lies beyond its skills: reward, exploration, discovery."""

import math

from habitus.agents.assembly import Assembly
from habitus.agents.wrappers import time_limits
from habitus.options.skills.diagnosis import Finding
from habitus.planning.abstract_graph import AbstractGraph

_STALLED, _SWAMPED = 1 / 300, 1 / 3  # Chances that the next abstract state is a new one.
_ENOUGH_VISITS = 300
_RARE = 2  # One visit counts twice if the skill that ran did another's behaviour.


def reward_finding(agent: Assembly) -> Finding:
    question, past = "Has a reward been seen?", agent.interaction
    if not past.recent_return and not past.gathered:
        answer = f"None in {past.steps:,} steps"
    elif _only_pays_for_time(agent):
        answer = f"Every step costs {-past.gathered / past.age:g}, and no episode has ended early"
    else:
        return Finding(question, "Yes", "")
    advice = (
        "Until one is, there is nothing to learn but skills. Train for longer, put each milestone "
        "of the task in the abstraction, and check that the time limit leaves room to reach it."
    )
    return Finding(question, answer, advice)


def _only_pays_for_time(agent: Assembly) -> bool:
    """Whether episodes have all run to their limit, at the same cost a step as the latest."""
    past = agent.interaction
    limit = min([past.episode_limit, *(time_limits(agent.env) if agent.env else ())])
    cost = -past.gathered / max(past.age, 1)
    return (
        cost > 0 and past.recent_length == limit and math.isclose(-past.recent_return, cost * limit)
    )


def exploration_finding(graph: AbstractGraph, rewarded: bool) -> Finding:
    """By Good and Turing, the chance of a new state is the share of visits to rare ones.

    Once a reward is known, it is no fault to have run out of new states.
    """
    visits = graph.visits[graph.visits > 0]
    total, rare = int(visits.sum()), int(visits[visits <= _RARE].sum())
    answer = f"{len(visits):,} abstract states; {rare:,} of {total:,} visits went to rare ones"
    advice = ""
    if not rewarded and total >= _ENOUGH_VISITS and rare < _STALLED * total:
        answer = f"It has stalled: {answer}"
        advice = (
            "The abstraction shows nothing more to try. Add what leads to the reward, such as an "
            "item held or a door opened, or make its states smaller. Raise the time limit if "
            "episodes end before the agent gets anywhere new."
        )
    elif not rewarded and total >= _ENOUGH_VISITS and rare > _SWAMPED * total:
        answer = f"It never returns: {answer}"
        advice = (
            "Plans need states that repeat. Round the abstraction's numbers, or leave some out."
        )
    return Finding("Is exploration getting anywhere?", answer, advice)


def discovery_finding(found: list[str], steps: int) -> Finding:
    question = "Has an abstraction been found?"
    if found:
        return Finding(question, f"Yes: {', '.join(found)}", "")
    advice = (
        "The agent looks every 1,000 steps for a column that an action changes reliably, and that "
        "is slow or has few values. If the observation is one id or an image, it has none. Pass "
        "abstraction=..., a function that returns a few coordinates and flags."
    )
    return Finding(question, f"None in {steps:,} steps", advice)
