"""The columns that have a role of their own: target, weights, groups, exposure and time."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, TypeVar

import numpy as np

from ..support.arrays import Column, Floats, Indices
from .cells import Cells, has_uncertainty, read_number
from .columns import (
    NUMERIC_KINDS,
    Table,
    as_cells,
    as_numbers,
    is_name,
    list_names,
    require_finite,
    resolve,
    row_name,
    unknown_column,
)
from .dates import is_date, read_days
from .frames import series_name

MIN_ROWS = 3
_FIRST_ROWS = 16

Values = TypeVar("Values", bound="Column | Cells")


def take(values: Values, rows: Indices | None) -> Values:
    """The given rows, or all for None."""
    return values if rows is None else values[rows]  # type: ignore[return-value]


def name_of(role: Any) -> str | None:
    """The column name that an argument gives, or the name that a series carries."""
    return str(role) if is_name(role) else series_name(role)


def known_names(names: Iterable[Any] | str, table: Table) -> set[str]:
    """One name or several, each of which must be a column of the table."""
    given = [str(names)] if is_name(names) else [str(name) for name in names]
    columns = table.names() if given else []
    for name in set(given).difference(columns):
        raise unknown_column(name, columns)
    return set(given)


def holds(table: Table, name: str, role: Any) -> bool:
    """Whether the table's column `name` has the same values as `role`."""
    one, other = (resolve(values, table, "a series")[0] for values in (name, role))
    if isinstance(one, Cells) or isinstance(other, Cells):
        first, second = (as_cells(values, "a series").levels() for values in (one, other))
        return first[1] == second[1] and np.array_equal(first[0], second[0])
    comparable = one.dtype.kind in NUMERIC_KINDS and other.dtype.kind in NUMERIC_KINDS or one.dtype == other.dtype
    return comparable and same_numbers(one, other)


def same_numbers(one: Column, other: Column) -> bool:
    """Whether two columns are equal, gaps included. Most that differ do so in their first rows."""
    return all(np.array_equal(one[:end], other[:end], equal_nan=True) for end in (_FIRST_ROWS, None))


def positive_weights(sample_weight: Any, table: Table) -> tuple[Floats | None, Indices | None]:
    """The positive weights, and their rows unless that is all of them."""
    if sample_weight is None:
        return None, None
    values, what = resolve(sample_weight, table, "sample_weight")
    weights = np.ascontiguousarray(as_numbers(values, what), np.float64)
    require_finite(weights, what)
    lowest = int(weights.argmin())
    if weights[lowest] < 0:
        raise ValueError(f"{what} is negative in {row_name(lowest)}: {weights[lowest]:g}")
    if not weights.any():
        raise ValueError(f"{what} is zero in every row; at least {MIN_ROWS} weights must be positive")
    rows = None if weights[lowest] > 0 else np.flatnonzero(weights)
    return take(weights, rows), rows


def read_target(
    target: Any, table: Table, rows: Indices | None, classes: bool
) -> tuple[Floats, tuple[Any, Any] | None]:
    """The target's values, NaN where it has none. With `classes`, also the labels for 0 and 1 if it is yes or no."""
    column, what = resolve(target, table, "the target")
    column = take(column, rows)
    if classes and isinstance(column, Cells) and column.numbers()[1].any() and not column.share(has_uncertainty):
        codes, levels = column.levels()
        if len(levels) == 2:
            return np.where(codes < 0, np.nan, codes), (levels[0], levels[1])
        if len(levels) > 2 and column.share(lambda text: read_number(text) is not None) < 0.5:
            raise ValueError(
                f"{what} should hold numbers or two classes, but has {len(levels)} kinds of text "
                f"({list_names(list(map(str, levels)), 4)}); for more than two classes, use EquationClassifier"
            )
    values = np.ascontiguousarray(as_numbers(column, what, rows), np.float64)
    require_finite(values, what, rows, allow_missing=True)
    if classes:
        no, yes = values == 0, values == 1
        if no.any() and yes.any() and (no | yes | np.isnan(values)).all():
            firsts = np.array([no.argmax(), yes.argmax()])
            pair = column[firsts]
            first, second = (pair.array() if isinstance(pair, Cells) else pair).tolist()
            return values, (first, second)
    return values, None


def read_exposure(exposure: Any, table: Table, rows: Indices | None, counts: Floats) -> Floats:
    """Each row's exposure, NaN where it has none. It is 0 only where nothing was counted."""
    column, what = resolve(exposure, table, "the exposure")
    values = np.ascontiguousarray(as_numbers(take(column, rows), what, rows), np.float64)
    require_finite(values, what, rows, allow_missing=True)
    for row in np.flatnonzero((values < 0) | ((values == 0) & (np.abs(counts) > 0)))[:1]:
        raise ValueError(
            f"{what} must be positive, but {row_name(row, rows)} has {values[row]:g} and a count of {counts[row]:g}"
        )
    return values


def read_time(time: Any, table: Table, rows: Indices | None) -> Floats:
    """Each row's time as a number, NaN where it has none. Dates are days since 1970-01-01."""
    column, what = resolve(time, table, "the time")
    column = take(column, rows)
    dated = column.share(is_date) >= 0.5 if isinstance(column, Cells) else column.dtype.kind == "M"
    values = np.ascontiguousarray(read_days(column, what) if dated else as_numbers(column, what, rows), np.float64)
    require_finite(values, what, rows, allow_missing=True)
    if not (values > np.fmin.reduce(values)).any():
        raise ValueError(f"{what} cannot put the rows in order, since it has no two different values")
    return values


def groupings(groups: Any) -> list[Any]:
    """The one or two groupings that the argument holds."""
    if groups is None:
        return []
    # A table has at least three rows, so a shorter list cannot be one label per row.
    if isinstance(groups, (list, tuple)) and len(groups) < MIN_ROWS:
        return list(groups)
    if getattr(groups, "shape", ())[1:] == (2,):
        return list(Table(groups).sources().values())
    return [groups]


def read_groups(grouping: Any, table: Table, rows: Indices | None) -> Floats:
    """A number for each row's group that sorts as its label does, NaN where it has none."""
    if isinstance(grouping, (list, tuple)) and len(grouping) != table.n_rows() and str(grouping[0]) in table.names():
        raise ValueError(f"groups takes one or two columns, not {len(grouping)}")
    column, what = resolve(grouping, table, "groups")
    codes, _ = as_cells(take(column, rows), what).levels(typed=True)
    return np.where(codes < 0, np.nan, codes)
