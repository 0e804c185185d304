"""Writes settings.md from the settings classes."""

from pathlib import Path

import gymnasium

from habitus.agents.registry import AGENTS, agent_class
from habitus.worlds import WORLDS

PAGE = Path(__file__).with_name("settings.md")
INTRO = """# Settings

Give these as keywords, with `--set key=value` or in a `--config` file. A built-in world's preset
(`worlds/presets.py`) changes some defaults. A world's own options go to `gymnasium.make` or
`--env-set`. `docs/write_settings.py` writes this page.
"""


def rows(settings):
    for name, value, meaning in settings.described():
        yield f"| `{name}` | {'' if value is None else f'`{value}`'} | {meaning} |\n"


def page():
    groups = {name: agent_class(name).Settings.parse() for name in AGENTS}
    groups |= {name: gymnasium.make(world).options for name, (world, _) in WORLDS.items()}
    header = "| Setting | Default | Meaning |\n|---|---|---|\n"
    return INTRO + "".join(
        f"\n## {name}\n\n{header}{''.join(rows(s))}" for name, s in groups.items()
    )


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
