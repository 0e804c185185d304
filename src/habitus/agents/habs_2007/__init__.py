"""HABS as published."""
