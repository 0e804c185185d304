"""The flat baselines."""
