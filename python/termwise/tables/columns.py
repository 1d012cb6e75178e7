"""Columns out of any kind of table: a data frame, a mapping, a structured array or a 2-D array."""

from __future__ import annotations

import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from ..support.arrays import Column as Column
from ..support.arrays import Floats, Indices
from . import frames
from .cells import Cells, decode
from .dates import read_days

NUMERIC_KINDS = "fiub"
_PLAIN_COLUMNS = (np.ndarray, list, tuple, range, str, int, float, np.generic, Cells, type(None))


def fold(text: str) -> str:
    """`text` without the differences that people do not mean: letter case, spacing, underscores, a final full stop."""
    return "".join(unicodedata.normalize("NFKC", text).casefold().replace("_", " ").split()).rstrip(".")


def nearest_name(name: str, names: Sequence[str]) -> str | None:
    """The one of `names` that a misspelt `name` most likely means."""
    from difflib import get_close_matches

    folded = {fold(other): other for other in reversed(names)}
    matches = get_close_matches(fold(name), folded, n=1, cutoff=0.5)
    return folded[matches[0]] if matches else None


def list_names(names: Sequence[str], limit: int = 12) -> str:
    """Quoted names for a message, cut short after `limit`."""
    return ", ".join(map(repr, names[:limit])) + (f" and {len(names) - limit} more" if len(names) > limit else "")


def unknown_column(name: str, names: Sequence[str]) -> ValueError:
    """The error for a column that is not among `names`."""
    nearest = nearest_name(name, names)
    hint = f"its columns are {list_names(names) or 'none'}" if nearest is None else f"did you mean {nearest!r}?"
    return ValueError(f"the table has no column {name!r}; {hint}")


class Table:
    """Access by name to the columns of a table of any supported kind.

    Where rows have labels, as in pandas, a series is matched to the table's rows by label.
    """

    __slots__ = ("_matrix", "_source", "is_frame")

    def __init__(self, table: Any) -> None:
        self._matrix = self.is_frame = False
        if not isinstance(table, dict):
            frame = None if isinstance(table, (*_PLAIN_COLUMNS, Mapping)) else frames.as_frame(table)
            if frame is not None:
                table, self.is_frame = frame, True
            elif not hasattr(table, "keys"):
                table = table if isinstance(table, np.ma.MaskedArray) else as_array(table)
                self._matrix = table.dtype.names is None
                if self._matrix and table.ndim != 2:
                    got = f"an array of shape {table.shape}" if table.ndim else f"a {type(table.item()).__name__}"
                    raise ValueError(
                        f"a table is a data frame, a mapping of names to columns or a 2-D array, not {got}"
                    )
        self._source = table

    def _keys(self) -> Iterable[Any]:
        source = self._source
        if isinstance(source, np.ndarray):
            return source.dtype.names or [f"x{index}" for index in range(source.shape[1])]
        keys: Iterable[Any] = source.keys()
        return keys

    def names(self) -> list[str]:
        """The column names, in the table's order."""
        names = [str(key) for key in self._keys()]
        if len(set(names)) < len(names):
            raise repeated_names(names)
        return names

    def source(self, name: str) -> Any:
        """A column as the table holds it."""
        source = self._source
        if self._matrix:
            digits = name[1:]
            if digits.isdecimal() and name == f"x{(index := int(digits))}" and index < source.shape[1]:
                return source[:, index]
        elif isinstance(source, dict) and name in source:
            return source[name]
        else:
            keys = [key for key in self._keys() if str(key) == name]
            if len(keys) > 1:
                raise repeated_names([name, name])
            if keys:
                return source[keys[0]]
        raise unknown_column(name, [str(key) for key in self._keys()])

    def sources(self) -> dict[str, Any]:
        """Every column as the table holds it."""
        if self._matrix:
            return dict(zip(self.names(), self._source.T))
        return {name: self._source[key] for name, key in zip(self.names(), self._keys())}

    def n_rows(self) -> int:
        """The number of rows. A mapping of scalars is one row."""
        source = self._source
        if isinstance(source, np.ndarray):
            return len(source) if source.ndim else 1
        if self.is_frame:
            return int(source.n_rows)
        for key in self._keys():
            if _has_rows(source[key]):
                return len(source[key])
        return min(len(source), 1)

    def read(self, values: Any, what: str, n_rows: int | None) -> Column | Cells:
        """`read_column` for one of the table's columns, or for other values that belong to its rows."""
        if not isinstance(values, _PLAIN_COLUMNS) and frames.row_labels(values) is not None:
            values = frames.in_order(values, self._row_labels(), what)
        return read_column(values, what, n_rows)

    def index_columns(self) -> list[str]:
        """The columns that the table itself says are labels of its rows."""
        return list(self._source.index_columns) if self.is_frame else []

    def _row_labels(self) -> Any:
        if self.is_frame:
            return self._source.row_labels
        if isinstance(self._source, np.ndarray):
            return None
        labels = (frames.row_labels(self._source[key]) for key in self._keys())
        return next((found for found in labels if found is not None), None)


