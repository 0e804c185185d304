import json
from pathlib import Path

import pytest

from habitus import compare
from habitus.experiments.workers import Workers

CONFIG = """
epsilon = 0.3
[variants.full]
[variants."step 0.5"]
step_size = 0.5
epsilon = 0.4
"""
TASK = "tests.tasks:Corridor"
COMMAND = f"compare {TASK} --config c.toml --steps 300 --episodes 1 --seeds 1 --jobs 0 --out run"


def test_variants_of_one_agent_run_side_by_side(habitus):
    Path("c.toml").write_text(CONFIG)
    command = f"{COMMAND} --agents flat --set step_size=0.25"
    assert "step 0.5" in habitus(command)
    agents = json.loads(Path("run/settings.json").read_text())["agents"]
    used = {n: (a["settings"]["step_size"], a["settings"]["epsilon"]) for n, a in agents.items()}
    assert used == {"full": (0.25, 0.3), "step 0.5": (0.5, 0.4)}
    assert "Error" not in habitus(f"{command} --resume")
    assert "Mean score" in habitus(f"play run --agent full --env {TASK}")
    assert "only `habitus compare`" in habitus("train four-rooms --config c.toml")


def test_a_variant_learns_as_the_agent_with_its_settings_does(tmp_path):
    common = {"seeds": 1, "steps": 200, "episodes": 2}
    variants = {"same": {}, "other": {"epsilon": 1.0}}
    sides, alone = (
        compare(TASK, ["flat"], out=tmp_path / name, workers=Workers(0), **common, **how)
        for name, how in (
            ("sides", {"variants": variants}),
            ("alone", {"settings": variants["other"]}),
        )
    )
    same, other, flat = (
        [point.score for point in runs[0].curve] for runs in (sides.runs | alone.runs).values()
    )
    assert same != other == flat


@pytest.mark.parametrize(
    ("config", "arguments", "cause"),
    [
        ("[variants.a]\nskills.mots = 0", "", "variant 'a': Unknown setting 'skills.mots'"),
        ("[variants.a]", "--agents habs,flat", "of one agent"),
        ("[variants]", "", "[variants.NAME]"),
        ("[variants]\ngamma = 0.9", "", "[variants.NAME]"),
        ("[[variants]]\nname = 'a'", "", "[variants.NAME]"),
        ("[variants.'../a']", "", "cannot be called"),
        ("[variants.a]\n[variants.A]", "", "only in case"),
    ],
)
def test_bad_variants_are_refused_before_anything_is_written(habitus, config, arguments, cause):
    Path("c.toml").write_text(config)
    assert cause in habitus(f"{COMMAND} {arguments}") and not Path("run").exists()
