"""Each export is run for real and compared with `predict`."""

import math
import pickle
import random
import shutil
import sqlite3
import subprocess
from xml.etree import ElementTree

import numpy as np
import pytest
import runners
from samples import EVERY_KIND_OF_TERM, HOSTILE, awkward_rows, hostile_case, quiet_predict, random_term

from termwise.equations.equation import Equation
from termwise.equations.exports.limits import with_limits
from termwise.equations.transforms import EQUATION_TRANSFORMS
from termwise.terms.evaluation import evaluate_terms
from termwise.terms.tree import column, lookup, nodes

LEVELS = {"colour": ["Red", "blue", "r*", "red", "x"]}


def random_equation(seed):
    rng = random.Random(seed)
    terms = [random_term(rng, rng.choice([1, 2])) for _ in range(2)]
    transform = rng.choice(["identity", "identity", "logit", "inverse", "square"])
    return Equation(
        rng.uniform(-1, 1),
        terms,
        [rng.uniform(-1, 1) for _ in terms],
        transform=transform,
        bounds=None if transform == "logit" else rng.choice([None, None, (-0.7, 2)]),
        exposure=rng.choice([None, None, "b"]),
        levels=LEVELS,
        ranges=rng.choice([None, {"a": (-1, 2), "b": (-4, 3), "n": (-2, 90_000), "flag": (0, 1)}]),
    )


EQUATIONS = [
    *map(random_equation, range(60)),
    *(Equation(0.5, [text], [-1.25], levels=LEVELS) for text in EVERY_KIND_OF_TERM),
    *(Equation(0.3, ["a", "1/b"], [1, -0.1], transform=name, sign=-1) for name in EQUATION_TRANSFORMS),
    Equation(0, ["a^2", "n"], [-1, 1 / 3]),
    Equation(0, ["log(a)", "b"], [2, 1], bounds=(-0.5, 1)),
    Equation(0, ["1/a"], [1], bounds=(-math.inf, 1), units=["m", "m*s"]),
    Equation(0.5, ["a", "b", "a*b", "sqrt(n)"], [1, -1, 0.5, 1e-3], transform="log", bounds=(0.1, 9)),
    Equation(-2, [], []),
]
ROWS = awkward_rows()
ORDINARY = [(equation, ROWS) for equation in EQUATIONS]
UNDERFLOWS = [
    (Equation(0, [text], [weight]), table)
    for table in [{"x": np.array([1, 26.5, 27, 36, 38, 38.5, 40, 1e4])}]
    for text in ("exp(-0.5*x^2)", "x*exp(-x^2/2)*exp(-x^2/3)", "exp(-x^2/2)^3", "0.01^(x^2)")
    for weight in (3, 1e-60)
]
MANY_LEVELS = (
    Equation(0, [lookup("city", {f"c{j}": j % 700 / 8 for j in range(3000)}, -1, -2)], [1]),
    {"city": np.array(["c0", "c2999", "C17", "c1234", None], dtype=object)},
)
# Levels that are spelt as text, as in a version 1 file, over columns of floats and of booleans.
RESPELT = [(Equation(0, [text], [2]), ROWS) for text in ('[b = "2"]', '[b = "1.5"]', '[flag = "True"]')]
# "NA" is a missing cell unless it is a level.
CODES = {"code": np.array(["EU", "NA", " NA ", "null", "AS", "", None], dtype=object)}
SPELT_GAPS = [
    (Equation(0, [text], [2], levels={"code": known}), CODES)
    for text in ('lookup(code, "EU": 1, missing: 5, other: 3)', '[code = "EU"]', "[code is missing]", '[code is "NA"]')
    for known in (["EU"], ["EU", "NA"])
]
DATES = {"day": np.array(["2020-01-01", "2020-01-02T06:30", "2020-01-02", "NaT"], "datetime64[us]")}
DATED_LEVELS = [
    (Equation(0, [lookup("day", {first: 1, second: 2}, 3, 4)], [1]), DATES)
    for first, second in [("2020-01-01", "2020-01-02T06:30:00"), ("2020-01-01T00:00:00.000000", "2020-01-02 06:30")]
]
CASES = [*ORDINARY, *UNDERFLOWS, hostile_case()]
# SQLite and DuckDB cannot hold two columns whose names differ only by case.
SQL_CASES = [*ORDINARY, *UNDERFLOWS, hostile_case([name for name in HOSTILE if name != "e"])]


