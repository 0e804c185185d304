import pkgutil
import re
from pathlib import Path

import pytest

from docs import write_settings

ROOT = Path(__file__).parents[1]
PAGES = {
    str(path.relative_to(ROOT)): path.read_text("utf-8")
    for path in [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
}


@pytest.mark.parametrize("name", [name for name, text in PAGES.items() if "```python" in text])
def test_the_examples_run(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    exec(
        "\n".join(re.findall(r"```python\n(.*?)```", PAGES[name], re.DOTALL)), {"__name__": "page"}
    )


def test_links_lead_somewhere():
    for name, text in PAGES.items():
        for target in re.findall(r"\]\((?!http)([^)#]+)", text):
            assert ((ROOT / name).parent / target).exists(), f"{name} links to {target}"


def test_the_settings_page_is_current():
    assert PAGES["docs/settings.md"] == write_settings.page()


@pytest.mark.parametrize(
    "name",
    [
        "habitus.experiments.minigrid_abstraction:progress",
        "habitus.reports.skills:skill_names",
        "habitus.worlds.hallways:hallway_options",
        "habitus.worlds.maze:Maze",
        "habitus.worlds.small:TMaze",
    ],
)
def test_an_inner_name_that_a_released_manual_showed_is_still_there(name):
    assert callable(pkgutil.resolve_name(name))
