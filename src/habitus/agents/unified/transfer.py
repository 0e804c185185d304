"""Starting an agent from another's skills."""

import copy

from habitus.agents.assembly import Assembly
from habitus.agents.saving import blank_in
from habitus.agents.wiring import Wiring
from habitus.core.errors import InputError
from habitus.core.files import Saved
from habitus.core.part import Part, Sections
from habitus.core.snapshot import constants_of, owned, require_constants, restore, snapshot
from habitus.features.columns import Field
from habitus.options.skills.growing import GrowingLayer

_PROSPECT_WITH_OLD_SKILLS = 0.01  # The free skill finds new behaviours, and most are known by now.


class _Transferable(Part):
    """What a layer's skills know whatever the task, under the names that it has in a file."""

    def __init__(self, layer: GrowingLayer) -> None:
        wanted = layer.clusters, layer.abstraction, layer.skills.values
        self.sections = {part: section for section, part in owned(layer) if part in wanted}

    def owns(self) -> Sections:
        return self.sections


def take_skills(layer: GrowingLayer, saved: Saved) -> None:
    """From a saved agent. If they do not fit, nothing changes."""
    skills = _Transferable(layer)
    before = copy.deepcopy(snapshot(skills))
    if "skills.pace" in saved.arrays:
        require_constants(constants_of(skills), saved.details.get("constants"))
    try:
        pace = float(saved.arrays["skills.pace"])
        theirs = {name: saved.arrays[name] for name in before if name in saved.arrays}
        restore(skills, theirs, blank_in(saved))
    except (KeyError, InputError):
        restore(skills, before)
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