def needs(program):
    return pytest.mark.skipif(shutil.which(program) is None, reason=f"needs {program}")


def assert_agrees(values, equation, table):
    expected = quiet_predict(equation, table)
    np.testing.assert_allclose(np.array(values, float), expected, rtol=1e-9, atol=1e-13, err_msg=str(equation))


@pytest.mark.filterwarnings("ignore:SQLite and DuckDB cannot")
@pytest.mark.parametrize("runner", ["python", "python_on_lists", "c", "sqlite", "duckdb", "postgresql", "excel"])
def test_an_export_that_runs_agrees_with_predict(runner, tmp_path):
    cases = [*(SQL_CASES if runner in ("sqlite", "duckdb") else CASES), MANY_LEVELS]
    cases += SPELT_GAPS
    cases += [*RESPELT, *DATED_LEVELS] if runner != "c" else []
    if runner in ("sqlite", "duckdb", "postgresql"):
        cases = [case for case in cases if not {"erf", "gamma"} & {node.op for node in nodes(case[0].formula)}]
    for values, case in zip(getattr(runners, f"run_{runner}")(cases, tmp_path), cases, strict=True):
        assert_agrees(values, *case)


@pytest.mark.parametrize("runner", ["python", "sqlite", "duckdb", "postgresql"])
def test_times_written_with_a_zone(runner, tmp_path):
    hours = {
        **{"2021-03-01 00:15:00+05:30": -5.25, "2021-03-01T03:00:00.0Z": 3, "2021-02-28 22:00:00-08": 6},
        **{"2021-03-01T10:30+02:00": 8.5, "2021-03-01 10:20:30 +02:00": 8 + 20.5 / 60, "2021-03-01T10:30+0530": 5},
        **{"2021-03-01 01:00-0330": 4.5, "2021-03-01T06:00Z": 6, "2021-03-01": 0, "2021-03-01 07:30": 7.5},
    }
    case = Equation(0, ['days(t, "2021-03-01")'], [24]), {"t": np.array(list(hours), object)}
    (values,) = getattr(runners, f"run_{runner}")([case], tmp_path)
    np.testing.assert_allclose([values, case[0].predict(case[1])], [list(hours.values())] * 2, atol=1e-6)


def test_sql_gives_null_for_a_date_that_is_not_iso(tmp_path):
    table = {"t": np.array(["01/03/2021", "2021-03-01 09:05 PM", "2021-03-01 9:05", "NA"], object)}
    assert list(runners.run_sqlite([(Equation(0, ["days(t)"], [1]), table)], tmp_path)) == [[None] * 4]


def test_python_reads_times_around_a_change_of_the_clocks(tmp_path):
    times = pytest.importorskip("pandas").date_range("2021-03-27 23:00", periods=9, freq="30min", tz="UTC")
    case = Equation(0, ["days(t)"], [1]), {"t": times.tz_convert("Europe/Berlin").to_series()}
    assert_agrees(*runners.run_python([case], tmp_path, lambda cells: cells), *case)


def test_python_reads_the_columns_of_frames():
    pandas, polars = pytest.importorskip("pandas"), pytest.importorskip("polars")
    frame = pandas.DataFrame(
        {
            "when": pandas.to_datetime(["2021-03-01 08:00", None, "2020-07-01 00:00"]).tz_localize("Asia/Kolkata"),
            "wait": pandas.to_timedelta([90, 1.5, None], unit="s"),
            "flag": pandas.array([True, None, False], "boolean"),
            "kind": pandas.Categorical([None, "u", "v"]),
        }
    )
    terms = ["fill(days(when), 7)", "fill(wait, 3)", "fill(flag, 0.5)", '[kind is "u"]', "[kind is missing]"]
    equation = Equation(0, terms, [1, 2, 3, 4, 5])
    namespace = {}
    exec(equation.to_python(), namespace)
    for table in (frame, polars.from_pandas(frame)):
        assert_agrees(namespace["predict"](table), equation, table)


