import bz2
import csv
import datetime
import gzip
import io
import lzma
import re
import zipfile
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pytest

from termwise.tables.cells import Cells
from termwise.tables.dataset import prepare
from termwise.tables.reading import text as text_files
from termwise.tables.reading import unpacking
from termwise.tables.reading.table import ReadOptions, open_table

EXAMPLE = Path(__file__).parents[1] / "examples" / "pumps.csv"
FRAME = pd.read_csv(EXAMPLE)
HEADER, *ROWS = EXAMPLE.read_text().splitlines()
TEXT = EXAMPLE.read_text()
EUROPEAN = TEXT.replace(",", ";").replace(".", ",")


def lines(*parts):
    return "\n".join(parts) + "\n"


def total(label, frame=FRAME, how="sum"):
    return ",".join(label if name == "seal" else f"{frame[name].agg(how):.2f}" for name in frame)


def zipped(data):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr("pumps.csv", data)
    return buffer.getvalue()


def workbook(*sheets):
    """A workbook of (name, rows, single cells) for each sheet. Those named "hidden" are."""
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows, cells in sheets:
        sheet = book.create_sheet(name)
        sheet.sheet_state = "hidden" if name == "hidden" else "visible"
        for row in rows:
            sheet.append(row)
        for place, value in cells.items():
            sheet[place] = value
    buffer = io.BytesIO()
    book.save(buffer)
    return buffer.getvalue()


@pytest.fixture(params=["whole", "in bulk"])
def read(request, tmp_path, monkeypatch):
    """Reads a file's content. Each test runs again with parts so small that most are read in bulk."""
    if request.param == "in bulk":
        monkeypatch.setattr(text_files, "_FIRST_BYTES", 200)
        monkeypatch.setattr(text_files, "_PART_BYTES", 1500)

    def read(content, categorical=(), **options):
        path = tmp_path / "table"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        with open_table(str(path), ReadOptions(**options)) as file:
            columns = file.read(categorical=categorical)
        return SimpleNamespace(columns=columns, notes=file.notes, left_out_rows=file.left_out_rows)

    return read


def as_lists(body):
    return {
        name: (cells.array() if isinstance(cells, Cells) else cells).tolist() for name, cells in body.columns.items()
    }


