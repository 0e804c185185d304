"""Sutton's off-policy actor-critic-advantage agent."""