def test_sqlite_fails_on_a_table_that_lacks_a_column():
    equation = Equation(0, ["a", "`Flow rate`", '[c = "x"]'], [1, 10, 100])
    cells = {"a": 1, "Flow rate": 2, "c": "'x'"}
    with runners.sqlite() as database:

        def run(names):
            row = ", ".join(f'{cells[name]} AS "{name}"' for name in names)
            return database.execute(f"SELECT {equation.to_sql()} FROM (SELECT {row})").fetchall()

        assert run(cells) == [(121,)]
        for absent in cells:
            with pytest.raises(sqlite3.OperationalError):
                run(cells.keys() - {absent})


def test_sql_names_that_differ_by_case_can_be_mapped():
    equation = Equation(0, ["e", "E"], [1, 10])
    with pytest.warns(UserWarning, match="cannot tell the columns 'E' and 'e' apart"):
        equation.to_sql()
    with runners.sqlite() as database:
        query = f"SELECT {equation.to_sql(names={'E': 'energy'})} FROM (SELECT 1 AS e, 2 AS energy)"
        assert database.execute(query).fetchall() == [(21,)]


@pytest.mark.filterwarnings("ignore:Casting complex values")
def test_sympy():
    sympy = pytest.importorskip("sympy")
    special = {name: np.vectorize(getattr(math, name), otypes=[float]) for name in ("erf", "gamma")}
    for equation, table in CASES:
        expression = equation.to_sympy()
        symbols = [sympy.Symbol(name) for name in equation.features]
        assert expression.free_symbols <= set(symbols)
        defined = ~np.isnan(quiet_predict(equation, table))
        if equation.features and with_limits(equation.formula) != equation.formula:  # SymPy has its own limits.
            defined &= ~np.isnan(evaluate_terms(nodes(equation.formula), table)).any(axis=1)
        rows = {name: cells[defined] for name, cells in table.items()}
        for name, cells in rows.items():
            if cells.dtype != object:
                rows[name] = np.array(list(map(runners.as_days, cells.tolist())), float)
        dummies = [sympy.Dummy() for _ in symbols]  # lambdify lets a symbol such as `select` hide a NumPy function.
        function = sympy.lambdify(dummies, expression.xreplace(dict(zip(symbols, dummies))), [special, "numpy"])
        with np.errstate(all="ignore"):
            assert_agrees(
                np.broadcast_to(function(*(rows[name] for name in equation.features)), defined.sum()), equation, rows
            )


def test_sympy_is_compact_and_takes_levels():
    sympy = pytest.importorskip("sympy")
    a, b, c = sympy.symbols("a b c")
    assert Equation(0, ["a^2/b^1.5", "sin(pi*c)"], [1, -1]).to_sympy() == (
        a**2 / b ** sympy.Rational(3, 2) - sympy.sin(sympy.pi * c)
    )
    expression = pickle.loads(pickle.dumps(Equation(1, ['[c = "red"]'], [2]).to_sympy()))
    assert [expression.subs(c, sympy.core.symbol.Str(level)) for level in ("red", "blue")] == [3, 1]
    assert "red" in sympy.latex(expression)


def test_excel_cells():
    equation = Equation(0, ["b^2", "a"], [-1, 2], ranges={"a": (0, 5), "b": (1, 5)})
    assert equation.to_excel() == "=IF(ISNUMBER(A2)*ISNUMBER(B2),-POWER(B2,2)+2*A2,NA())"
    assert equation.to_excel([*map(str, range(26)), "b", "a"]) == equation.to_excel({"b": "AA2", "a": "AB2"})
    assert Equation(0, ["a"], [2], ranges={"a": (0, 1)}).to_excel() == "=IF((ISNUMBER(A2)+ISLOGICAL(A2)),2*N(A2),NA())"


