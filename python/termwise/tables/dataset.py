"""From a user's table to the complete, finite rows and usable columns that a fit works on."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..support.arrays import Floats, Indices
from .cells import Cells
from .columns import (
    NUMERIC_KINDS,
    Column,
    Table,
    as_column,
    as_numbers,
    is_categorical,
    list_names,
    require_finite,
    resolve,
    row_name,
    unknown_column,
)
from .features import Mask, find_copies, find_gaps, interpret, is_constant, missing_rows, too_gappy

MIN_ROWS = 3


@dataclass(frozen=True, eq=False)
class Dataset:
    """The rows and columns that a fit uses. The arrays may share memory with the caller's: do not write to them.

    Attributes:
        numeric: Numeric features in sorted name order, finite, each in its own dtype.
        text: Text features in sorted name order, as object arrays of str.
        levels: The sorted distinct values of each text feature.
        target: The target's values.
        target_name: The target's name; "y" for an unnamed array.
        weights: Positive sample weights, or None.
        groups: Codes from 0 for each of up to two groupings.
        rows: The positions of the kept rows in the input; None when all are kept.
        n_input_rows: How many rows the input has.
        left_out_columns: The reason for each column that could not be used.
        left_out_rows: How many rows were not used, by reason.
    """

    numeric: dict[str, Column]
    text: dict[str, Column]
    levels: dict[str, tuple[str, ...]]
    target: Floats
    target_name: str
    weights: Floats | None
    groups: tuple[Indices, ...]
    rows: Indices | None
    n_input_rows: int
    left_out_columns: dict[str, str]
    left_out_rows: dict[str, int]

    @property
    def columns(self) -> dict[str, Column]:
        """Numeric and text features together."""
        return {**self.numeric, **self.text}

    def total_weight(self) -> float:
        return len(self.target) if self.weights is None else float(self.weights.sum())

    def effective_rows(self) -> float:
        """How many independent rows the weights amount to. Whole weights count as repeated rows."""
        if self.weights is None or self.has_whole_weights():
            return self.total_weight()
        return self.total_weight() ** 2 / float(np.dot(self.weights, self.weights))

    def has_whole_weights(self) -> bool:
        return self.weights is not None and bool((self.weights == self.weights.round()).all())

    def on_input_rows(self, values: Column, fill: float) -> Column:
        """One value per kept row, spread over the input's rows with `fill` on the others."""
        if self.rows is None:
            return values
        spread = np.full(self.n_input_rows, fill, values.dtype)
        spread[self.rows] = values
        return spread

    def take(self, positions: Indices) -> Dataset:
        """Some of the kept rows."""
        return replace(
            self,
            numeric={name: values[positions] for name, values in self.numeric.items()},
            text={name: values[positions] for name, values in self.text.items()},
            target=self.target[positions],
            weights=None if self.weights is None else self.weights[positions],
            groups=tuple(_codes(codes[positions]) for codes in self.groups),
            rows=positions if self.rows is None else self.rows[positions],
        )


def prepare(
    table: Any,
    target: Any,
    groups: Any = None,
    sample_weight: Any = None,
    ignore: Iterable[str] | str = (),
    features: bool = True,
) -> Dataset:
    """Choose the rows and columns of `table` that a fit can use, and say why the others are left out.

    `target` and `sample_weight` are column names or arrays. `groups` is a name, an array, or a list of two of these.
    Columns named in any of them, or in `ignore`, are not features. Without `features`, no column is.
    """
    sources = Table(table).sources()
    view = Table(sources)
    n_input = view.n_rows()
    if n_input == 0:
        raise ValueError("the table has no rows" if sources else "the table has no columns")
    groupings = _groupings(groups)
    reserved = _reserved_names(sources, [target, sample_weight, *groupings], ignore)

    weights, rows = _positive_weights(sample_weight, view)
    n_rows = n_input if rows is None else len(rows)
    left_out_rows = {"weight 0": n_input - n_rows} if rows is not None else {}

    values, what = resolve(target, view, "the target")
    response = np.ascontiguousarray(as_numbers(_take(values, rows), what, rows), np.float64)
    require_finite(response, what, rows, allow_missing=True)
    labels = [_group_labels(grouping, view, rows) for grouping in groupings]
    usable = np.ones(n_rows, bool)
    _exclude(usable, missing_rows(response), "no target value", left_out_rows)
    for group in labels:
        _exclude(usable, missing_rows(group), "no group", left_out_rows)

    columns: dict[str, Column] = {}
    left_out: dict[str, str] = {}
    for name, source in sources.items():
        if features and name not in reserved:
            values = _take(as_column(source, f"column {name!r}", n_input), rows)
            feature = interpret(name, values, is_categorical(source), rows)
            if isinstance(feature, str):
                left_out[name] = feature
            else:
                columns[name] = feature

    gaps = _drop_uninformative(columns, usable, rows, left_out)
    if gaps:
        reason = f"a missing value in {list_names(sorted(gaps), 5)}"
        _exclude(usable, np.logical_or.reduce(list(gaps.values())), reason, left_out_rows)
    kept = None if usable.all() else np.flatnonzero(usable)
    _require_rows(n_rows if kept is None else len(kept), left_out_rows)
    if kept is not None:
        rows = kept if rows is None else rows[kept]
        for name in columns:
            columns[name] = columns[name][kept]
        _drop(columns, {name: "constant" for name, values in columns.items() if is_constant(values)}, left_out)
    _drop(columns, {name: f"a copy of {first!r}" for name, first in find_copies(columns).items()}, left_out)
    left_out = {name: left_out[name] for name in sources if name in left_out}
    if features:
        _require_features(columns, left_out, [name for name in sources if name in reserved])

    text = {name: columns[name] for name in sorted(columns) if columns[name].dtype == object}
    return Dataset(
        numeric={name: columns[name] for name in sorted(columns) if name not in text},
        text=text,
        levels={name: tuple(sorted(set(values))) for name, values in text.items()},
        target=_take(response, kept),
        target_name=_name_of(target) or "y",
        weights=None if weights is None else _take(weights, kept),
        groups=tuple(_codes(_take(group, kept)) for group in labels),
        rows=rows,
        n_input_rows=n_input,
        left_out_columns=left_out,
        left_out_rows=left_out_rows,
    )


