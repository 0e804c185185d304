"""Run folders. Every file is replaced whole, so a killed run leaves a folder that resumes."""

import csv
import json
import platform
import re
from datetime import datetime
from importlib.metadata import version
from pathlib import Path
from typing import Any

from habitus import __version__
from habitus.agents.callbacks import Point
from habitus.core.errors import InputError
from habitus.core.files import FilePath, replacing
from habitus.core.settings import merged

Plan = dict[str, Any]
"""What `settings.json` records, as JSON values."""

Curves = dict[tuple[str, int], list[Point]]
"""By agent and seed."""

_COLUMNS = ["agent", "seed", *Point._fields]


def new_folder(out: FilePath | None, subject: str) -> Path:
    """`out` if nothing is in it yet, and by default a fresh folder under `runs/`."""
    if out is None:
        name = f"{re.sub(r'[^A-Za-z0-9_-]+', '-', subject)}-{datetime.now():%Y%m%d-%H%M%S}"
        for attempt in range(1, 1000):
            out = Path("runs", name if attempt == 1 else f"{name}-{attempt}")
            try:
                out.mkdir(parents=True)
                return out
            except FileExistsError:
                continue
    folder = Path(out or ".")
    if folder.exists() and (
        folder.is_file() or any(p.suffix != ".partial" for p in folder.iterdir())
    ):
        raise InputError(f"{folder} already exists and is not empty. Choose another --out.")
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def open_folder(
    out: FilePath | None, plan: Plan, resume: bool, may_differ: tuple[str, ...] = ()
) -> Path:
    """A folder that records `plan`. To `resume`, it may already hold work done to the same plan."""
    plan = json.loads(json.dumps(plan))
    if resume and out is None:
        raise InputError("--resume needs --out, the folder to continue in.")
    if out is not None and Path(out, "settings.json").exists():
        if not resume:
            raise InputError(
                f"{out} already holds a run. Continue it with --resume, or choose another --out."
            )
        folder, earlier = Path(out), _completed(read_plan(out), plan)
        if changed := [
            key for key in plan if key not in may_differ and plan[key] != earlier.get(key)
        ]:
            raise InputError(
                f"{out} was started with other {', '.join(changed)}; see its settings.json. "
                "Resume with the same ones, or choose another --out."
            )
        for scratch in folder.rglob(".*.partial"):
            scratch.unlink()
    else:
        folder = new_folder(out, plan["env"])
    versions = {"habitus": __version__} | {
        name: version(name) for name in ("numpy", "numba", "gymnasium")
    }
    with replacing(folder / "settings.json") as scratch:
        record = {**plan, "versions": {"python": platform.python_version(), **versions}}
        scratch.write_text(json.dumps(record, indent=2) + "\n")
    return folder


def _completed(earlier: Plan, plan: Plan) -> Plan:
    """A plan that an older habitus wrote lacks the settings that have been added since."""
    recorded = earlier.get("agents")
    if not isinstance(recorded, dict):
        return earlier
    completed = {  # One by one, since a variant's name may hold a dot.
        name: merged({"settings": agent["settings"]}, recorded[name])
        for name, agent in plan["agents"].items()
        if isinstance(recorded.get(name), dict)
    }
    return earlier | {"agents": recorded | completed}


def read_plan(folder: FilePath) -> Plan:
    try:
        return dict(json.loads(Path(folder, "settings.json").read_bytes()))
    except (OSError, TypeError, ValueError) as error:
        raise InputError(f"{folder} is not a run folder: {error}") from None


def agent_path(folder: Path, agent: str, seed: int) -> Path:
    return folder / "agents" / f"{agent}-{seed}.safetensors"


def write_curves(folder: Path, curves: Curves) -> None:
    with (
        replacing(folder / "curves.csv") as scratch,
        scratch.open("w", newline="", encoding="utf-8") as file,
    ):
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(_COLUMNS)
        for key, curve in sorted(curves.items()):
            writer.writerows(
                [*key, steps, round(seconds, 4), score] for steps, seconds, score in curve
            )


def read_curves(folder: Path) -> Curves:
    curves: Curves = {}
    if (folder / "curves.csv").exists():
        with (folder / "curves.csv").open(newline="", encoding="utf-8-sig") as file:
            try:
                for row in csv.DictReader(file):
                    point = Point(int(row["steps"]), float(row["seconds"]), float(row["score"]))
                    curves.setdefault((row["agent"], int(row["seed"])), []).append(point)
            except (KeyError, TypeError, ValueError) as error:
                raise InputError(f"{file.name} is not as habitus wrote it ({error}).") from None
    return curves