@pytest.mark.parametrize(
    ("export", "message"),
    [
        (lambda: Equation(0, ["a"], [1]).to_excel({"a": "SUM(A1)"}), "reference such as B2"),
        (lambda: Equation(0, ["a"], [1]).to_excel(["b"]), "no cell is given for column 'a'"),
        (lambda: Equation(0, ["a"] * 500, [0.1234567890123456] * 500).to_excel(), "too long for Excel"),
        (MANY_LEVELS[0].to_excel, r"put equation.tables\['A'\].values on a sheet"),
        (lambda: MANY_LEVELS[0].to_excel(tables={"A": "A1:B2,1)"}), "needs a range"),
        (lambda: Equation(0, ["log(" * 30 + "a" + ")" * 30], [1]).to_sql(), "too long for SQL"),
        (lambda: Equation(0, ["erf(a)"], [1]).to_sql(), "SQL has no function erf"),
        (lambda: Equation(0, ["gamma(a)"], [1]).to_sql(), "SQL has no function gamma"),
        (lambda: Equation(0, [column("a\0")], [1]).to_sql(), "NUL"),
        (lambda: Equation(0, ["a"], [1]).to_c("f()"), "not a valid name"),
        (lambda: Equation(0, ["a", '[a = "1"]'], [1, 1]).to_c(), "both as text and as a number"),
        (lambda: Equation(0, ["a"], [1]).to_latex(terms_per_line=0), "at least 1"),
    ],
)
def test_what_cannot_be_exported_is_named(export, message):
    with pytest.raises(ValueError, match=message):
        export()


def test_latex_text():
    equation = Equation(2, ["x1^2/sqrt(b)", "`a b`"], [3, -2e-7], name="theta")
    expected = r"{\theta} = 2 + \frac{3 \cdot x_{1}^{2}}{\sqrt{b}} - 2 \times 10^{-7} \cdot \mathrm{a\ b}"
    assert equation.to_latex() == expected
    assert equation._repr_latex_() == rf"$\displaystyle {expected}$"
    broken = Equation(1, ["u", "b"], [2, -1], transform="log").to_latex(terms_per_line=2).splitlines()
    assert broken[1:-1] == [r"y &= \exp\left(v\right) \\", r"v &= 1 + 2 \cdot u \\", r"&\quad - b"]


def test_units_are_typeset_with_exponents():
    equation = Equation(0, ["t"], [2], units=["", "Δ°C/s^2"])
    assert r"/}s}^{2}" in equation.to_latex() and "hat" not in equation.to_latex()
    assert "^" not in equation.to_mathml()


@needs("pdflatex")
def test_latex_compiles(tmp_path):
    body = "\n".join(rf"\[ {equation.to_latex(terms_per_line=4)} \]" for equation, _ in CASES)
    (tmp_path / "all.tex").write_text(
        rf"\documentclass{{article}}\usepackage{{amsmath}}\begin{{document}}{body}\end{{document}}", "ascii"
    )
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "-no-shell-escape", "all.tex"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout
    assert "Missing character" not in (tmp_path / "all.log").read_text()


def test_typeset_names_stay_distinct():
    equation = Equation(0, [column(name) for name in HOSTILE], [1] * len(HOSTILE))
    latex = equation.to_latex().partition(" = ")[2].split(" + ")
    mathml = ElementTree.fromstring(f"<p>{equation.to_mathml()}</p>").findall("math")
    assert len(set(latex)) == len({ElementTree.tostring(part) for part in mathml}) == len(HOSTILE)


def test_mathml_is_well_formed_and_holds_no_other_markup():
    tags = set()
    for equation, _ in CASES:
        tree = ElementTree.fromstring(f"<p>{equation.to_mathml()}</p>")
        tags |= {element.tag for element in tree.iter()}
        assert all(len(element) == 2 for element in tree.iter() if element.tag in ("mfrac", "msup", "msub"))
    tags -= {"mtable", "mtr", "mtd"}
    assert tags == {"p", "br", "wbr", "math", "mrow", "mi", "mn", "mo", "mtext", "mfrac", "msqrt", "msup", "msub"}
    assert '"<b>&amp;</b>"' in "".join(tree.itertext())
