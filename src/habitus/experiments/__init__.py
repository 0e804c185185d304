"""Comparing, tuning and reproducing: many runs, their statistics and their folders."""
