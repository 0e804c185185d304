import gzip
import io
import re
from datetime import UTC, datetime, timedelta

import numpy as np
import pandas as pd
import pytest

from habitus import InputError
from habitus.streams.logs import cells
from habitus.streams.logs.log import FileLog, LiveLog
from habitus.streams.logs.roles import LogOptions

DATES = [datetime(2024, 3, 13, 9) + timedelta(hours=7 * row) for row in range(12)]
VALUES = np.array([[1.25 - row / 2, 1200.5 + 30 * row] for row in range(12)])


def text(separator=",", date="%Y-%m-%d %H:%M:%S", number="{}".format, header="when,speed,load"):
    rows = [[f"{day:{date}}", *map(number, row)] for day, row in zip(DATES, VALUES, strict=True)]
    return "".join(separator.join(row) + "\n" for row in [header.split(","), *rows])


def european(number):
    return f"{number:,}".translate(str.maketrans(".,", ",."))


def row_names(content, corner):
    header, *rows = content.splitlines(keepends=True)
    return corner + header + "".join(f'"{n}",{row}' for n, row in enumerate(rows, 1))


@pytest.fixture
def read(tmp_path, monkeypatch):
    monkeypatch.setattr(cells, "CHUNK_CELLS", 10)
    monkeypatch.setattr("habitus.streams.logs.log._CELLS_KEPT", 20)

    def read(content, live=False, name="log.csv", **options):
        content = content.encode() if isinstance(content, str) else content
        (tmp_path / name).write_bytes(content)
        kind, source = (LiveLog, io.BytesIO(content)) if live else (FileLog, tmp_path / name)
        log = kind(source, LogOptions(**options))
        fields = list(zip(*log.blocks(), strict=True))[:3]
        return log, *(None if each[0] is None else np.concatenate(each) for each in fields)

    return read


SPELLINGS = {
    "clean": text(),
    "tabs": text("\t"),
    "spaces": text("   ", "%Y-%m-%dT%H:%M"),
    "a space in the date": text(" "),
    "decimal commas": text(";", number=european),
    "grouped digits": text(number='"{:,}"'.format),
    "mark and CRLF": "\ufeff" + text().replace("\n", "\r\n"),
    "empty rows and columns": text(";").replace("\n", ";;\n\n;;;;\n"),
    "title": "Pump 7, north hall\n\n" + text(),
    "padded title": "Pump log,,\n,,\n" + text(),
    "units": text().replace("load\n", "load\n-,m/s,[kN]\n"),
    "comments": "# made by NumPy\n# " + text().replace("\n2024-03-14", "\n# a note\n2024-03-14"),
    "R's write.csv": row_names(text(), '"",'),
    "R's write.table": row_names(text(), ""),
    "day first": text(date="%d.%m.%Y %H:%M"),
    "month first": text(date="%m/%d/%y %I:%M %p"),
    "named month": text(date="%d %b %Y %H:%M"),
    "two columns": text(";", "%d/%m/%Y;%H.%M.%S", header="Date,Time,speed,load"),
    "zone": text(date="%Y-%m-%dT%H:30:00.000+00:30"),
}


@pytest.mark.parametrize("live", [False, True])
@pytest.mark.parametrize("spelling", SPELLINGS)
def test_every_spelling_gives_the_clean_result(read, spelling, live):
    log, readings, times, _ = read(SPELLINGS[spelling], live)
    assert log.signals == ["speed", "load"]
    np.testing.assert_array_equal(readings, VALUES)
    np.testing.assert_array_equal(times, [day.replace(tzinfo=UTC).timestamp() for day in DATES])


def test_parquet_and_gzip(read):
    frame = pd.DataFrame(VALUES, pd.DatetimeIndex(DATES), ["speed", "load"]).assign(tags=[[1]] * 12)
    expected = read(text())
    for name, content in (
        ("a.parquet", frame.to_parquet()),
        ("a.gz", gzip.compress(text().encode())),
    ):
        log, readings, times, _ = read(content, name=name)
        assert log.signals == ["speed", "load"]
        np.testing.assert_array_equal(readings, expected[1])
        np.testing.assert_array_equal(times, expected[2])


def test_says_what_it_left_out(read):
    log, readings, times, _ = read("T,mode,spare,on\n1,idle,,TRUE\ninf,run,,false\nNaN,,,\n")
    np.testing.assert_array_equal(readings, [[1, 1], [np.nan, 0], [np.nan, np.nan]])
    assert times is None
    assert log.notes[-1] == "Left out: mode (text, such as 'idle'); spare (empty)."


