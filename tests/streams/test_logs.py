import gzip
import io
import json
import re
from datetime import UTC, datetime, timedelta

import numpy as np
import openpyxl
import pandas as pd
import pytest

from habitus import InputError
from habitus.streams.logs.rows import OFFSET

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


def below(titles, content=None):
    return "".join(f"{title}\n" for title in titles) + (content or text())


def records(shape, date="%Y-%m-%dT%H:%M:%SZ"):
    rows = zip(DATES, VALUES.tolist(), strict=True)
    return "".join(json.dumps(shape(f"{day:{date}}", *row)) + "\n" for day, row in rows)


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
    "zone name": text(date="%Y-%m-%d %H:%M:%S GMT"),
    "as the date command": text(date="%a %b %d %H:%M:%S UTC %Y"),
    "as a cookie": text("\t", "%A, %d-%B-%y %H:%M"),
    "as an e-mail": text(date='"%a, %d %b %Y %H:%M:%S +0000"'),
    "digits only": text(date="%Y%m%d%H%M", header="TIMESTAMP_START,speed,load"),
    "compact": text(date="%Y%m%dT%H%M%SZ"),
    "date in parts": text(date="%Y,%-m,%-d,%-H", header="year,month,day,hour,speed,load"),
    "parts in another order": text(date="%H,%M,%d,%b,%Y", header="Hr,Min,Day,Mon,Yr,speed,load"),
    "a buoy's parts": text(" ", "%Y %m %d %H %M", header="#YY,MM,DD,hh,mm,speed,load").replace(
        "load\n", "load\n#yr mo dy hr mn m/s kN\n"
    ),
    "day of the year": text(date="%Y,%j,%H", header="YEAR,DOY,HR,speed,load"),
    "date and hour": text(date="%Y-%m-%d,%H", header="date,hour,speed,load"),
    "digits in two columns": text(date="%Y%m%d,%H%M%S", header="date,time,speed,load"),
    "parts as fractions": text(date="%Y.0,%m.0,%d.0,%H.0", header="year,month,day,hour,speed,load"),
    "dashes for units": text().replace("load\n", "load\n,-,-\n"),
    "a version is no date": text(date="1.2.10,%Y-%m-%d %H:%M", header="firmware,when,speed,load"),
    "R's dates as row names": text(date='"%Y-%m-%d %H:%M"', header="speed,load"),
    "time before date": text(date="%H:%M,%Y-%m-%d", header="time,date,speed,load"),
    "a counter named #": row_names(text(), '"#",'),
    "a counter named # and spaces": row_names(text(" ", "%Y-%m-%dT%H:%M"), "# ").replace(",", " "),
    "a counter and an empty last column": row_names(text(), "#,").replace("\n", ",\n"),
    "a record number": row_names(text(), "Record No.,"),
    "a hash before the header": "#" + text(),
    "settings above": below(["Serial,1234,", "Start,2024-03-13,", "Rate,10,", "Gain,2,3", ",,"]),
    "a table above": below(["Latitude,Longitude,Height", "52.1,13.4,30"]),
    "sensors above": below(["Channel,Gain,Offset", "1,2.0,0.1", "2,2.5,0.3", ""]),
    "a long title": below([f"Setting {number}: {number * 3}" for number in range(120)]),
    "a datalogger's four lines": below(
        ['"TOA5","hall","CR1000","1234"'],
        text(header="TIMESTAMP,speed,load").replace("load\n", "load\nTS,m/s,kN\n,Avg,Smp\n"),
    ),
    "groups above": below([",Pump,Pump"]),
    "JSON": records(lambda t, s, n: {"time": t, "speed": s, "load": n}),
    "JSON with text": records(
        lambda t, s, n: {"device": "pi", "speed": str(s), "load": n, "at": t}
    ),
    "JSON in an array": "[\n"
    + records(lambda t, s, n: {"t": t, "speed": s, "load": n}).replace("}", "},")
    + "]",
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
        ("T,V\ndegC,mV\n1,2\n", ["T", "V"], [[1, 2]]),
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
    ("x,y\n", "no rows", None),
    ("t,x\n24/07/20 21:00,1\n24/07/21 21:00,2\n", "%y/%m/%d", {"date_format": "%y/%m/%d"}),
    ("t,x\n13.03.24,1\n14.03.24,2\n", "%y.%m.%d", {"date_format": "%d.%m.%y"}),
]
# A pipe goes on past these, as test_pipe.py shows.
DAMAGE = [
    ("x\n" + "1" * 2_000_000, "longer than", None),
    (text(date="%Y-%m-%d %H:%M CST"), "--timezone", {"timezone": "America/Chicago"}),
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
    ("time,x\n0.5,20,55\n1.5,21,56\n", "Line 2 has 3 cells", None),
    ("when,x\n2024-05-01,20,55\n2024-05-02,21,56\n", "Line 2 has 3 cells", None),
    ("t temp C y\n0 20 55\n1 21 56\n", "Line 2 has 3 cells", None),
    ("x,y\n1.5,20,55\n2.5,21,56\n", "Line 2 has 3 cells", None),
    ('{"x": 1}\n{"x": 2\n', "Line 2 is not one whole JSON", None),
    ("x\n20\n-9999\n20.1\n", "add --missing -9999.", {"missing": ("-9999",)}),
    (marked(5, [*range(5, 90_000, 999), -9999]), "--missing -9999.", {"missing": ("none",)}),
    (marked(5, [*range(-9, 9), -999.9]), "--missing -999.9.", {"missing": ("-999.9",)}),
    (marked(5, [*range(9), 65535]), "--missing 65535.", {"missing": ("65535",)}),
    ("t,x\n2024-10-27 14:30,1\n2024-10-27 14:45,1\n2024-10-27 14:00,1\n", "backwards", None),
    ("t,x\n2024-10-27 02:30Z,1\n2024-10-27 02:45Z,1\n2024-10-27 02:00Z,1\n", "backwards", None),
]
CASES = [(*case, False) for case in TROUBLE + DAMAGE] + [(*case, True) for case in TROUBLE]


