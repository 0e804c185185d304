"""Agents, the two drivers that run them, and evaluation."""
