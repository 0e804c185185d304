import os
import shutil
import subprocess
import sys
from pathlib import Path

import habitus

PACKAGE = Path(habitus.__file__).parent
CODE = """
from habitus.core.random import Random
from habitus.control.exploration import sample
import numpy as np
draw, _ = sample(np.full(1000, 0.001), Random(0)), Random(0).below(5)
print(sum(Random.below.stats.cache_hits.values()), sum(sample.stats.cache_hits.values()), draw)
"""


def start(cache, sources=PACKAGE.parent):
    places = {"XDG_CACHE_HOME": str(cache), "NUMBA_CACHE_DIR": "", "PYTHONPATH": str(sources)}
    command = [sys.executable, "-c", CODE]
    return subprocess.Popen(command, env=os.environ | places, stdout=subprocess.PIPE)


def finish(process):
    """Whether each of two kernels came from the cache, and the second one's answer."""
    return list(map(int, process.communicate()[0].split()))


def test_two_cold_starts_both_succeed_and_a_third_does_not_compile(tmp_path):
    first, second = map(finish, [start(tmp_path), start(tmp_path)])
    assert first[2] == second[2] and finish(start(tmp_path)) == [1, 1, first[2]]
    assert not list(PACKAGE.rglob("*.nb[ci]"))  # So an install may be read-only.


def test_with_nowhere_to_write_it_compiles_and_runs(tmp_path):
    (tmp_path / "file").touch()
    assert finish(start(tmp_path / "file"))[:2] == [0, 0]


def test_a_file_cut_short_is_compiled_again(tmp_path):
    draw = finish(start(tmp_path))[2]
    for index, path in enumerate(sorted(tmp_path.rglob("*.nbc"))):
        path.write_bytes(path.read_bytes()[: index * 700])
    assert finish(start(tmp_path)) == [0, 0, draw]
    assert finish(start(tmp_path)) == [1, 1, draw]


def test_an_edit_compiles_what_depends_on_it_and_nothing_else(tmp_path):
    package = shutil.copytree(PACKAGE, tmp_path / "src/habitus")

    def after_edit(name, old, new):
        text = (package / name).read_text("utf-8")
        (package / name).write_text(text.replace(old, new), "utf-8")
        return finish(start(tmp_path, package.parent))

    draw = finish(start(tmp_path, package.parent))[2]
    (callee,) = tmp_path.rglob("*Random.uniform-unit-*")
    written = callee.stat().st_ino
    assert after_edit("control/exploration.py", "Choosing", "Picking") == [1, 0, draw]
    assert callee.stat().st_ino == written  # Compiling it again would replace the file.
    assert after_edit("core/random.py", "2.0**-53", "2.0**-54") == [0, 0, draw // 2]


def test_only_compiled_code_that_has_long_been_unused_is_pruned(tmp_path):
    paths = [tmp_path / "habitus" / name for name in ("a/b/old.nbi", "notes.txt", "new.nbc")]
    paths[0].parent.mkdir(parents=True)
    for path in paths:
        path.touch()
    for path in paths[:2]:
        os.utime(path, (0, 0))
    finish(start(tmp_path))
    assert [path.exists() for path in [tmp_path / "habitus/a", *paths[1:]]] == [False, True, True]
