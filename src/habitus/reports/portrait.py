"""The sections that show one trained agent."""

from habitus.agents.agent import Agent
from habitus.agents.engine.agent import Engine
from habitus.agents.hierarchical import Hierarchical
from habitus.core.errors import HabitusError
from habitus.reports.animation import animate
from habitus.reports.engine import engine_sections
from habitus.reports.page import Animation, Section
from habitus.reports.skills import skill_sections


def portrait(agent: Agent, label: str) -> list[Section]:
    sections = skill_sections(agent, label) if isinstance(agent, Hierarchical) else []
    sections += engine_sections(agent, label) if isinstance(agent, Engine) else []
    caption = "The colour is the running skill's; black means that none is running."
    try:
        episode: Animation | str = Animation(animate(agent, agent.seed), caption)
    except HabitusError as reason:
        episode = str(reason)
    return [*sections, Section(f"An episode of {label}", [episode])]
