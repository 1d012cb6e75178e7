import functools
import inspect
import io
import json
import os
import subprocess
import sys
import tracemalloc
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest

import termwise as tw
from termwise.cli import main, terminal
from termwise.equations.equation import Equation
from termwise.tables.reading import text as text_files

EXAMPLE = Path(__file__).parents[1] / "examples" / "pumps.csv"
MODEL = Equation(1, ["a/b", '[kind = "u"]'], [2, 10], levels={"kind": ["u", "v"]})


@pytest.fixture
def run(capsysbinary, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    MODEL.save("model.json")
    Path("pumps.csv").write_bytes(EXAMPLE.read_bytes())

    def run(*arguments):
        try:
            status = main(arguments)
        except SystemExit as stop:
            status = stop.code
        out, err = capsysbinary.readouterr()
        return status, out.decode(), err.decode()

    return run


@pytest.mark.parametrize("separator", [" ", ",", "\t"])
def test_predict_keeps_the_comments_of_a_file(run, separator):
    Equation(1, ["b"], [2]).save("line.json")
    np.savetxt("saved.txt", [[1, 2], [3, 4]], "%d", separator, header=f"A title\na{separator}b", footer="the end")
    expected = "# A title\n# a|b|predicted_y\n1|2|5.0\n3|4|9.0\n# the end\n".replace("|", separator)
    assert run("predict", "line.json", "saved.txt")[1] == expected


def test_predict_echoes_durations_and_periods_as_people_write_them(run):
    Equation(0, ["wait"], [1]).save("wait.json")
    waits = pd.to_timedelta([90 * 10**9, 10**9 + 1], "ns")
    pd.DataFrame({"wait": waits, "month": pd.period_range("2020-01", periods=2, freq="M")}).to_parquet("waits")
    assert run("predict", "wait.json", "waits")[1].splitlines()[1:] == [
        "0:01:30,2020-01,90.0",
        "0:00:01.000000001,2020-02,1.000000001",
    ]


def test_fit_prints_saves_and_reports_what_the_library_finds(run):
    status, out, err = run("fit", "pumps.csv", "--target", "Power", "--save", "m.json", "--report", "r.html")
    result = tw.fit(pd.read_csv(EXAMPLE), "power")
    assert (status, err) == (0, "")
    assert out.splitlines()[0] == str(result.equation) == str(Equation.load("m.json"))
    assert set(result.equation.features) == {"flow", "head", "speed", "seal"}
    assert out == f"{result}\n"
    assert [line.split()[0] for line in out.splitlines() if "<- chosen" in line] == [str(result.equation.n_terms)]
    assert "<math" in Path("r.html").read_text()


def test_json_from_standard_input_names_what_was_left_out(run, monkeypatch):
    frame = pd.read_csv(EXAMPLE).assign(site="A")
    frame.loc[3, "flow"] = np.nan
    text = frame.to_csv(sep=";", decimal=",") + f"Total;;;{frame.speed.sum()};;;;\n"
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(text.encode())))
    status, out, _ = run("fit", "-", "-t", "power", "--json", "--n-terms", "2", "--ignore", "seal")
    document = json.loads(out, parse_constant=pytest.fail)
    assert (status, document["n_rows"], len(document["terms"])) == (0, 240, 2)
    assert list(document["left_out_columns"]) == ["Unnamed: 0", "site"]
    assert list(document["left_out_rows"].values()) == [1]
    assert str(Equation.from_dict(document["model"])) == document["equation"]


def test_every_option_reaches_fit(run, monkeypatch):
    seen = {}

    def record(table, target, **settings):
        seen.update(settings, columns=list(table))
        raise KeyboardInterrupt

    monkeypatch.setattr(tw, "fit", functools.wraps(tw.fit)(record))
    options = (
        "--groups seal speed --sample-weight head --ignore air_temp --units flow=l/s --n-terms 2 --max-terms 3 --cv 4 "
        "--max-term-size 5 --vocabulary classic --operators log exp --include flow --extra-terms flow^2 --penalty 0 "
        "--transform log --jobs 2 --seed 7 --time-limit 1.5 --loss poisson --exposure FLOW --time air_temp "
        "--no-intercept --effort 3 --monotone head=up flow=-1 --domain head=-5:80 --categorical seal "
        "--by Seal --template ?(flow) --functions twice(u)=2*u --sigma 2 --trials Speed"
    )
    assert run("fit", "pumps.csv", "-t", "power", *options.split()) == (130, "", "termwise: error: interrupted\n")
    assert seen.pop("columns") == ["flow", "head", "speed", "seal", "air_temp", "power"]
    assert seen == {
        **{"groups": ["seal", "speed"], "sample_weight": "head", "units": {"flow": "l/s"}, "n_terms": 2, "cv": 4},
        **{"max_terms": 3, "max_term_size": 5, "vocabulary": "classic", "operators": ["log", "exp"], "penalty": 0},
        **{"include": ["flow"], "extra_terms": ["flow^2"], "transform": "log", "n_jobs": 2, "random_state": 7},
        **{"time_limit": 1.5, "progress": None, "loss": "poisson", "exposure": "flow", "time": "air_temp"},
        **{"ignore": ["air_temp"], "intercept": False, "effort": 3, "monotone": {"head": 1, "flow": -1}},
        **{"domain": {"head": (-5, 80)}, "categorical": ["seal"], "by": "seal", "template": "?(flow)"},
        **{"functions": {"twice(u)": "2*u"}, "sigma": 2, "trials": "speed"},
    }
    without_option = {"table", "target", "one_term_per_combination"}
    assert set(seen) == set(inspect.signature(tw.fit).parameters) - without_option
    seen.clear()
    run("fit", "pumps.csv", "-t", "power", "--no-time", "--ignore", "flow", "head", "speed")
    assert seen == {"n_jobs": -1, "time": False, "progress": None, "columns": ["seal", "air_temp", "power"]}


