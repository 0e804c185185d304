import json
import lzma
from collections import Counter
from pathlib import Path

import numpy as np
import pytest

import habitus
from habitus.agents.agent import Agent
from habitus.agents.registry import AGENTS
from habitus.core.files import FORMAT_VERSION, read_saved, write_saved
from habitus.core.part import Part
from habitus.core.snapshot import fields, owned
from habitus.worlds.four_rooms import FourRooms
from tests.saved.write import MAP, SMALL, answers

FILES = {path.name.split(".")[0]: path for path in sorted(Path(__file__).parent.glob("*.xz"))}
TODAYS = [name for name in FILES if name.startswith(f"{FORMAT_VERSION}-")]


@pytest.fixture
def kept(tmp_path):
    def unpack(name):
        (path := tmp_path / name).write_bytes(lzma.decompress(FILES[name].read_bytes()))
        return path

    return unpack


def roots(thing):
    """The parts whose snapshots make up its file."""
    if isinstance(thing, Agent):
        return [thing.interaction] + ([thing.env.core] if thing.env else [])
    return [thing._engine.learner if isinstance(thing, habitus.Horde) else thing._forecaster]


def kinds_of(kind):
    return {kind}.union(*map(kinds_of, kind.__subclasses__()))


@pytest.mark.parametrize("name", FILES)
def test_a_kept_file_opens_whole(name, kept, tmp_path):
    (thing := habitus.load(kept(name))).save(tmp_path / "new")
    before, after = read_saved(kept(name)).arrays, read_saved(tmp_path / "new").arrays
    if isinstance(thing, Agent) and thing.env is None:  # Its episode cannot go on.
        before["training.action"] = after["training.action"]
    for key, array in before.items():
        expected = array[array != 0] if f"{key}.nonzero" in after else array
        np.testing.assert_array_equal(after[key], expected, key)
    version, kind = name.split("-", 1)
    recorded = json.loads(FILES[name].with_name(f"{version}-answers.json").read_text())[kind]
    np.testing.assert_allclose(answers(thing), recorded, rtol=1e-5)
    if isinstance(thing, Agent) and thing.env is not None:
        assert habitus.evaluate(thing.learn(5000), episodes=5).returns.min() == 1


@pytest.mark.parametrize("name", TODAYS)
def test_names_and_constants_change_only_with_the_version(name, kept, tmp_path):
    habitus.load(kept(name)).save(tmp_path / "new")
    before, after = read_saved(kept(name)), read_saved(tmp_path / "new")
    assert after.arrays.keys() == before.arrays.keys()
    assert after.details["constants"] == before.details["constants"]


@pytest.mark.parametrize("name", TODAYS)
def test_each_part_has_one_owner_and_each_array_its_own_name(name, kept):
    for root in roots(habitus.load(kept(name))):
        owners = Counter(part for _, part in owned(root))
        for path, part in root.parts():
            if part.saved or type(part).restored is not Part.restored:
                assert owners[part] == 1, path
        assert [key for key, n in Counter(key for key, *_ in fields(root)).items() if n > 1] == []


def test_todays_files_hold_every_agent_and_every_part(kept):
    assert {f"{FORMAT_VERSION}-{name}" for name in AGENTS} <= set(TODAYS)
    trees = [root for name in TODAYS for root in roots(habitus.load(kept(name)))]
    held = {kind for root in trees for _, part in owned(root) for kind in type(part).__mro__}
    ours = [kind for kind in kinds_of(Part) if kind.__module__.startswith("habitus.")]
    assert {kind for kind in ours if vars(kind).get("saved")} <= held


@pytest.mark.parametrize(
    ("name", "constant"),
    [("1-habs", "trail_size"), ("1-horde", "trace_scalars"), ("1-predictor", "lags")],
)
def test_a_file_with_another_constant_is_refused(name, constant, kept):
    saved = read_saved(path := kept(name))
    saved.details["constants"][constant] = 7
    write_saved(path, saved)
    with pytest.raises(habitus.InputError, match=f"constant {constant} = 7"):
        habitus.load(path)


@pytest.mark.parametrize("name", ["1-habs", "1-habs-layers"])
def test_skills_come_from_an_old_file(name, kept):
    old = habitus.load(kept(name))
    new = habitus.Habs(FourRooms(MAP, tile=2), skills_from=str(kept(name)), **SMALL["habs"])
    assert new.option_names == old.option_names != []
    np.testing.assert_array_equal(new.layer.clusters.centres, old.layer.clusters.centres)
    np.testing.assert_array_equal(new.layer.skills.values.weights, old.layer.skills.values.weights)
