import json
import lzma
from pathlib import Path

import numpy as np
import pytest

import habitus
from habitus.agents.agent import Agent
from habitus.agents.registry import AGENTS
from habitus.core.files import FORMAT_VERSION, read_saved
from tests.saved.write import answers

FILES = {path.name.split(".")[0]: path for path in sorted(Path(__file__).parent.glob("*.xz"))}


def test_every_agent_has_a_file_in_todays_format():
    assert {f"{FORMAT_VERSION}-{name}" for name in AGENTS} <= set(FILES)


@pytest.mark.parametrize("name", FILES)
def test_a_kept_file_opens_whole(name, tmp_path):
    (old := tmp_path / "old").write_bytes(lzma.decompress(FILES[name].read_bytes()))
    (thing := habitus.load(old)).save(tmp_path / "new")
    before, after = read_saved(old), read_saved(tmp_path / "new")
    if isinstance(thing, Agent) and thing.env is None:  # Its episode cannot go on.
        before.arrays["action"] = after.arrays["action"]
    np.testing.assert_equal(after.arrays, before.arrays)
    version, kind = name.split("-", 1)
    recorded = json.loads(FILES[name].with_name(f"{version}-answers.json").read_text())[kind]
    np.testing.assert_allclose(answers(thing), recorded, rtol=1e-5)
    if isinstance(thing, Agent) and thing.env is not None:
        assert habitus.evaluate(thing.learn(5000), episodes=5).returns.min() == 1