def test_a_yes_or_no_target_with_dates_gaps_and_labels(run):
    random = np.random.default_rng(0)
    frame = pd.DataFrame({"when": pd.date_range("2020-01-01", periods=600), "doors": random.choice([2, 4, 5], 600)})
    frame["dose"] = np.where(random.random(600) < 0.1, np.nan, random.uniform(0, 4, 600).round(2))
    score = 2 * frame.dose.fillna(2) - 7 + 3 * (frame.doors == 4) + np.arange(600) / 150
    frame["cured"] = np.where(score + random.logistic(size=600) > 0, "Yes", "No")
    frame.to_csv("trial.csv", index=False, sep=";", decimal=",", date_format="%d/%m/%Y")
    assert run("fit", "trial.csv", "-t", "cured", "--categorical", "doors", "--save", "m.json")[0] == 0
    equation = tw.fit(frame, "cured", categorical=["doors"]).equation
    assert Equation.load("m.json") == equation and equation.features == ("doors", "dose", "when")
    _, out, err = run("predict", "m.json", "trial.csv")
    written = pd.read_csv(io.StringIO(out), sep=";", decimal=",")
    np.testing.assert_allclose(written.predicted_cured, equation.predict(frame), rtol=1e-9)
    assert "probabilities of 'Yes'" in err


def test_a_form_is_fitted_as_the_library_fits_it(run):
    conc = np.linspace(0.02, 1.1, 30).round(3)
    rate = (200 * conc / (0.06 + conc) + np.random.default_rng(0).normal(0, 3, 30)).round(2)
    frame = pd.DataFrame({"conc": conc, "rate": rate, "error": 2 + conc})
    frame.to_csv("enzyme.csv", index=False)
    form = "{Vmax}*conc/({K} + conc)"
    for sigma, stated in ("error", "Error"), (3.0, "3"):
        options = f"--sigma {stated} --bounds K=0.07: --start K=0.1 --save m.json".split()
        status, out, _ = run("fit", "enzyme.csv", "-t", "rate", "--form", form, *options)
        result = tw.fit_form(form, frame, "rate", sigma=sigma, bounds={"K": (0.07, None)}, start={"K": 0.1})
        assert (status, out, Equation.load("m.json")) == (0, f"{result}\n", result.equation)
    assert json.loads(run("fit", "enzyme.csv", "-t", "rate", "--form", "hill(conc)", "--json")[1])["n_rows"] == 30


def test_curves_are_listed(run):
    status, out, _ = run("curves")
    assert status == 0 and all(name in out for name in tw.curves())


def test_predict_keeps_every_character_of_the_input(run):
    rows = ["Title", "", 'id;A; b;kind;"note"', '007;1,50;3;U;"x;\ny"', "", "008;1;0;v;=1+1", "009;;2;v", "010;4;1;w;é"]
    Path("new.csv").write_bytes("\r\n".join(rows).encode("cp1252"))
    status, out, err = run("predict", "model.json", "new.csv", "--output", "out.csv")
    added = ["", "", ";predicted_y", ";12,0", "", ";", ";;", ";9,0\n"]
    assert (status, out) == (0, "")
    assert Path("out.csv").read_bytes().decode("cp1252") == "\r\n".join(map(str.__add__, rows, added))
    assert "2 of 4 predictions are NaN" in err
    assert "'w'" in err


