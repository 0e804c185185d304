import lzma
from pathlib import Path

import numpy as np
import pytest

import habitus
from habitus.agents.agent import Agent
from habitus.agents.registry import AGENTS
from habitus.core.files import FORMAT_VERSION, read_saved

FILES = {path.name.split(".")[0]: path for path in sorted(Path(__file__).parent.glob("*.xz"))}


def test_every_agent_has_a_file_in_todays_format():
    assert {f"{FORMAT_VERSION}-{name}" for name in AGENTS} <= set(FILES)


@pytest.mark.parametrize("name", FILES)
def test_a_kept_file_opens_whole(name, tmp_path):
    (old := tmp_path / "old").write_bytes(lzma.decompress(FILES[name].read_bytes()))
    (thing := habitus.load(old)).save(tmp_path / "new")
    before, after = read_saved(old), read_saved(tmp_path / "new")
    np.testing.assert_equal(after.arrays, before.arrays)
    if isinstance(thing, Agent):
        assert habitus.evaluate(thing.learn(5000), episodes=5).returns.min() == 1
