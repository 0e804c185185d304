"""The global generators, which habitus never uses but many environments do."""

import random
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np


def seed_globals(seed: int) -> None:
    random.seed(seed)
    np.random.seed(seed % 2**32)


@contextmanager
def seeded_globals(seed: int) -> Iterator[None]:
    """Seed them for one block, and then put them back as they were."""
    pythons, numpys = random.getstate(), np.random.get_state()
    seed_globals(seed)
    try:
        yield
    finally:
        random.setstate(pythons)
        np.random.set_state(numpys)
