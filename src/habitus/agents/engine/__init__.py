"""Sutton's experience engine."""