@pytest.mark.parametrize(("separator", "decimal", "ending"), [(",", ".", "\n"), (";", ",", "\r\n"), ("\t", ".", "\r")])
def test_predict_in_blocks_writes_the_same(run, monkeypatch, separator, decimal, ending):
    random = np.random.default_rng(0)
    frame = pd.DataFrame({"a": random.normal(size=900) * 10.0 ** random.integers(-3, 18, 900), "kind": "u"})
    frame["b"], frame["note"] = random.integers(0, 9, 900), random.choice(["5%s", "", "a\nb"], 900, p=[0.5, 0.49, 0.01])
    frame.to_csv("new.csv", index=False, sep=separator, decimal=decimal, lineterminator=ending, quoting=2)
    _, whole, _ = run("predict", "model.json", "new.csv")
    monkeypatch.setattr(text_files, "_FIRST_BYTES", 200)
    monkeypatch.setattr(text_files, "_PART_BYTES", 1500)
    status, out, err = run("predict", "model.json", "new.csv")
    assert (status, out, err.count("\n")) == (0, whole, 1)
    assert f"{(frame.b == 0).sum()} of 900 predictions" in err


def test_predict_holds_one_block_at_a_time(run, monkeypatch):
    monkeypatch.setattr(text_files, "_PART_BYTES", 1 << 15)
    peaks = []
    for n_rows in 20_000, 20_000, 200_000:
        Path("new.csv").write_text("a,b,kind\n" + "1.25,3.5,u\n" * n_rows + "x,1,u\n")
        tracemalloc.start()
        status, _, err = run("predict", "model.json", "new.csv", "-o", "out.csv")
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
        assert status == 1 and f"data row {n_rows + 1} has 'x'" in err and not Path("out.csv").exists()
    assert peaks[2] < 1.5 * peaks[1]


def test_one_date_settles_the_order_of_day_and_month_in_every_block(run, monkeypatch):
    monkeypatch.setattr(text_files, "_FIRST_BYTES", 200)
    monkeypatch.setattr(text_files, "_PART_BYTES", 500)
    Equation(0, ["days(when)"], [1]).save("dated.json")
    Path("new.csv").write_text("when,n\n43831,1\n")
    assert "should hold dates, but has numbers" in run("predict", "dated.json", "new.csv")[2]
    Path("new.csv").write_text("when,n\n" + "01/02/1970,1\n" * 200)
    assert "either the day or the month first" in run("predict", "dated.json", "new.csv")[2]
    Path("new.csv").write_text("when,n\n" + "01/02/1970,1\n" * 200 + "13/02/1970,1\n")
    assert pd.read_csv(io.StringIO(run("predict", "dated.json", "new.csv")[1])).predicted_y.tolist() == [31] * 200 + [
        43
    ]


def test_labels_that_are_numbers_match_again_at_predict(run):
    rows = [f"{size};{price}" for size, price in [("1,50", 3), ("2", 9), ("2,50", 4), ("huge", 1)] * 10]
    Path("sizes.csv").write_text("\n".join(["size;price", *rows]))
    run("fit", "sizes.csv", "-t", "price", "--save", "m.json")
    _, out, err = run("predict", "m.json", "sizes.csv")
    written = pd.read_csv(io.StringIO(out), sep=";")
    assert not err and np.allclose(written.predicted_price, written.price, atol=0.5)


def test_a_saved_index_is_no_feature(run):
    frame = pd.read_csv(EXAMPLE).sort_values("power", ignore_index=True).sample(80, random_state=0)
    frame.to_csv("saved.csv", index=False)
    frame.to_parquet("saved.parquet")
    frame.rename_axis("rank").to_parquet("named.parquet")
    assert len({run("fit", name, "-t", "power")[1] for name in ("saved.csv", "saved.parquet", "named.parquet")}) == 1


def test_nanoseconds_need_no_pandas(run):
    pd.DataFrame({"a": [3], "b": [2], "kind": ["u"], "at": [pd.Timestamp(1)]}).to_parquet("new.parquet")
    Path("pandas.py").write_text("raise ImportError")
    command = [sys.executable, "-m", "termwise", "predict", "model.json", "new.parquet"]
    out = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    assert out.endswith("3,2,u,1970-01-01 00:00:00.000000001,14.0\n")


def test_predict_from_a_workbook_writes_no_formula(run):
    book = openpyxl.Workbook()
    for row in ["a", "b", "kind", "note"], [-1, 2, "v", "=A1,B1"]:
        book.active.append(row)
    book.active["D2"].data_type = "s"
    book.save("new.xlsx")
    assert run("predict", "model.json", "new.xlsx")[1] == 'a,b,kind,note,predicted_y\n-1,2,v,"\'=A1,B1",0.0\n'


def test_predict_from_parquet_and_without_terms(run):
    pd.DataFrame({"a": [3], "b": [2.0], "kind": pd.Categorical(["u"])}).to_parquet("new.parquet")
    assert run("predict", "model.json", "new.parquet")[1] == "a,b,kind,predicted_y\n3,2,u,14.0\n"
    Equation(5, [], []).save("flat.json")
    assert run("predict", "flat.json", "new.parquet")[1].endswith("u,5.0\n")