def _has_rows(source: Any) -> bool:
    return hasattr(source, "__len__") and not isinstance(source, (str, bytes)) and getattr(source, "ndim", 1) > 0


def repeated_names(names: list[str]) -> ValueError:
    """The error for column names of which some occur more than once."""
    repeated = [name for name, count in Counter(names).items() if count > 1]
    return ValueError(f"the table has more than one column named {list_names(repeated)}; give each its own name")


def as_array(values: Any) -> Column:
    """An array of any shape, in which masked cells are missing and a list's numbers and text keep their types."""
    if isinstance(values, np.ma.MaskedArray):
        kind = values.dtype.kind
        absent = np.array("NaT", values.dtype) if kind in "mM" else np.array(np.nan if kind in NUMERIC_KINDS else None)
        return np.where(np.ma.getmaskarray(values), absent, values.data)
    array = np.asarray(values)
    # NumPy would spell the numbers in a list that also holds text, and pad every text to the longest.
    return np.array(values, object) if array.dtype.kind == "U" and isinstance(values, (list, tuple)) else array


def read_column(values: Any, what: str, n_rows: int | None = None) -> Column | Cells:
    """One column: an array of numbers, dates or durations, or else `Cells`.

    It must have `n_rows` entries if that is given. A scalar fills every row. `what` names the column in an error.
    """
    if not isinstance(values, _PLAIN_COLUMNS):
        try:
            values = frames.series_values(values)
        except (TypeError, ValueError, NotImplementedError) as error:  # as the libraries raise for a type they lack
            raise ValueError(f"{what} has a type that cannot be read as numbers, dates or text ({error})") from None
    column = values if isinstance(values, Cells) else _one_dimensional(values, what, n_rows)
    if n_rows is not None and len(column) != n_rows:
        raise ValueError(f"mismatched lengths: {what} has {len(column)} values, but the table has {n_rows} rows")
    if isinstance(column, Cells) or column.dtype.kind in NUMERIC_KINDS + "cmM":
        return column
    if column.dtype == object and all(type(value) in (float, np.float64, type(None)) for value in column):
        return column.astype(np.float64)
    return Cells.of(column, what)


def _one_dimensional(values: Any, what: str, n_rows: int | None) -> Column:
    try:
        array = as_array(values)
    except ValueError as error:
        raise ValueError(f"{what} is not a column of single values ({error})") from None
    if array.ndim == 0:
        return array.reshape(1) if n_rows is None or n_rows == 1 else np.broadcast_to(array, n_rows)
    if array.ndim == 2 and array.shape[1] == 1:
        array = array[:, 0]
    if array.ndim != 1:
        raise ValueError(f"{what} must have one value per row, but has shape {array.shape}")
    return array


def as_cells(column: Column | Cells, what: str) -> Cells:
    """A column as its distinct values."""
    return column if isinstance(column, Cells) else Cells.of(column, what)


def row_name(position: int, rows: Indices | None = None) -> str:
    """A row for a message, counted from 1. `rows` holds the place in the table of each position."""
    return f"data row {(position if rows is None else int(rows[position])) + 1}"


