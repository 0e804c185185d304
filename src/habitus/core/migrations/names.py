"""From version 1's names, which were paths through attributes, to chosen ones."""

import re
from typing import Any

from numpy.typing import NDArray

Arrays = dict[str, NDArray[Any]]

# A part that has the first field puts all its own fields in this section.
_SECTIONS = {"noted": "replay", "velocities": "network", "sparse": "weights", "biases": "output"}

# Each table maps a pattern to its replacement. A name goes through every line, in order.
_AGENT = {
    r"^(\w+)$": r"training.\1",
    r"^senses\.known_masks": "masks.allowed",
    r"^senses\.": "masks.",
    r"^machine\.(?!subtasks|skills\.unused).*random\.state$": "random",
    r"(unused_)?random\.state$": "random",
}
_FLAT = {r"^machine\.learner\.": "habit."}
_OPACA = _FLAT | {
    r"^machine\.state\.": "state.predictions.",
    r"^machine\.chance": "state.probability",
    r"^machine\.least_chances": "state.least",
    r"^machine\.": "state.",
}
_ENGINE = {
    r"^machine\.(unfinished|abandoned)": r"training.\1",
    r"^machine\.model_x": "models.x",
    r"^machine\.outcomes\.(states\.)?": "models.outcomes.",
    r"^machine\.planner\.models\.choices\.": "options.",
    r"^machine\.planner\.(models|memory\.model_basis)\.": "models.",
    r"^machine\.planner\.worth": "habit.dyna.outcome_values",
    r"^machine\.planner\.(action_(?=model))?": "habit.dyna.",
    r"^machine\.skills\.": "options.adopted.",
    r"^machine\.tables\.states\.": "options.tables.",
    r"^machine\.subtasks\.q\.cells": "options.subtasks.values",
    r"^machine\.subtasks\.": "options.subtasks.",
    r"^machine\.policy\.": "machine.",
} | _OPACA
_HABS = {
    r"^machine\.(survey\.|(?=revised))": "discovery.",
    r"^machine\..*\.context\.": "discovery.context.",
    r"^machine\.turns$": "turns.counts",
    r"^machine\.(\w+)$": r"turns.\1",
    r"^machine\.habit\.": "habit.",
    r"^machine\.hierarchy\.": "skills.",
    r"above\.(?=task|scout)": "planner.",
    r"above\.": "upper.",
    r"^skills\.((upper\.)+)": r"\1skills.",
    r"skills\.planner\.": "planner.",
    r"(free\.)?boredom\.": "penalty.",
    r"scout\.doubts": "scout.counts",
    r"scout\.": "novelty.",
    r"\.hope(s?)$": r".prospect\1",
    r"\.owed$": ".debt",
    r"\.prize$": ".largest",
    r"\.running$": ".tried",
    r"replay\.usual_reward$": "usual.reward",
    r"replay\.votes$": "usual.majority",
    r"replay\.informed$": "usual.informed",
}
_PREDICTOR = {r"^outlook\.": "on_policy.", r"\.own\.": ".autoregression.", "linear": "regression"}
_BY_KIND = {
    "flat": _AGENT | _FLAT,
    "flat-sweeping": _AGENT | _FLAT,
    "opaca": _AGENT | _OPACA,
    "habit": _AGENT | _OPACA,
    "engine": _AGENT | _ENGINE,
    "habs": _AGENT | _HABS,
    "habs-2007": _AGENT | {r"^machine\.above\.": "high_level.", r"^machine\.": "skills."},
    "Predictor": _PREDICTOR,
    "Horde": {},
}
_EVERY_KIND = {
    r"\.cells$": "",
    r"features\.learned_rows$": "rows",
    r"features\.states\.": "states.",
    r"tiles\.scaler\.": "tiles.",
    r"reals\.": "scaler.",
    r"coding\.": "features.",
    r"spreader\.": "standardiser.",
    r"model\.weights$": "model.shares",
    r"clocks$": "scalars",
    r"skills\.skills\.": "skills.",
    r"\b(learner|values|approximator|layer|task|sweeper|clusters|quantiser)\.": "",
    r"\b(basis|predictors|transition|questions)\.": "",
}


def to_version_2(kind: str, arrays: Arrays) -> None:
    sections = {path: new for old, new in _SECTIONS.items() for path in holders(old, arrays)}
    renamed = {}
    for name, array in arrays.items():
        path, _, field = name.rpartition(".")
        name = f"{path}.{sections[path]}.{field}" if path in sections else name
        for pattern, replacement in (_BY_KIND[kind] | _EVERY_KIND).items():
            name = re.sub(pattern, replacement, name)
        renamed[name] = array
    arrays.clear()
    arrays |= renamed


def holders(field: str, arrays: Arrays) -> list[str]:
    """The sections that have an array called `field`."""
    return [name.removesuffix(f".{field}") for name in arrays if name.endswith(f".{field}")]
