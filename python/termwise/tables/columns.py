"""Columns out of any kind of table: a data frame, a mapping, a structured array or a 2-D array."""

from __future__ import annotations

import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..support.arrays import Floats, Indices
from .cells import Cells

Column = NDArray[Any]
NUMERIC_KINDS = "fiub"


@dataclass(frozen=True)
class Categorical:
    """A column of a mapping whose values are labels even where they look like numbers."""

    values: Column

    def __len__(self) -> int:
        return len(self.values)

    def to_numpy(self) -> Column:
        return self.values


def is_categorical(source: Any) -> bool:
    """Whether a column's own type says that it holds categories."""
    kind = type(getattr(source, "dtype", source)).__name__
    return kind in ("Categorical", "CategoricalDtype", "Enum")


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
    """Access by name to the columns of a table of any supported kind."""

    __slots__ = ("_matrix", "_source")

    def __init__(self, table: Any) -> None:
        self._matrix = False
        if not isinstance(table, dict) and not hasattr(table, "keys") and not hasattr(table, "columns"):
            array = table if isinstance(table, np.ma.MaskedArray) else _as_array(table)
            self._matrix = array.dtype.names is None
            if self._matrix and array.ndim != 2:
                got = f"an array of shape {array.shape}" if array.ndim else f"a {type(table).__name__}"
                raise ValueError(f"a table is a data frame, a mapping of names to columns or a 2-D array, not {got}")
            table = array
        self._source = table

    def _keys(self) -> Iterable[Any]:
        source = self._source
        if isinstance(source, np.ndarray):
            return source.dtype.names or [f"x{index}" for index in range(source.shape[1])]
        keys: Iterable[Any] = (
            source.keys() if hasattr(source, "keys") else getattr(source, "column_names", source.columns)
        )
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
        if hasattr(source, "columns"):
            return len(source)
        for key in self._keys():
            if _has_rows(source[key]):
                return len(source[key])
        return min(len(source), 1)


def _has_rows(source: Any) -> bool:
    return hasattr(source, "__len__") and not isinstance(source, (str, bytes)) and getattr(source, "ndim", 1) > 0


def repeated_names(names: list[str]) -> ValueError:
    """The error for column names of which some occur more than once."""
    repeated = [name for name, count in Counter(names).items() if count > 1]
    return ValueError(f"the table has more than one column named {list_names(repeated)}; give each its own name")


def _as_array(values: Any) -> Column:
    if type(values) is np.ndarray:
        return values
    if isinstance(values, np.ma.MaskedArray):
        numeric = values.dtype.kind in NUMERIC_KINDS
        return np.where(np.ma.getmaskarray(values), np.array(np.nan if numeric else None), values.data)
    return np.asarray(values.to_numpy() if hasattr(values, "to_numpy") else values)


def as_column(values: Any, what: str, n_rows: int | None = None) -> Column:
    """`values` as a 1-D array, which must have `n_rows` entries if that is given. A scalar fills every row."""
    try:
        array = _as_array(values)
    except ValueError as error:
        raise ValueError(f"{what} is not a column of single values ({error})") from None
    if array.ndim == 0:
        return array.reshape(1) if n_rows is None or n_rows == 1 else np.broadcast_to(array, n_rows)
    if array.ndim == 2 and array.shape[1] == 1:
        array = array[:, 0]
    if array.ndim != 1:
        raise ValueError(f"{what} must have one value per row, but has shape {array.shape}")
    if n_rows is not None and len(array) != n_rows:
        raise ValueError(f"mismatched lengths: {what} has {len(array)} values, but the table has {n_rows} rows")
    return array


def row_name(position: int, rows: Indices | None = None) -> str:
    """A row for a message, counted from 1. `rows` holds the place in the table of each position."""
    return f"data row {(position if rows is None else int(rows[position])) + 1}"


def as_numbers(values: Column, what: str, rows: Indices | None = None, advice: str = "") -> Column:
    """A column as numbers, with NaN for missing values. A numeric array is returned as it is."""
    if values.dtype.kind in NUMERIC_KINDS:
        return values
    if values.dtype.kind in "cmM":
        raise ValueError(f"{what} must hold real numbers, not values of type {values.dtype}")
    if values.dtype == object and set(map(type, values)) <= {float, int, bool, np.float64, type(None)}:
        return values.astype(np.float64)
    cells = Cells(values, what)
    numbers, words = cells.numbers()
    if words.any():
        first, others = int(words.argmax()), int(words.sum()) - 1
        raise ValueError(
            f"{what} should hold numbers, but {row_name(first, rows)} has {cells.spellings[cells.codes[first]]!r}"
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


def select_columns(table: Any, numeric: Iterable[str], text: Iterable[str] = ()) -> tuple[dict[str, Column], int]:
    """The named columns of a table, and its number of rows.

    Numeric columns keep their dtype and are not copied; NaN marks a missing value. Text columns are object arrays of
    str, with None for a missing value. A name in both lists comes back as text.
    """
    view = Table(table)
    numeric, text = list(numeric), list(text)
    columns = {name: view.source(name) for name in numeric + text}
    for source in columns.values():
        if _has_rows(source):
            n_rows = len(source)
            break
    else:
        n_rows = view.n_rows()
    for name, source in columns.items():
        if type(source) is not np.ndarray or source.shape != (n_rows,):
            source = columns[name] = as_column(source, f"column {name!r}", n_rows)
        if name in text:
            columns[name] = Cells(source, f"column {name!r}").labels()
        elif source.dtype.kind not in NUMERIC_KINDS:
            columns[name] = as_numbers(source, f"column {name!r}")
    return columns, n_rows


def resolve(values_or_name: Any, table: Table | None, what: str) -> tuple[Column, str]:
    """The column that a name or an array-like stands for, and the words for it in a message."""
    if values_or_name is None:
        raise ValueError(f"{what} must be a column name or one value per row, not None")
    if isinstance(values_or_name, (str, int, np.integer)):
        name = str(values_or_name)
        if table is None:
            raise ValueError(f"{what} is the column name {name!r}, but there is no table to take it from")
        values_or_name, what = table.source(name), f"{what} column {name!r}"
    return as_column(values_or_name, what, None if table is None else table.n_rows()), what


def numeric_vector(values_or_name: Any, table: Any, what: str) -> Floats:
    """A column name or an array-like as finite float64 values, one per row of `table`, which may be None."""
    values, what = resolve(values_or_name, None if table is None else Table(table), what)
    numbers = np.ascontiguousarray(as_numbers(values, what), np.float64)
    require_finite(numbers, what)
    return numbers