def as_numbers(column: Column | Cells, what: str, rows: Indices | None = None, advice: str = "") -> Column:
    """A column as numbers, with NaN for missing values. Numbers are returned as they are, durations as seconds."""
    if not isinstance(column, Cells):
        if column.dtype.kind in "cM":
            raise ValueError(f"{what} must hold real numbers, not values of type {column.dtype}")
        return column / np.timedelta64(1, "s") if column.dtype.kind == "m" else column
    numbers, words = column.numbers()
    if words.any():
        first, others = int(words.argmax()), int(words.sum()) - 1
        raise ValueError(
            f"{what} should hold numbers, but {row_name(first, rows)} has {column.spellings[column.codes[first]]!r}"
            + (f" and {others} more rows have text" if others > 1 else " and 1 more row has text" * others)
            + advice
        )
    return numbers


def require_finite(values: Column, what: str, rows: Indices | None = None, allow_missing: bool = False) -> None:
    """Raise an error that names the first infinite value, or missing one unless that is allowed."""
    bad = np.isinf(values) if allow_missing else ~np.isfinite(values)
    if bad.any():
        first = int(bad.argmax())
        kind = "a missing value (NaN)" if np.isnan(values[first]) else "an infinite value"
        raise ValueError(f"{what} has {kind} in {row_name(first, rows)}; it must be finite")


def column_names(table: Any) -> list[str]:
    """The names of a table's columns, in its order. Those of a 2-D array are x0, x1, ..."""
    return Table(table).names()


def select_columns(
    table: Any,
    numeric: Iterable[str],
    text: Iterable[str] = (),
    dates: Iterable[str] = (),
    levels: Mapping[str, Collection[Any]] | None = None,
) -> tuple[dict[str, Column], int]:
    """The named columns of a table, and its number of rows.

    Numeric columns keep their dtype and are not copied; NaN marks a missing value. Text columns are object arrays of
    str, with None for a missing value; one of a column's `levels`, such as "NA", is never taken for missing. Dates are
    days since 1970-01-01. A name in several lists comes back as text, or else as a date.
    """
    view = Table(table)
    numeric, text, dates = list(numeric), list(text), list(dates)
    columns = {name: view.source(name) for name in numeric + text + dates}
    for source in columns.values():
        if _has_rows(source):
            n_rows = len(source)
            break
    else:
        n_rows = view.n_rows()
    for name, source in columns.items():
        ready = type(source) is np.ndarray and source.shape == (n_rows,) and source.dtype.kind in NUMERIC_KINDS
        if ready and name not in text and name not in dates:
            continue
        what = f"column {name!r}"
        column = view.read(source, what, n_rows)
        if name in text:
            columns[name] = decode(*as_cells(column, what).levels(known=levels and levels.get(name)))
        else:
            columns[name] = read_days(column, what) if name in dates else as_numbers(column, what)
    return columns, n_rows


def holds_text(table: Any, name: str) -> bool:
    """Whether a column has cells that are no numbers, or labels that numbers would not tell apart."""
    column, _ = resolve(name, Table(table), "a")
    if isinstance(column, Cells):
        return bool(column.value_numbers()[1]) or column.are_sections()
    return column.dtype.kind in "cM"


def is_name(role: Any) -> bool:
    """Whether an argument names a column, as opposed to holding its values."""
    return isinstance(role, (str, int, np.integer))


def resolve(values_or_name: Any, table: Table | None, what: str) -> tuple[Column | Cells, str]:
    """The column that a name or an array-like stands for, and the words for it in a message."""
    if values_or_name is None:
        raise ValueError(f"{what} must be a column name or one value per row, not None")
    if is_name(values_or_name):
        name = str(values_or_name)
        if table is None:
            raise ValueError(f"{what} is the column name {name!r}, but there is no table to take it from")
        values_or_name, what = table.source(name), f"{what} column {name!r}"
    if table is None:
        return read_column(values_or_name, what), what
    return table.read(values_or_name, what, table.n_rows()), what


def numeric_vector(values_or_name: Any, table: Any, what: str) -> Floats:
    """A column name or an array-like as finite float64 values, one per row of `table`, which may be None."""
    values, what = resolve(values_or_name, None if table is None else Table(table), what)
    numbers = np.ascontiguousarray(as_numbers(values, what), np.float64)
    require_finite(numbers, what)
    return numbers
