"""The horde on an NVIDIA GPU. The arithmetic is that of `horde.rules`; only the loops are here."""
