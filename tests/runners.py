"""Ways to run each export for real. Each takes (equation, table) cases and gives each case's values, None or NaN."""

import ctypes
import math
import os
import shutil
import socket
import sqlite3
import subprocess
import tempfile
from contextlib import closing, contextmanager
from datetime import datetime, timedelta
from glob import glob
from itertools import groupby

import numpy as np
import pytest

SQL_TYPES = {"f": "DOUBLE PRECISION", "i": "INTEGER", "b": "BOOLEAN", "M": "TIMESTAMP", "O": "TEXT"}


def program(name, *folders):
    found = shutil.which(name, path=os.pathsep.join([*folders, os.environ["PATH"]]))
    return found or pytest.skip(f"needs {name}")


def rows_of(table, names):
    """Rows of Python values, with None for a missing cell."""
    rows = zip(*(cells.tolist() for cells in table.values()))
    return [[cell if (cell := dict(zip(table, row))[name]) == cell else None for name in names] for row in rows]


def as_days(cell):
    return (cell - datetime(1970, 1, 1)) / timedelta(1) if isinstance(cell, datetime) else cell


def run_python(cases, folder, convert=np.asarray):
    for equation, table in cases:
        namespace = {}
        exec(equation.to_python(), namespace)
        yield namespace["predict"]({name: convert(cells) for name, cells in table.items()})


def run_python_on_lists(cases, folder):
    return run_python(cases, folder, np.ndarray.tolist)


def run_c(cases, folder):
    (folder / "all.c").write_text("".join(equation.to_c(f"f{i}") for i, (equation, _) in enumerate(cases)))
    flags = ["-std=c99", "-Wall", "-Wextra", "-pedantic", "-Werror", "-shared", "-fPIC"]
    subprocess.run([program("cc"), *flags, "all.c", "-o", "all.so", "-lm"], cwd=folder, check=True)
    library = ctypes.CDLL(str(folder / "all.so"))
    for i, (equation, table) in enumerate(cases):
        function = library[f"f{i}"]
        function.restype = ctypes.c_double

        def argument(name, cell, text=equation.text_features):
            if name in text:
                return ctypes.c_char_p(None if cell is None else cell.encode())
            return ctypes.c_double(math.nan if cell is None else as_days(cell))

        yield [function(*map(argument, equation.features, row)) for row in rows_of(table, equation.features)]


def literal(cell):
    if isinstance(cell, (str, datetime)):
        return "'" + str(cell).replace("'", "''") + "'"
    return "NULL" if cell is None else f"{cell:.17e}" if isinstance(cell, float) else str(cell)


def statements(cases):
    """SQL that sets up each table, and queries it for each of its equations."""
    for _, group in groupby(cases, key=lambda case: id(case[1])):
        equations, (table, *_) = zip(*group)
        columns = ['"' + name.replace('"', '""') + '" ' + SQL_TYPES[cells.dtype.kind] for name, cells in table.items()]
        yield f"CREATE TABLE t (place INTEGER, {', '.join(columns)})"
        rows = (f"({', '.join(map(literal, [i, *row]))})" for i, row in enumerate(rows_of(table, table)))
        yield f"INSERT INTO t VALUES {', '.join(rows)}"
        yield from (f"SELECT {equation.to_sql()} FROM t ORDER BY place" for equation in equations)
        yield "DROP TABLE t"


def run_in(database, cases):
    for statement in statements(cases):
        result = database.execute(statement)
        if statement.startswith("SELECT"):
            yield [row[0] for row in result.fetchall()]


@contextmanager
def sqlite():
    with closing(sqlite3.connect(":memory:")) as database:
        try:
            database.execute("SELECT LN(2)")
        except sqlite3.OperationalError:
            pytest.skip("this SQLite was built without its math functions")
        yield database


def run_sqlite(cases, folder):
    with sqlite() as database:
        yield from run_in(database, cases)


def run_duckdb(cases, folder):
    with closing(pytest.importorskip("duckdb").connect(":memory:")) as database:
        yield from run_in(database, cases)


@contextmanager
def postgresql():
    """The command line of a client of a new server on loopback."""
    folders = sorted(glob("/usr/lib/postgresql/*/bin"))
    initdb, control, client = (program(name, *folders) for name in ("initdb", "pg_ctl", "psql"))
    user = "nobody" if os.geteuid() == 0 else None  # The server refuses to run as root.
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    with tempfile.TemporaryDirectory() as data:
        if user:
            shutil.chown(data, user)

        def run(*command):
            subprocess.run([*command, "-D", data], cwd=data, user=user, check=True, capture_output=True)

        run(initdb, "--no-sync", "--auth=trust", "--username=test", "--encoding=UTF8", "--no-locale")
        run(control, "start", "-l", "log", "-o", f"-F -h 127.0.0.1 -p {port} -k '' -c jit=off")
        try:
            yield [client, "-XqAt", "-v", "ON_ERROR_STOP=1", f"postgresql://test@127.0.0.1:{port}/postgres"]
        finally:
            run(control, "stop", "--mode=immediate")


def run_postgresql(cases, folder):
    script = "\\encoding UTF8\n" + "".join(f"{statement};\n" for statement in statements(cases))
    with postgresql() as client:
        done = subprocess.run(client, input=script, capture_output=True, encoding="utf-8")
    assert done.returncode == 0, done.stderr
    values = (float(line) if line else None for line in done.stdout.splitlines())
    return [[next(values) for _ in rows_of(table, [])] for _, table in cases]


def calculated(book, folder):
    """Column A of the workbook's first sheet, with None for an error value."""
    book.save(folder / "in.xlsx")
    profile = f"-env:UserInstallation={(folder / 'profile').as_uri()}"
    command = [program("soffice"), profile, "--headless", "--convert-to", "xlsx", "--outdir", "out", "in.xlsx"]
    subprocess.run(command, cwd=folder, check=True, capture_output=True)
    sheet = pytest.importorskip("openpyxl").load_workbook(folder / "out" / "in.xlsx", data_only=True).worksheets[0]
    return [None if str(cell.value).startswith("#") else cell.value for cell in sheet["A"]]


def run_excel(cases, folder):
    """A lookup of over a hundred levels goes on a sheet of its own."""
    book = pytest.importorskip("openpyxl").Workbook()
    sheet, line = book.active, 0
    for equation, table in cases:
        ranges = {}
        for name, lookup in equation.tables.items():
            if len(lookup.values) > 100:
                levels = book.create_sheet(f"Levels{len(book.worksheets)}")
                for entry in lookup.values.items():
                    levels.append(entry)
                ranges[name] = f"{levels.title}!A1:B{levels.max_row}"
        for row in rows_of(table, equation.features):
            line += 1
            cells = {name: sheet.cell(line, 2 + i, cell) for i, (name, cell) in enumerate(zip(equation.features, row))}
            for cell in cells.values():
                if isinstance(cell.value, str):
                    cell.data_type = "s"
            formula = equation.to_excel({name: cell.coordinate for name, cell in cells.items()}, ranges)
            sheet.cell(line, 1, formula).number_format = "0.00"
    values = iter(calculated(book, folder))
    return [[next(values) for _ in rows_of(table, [])] for _, table in cases]