SAME = {
    "clean": TEXT,
    "windows": TEXT.replace("\n", "\r\n").encode("utf-8-sig"),
    "old mac": TEXT.replace("\n", "\r"),
    "unicode text": TEXT.replace(",", "\t").encode("utf-16"),
    "bars": TEXT.replace(",", "|"),
    "spaces": TEXT.replace(",", "   "),
    "padding": TEXT.replace(",", " , "),
    "quoted": FRAME.to_csv(index=False, quoting=csv.QUOTE_ALL).replace(",", ", "),
    "decimal commas": EUROPEAN,
    "quoted decimal commas": FRAME.to_csv(index=False, decimal=","),
    "thousands commas": FRAME.assign(speed=FRAME.speed.map("{:,}".format)).to_csv(index=False),
    "thousands points": FRAME.assign(speed=[f"{v:,}".replace(",", ".") for v in FRAME.speed]).to_csv(
        index=False, sep=";", decimal=","
    ),
    "thousands points between tabs": re.sub(r";(\d)(\d{3});", r";\1.\2;", EUROPEAN).replace(";", "\t"),
    "title": lines("Pump tests, hall 2; March", "", "Operator;Kim", "Run;12", EUROPEAN),
    "padded title": lines("Pump tests,,,,,", ",,,,,", TEXT),
    "separator line": lines("sep=;", EUROPEAN),
    "group names": lines("in,in,in,in,in,out", TEXT),
    "units": lines(HEADER, "m3/h,m,1/min,,°C,kW", *ROWS).encode("cp1252"),
    "empty rows": lines(HEADER, "", *ROWS[:9], "  ", *ROWS[9:], ",,,,,", ""),
    "trailing separator": TEXT.replace("\n", ",\n"),
    "footnote": lines(TEXT, "Source: test stand 4"),
    "joined files": lines(HEADER, *ROWS[:50], HEADER, *ROWS[50:]),
    "total": lines(HEADER, *ROWS, total("Total")),
    "total under a number": lines(HEADER, *ROWS, f"Total,,,,,{FRAME.power.sum():.1f}"),
    "bare total": lines(HEADER, *ROWS, total("")),
    "total and mean": lines(HEADER, *ROWS, total("Sum"), total("Average", how="mean")),
    "subtotals": lines(
        *(HEADER, *ROWS[:100], total("Subtotal", FRAME[:100])),
        *(*ROWS[100:], total("Subtotal", FRAME[100:]), total("Grand total")),
    ),
    "numpy.savetxt": "# " + TEXT.replace(",", " "),
    "numpy.savetxt with commas": "# " + TEXT,
    "numpy.savetxt with tabs": "# " + TEXT.replace(",", "\t"),
    "a mark and a tab": "#\t" + TEXT.replace(",", "\t"),
    "gnuplot": lines("#Pump tests", "#a b c d e f", "#" + TEXT.replace(",", " ")),
    "comments above commented names": lines('# the "new, 5" stand; a|b', "#", "## 1 2 3 4 5 6", "# " + EUROPEAN),
    "comments above names": lines("# a,b,c,d,e,f", *["# more"] * 200, TEXT),
    "comments anywhere": lines(HEADER, "# l,m,n,o,p,q", *ROWS[:99], "# 1,2,3,x,5,6", "#run 2", *ROWS[99:], '# "end'),
    "a row commented out": lines(HEADER, *ROWS[:99], "#" + ROWS[0], *ROWS[99:]),
    "logger": lines("TOA5,Stand,CR1000,4711,Std.32,CPU:pump.CR1,1234,Table1", TEXT),
    "logger, padded": lines(",".join("abcdefghijkl"), *(row + ",,,,,," for row in (HEADER, *ROWS))),
    "fortran": FRAME.assign(flow=[f"{v:.6E}".replace("E", "D") for v in FRAME.flow]).to_csv(index=False),
    "letter case": TEXT.replace("packing", "Packing", 1),
    "gzip": gzip.compress(TEXT.encode()),
    "bzip2": bz2.compress(TEXT.encode()),
    "quick bzip2": bz2.compress(TEXT.encode(), 1),
    "utf-16 without a mark": TEXT.encode("utf-16-le"),
    "big-endian utf-16 without a mark": TEXT.encode("utf-16-be"),
    "padding with NUL": TEXT.replace("packing", "packing\0"),
    "xz": lzma.compress(TEXT.encode()),
    "zip": zipped(TEXT),
    "parquet": FRAME.to_parquet(),
}


@pytest.mark.parametrize("name", SAME)
def test_ways_of_saving_give_the_same_table(read, name):
    assert as_lists(read(SAME[name])) == FRAME.to_dict("list")


def test_what_is_left_out_or_respelled_is_reported(read):
    body = read(lines("Title", HEADER, "l/s,m,rpm,,C,kW", ROWS[0].replace("pack", "Pack"), *ROWS[1:], total("Total")))
    assert body.left_out_rows == {
        "units or a second header (row 3 of the file)": 1,
        "a total or an average (row 244 of the file)": 1,
    }
    assert "row 2" in body.notes[0]
    assert "'Packing' as 'packing'" in body.notes[1]


def test_data_that_resembles_a_total_is_kept(read):
    doubling = lines("n,seconds", *(f"{2**k},{0.3 * 2**k}" for k in range(14)))
    surgery = lines("kind,days", *(f"{'total' if k % 2 else 'partial'},{k % 7 + 3.5}" for k in range(40)))
    assert (len(read(doubling).columns["n"]), len(read(surgery).columns["days"])) == (14, 40)
    for label in "Total Recall", "Total", "Average":
        assert not read(lines(HEADER, *ROWS, ROWS[0].replace("packing", label), ROWS[1])).left_out_rows


def test_codes_that_differ_in_case_stay_apart(read):
    assert set(as_lists(read(lines("gene,y", *["AA,1", "Aa,2", "aa,4"] * 5)))["gene"]) == {"AA", "Aa", "aa"}
    labels = ["MPa", "mPa", "1_11"] * 20 + ["11_1", "MPa."]
    body = read(lines("unit,y", *(f"{label},1" for label in labels)))
    assert as_lists(body)["unit"] == labels
    assert "kept 'MPa.' apart from 'MPa'" in body.notes[0]


