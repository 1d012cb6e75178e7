import math

import numpy as np
import pandas as pd
import polars as pl
import pytest

from termwise.tables.cells import Cells, read_number
from termwise.tables.columns import column_names, numeric_vector, select_columns
from termwise.tables.dates import is_date, read_days

DATA = {"a": [1.5, 2.5, 3.5], "b": [1, 2, 3], "kind": ["u", "v", "u"]}


@pytest.mark.parametrize("make", [dict, pd.DataFrame, pl.DataFrame, lambda data: pd.DataFrame(data).to_records(False)])
def test_every_kind_of_table_gives_the_same_columns(make):
    table = make(DATA)
    columns, n_rows = select_columns(table, ["a", "b"], ["kind"])
    assert {name: values.tolist() for name, values in columns.items()} == DATA
    assert columns["kind"].dtype == object
    assert (n_rows, column_names(table), select_columns(table, [])) == (3, list(DATA), ({}, 3))


def test_a_matrix_is_named_by_position_and_not_copied():
    matrix = np.arange(6, dtype=np.int32).reshape(3, 2)
    columns, _ = select_columns(matrix, ["x1"])
    assert columns["x1"].tolist() == [1, 3, 5]
    assert np.shares_memory(columns["x1"], matrix)
    for name in ("x2", "x01", "a"):
        with pytest.raises(ValueError, match=f"no column '{name}'"):
            select_columns(matrix, [name])


def test_scalars_are_one_row_or_fill_every_row():
    assert select_columns({"a": 2.0, "kind": "u"}, ["a"], ["kind"])[1] == 1
    assert select_columns({"a": 2.0, "b": [1, 2]}, ["a"])[0]["a"].tolist() == [2.0, 2.0]


@pytest.mark.parametrize(
    "values",
    [
        pd.Series([1, None, 0], dtype="Int64"),
        pd.Series([True, None, False], dtype="boolean"),
        pl.Series([1, None, 0]),
        pl.Series([True, None, False]),
        np.ma.array([1, 7, 0], mask=[0, 1, 0]),
        [1, None, 0],
        ["1", "n/a", " 0 "],
    ],
)
def test_missing_numbers_are_nan(values):
    np.testing.assert_array_equal(select_columns({"a": values}, ["a"])[0]["a"], [1, np.nan, 0])


@pytest.mark.parametrize(
    "values", [pd.Series([1, None, 2], dtype="category"), [1.0, np.nan, 2.0], ["1", "", "2"], pl.Series([1, None, 2])]
)
def test_numbers_as_labels_have_one_spelling(values):
    assert select_columns({"a": values}, [], ["a"])[0]["a"].tolist() == ["1", None, "2"]


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ({"Height": [1], "b": [1]}, "no column 'height'; did you mean 'Height'"),
        ({"height": [1, 2], "b": [1]}, "column 'b' has 1 values, but the table has 2 rows"),
        (pd.DataFrame([[1, 2, 3]], columns=["height", "b", "b"]), "more than one column named 'b'"),
        ({"height": ["1", "tall"], "b": [1, 2]}, "column 'height' should hold numbers, but data row 2 has 'tall'"),
        ({"height": [1j], "b": [1]}, "real numbers"),
        ({"height": [[1, 2]], "b": [1]}, "one value per row"),
        ([1, 2, 3], "2-D array"),
        ("table.csv", "not a str"),
    ],
)
def test_faults_are_named(table, message):
    with pytest.raises(ValueError, match=message):
        select_columns(table, ["height", "b"])


def test_numeric_vector():
    assert numeric_vector("b", DATA, "target").tolist() == [1.0, 2.0, 3.0]
    assert numeric_vector([[1], [2]], None, "target").dtype == np.float64
    for values, table in ([1, 2], DATA), ([1, np.nan, 2], DATA), ([np.inf], None), ("kind", DATA), ("a", None):
        with pytest.raises(ValueError, match="the weights"):
            numeric_vector(values, table, "the weights")


@pytest.mark.parametrize(
    ("text", "decimal", "expected"),
    [
        ("1,234.5", ".", 1234.5),
        ("1.234,5", ",", 1234.5),
        ("1\u00a0234,5", ",", 1234.5),
        ("1'234.5", ".", 1234.5),
        ("12,34,567", ".", 1234567),
        ("-$1,200", ".", -1200),
        ("(1,200)", ".", -1200),
        ("3,50 €", ",", 3.5),
        ("−2.5E-3", ".", -0.0025),
        ("1.1%", ".", 0.011),
        ("TRUE", ".", 1),
        ("1,5", ".", None),
        ("0,123", ".", None),
        ("1.5", ",", None),
        ("1_000", ".", None),
        ("12 kg", ".", None),
        ("$", ".", None),
    ],
)
def test_spellings_of_numbers(text, decimal, expected):
    assert read_number(text, decimal) == expected


def test_spellings_of_missing_values_and_dates():
    assert all(math.isnan(read_number(text)) for text in ["", " ", "NA", "n/a", "#N/A", "NULL", "None", "-", "?"])
    assert all(map(is_date, ["2024-01-31", "31.01.2024", "1/2/24 3:04 PM", "Jan 3, 2024", "3-Jan-24"]))
    assert read_days(Cells(["2024-W05", "2020 W53"], np.arange(2)), "x").tolist() == [19751, 18624]  # their Mondays
    assert not any(map(is_date, ["18-25", "May", "1.5", "2024"]))
