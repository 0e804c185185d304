"""Learning from a log of steps that something else took."""