@pytest.mark.parametrize(("encoding", "stated"), [("utf-8", None), ("cp1252", None), ("cp850", "cp850")])
def test_encodings(read, encoding, stated):
    body = read(TEXT.replace("air_temp", "Größe °C").encode(encoding), encoding=stated)
    assert "Größe °C" in body.columns


def test_a_long_file_is_read_to_its_end(read):
    text = lines(HEADER, *ROWS * 30, '1,2,"1,234","né, ""b""",NA,3')
    last = {name: values[-1] for name, values in as_lists(read(text)).items()}
    assert (last["speed"], last["seal"], np.isnan(last["air_temp"])) == (1234, 'né, "b"', True)


def test_workbook(read, tmp_path):
    book = openpyxl.Workbook()
    sheet = book.create_sheet("tests")
    for row in [["Pump tests"], [], [None, *FRAME], *([None, *row] for row in FRAME.itertuples(index=False))]:
        sheet.append(row)
    book.create_sheet("other").append(["a", "b"])
    book["other"].append([1, 2.5])
    book.save(tmp_path / "book.xlsx")
    data = (tmp_path / "book.xlsx").read_bytes()
    assert as_lists(read(data)) == FRAME.to_dict("list")
    assert "read sheet 'tests'" in read(data).notes[0]
    assert as_lists(read(data, sheet="other")) == {"a": [1], "b": [2.5]}
    with pytest.raises(ValueError, match="its sheets are 'Sheet', 'tests', 'other'"):
        read(data, sheet="nope")


def test_options_settle_what_is_ambiguous(read):
    text = "a;b\n1,234;2\n5,678;3\n"
    with pytest.raises(ValueError, match="'1,234' in column 'a' .* --decimal"):
        read(text)
    assert as_lists(read(text, decimal=","))["a"] == [1.234, 5.678]
    assert as_lists(read(text, decimal="."))["a"] == [1234, 5678]
    assert as_lists(read("1,2\n3,4\n", header_row=0)) == {"x0": [1, 3], "x1": [2, 4]}
    assert as_lists(read("1,2\n3,4\n", header_row=1)) == {"1": [3], "2": [4]}
    assert read("zip,y\n007,1\n010,2\n", categorical=["zip"]).columns["zip"].values == ["007", "010"]
    assert read("doors,y\n2,1\n4.0,2\n", categorical=["doors"]).columns["doors"].values == [2, 4]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("x\n1.5\n2\n", {"x": [1.5, 2]}),
        ("a,b\n1.234,2\n", {"a": [1.234], "b": [2]}),
        ("a,b\n1,2\n", {"a": [1], "b": [2]}),
        ("kind\nu\nv\n", {"kind": ["u", "v"]}),
        ("air temp\n1\n2\n", {"air temp": [1, 2]}),
        (",a\n0,2\n1,3\n", {"Unnamed: 0": [0, 1], "a": [2, 3]}),
        ("0,1,y\n5,2,3\n4,7,1\n", {"0": [5, 4], "1": [2, 7], "y": [3, 1]}),
        ("# t y z\n1 2 3\n4 5 6\n", {"t": [1, 4], "y": [2, 5], "z": [3, 6]}),
        ("#,a\n1,2\n2,3\n", {"#": [1, 2], "a": [2, 3]}),
        ("# a\n1 2\n2 3\n".replace(" ", "\t"), {"#": [1, 2], "a": [2, 3]}),
        ("# of rooms,a\n1,2\n2,3\n", {"# of rooms": [1, 2], "a": [2, 3]}),
        ("ink,a\n#f00,2\n#1,3\n", {"ink": ["#f00", "#1"], "a": [2, 3]}),
        ('note,a\n"x\n# y",2\nz,3\n', {"note": ["x\n# y", "z"], "a": [2, 3]}),
        ("Log, March\n\na,b\n1,2\n", {"a": [1], "b": [2]}),
        ("Planets\nau,years\n0.39,0.24\n0.72,0.62\n1,1\n", {"au": [0.39, 0.72, 1], "years": [0.24, 0.62, 1]}),
    ],
)
def test_small_tables(read, text, expected):
    assert as_lists(read(text)) == expected


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "empty"),
        (HEADER, "no rows of data"),
        (lines(*ROWS), "row 1 holds numbers where column names should be"),
        (lines("a,b,c,d,e,f,g,h", *ROWS), "6 columns, but row 1 does not hold 6 names; give the --header-row"),
        ("air temp power\n1 2\n3 4\n5 6\n", "2 columns, but row 1 does not hold 2 names"),
        ("# from the old stand\n1 2\n3 4\n", "2 columns, but row 1 does not hold 2 names"),
        (lines("a,power", *(f"{k}.07 ± 0.05,{k}" for k in range(9))), "column 'a' .* data row 1 has '0.07 ± 0.05'"),
        (workbook(("log", [["a", "power"], [1, "=2*A2"], [2, "=2*A3"]], {})), "'power' has a formula that was never"),
        (TEXT.replace("head", "flow"), "more than one column named 'flow'"),
        (lines(HEADER, *ROWS[:5], "1,2,3,lip,4,5,6", *ROWS[5:]), "row 7 has 7 cells"),
        (lines(HEADER, *ROWS[:5], '1,2,3,"lip,4,5', *ROWS[5:]), "row 7 has a misplaced or unclosed quote"),
        (lines(HEADER, "#DIV/0!,2,3,lip,4,5", *ROWS), "column 'flow' .* data row 1 has '#DIV/0!'"),
        ('a,power\n1.234,0.5\n"1,5",2\n', "'1.234' in column 'a' could have a decimal mark"),
        (EUROPEAN + "1.5;2;3;lip;4;5\n", "column 'flow' .* data row 241 has '1.5"),
        (gzip.compress(TEXT.encode())[:500], "cannot read"),
        (b"PAR1 no table PAR1", "cannot read"),
        (SAME["parquet"][:2000], "Parquet file, but is cut short"),
        (workbook(("log", [["a", "a"], [1, 2]], {})), "more than one column named 'a'.* sheet 'log'"),
    ],
    ids=range(18),
)
def test_faults_are_named(read, content, message):
    with pytest.raises(ValueError, match=message):
        prepare(read(content).columns, "power")