@pytest.mark.parametrize(
    ("content", "signals", "readings"),
    [
        ("1,2\n3,4\n5,6\n", ["column1", "column2"], [[1, 2], [3, 4], [5, 6]]),
        ("x\n1,5\n2,5\n", ["x"], [[1.5], [2.5]]),
        ("t,400,410\n0,1,2\n1,3,4\n", ["400", "410"], [[1, 2], [3, 4]]),
        ("x,x\n1,2\n1,2\nx,x\n3\n", ["x", "x.2"], [[1, 2], [1, 2], [3, np.nan]]),
    ],
)
def test_odd_headers(read, content, signals, readings):
    log, found, *_ = read(content)
    assert log.signals == signals
    np.testing.assert_array_equal(found, readings)


@pytest.mark.parametrize(
    ("name", "first", "step"),
    [("t", 0, 1), ("time_ms", 0, 1e-3), ("Time (min)", 5, 60), ("LocalTime", 1286293951252, 1e-3)],
)
def test_units_of_time(read, name, first, step):
    times = read(f"{name},x\n{first},1\n{first + 1},2\n")[2]
    assert times[1] - times[0] == pytest.approx(step, rel=1e-3)


def marked(marker, others):
    return "x\n" + "".join(f"{value}\n" for value in [*others, marker, marker])


AMBIGUOUS = "date,x\n01/02/2024,1\n02/02/2024,2\n"
TROUBLE = [
    (AMBIGUOUS, "--date-format %d/%m/%Y or --date-format %m/%d/%Y", {"date_format": "%d/%m/%Y"}),
    ("x;y\n1,234;5\n2,345;6\n", "--decimal", {"decimal": ","}),
    ("x,y\n1,2\n3,ERR\n", "'ERR' on line 3", {"missing": ("ERR",)}),
    ("x,y\n1,ERR\n3,4\n", "'ERR' on line 2", {"ignore": "y"}),
    ("x,y\n1,20%\n3,30%\n", "'20%' on line 2", {"ignore": "y"}),
    ("t,x\n1,1\n\n3,1\n2,1\n", "backwards at row 3 (line 5)", {"time": "none"}),
    (text() + "Total,1,2\n", "'Total' on line 14", {"time": "none"}),
    (marked(-200, range(600, 2000, 99)), "add --missing -200.", {"missing": ("-200",)}),
    (marked(777, range(9)), "add --missing 777. If it is real", {"missing": ("none",)}),
    ("°C\n1\n2\n".encode("cp1252"), "--encoding", {"encoding": "cp1252"}),
    ("x,y\n1,2\n3,4\n5,6\n7,8,9\n", "Line 5 has 3 cells", None),
    ('x,y\n1,2\n3,"4\n5,6\n', "quotation mark", None),
    ("x,y\n", "no rows", None),
    ("x\n" + "1" * 2_000_000, "longer than", None),
]


@pytest.mark.parametrize("live", [False, True])
@pytest.mark.parametrize(("content", "message", "cure"), TROUBLE, ids=[t[1] for t in TROUBLE])
def test_trouble_is_named_and_the_option_settles_it(read, content, message, cure, live):
    with pytest.raises(InputError, match=re.escape(message)):
        read(content, live)
    if cure:
        assert len(read(content, live, **cure)[1]) >= 2


def test_a_later_date_settles_a_file_but_not_a_stream(read):
    content = AMBIGUOUS + "03/02/2024,3\n" * 20 + "13/02/2024,4\n"
    assert np.diff(read(content)[2])[0] == 86400
    with pytest.raises(InputError, match="--date-format"):
        read(content, live=True)


def test_a_marker_is_missing_however_it_is_spelled(read):
    readings = read("x;y\n-200;1,5\n-200,0;2\n7;3\n", missing=("-200",))[1]
    np.testing.assert_array_equal(readings, [[np.nan, 1.5], [np.nan, 2], [7, 3]])


@pytest.mark.parametrize(
    "values",
    [
        [0, 200, -200] * 9,
        [0] * 20 + list(range(100, 108)),
        [-1, *range(900, 920)],
        [*range(9), 9, 9],
    ],
    ids=["commands", "at rest", "once", "saturated"],
)
def test_real_extremes_are_not_markers(read, values):
    assert read(marked(values[-1], values))[1][:-2, 0].tolist() == values


def test_actions_of_several_columns(read):
    content = "x,a,b\n1,1.0,up\n2,1,up\n3,0,down\n4,,down\n"
    log, _, _, actions = read(content, action="a,b")
    assert (log.signals, log.actions) == (["x"], ["0/down", "1/up"])
    assert actions.tolist() == ["1/up", "1/up", "0/down", None]
    actions = read(content, live=True, action="a,b", action_values="1.0/up")[3]
    assert actions.tolist() == ["1/up", "1/up", None, None]
