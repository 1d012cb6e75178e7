"""Each export is run for real and compared with `predict`."""

import ctypes
import math
import pickle
import shutil
import sqlite3
import subprocess
from contextlib import closing
from xml.etree import ElementTree

import numpy as np
import pytest
from samples import EVERY_KIND_OF_TERM, HOSTILE, awkward_rows, hostile_case, quiet_predict

from termwise.equations.equation import Equation
from termwise.equations.transforms import TRANSFORMS
from termwise.terms.tree import column

EQUATIONS = [
    *(Equation(0.5, [text], [-1.25]) for text in EVERY_KIND_OF_TERM),
    *(Equation(0.3, ["a", "1/b"], [1, -0.1], transform=name, sign=-1) for name in TRANSFORMS),
    Equation(0, ["a^2", "n"], [-1, 1 / 3]),
    Equation(0, ["log(a)", "b"], [2, 1], bounds=(-0.5, 1)),
    Equation(0, ["1/a"], [1], bounds=(-math.inf, 1), units=["m", "m*s"]),
    Equation(0.5, ["a", "b", "a*b", "sqrt(n)"], [1, -1, 0.5, 1e-3], transform="log", bounds=(0.1, 9)),
    Equation(-2, [], []),
]
# SQLite and DuckDB cannot hold two columns whose names differ only by case.
SQL_NAMES = [name for name in HOSTILE if name != "e"]
ORDINARY = [(equation, awkward_rows()) for equation in EQUATIONS]
CASES = [*ORDINARY, hostile_case()]


def needs(program):
    return pytest.mark.skipif(shutil.which(program) is None, reason=f"needs {program}")


def assert_agrees(values, equation, table):
    expected = quiet_predict(equation, table)
    np.testing.assert_allclose(np.array(values, float), expected, rtol=1e-12, atol=1e-14, err_msg=str(equation))


def rows_of(table, names):
    """Rows of Python values, with None for a missing cell."""
    rows = zip(*(cells.tolist() for cells in table.values()))
    return [[cell if (cell := dict(zip(table, row))[name]) == cell else None for name in names] for row in rows]


def test_python():
    for equation, table in CASES:
        namespace = {}
        exec(equation.to_python(), namespace)
        assert_agrees(namespace["predict"](table), equation, table)
        assert_agrees(namespace["predict"]({name: cells.tolist() for name, cells in table.items()}), equation, table)


@needs("cc")
def test_c(tmp_path):
    (tmp_path / "all.c").write_text("".join(equation.to_c(f"f{i}") for i, (equation, _) in enumerate(CASES)))
    flags = ["-std=c99", "-Wall", "-Wextra", "-pedantic", "-Werror", "-shared", "-fPIC"]
    subprocess.run(["cc", *flags, "all.c", "-o", "all.so", "-lm"], cwd=tmp_path, check=True)
    library = ctypes.CDLL(str(tmp_path / "all.so"))
    for i, (equation, table) in enumerate(CASES):
        function = library[f"f{i}"]
        function.restype = ctypes.c_double

        def argument(name, cell, text=equation.text_features):
            if name in text:
                return ctypes.c_char_p(cell and cell.encode())
            return ctypes.c_double(math.nan if cell is None else cell)

        rows = rows_of(table, equation.features)
        assert_agrees([function(*map(argument, equation.features, row)) for row in rows], equation, table)


@pytest.mark.parametrize("engine", ["sqlite3", "duckdb"])
def test_sql(engine):
    with closing(pytest.importorskip(engine).connect(":memory:")) as database:
        try:
            database.execute("SELECT LN(2)")
        except sqlite3.OperationalError:
            pytest.skip("this SQLite was built without its math functions")
        hostile, hostile_table = hostile_case(SQL_NAMES)
        for equations, table in [(EQUATIONS, awkward_rows()), ([hostile], hostile_table)]:
            kinds = {"f": "DOUBLE", "i": "INTEGER", "O": "TEXT"}
            columns = ['"' + name.replace('"', '""') + '" ' + kinds[cells.dtype.kind] for name, cells in table.items()]
            database.execute(f"CREATE TABLE t ({', '.join(columns)})")
            database.executemany(f"INSERT INTO t VALUES ({', '.join('?' * len(table))})", rows_of(table, table))
            for equation in equations:
                values = [row[0] for row in database.execute(f"SELECT {equation.to_sql()} FROM t").fetchall()]
                assert all(value is None or math.isfinite(value) for value in values)
                assert_agrees(values, equation, table)
            database.execute("DROP TABLE t")