@pytest.mark.parametrize("far_cells", [{}, {"XFD2000": " "}])
def test_an_error_value_is_a_gap_for_both_readers_of_workbooks(read, far_cells):
    body = read(workbook(("data", [["a", "b"], [1, 2], ["#DIV/0!", 3], [4, "#N/A"], [5, 6]], far_cells)))
    np.testing.assert_equal(as_lists(body), {"a": [1, np.nan, 4, 5], "b": [2, 3, np.nan, 6]})


def test_a_formula_without_a_value_matters_only_in_the_data(read):
    assert as_lists(read(workbook(("data", [["a", "b"], [1, 2], [3, 4], ["Total", "=B2+B3"]], {}))))["b"] == [2, 4]


@pytest.mark.parametrize("others", [["1.2"], ["1.2", "beta"]])
def test_versions_stay_distinct_wherever_they_come(read, others):
    versions = [version for version in ["1.1", *others, "1.10"] for _ in range(400)]
    columns = read(lines("version,y", *(f"{version},{row}" for row, version in enumerate(versions)))).columns
    assert prepare(columns, "y").levels == {"version": tuple(sorted(set(versions)))}
    assert prepare(columns, "y", "version", features=False).groups[0].max() == len(others) + 1


@pytest.mark.parametrize("doses", [["0.5", "1.5"], ["0.5", "0.50", "1", "1.00"]])
def test_recurring_numbers_stay_numbers(read, doses):
    assert as_lists(read(lines("dose,y", *(f"{dose},1" for dose in doses * 99))))["dose"] == [*map(float, doses)] * 99


