"""Whether an abstraction is a good one, judged from how skills have lately been ending."""

from typing import NamedTuple

import numpy as np

from habitus.options.skills.layer import Layer
from habitus.options.skills.record import MATCHED, TIMED_OUT


class Finding(NamedTuple):
    question: str
    answer: str
    advice: str
    """What to change. It is empty when all is well."""


def diagnose(layer: Layer) -> list[Finding]:
    record, centres = layer.record, layer.clusters.centres[: layer.clusters.used]
    skills, outcomes = record.latest("skills"), record.latest("outcomes")
    arrived = outcomes != TIMED_OUT
    if not arrived.any() or not len(centres):
        advice = "Give an abstraction that random actions change now and then: a finer one."
        return [Finding("Does the abstract state change?", "Not while a skill ran", advice)]

    pace = record.latest("lengths").sum() / arrived.sum()
    gaps = ((record.latest("behaviours")[arrived, None] - centres) ** 2).sum(axis=2).min(axis=1)
    near = np.mean(gaps < 0.25)
    committed = skills < len(centres)
    timeouts = np.sum(committed & ~arrived) / max(committed.sum(), 1)
    dead = [
        skill
        for skill in range(len(centres))
        if np.sum(skills == skill) >= 20 and MATCHED not in outcomes[skills == skill]
    ]
    checks = [
        (
            "Do skills last?",
            f"The abstract state changes every {pace:.1f} steps",
            pace >= 1.25,
            "Coarsen it: leave out fast variables, or round them, as in position // 5.",
        ),
        (
            "Do its transitions cluster?",
            f"{near:.0%} are near a centre",
            near >= 0.7,
            "Use coordinates, whose changes repeat, and not ids; or pass them as `behaviour`. "
            "If it has many variables, leave some out or allow more skills.",
        ),
        (
            "Do skills arrive?",
            f"{timeouts:.0%} time out",
            timeouts <= 0.5,
            "Make the abstract states smaller, raise skills.timeout, or show skills what they "
            "need through `skill_features`.",
        ),
        (
            "Is every skill alive?",
            f"Dead: {', '.join(map(str, dead))}" if dead else "Yes",
            not dead,
            "These have not done their own behaviour lately. Leave out of the abstraction what the "
            "agent cannot control, or train for longer.",
        ),
    ]
    return [
        Finding(question, answer, "" if fine else advice)
        for question, answer, fine, advice in checks
    ]