def _take(values: Column, rows: Indices | None) -> Column:
    return values if rows is None else values[rows]


def _name_of(role: Any) -> str | None:
    """The column name that an argument gives, or the name that a series carries."""
    if isinstance(role, (str, int, np.integer)):
        return str(role)
    name = getattr(role, "name", None)
    return name if isinstance(name, str) and name else None


def _groupings(groups: Any) -> list[Any]:
    if groups is None:
        return []
    # A table has at least three rows, so a shorter list cannot be one label per row.
    if isinstance(groups, (list, tuple)) and len(groups) < MIN_ROWS:
        return list(groups)
    if getattr(groups, "shape", ())[1:] == (2,):
        return list(Table(groups).sources().values())
    return [groups]


def _reserved_names(sources: dict[str, Any], roles: list[Any], ignore: Iterable[str] | str) -> set[str]:
    """The columns that are ignored or have another role, whether given by name or as the table's own series."""
    reserved = [ignore] if isinstance(ignore, str) else [str(name) for name in ignore]
    for role in roles:
        name = _name_of(role)
        if name is not None and (np.ndim(role) == 0 or (name in sources and _same_values(role, sources[name]))):
            reserved.append(name)
    for name in reserved:
        if name not in sources:
            raise unknown_column(name, list(sources))
    return set(reserved)


def _same_values(first: Any, second: Any) -> bool:
    one, other = (as_column(values, "a series") for values in (first, second))
    if one.dtype.kind in NUMERIC_KINDS and other.dtype.kind in NUMERIC_KINDS:
        return np.array_equal(one, other, equal_nan=True)
    return np.array_equal(Cells(one, "a series").labels(), Cells(other, "a series").labels())


def _positive_weights(sample_weight: Any, table: Table) -> tuple[Floats | None, Indices | None]:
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
    return _take(weights, rows), rows


def _group_labels(grouping: Any, table: Table, rows: Indices | None) -> Column:
    names = table.names()
    if isinstance(grouping, (list, tuple)) and len(grouping) != table.n_rows() and str(grouping[0]) in names:
        raise ValueError(f"groups takes one or two columns, not {len(grouping)}")
    values, what = resolve(grouping, table, "groups")
    values = _take(values, rows)
    return values if values.dtype.kind in NUMERIC_KINDS else Cells(values, what).labels()


def _codes(labels: Column) -> Indices:
    if labels.dtype != object:
        return np.unique(labels, return_inverse=True)[1].astype(np.int64, copy=False)
    codes = {label: code for code, label in enumerate(sorted(set(labels)))}
    return np.fromiter(map(codes.__getitem__, labels), np.int64, len(labels))


def _exclude(usable: Mask, missing: Mask, reason: str, left_out_rows: dict[str, int]) -> None:
    count = int(np.count_nonzero(usable & missing))
    if count:
        left_out_rows[reason] = left_out_rows.get(reason, 0) + count
        usable &= ~missing


def _drop(columns: dict[str, Column], reasons: dict[str, str], left_out: dict[str, str]) -> None:
    left_out.update(reasons)
    for name in reasons:
        del columns[name]


def _drop_uninformative(
    columns: dict[str, Column], usable: Mask, rows: Indices | None, left_out: dict[str, str]
) -> dict[str, Mask]:
    """Drop the columns that are empty, constant or not worth the rows they would cost; return the others' gaps."""
    gaps = find_gaps(columns, len(usable), rows)
    _drop(columns, {name: "empty" for name, mask in gaps.items() if mask.all()}, left_out)
    constant = {
        name: "constant where it has a value" if name in gaps else "constant"
        for name, values in columns.items()
        if is_constant(values[~gaps[name]] if name in gaps else values)
    }
    _drop(columns, constant, left_out)
    gaps = {name: mask for name, mask in gaps.items() if name in columns and (mask & usable).any()}
    _drop(columns, too_gappy(gaps, len(columns), usable), left_out)
    return {name: mask for name, mask in gaps.items() if name in columns}


def _require_rows(n_rows: int, left_out_rows: dict[str, int]) -> None:
    if n_rows < MIN_ROWS:
        losses = "".join(f"; {count} left out for {reason}" for reason, count in left_out_rows.items())
        raise ValueError(f"too few rows: a fit needs at least {MIN_ROWS} and has n_samples={n_rows}{losses}")


def _require_features(columns: dict[str, Column], left_out: dict[str, str], reserved: list[str]) -> None:
    if not columns:
        reasons = "; ".join(f"{name!r}: {reason}" for name, reason in list(left_out.items())[:12])
        raise ValueError(f"no usable feature column ({reasons or f'the table has only {list_names(reserved)}'})")