@pytest.mark.parametrize("name", ["latex", "python", "c", "sql", "excel"])
def test_export(run, name):
    assert run("export", "model.json", "--format", name)[:2] == (0, getattr(MODEL, f"to_{name}")().rstrip() + "\n")


def test_export_for_a_given_sheet(run):
    Path("sheet.csv").write_text("kind,other,B,a\nu,1,2,3\n")
    formula = run("export", "model.json", "-f", "excel", "--data", "sheet.csv")[1]
    assert formula.strip() == MODEL.to_excel({"kind": "A2", "b": "C2", "a": "D2"})


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("", "required"),
        ("fit pumps.csv", "--target"),
        ("fit pumps.csv -t powr", "did you mean 'power'?"),
        ("fit pumps.csv -t power --ignore sped", "did you mean 'speed'?"),
        ("fit pumps.csv -t seal", "should hold numbers"),
        ("fit pumps.csv -t power --monotone flow=sideways", "expected COLUMN=up|down"),
        ("fit pumps.csv -t power --domain flow=3", "expected COLUMN=LOW:HIGH"),
        ("fit pumps.csv -t power --loss huge", "huge"),
        ("fit pumps.csv -t power --start K=2", "--start has no use without --form"),
        ("fit pumps.csv -t power --form {a}*flow --no-intercept", "--no-intercept has no use with --form"),
        ("fit pumps.csv -t power --n-terms many", "invalid int"),
        ("fit pumps.csv -t power --n-terms -1", "n_terms"),
        ("fit pumps.csv -t power --include flow*", "flow*"),
        ("fit pumps.csv -t power --transform cube", "cube"),
        ("fit pumps.csv -t power --encoding klingon", "klingon"),
        ("fit absent.csv -t power", "'absent.csv': No such file"),
        ("fit pumps.csv -t power --save pumps.csv", "would overwrite the input"),
        ("fit pumps.csv -t power --report link.csv", "would overwrite the input"),
        ("fit pumps.csv -t power --save same --report ./same", "would overwrite --save"),
        ("fit pumps.csv -t power --save nowhere/m.json", "no folder 'nowhere'"),
        ("predict model.json pumps.csv -o ./pumps.csv", "would overwrite the input"),
        ("predict model.json pumps.csv -o model.json", "would overwrite the input"),
        ("predict model.json pumps.csv", "no column 'a'"),
        ("predict pumps.csv model.json", "cannot load the model"),
        ("export model.json -f word", "invalid choice"),
    ],
)
def test_a_mistake_is_one_line_and_loses_nothing(run, command, message):
    os.link("pumps.csv", "link.csv")
    status, out, err = run(*command.split())
    assert status in (1, 2)
    assert (out, err.count("\n")) == ("", 1)
    assert message in err
    assert "unexpected" not in err.partition("error: ")[2][:10]
    assert Path("pumps.csv").read_bytes() == EXAMPLE.read_bytes()
    assert Equation.load("model.json") == MODEL


def test_a_missing_extra_is_named_before_the_fit(run, monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    status, out, err = run("fit", "pumps.csv", "-t", "power", "--report", "r.html")
    assert (status, out) == (1, "")
    assert "termwise[plot]" in err


def test_messages_cannot_drive_the_terminal(capsys):
    terminal.tell("error", "a\x1b[2J\nb")
    assert capsys.readouterr().err == "termwise: error: a\\x1b[2J b\n"


def test_progress_shows_late_and_only_on_a_terminal(capsys, monkeypatch):
    with terminal.progress_bar() as progress:
        assert progress is None
    clock = iter([0.0, 0.5, 2.0])
    monkeypatch.setattr(terminal, "monotonic", lambda: next(clock))
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    with terminal.progress_bar() as progress:
        progress(1, 4)
        progress(2, 4)
    _, bar, blank, _ = capsys.readouterr().err.split("\r")
    assert "50%" in bar
    assert blank == " " * len(bar)


def test_version(run):
    assert run("--version")[:2] == (0, f"termwise {tw.__version__} ({tw.instruction_set()})\n")


@pytest.mark.parametrize(
    ("arguments", "unwanted"),
    [(["--help"], {"clevercsv"}), (["fit", str(EXAMPLE), "-t", "power"], {"pyarrow", "python_calamine", "clevercsv"})],
)
def test_the_command_imports_only_what_it_needs(arguments, unwanted):
    command = [sys.executable, "-X", "importtime", "-m", "termwise", *arguments]
    log = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    imported = {line.rpartition("|")[2].strip() for line in log.splitlines()}
    assert "termwise.cli" in imported
    assert not imported & {"pandas", "polars", "matplotlib", "sklearn", "scipy", "sympy", "narwhals", *unwanted}
