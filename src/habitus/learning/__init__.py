"""Learning action values: update rules, approximators, exploration and planning."""
