"""Sensor logs and live prediction. docs/streams.md describes the method."""
