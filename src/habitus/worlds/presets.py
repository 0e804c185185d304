"""Each agent's tuned settings for each built-in world. Views name the observation's fields."""

from typing import Any

Preset = dict[str, dict[str, Any]]

_PLACE_AND_LOAD = {"abstraction": ["area", "cargo"], "behaviour": ["centre", "cargo"]}
_NEARBY = ["status", "within", "radar"]

_MAZE_TABLE = {
    "features": ["position", "object"],
    "episode_limit": 300,
    "step_size": 1.0,
    "lam": 0.0,
    "epsilon": 0.01,
    "initial_value": 0.1,
}

# Enough to learn the world, or else about as many seconds as `habs` takes.
MAZE_STEPS = {
    "habs": 250_000,
    "habs-2007": 8_000_000,
    "flat": 150_000_000,
    "flat-sweeping": 10_000_000,
    "opaca": 20_000_000,
    "engine": 500_000,
}
CLEANER_STEPS = {
    "habs": 1_000_000,
    "habs-2007": 8_000_000,
    "flat": 8_000_000,
    "opaca": 8_000_000,
    "engine": 1_500_000,
}

MAZE: Preset = {
    "habs": {
        **_PLACE_AND_LOAD,
        "features": ["position", "object"],
        "high_level": ["area", "object_area"],
        "skill_features": _NEARBY,
        "model_features": ["position", "cargo"],
    },
    "flat": _MAZE_TABLE,
    "flat-sweeping": _MAZE_TABLE,
    "opaca": {"features": ["position", "cargo"], "episode_limit": 300},
    "engine": {
        **_PLACE_AND_LOAD,
        "high_level": ["area", "object_area"],
        "skill_features": _NEARBY,
        "options": 0,
        "skills.most": 15,
        "features": ["position", "object"],
        "model_features": ["position", "cargo"],
        "outcomes": ["area", "cargo"],
        "episode_limit": 300,
        "models": {"step_size": 0.5, "lam": 0.9},
        "planning": {"budget": 24, "focus": 0.5, "patience": 3},
        "planning.optimism": 0.0,
        "planning.option_optimism": 0.1,
    },
    "habs-2007": {
        **_PLACE_AND_LOAD,
        "high_level": ["area", "object_area"],
        "skill_features": _NEARBY,
        "high": {"approximator": "table"},
        "skills": {"approximator": "linear", "count": 6, "timeout": 20, "step_size": 0.05},
    },
}

CLEANER: Preset = {
    "opaca": {"features": _NEARBY},
    "engine": {"features": _NEARBY, "outcomes": ["area"], "planning": {"budget": 1}},
    "habs": {
        **_PLACE_AND_LOAD,
        "features": [*_NEARBY, "location", "far_radar"],
        "skill_features": _NEARBY,
        "exploring_share": 0.03,
        "habit": {
            "hidden": 128,
            "replay": 8,
            "step_size": 1e-3,
            "fades_after": 100_000,
            "lam": 0.5,
            "k": 0.5,
        },
        "skills": {"replay": 2},
    },
    "flat": {
        "features": [*_NEARBY, "location", "far_radar"],
        "greedy_evaluation": False,
        "approximator": "network",
        "hidden": 15,
        "k": 0.2,
        "step_size": 0.045,
        "gamma": 0.98,
        "lam": 0.5,
        "epsilon": 0.0,
        "temperature": 0.14,
    },
    "habs-2007": {
        **_PLACE_AND_LOAD,
        "high_level": ["status", "location", "far_radar"],
        "skill_features": _NEARBY,
        "high": {
            "approximator": "network",
            "hidden": 5,
            "k": 0.03,
            "gamma": 0.97,
            "step_size": 0.01,
            "initial_value": 0.0,
            "reward_scale": 0.1,
            "relative_temperature": False,
            "temperature": 0.12,
        },
        "skills": {
            "approximator": "network",
            "hidden": 2,
            "count": 8,
            "timeout": 7,
            "k": 0.3,
            "gamma": 0.9,
            "step_size": 0.025,
            "temperature": 0.07,
            "mismatch_reward": 0.0,
            "timeout_reward": -0.03,
        },
    },
}

FOUR_ROOMS: Preset = {
    "opaca": {"features": ["position"], "gamma": 0.9, "epsilon": 0.2},
    "engine": {
        "features": ["position"],
        "gamma": 0.9,
        "epsilon": 0.3,
        "planning": {"goals": True, "patience": 1},
    },
    "habs": {
        "abstraction": ["area"],
        "behaviour": ["centre"],
        "skill_features": ["position"],
        "features": ["position"],
    },
    "flat": {"features": ["position"], "gamma": 0.9, "step_size": 0.05, "lam": 0.0, "epsilon": 0.2},
    "flat-sweeping": {"features": ["position"], "gamma": 0.9, "epsilon": 0.1},
    "habs-2007": {
        "abstraction": ["area"],
        "behaviour": ["centre"],
        "skill_features": ["position"],
        "high": {"step_size": 0.05},
        "skills": {"count": 4, "step_size": 0.03, "temperature": 0.05},
    },
}
