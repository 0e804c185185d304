import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from habitus.cli import options as o
from habitus.cli.output import print_any_name, print_table, tell
from habitus.core.errors import InputError

if TYPE_CHECKING:
    from habitus.streams.logs import LogOptions
    from habitus.streams.predictor import Predictor


def _text(metavar: str, help: str) -> object:
    return Option(metavar=metavar, help=help)


def predict(
    log: Annotated[
        str,
        Argument(metavar="LOG", help="Text, JSON lines, Parquet, a spreadsheet, or - for a pipe."),
    ],
    horizons: Annotated[
        str | None, _text("LIST", "In rows, or times such as 500ms,2h. [default: 1,10,100]")
    ] = None,
    out: o.Out = None,
    action: Annotated[
        str | None, _text("COLUMNS", "Also predict what keeping to each action would do.")
    ] = None,
    action_values: Annotated[
        str | None, _text("LIST", "The actions to ask about. [default: all in the file]")
    ] = None,
    probability: Annotated[
        str | None, _text("COLUMN", "The chance that the taken action had. [default: estimated]")
    ] = None,
    time: Annotated[str | None, _text("COLUMNS", "The time, or none. [default: found]")] = None,
    time_unit: Annotated[str | None, _text("UNIT", "ns, us, ms, s, min, h or d.")] = None,
    date_format: Annotated[str | None, _text("FORMAT", "Such as %d/%m/%Y.")] = None,
    timezone: Annotated[str | None, _text("ZONE", "The local one, such as Europe/Paris.")] = None,
    keys: Annotated[
        str | None, _text("COLUMNS", "What tells each row's sensor, or none. [default: found]")
    ] = None,
    missing: Annotated[
        list[str] | None,
        _text("VALUE", "Marks a missing value. Repeat it. With none, no marker is suspected."),
    ] = None,
    ignore: Annotated[str | None, _text("COLUMNS", "Leave these out.")] = None,
    decimal: Annotated[str | None, _text("MARK", "A point or a comma. [default: found]")] = None,
    separator: Annotated[str | None, _text("CHARACTER", "Between cells. [default: found]")] = None,
    encoding: Annotated[str | None, _text("NAME", "Of a text log. [default: UTF-8]")] = None,
    sheet: Annotated[str | None, _text("NAME", "Of a spreadsheet. [default: the longest]")] = None,
    load: Annotated[Path | None, _text("FILE", "Continue from this saved predictor.")] = None,
    report: Annotated[bool, Option(help="Write report.html for a file.")] = True,
) -> None:
    """Predict every signal of a sensor log, from a file or live."""
    o.get_ready()
    print_any_name()
    from habitus.streams.horizons import parse_horizons
    from habitus.streams.logs import LogOptions

    if horizons is not None:
        parse_horizons(horizons)
    saved = _load(load) if load else None
    if saved and action and not action_values:
        action_values = ",".join(saved.actions)
    if saved and saved.rows and saved.time is None:  # It has learned by rows, and goes on so.
        time = time or "none"
    options = LogOptions(
        time=time,
        time_unit=time_unit,
        date_format=date_format,
        timezone=timezone,
        keys=keys,
        sheet=sheet,
        action=action,
        action_values=action_values,
        probability=probability,
        ignore=ignore,
        missing=tuple(missing or ()),
        decimal=decimal,
        separator="\t" if separator in ("\\t", "tab") else separator,
        encoding=encoding or LogOptions.encoding,
    )
    if log == "-":
        resumed = load and out and load.parent.resolve() == out.resolve()
        _from_standard_input(options, horizons, saved, out, bool(resumed))
    else:
        _from_file(Path(log), options, horizons, saved, out, report)


def _load(path: Path) -> "Predictor":
    from habitus.core.files import read_saved
    from habitus.streams.predictor import Predictor

    saved = read_saved(path)
    if saved.kind != "Predictor":
        raise InputError(f"{path} holds a {saved.kind!r}, not a predictor.")
    return Predictor.from_saved(saved)


def _from_file(
    path: Path,
    options: "LogOptions",
    horizons: str | None,
    saved: "Predictor | None",
    out: Path | None,
    report: bool,
) -> None:
    from rich.console import Console
    from rich.progress import Progress

    from habitus.experiments.folder import new_folder
    from habitus.streams.jobs import predict_file, predictor_for
    from habitus.streams.logs.log import FileLog

    log = FileLog(path, options)
    predictor = predictor_for(log, horizons, saved)
    print(*log.notes, sep="\n")
    folder, console = new_folder(out, path.stem), Console(stderr=True)
    with Progress(console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task("Predicting", total=log.rows)
        digest = predict_file(log, predictor, folder, lambda rows: bar.advance(task, rows))
    print(folder / "predictions.csv")
    if report:
        from habitus.reports.streams import StreamReport

        page = StreamReport(log, digest)
        print_table(page.summary())
        print(page.write(folder))


def _from_standard_input(
    options: "LogOptions",
    horizons: str | None,
    saved: "Predictor | None",
    out: Path | None,
    resumed: bool,
) -> None:
    """Predictions go to standard output. A `resumed` predictor goes back where it came from."""
    from habitus.experiments.folder import new_folder
    from habitus.streams.jobs import predict_stream, predictor_for
    from habitus.streams.pipe import LiveLog

    def start(log: LiveLog) -> "Predictor":
        tell("\n".join(log.notes))
        return predictor_for(log, horizons, saved)

    folder = new_folder(out, "live") if out and not resumed else out
    log = LiveLog(sys.stdin.buffer, options, tell, saved.signals if saved else ())
    predict_stream(log, sys.stdout.buffer, start, folder)
