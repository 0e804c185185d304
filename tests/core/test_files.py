import os

import numpy as np
import pytest
from safetensors.numpy import save_file

from habitus import InputError
from habitus.core import files
from habitus.core.files import Saved, read_saved, replacing, write_saved

SAVED = Saved("Thing", {"a": [1, 2]}, {"n": np.array(3), "w": np.eye(3), "none": np.zeros((0, 2))})


@pytest.fixture
def path(tmp_path):
    write_saved(tmp_path / "thing.safetensors", SAVED)
    return tmp_path / "thing.safetensors"


def test_round_trip(path):
    np.testing.assert_equal(tuple(read_saved(path)), tuple(SAVED))
    assert read_saved(path).arrays["n"].shape == ()


def test_every_truncation_is_refused(path):
    whole = path.read_bytes()
    for length in range(len(whole)):
        path.write_bytes(whole[:length])
        with pytest.raises(InputError):
            read_saved(path)


def test_a_flipped_bit_is_refused(path):
    path.write_bytes(path.read_bytes()[:-1] + b"\x01")
    with pytest.raises(InputError, match="damaged"):
        read_saved(path)


def test_foreign_and_newer_files_are_refused(path, monkeypatch):
    monkeypatch.setattr(files, "FORMAT_VERSION", 0)
    with pytest.raises(InputError, match="newer"):
        read_saved(path)
    save_file({"w": np.eye(2)}, path)
    with pytest.raises(InputError, match="not saved by habitus"):
        read_saved(path)


def test_a_failed_write_leaves_the_old_file(path):
    with pytest.raises(OSError, match="disk"), replacing(path) as scratch:
        scratch.write_text("half")
        raise OSError("disk full")
    assert read_saved(path).kind == "Thing"
    assert list(path.parent.iterdir()) == [path]


def test_a_new_file_follows_the_umask_and_a_replaced_one_keeps_its_permissions(tmp_path):
    path, before = tmp_path / "thing", os.umask(0o027)
    try:
        write_saved(path, SAVED)
    finally:
        os.umask(before)
    assert path.stat().st_mode & 0o777 == 0o640
    path.chmod(0o660)
    write_saved(path, SAVED)
    assert path.stat().st_mode & 0o777 == 0o660
