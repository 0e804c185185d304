"""Options, their models, planning, and the flat actor-critic that they all serve."""