def test_sql_names_that_differ_by_case_can_be_mapped():
    equation = Equation(0, ["e", "E"], [1, 10])
    with pytest.warns(UserWarning, match="cannot tell the columns 'E' and 'e' apart"):
        equation.to_sql()
    with closing(sqlite3.connect(":memory:")) as database:
        query = f"SELECT {equation.to_sql(names={'E': 'energy'})} FROM (SELECT 1 AS e, 2 AS energy)"
        assert database.execute(query).fetchall() == [(21,)]


def test_sympy():
    sympy = pytest.importorskip("sympy")
    for equation, table in CASES:
        expression = equation.to_sympy()
        symbols = [sympy.Symbol(name) for name in equation.features]
        assert expression.free_symbols <= set(symbols)
        defined = ~np.isnan(quiet_predict(equation, table))
        rows = {
            name: cells[defined] * 1.0 if cells.dtype != object else cells[defined] for name, cells in table.items()
        }
        dummies = [sympy.Dummy() for _ in symbols]  # lambdify lets a symbol such as `select` hide a NumPy function.
        function = sympy.lambdify(dummies, expression.xreplace(dict(zip(symbols, dummies))), "numpy")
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


@needs("soffice")
def test_excel(tmp_path):
    openpyxl = pytest.importorskip("openpyxl")
    book = openpyxl.Workbook()
    sheet, line = book.active, 0
    for equation, table in CASES:
        for row in rows_of(table, equation.features):
            line += 1
            cells = {name: sheet.cell(line, 2 + i, cell) for i, (name, cell) in enumerate(zip(equation.features, row))}
            for name in equation.text_features:
                cells[name].data_type = "s"
            sheet.cell(line, 1, equation.to_excel({name: cell.coordinate for name, cell in cells.items()}))
    book.save(tmp_path / "in.xlsx")
    profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
    command = ["soffice", profile, "--headless", "--convert-to", "xlsx", "--outdir", "out", "in.xlsx"]
    subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)
    results = [cell.value for cell in openpyxl.load_workbook(tmp_path / "out" / "in.xlsx", data_only=True).active["A"]]
    for equation, table in CASES:
        values = [results.pop(0) for _ in rows_of(table, [])]
        assert_agrees([None if str(value).startswith("#") else value for value in values], equation, table)


def test_excel_cells():
    equation = Equation(0, ["b^2", "a"], [-1, 2])
    assert equation.to_excel() == "=IF(ISNUMBER(A2)*ISNUMBER(B2),-POWER(B2,2)+2*A2,NA())"
    assert equation.to_excel([*map(str, range(26)), "b", "a"]) == equation.to_excel({"b": "AA2", "a": "AB2"})


@pytest.mark.parametrize(
    ("export", "message"),
    [
        (lambda: Equation(0, ["a"], [1]).to_excel({"a": "SUM(A1)"}), "reference such as B2"),
        (lambda: Equation(0, ["a"], [1]).to_excel(["b"]), "no cell is given for column 'a'"),
        (lambda: Equation(0, ["a"] * 500, [0.1234567890123456] * 500).to_excel(), "too long for Excel"),
        (lambda: Equation(0, ["log(" * 30 + "a" + ")" * 30], [1]).to_sql(), "too long for SQL"),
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
    assert tags == {"p", "br", "wbr", "math", "mrow", "mi", "mn", "mo", "mtext", "mfrac", "msqrt", "msup", "msub"}
    assert '"<b>&amp;</b>"' in "".join(tree.itertext())