@pytest.mark.parametrize("frequency", ["Y", "Q", "M", "D", "h", "min"])
def test_parquet_keeps_what_the_types_of_pandas_mean(read, frequency):
    frame = FRAME[["power"]].assign(gear=pd.Categorical([4, 8, None] * 80))
    frame["when"] = pd.period_range("1960-01-01", periods=240, freq=frequency)
    expected = prepare(frame, "power", keep_gaps=True)
    for source in read(frame.to_parquet()).columns, pa.table(frame):
        data = prepare(source, "power", keep_gaps=True)
        assert (data.levels, list(data.dates), data.time_name) == (
            {"gear": (4, 8)},
            list(expected.dates),
            expected.time_name,
        )
        np.testing.assert_equal(data.columns, expected.columns)


def test_a_typed_cell_is_never_parsed_again(read):
    book = workbook(("data", [["a", "b"], [1.125, 1], ["2,1", 2], ["3,25", 3]], {}))
    assert as_lists(read(book))["a"] == as_lists(read(book, decimal=","))["a"] == [1.125, 2.1, 3.25]


def test_dates_and_long_durations_in_a_workbook(read):
    rows = [[datetime.datetime(2020, 1, 1, 6 * k), datetime.timedelta(hours=20 * k), k] for k in range(4)]
    data = prepare(read(workbook(("data", [["when", "span", "y"], *rows], {}))).columns, "y", keep_gaps=True)
    assert data.numeric["span"].tolist() == [0, 72_000, 144_000, 216_000]
    assert data.dates["when"].tolist() == [18262, 18262.25, 18262.5, 18262.75]


def test_the_fullest_visible_sheet_is_read(read):
    rows = [["a", "b"], *([k, k + 0.5] for k in range(9))]
    others = ("notes", [], {"A1": "Notes", "H60": "end"}), ("hidden", rows * 3, {})
    assert as_lists(read(workbook(*others, ("data", rows, {}))))["a"] == list(range(9))


@pytest.mark.parametrize("corner", ["Z1048576", "XFD2000"])
def test_a_stray_space_far_from_the_table(read, corner, monkeypatch):
    monkeypatch.setattr("python_calamine.CalamineWorkbook", None)  # It would allocate every cell out to the corner.
    assert as_lists(read(workbook(("data", [["a", "b"], [1, 2.5]], {corner: " "})))) == {"a": [1], "b": [2.5]}


@pytest.mark.parametrize("order", [1, -1])
def test_thousands_points_mean_the_same_wherever_they_come(read, order):
    counts = np.sort(np.random.default_rng(0).integers(1, 1100, 3000))[::order].tolist()
    rows = [f"{count:,};7".replace(",", ".") for count in counts]
    with pytest.raises(ValueError, match="column 'n' could have a decimal mark"):
        read(lines("n;y", *rows))
    assert as_lists(read(lines("n;y", *rows, "5;2,5")))["n"] == [*counts, 5]


def test_a_file_that_swells_too_much_is_refused_early(read, monkeypatch):
    monkeypatch.setattr(unpacking, "_FREE_BYTES", 1 << 20)
    content = b"a,b\n" + b"1,2\n" * 2_000_000
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED) as file:
        file.writestr("table.csv", content)
    for packed in gzip.compress(content), archive.getvalue():
        with pytest.raises(ValueError, match="over 1 MiB and over 200 times its size"):
            read(packed)


@pytest.mark.parametrize("seed", range(20))
def test_random_tables_come_back_as_they_were_written(read, seed):
    random = np.random.default_rng(seed)
    labels = ["u", "v w", 'say "x"', "p,q;r", "two\nlines", "50%", "é"][: random.integers(2, 8)]
    frame = pd.DataFrame({"kind": random.choice(labels, 400), "n": random.integers(-999, 999, 400)})
    frame["x"] = np.where(random.random(400) < 0.02, np.nan, random.normal(size=400) * 10.0 ** random.integers(-9, 9))
    frame = frame[list(random.permutation(frame.columns))]
    separator, decimal = [(",", "."), (";", ","), ("\t", "."), (",", ",")][seed % 4]
    text = frame.to_csv(index=False, sep=separator, decimal=decimal, lineterminator=random.choice(["\n", "\r\n"]))
    np.testing.assert_equal(as_lists(read(text, separator=separator)), frame.to_dict("list"))
