"""Options: given ones, subgoals and self-organised skills."""