@pytest.mark.parametrize(("content", "message", "cure", "live"), CASES, ids=[c[1] for c in CASES])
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
    assert actions == ["1/up", "1/up", "0/down", None]
    actions = read(content, live=True, action="a,b", action_values="1.0/up")[3]
    assert actions == ["1/up", "1/up", None, None]


def test_parquet_keeps_its_types(read):
    times = pd.date_range("2024-10-27 00:00", periods=6, freq="h", tz="Europe/Berlin")
    frame = pd.DataFrame(
        {"at": times, "x": np.float32([0.1, -999.9, 2, 3, 4, 5]), "on": [True, False] * 3}
    ).assign(n64=pd.array([2**53, None, 1, 2, 3, 4], "Int64"), mode=pd.Categorical(["a"] * 6))
    log, readings, seconds, _ = read(frame.to_parquet(), missing=("-999.9", "none"))
    assert log.signals == ["x", "on", "n64"]
    np.testing.assert_array_equal(readings[:2], [[np.float32(0.1), 1, 2**53], [np.nan, 0, np.nan]])
    assert seconds.tolist() == [time.timestamp() for time in times]
    assert (
        np.hstack([b.context[:, OFFSET] for b in log.blocks()]).tolist() == [7200] * 3 + [3600] * 3
    )


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(file := io.BytesIO())
    return file.getvalue()


@pytest.mark.parametrize(
    ("names", "cells"),
    [
        (["when"], lambda day: [day]),
        (["Date", "Time"], lambda day: [day.date(), day.time()]),
        ([None, None, "when"], lambda day: [None, None, f"{day:%d/%m/%Y %H:%M}"]),
    ],
)
def test_a_spreadsheet_gives_the_clean_result(read, names, cells):
    rows = [[*cells(day), *row] for day, row in zip(DATES, VALUES.tolist(), strict=True)]
    titles = [[], ["Pump\n7"], ["Exported", datetime(2024, 4, 1)], [], [*names, "speed", "load"]]
    content = workbook(About=[["x"], [1], [2]], Data=titles + rows, Empty=[])
    log, *found = read(content, name="log.XLSX")
    assert log.signals == ["speed", "load"]
    for ours, clean in zip(found, read(text())[1:], strict=True):
        np.testing.assert_array_equal(ours, clean)
    assert read(content, sheet="About")[0].signals == ["x"]
    with pytest.raises(InputError, match="Unknown sheet"):
        read(content, sheet="Dat")
    with pytest.raises(InputError, match="as a spreadsheet"):
        read(content[:200])


def test_json_fields_may_nest_and_come_late(read):
    content = '{"t": 0, "a": {"x": 1, "y": [2, 3]}}\n' + '{"t": 1, "a": {"x": null}}\n' * 6
    log, readings, *_ = read(content + '{"late": 7, "t": 2, "a": {"x": 4}}\n')
    assert log.signals == ["a.x", "a.y.0", "a.y.1", "late"]
    np.testing.assert_array_equal(readings[[0, -1]], [[1, 2, 3, np.nan], [4, np.nan, np.nan, 7]])


@pytest.mark.parametrize(("mark", "separator"), [(".", "\t"), (",", "\t"), (".", ",")])
def test_labview_gives_its_step_above_the_table(read, mark, separator):
    head = "LabVIEW Measurement|\nSamples|3|3|\nY_Unit_Label|N|Pa|\nDelta_X|1.125|1.125|\n"
    head += "***End_of_Header***|||\n"
    content = head + "X_Value|F|P|Comment\n|1.5|5.25\n|2.5|6.25\n|3.5|7.25\n"
    log, readings, times, _ = read(content.replace(".", mark).replace("|", separator))
    assert (log.signals, times.tolist()) == (["F", "P"], [0, 1.125, 2.25])
    assert readings[:, 0].tolist() == [1.5, 2.5, 3.5]


