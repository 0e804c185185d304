"""The one agent, of which `Habs` and `Engine` are two sets of defaults."""
