"""Starting an agent from another's skills."""

from habitus.agents.assembly import Assembly
from habitus.agents.wiring import Wiring
from habitus.core.errors import InputError
from habitus.core.part import Array
from habitus.core.snapshot import restore, snapshot
from habitus.features.columns import Field
from habitus.options.skills.growing import GrowingLayer

_PROSPECT_WITH_OLD_SKILLS = 0.01  # The free skill finds new behaviours, and most are known by now.
_LAYER = "machine.skills.layer."


def take_skills(layer: GrowingLayer, arrays: dict[str, Array]) -> None:
    """From a saved agent's arrays. If they do not fit, nothing changes."""
    parts = {
        "clusters.": layer.clusters,
        "abstraction.": layer.abstraction,
        "skills.values.": layer.skills.values,
    }
    blank = {
        prefix: {k: v.copy() for k, v in snapshot(part).items()} for prefix, part in parts.items()
    }
    try:
        for prefix, part in parts.items():
            restore(part, {name: arrays[_LAYER + prefix + name] for name in blank[prefix]})
        pace = float(arrays[_LAYER + "pace"])
    except (KeyError, InputError):
        for prefix, part in parts.items():
            restore(part, blank[prefix])
        raise InputError(
            "Skills transfer between agents whose actions, skill_features, behaviour and "
            "skills settings have the same sizes, and these do not."
        ) from None
    layer.free.prospect = _PROSPECT_WITH_OLD_SKILLS
    layer.take_over(pace)


def order_fields(agent: Assembly, theirs: list[Field]) -> None:
    """Skills read their inputs by position, so take a Dict's keys in the order they know."""
    ours, watchers = agent.wiring, agent.watchers
    ranks = {field.path: rank for rank, field in enumerate(theirs)}
    fields = sorted(ours.observed, key=lambda field: ranks.get(field.path, -1))
    if fields != ours.observed and set(ranks) == {field.path for field in fields}:
        wiring = Wiring(fields, ours.computed, ours.actions)
        agent.assemble(agent.env, wiring, agent.settings, agent.functions, agent.seed)
        agent.watchers = watchers