@pytest.mark.parametrize("form", ["%y/%m/%d", "%d.%m.%y", "%m/%d/%y", "%d/%m/%Y", "%m/%d/%Y"])
def test_midnight_shows_the_order_of_a_date(read, form):
    days = pd.date_range("2024-05-03 22:00", periods=5, freq="h")
    times = read("when,x\n" + "".join(f"{day:{form} %H:%M},1\n" for day in days), chunk=99)[2]
    assert times.tolist() == [day.timestamp() for day in days]


@pytest.mark.parametrize(
    ("name", "first", "step", "clear"),
    [
        ("timestamp", 612_614_307, 4000, False),
        ("timestamp", 1_712_614_307, 4000, False),
        ("timestamp", 1_712_614_307_000, 10**7, False),
        ("timestamp", 1_712_614_307, 100_000, False),
        ("timestamp", 1_712_614_307, 720, True),
        ("time", 700_000_000, 10, False),
        ("timestamp", 1_712_614_307, 60, True),
        ("timestamp", 700_000_000, 3600, True),
        ("time_us", 1_712_614_307, 4000, True),
    ],
)
def test_a_time_since_boot_is_no_unix_time(read, name, first, step, clear):
    log, _, times, _ = read(f"{name},x\n" + "".join(f"{first + n * step},1\n" for n in range(9)))
    assert log.clock.has_unit() == clear
    assert name != "time_us" or np.diff(times) == pytest.approx(0.004)


@pytest.mark.parametrize(
    ("stamps", "steps"),
    [
        (["2024-10-27 02:30 CEST", "2024-10-27 02:00 CET"], [1800]),
        (["11/13/2024 01:30 AM EDT", "11/13/2024 01:00 AM EST"], [1800]),
        (["2024-10-27T02:30+02:00[Europe/Paris]", "2024-10-27T02:00+01:00[Europe/Paris]"], [1800]),
        (["2024-05-01 10:00 GMT+2", "2024-05-01 10:00 UTC-05:30"], [27_000]),
        (["2024-05-01 23:00", "2024-05-01 24:00", "2024-05-02 01:00"], [3600, 3600]),
        (["2024-05-01 23:00:00", "2024-05-02", "2024-05-02 1:00:00.5"], [3600, 3600.5]),
    ],
)
def test_zones_and_midnights(read, stamps, steps):
    assert np.diff(read("t,x\n" + "".join(f"{t},1\n" for t in stamps))[2]).tolist() == steps


@pytest.mark.parametrize("chunk", [10, 999])
def test_newest_first_gives_the_sorted_result(read, chunk):
    autumn = ["01:30", "02:00", "02:30", "02:00", "02:30", "03:00", "03:30"]
    for stamps in (
        [f"2024-10-27 {t}" for t in autumn],
        ["23:58", "23:59", "0:00", "0:01", "0:02", "0:03", "0:04"],
    ):
        rows = [f"{stamp},{row * row}\n" for row, stamp in enumerate(stamps)]
        for order in (rows, rows[::-1]):
            assert read("t,x\n" + "".join(order), chunk=chunk)[1][:, 0].tolist() == [
                0,
                1,
                4,
                9,
                16,
                25,
                36,
            ]


def test_the_given_zone_explains_names_and_short_steps_back(read):
    content = "t,x\n2024-11-03 01:40 CDT,1\n2024-11-03 01:20 CST,2\n2024-11-03 01:50 CST,3\n"
    assert np.diff(read(content, timezone="America/Chicago")[2]).tolist() == [2400, 1800]
    bare = re.sub(" C.T", "", content) + "2024-11-03 02:00,4\n"
    assert read(bare, timezone="America/Chicago")[1][:, 0].tolist() == [1, 2, 3, 4]


def test_the_time_may_be_given_as_several_columns(read):
    content = "Y,M,D,H,x\n2024,5,1,23,1\n2024,5,2,0,2\n"
    assert np.diff(read(content, time="Y,M,D,H", date_format="%Y %m %d %H")[2]) == 3600
    assert np.diff(read(content, time="Y,M,D")[2]) == 86_400


def test_seconds_and_nanoseconds_are_one_time(read):
    log, _, times, _ = read("sec,nanosec,x\n7,500000000,1\n7,750000000,2\n8,0,3\n")
    assert (log.signals, times.tolist()) == (["x"], [7.5, 7.75, 8])


def test_a_second_time_or_an_indented_counter_is_no_signal(read):
    rows = "".join(
        f",{n},2024010100{n:02},2024010100{n + 1:02},{1_704_067_200 + 60 * n},{n % 3}\n"
        for n in range(30)
    )
    assert read(",,time_start,time_end,epoch,x\n" + rows, chunk=999)[0].signals == ["x"]


def test_a_counter_is_known_by_its_name_or_its_place(read):
    rows = "".join(f"{n},{n + 7},{n},{n % 3},{n + 50}\n" for n in range(1, 30))
    assert read("k,seq,ramp,NO,packets\n" + rows, chunk=999)[0].signals == ["ramp", "NO"]
