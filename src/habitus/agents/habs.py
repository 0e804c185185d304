"""The default hierarchical agent."""

from habitus.agents.habs_2007 import Habs2007


class Habs(Habs2007):
    name = "habs"
