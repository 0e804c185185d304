"""A report: sections of text, tables and pictures in one HTML file."""

import base64
import io
import re
from collections.abc import Sequence
from importlib.resources import files
from pathlib import Path
from typing import NamedTuple

import jinja2
from matplotlib.figure import Figure

from habitus.core.files import replacing
from habitus.reports.style import styled


class ReportTable(NamedTuple):
    header: Sequence[str]
    rows: Sequence[Sequence[object]]


class Plot(NamedTuple):
    figure: Figure
    caption: str


class Animation(NamedTuple):
    gif: bytes
    caption: str


class Gallery(NamedTuple):
    clips: Sequence[Animation]
    """Small ones, shown side by side."""


class Code(NamedTuple):
    text: str


Block = str | ReportTable | Plot | Animation | Gallery | Code


class Section(NamedTuple):
    title: str
    blocks: Sequence[Block]
    """A string is a paragraph. All text is escaped."""


@styled
def write_page(folder: Path, title: str, sections: Sequence[Section]) -> Path:
    """Write `report.html`, and each plot as an SVG file under `figures/`."""
    drawn: list[Plot] = []

    def embed(block: Plot | Animation, section: str) -> str:
        if isinstance(block, Animation):
            return "data:image/gif;base64," + base64.b64encode(block.gif).decode()
        drawn.append(block)
        name = f"{len(drawn):02}-{re.sub('[^a-z0-9]+', '-', section.lower()).strip('-')[:60]}.svg"
        block.figure.savefig(png := io.BytesIO(), format="png", dpi=150)
        block.figure.set_layout_engine("none")  # It is laid out now.
        with replacing(folder / "figures" / name) as scratch:
            block.figure.savefig(scratch, format="svg")
        return "data:image/png;base64," + base64.b64encode(png.getvalue()).decode()

    source = (files("habitus.reports") / "page.html").read_text(encoding="utf-8")
    template = jinja2.Environment(autoescape=True).from_string(source)
    html = template.render(title=title, sections=sections, embed=embed)
    with replacing(folder / "report.html") as scratch:
        scratch.write_text(html, encoding="utf-8")
    return folder / "report.html"
