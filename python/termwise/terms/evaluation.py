"""Evaluation of terms, by the core's evaluator."""

from __future__ import annotations

import math
from collections.abc import Collection, Iterable, Mapping
from itertools import count, repeat
from typing import Any, NamedTuple

import numpy as np

from .. import _core
from ..support.arrays import Floats
from ..tables.columns import Column, holds_text, select_columns
from .core import Coded, Layout, Source, column_of
from .leaves import Level
from .tree import Term

Range = tuple[float, float]
_ANY_VALUE = (-math.inf, math.inf)
_DAY = np.timedelta64(1, "D")


class Evaluated(NamedTuple):
    """The (rows, terms) values in Fortran order, how many are NaN, and how many of the cells read were unusual."""

    values: Floats
    undefined: int
    unusual: int


class Plan:
    """Terms made ready for repeated evaluation. A plan is never changed by running it, so threads can share one.

    Attributes:
        features: The columns that the terms read, sorted.
        numeric, text, dates: Those read as each type. Any other is only tested for gaps, and may be of any type.
        text_levels: For each column read as text, the levels seen in training or named in the terms.
    """

    def __init__(
        self,
        terms: Iterable[Term],
        levels: Mapping[str, Collection[Level]] | None = None,
        usual: Mapping[str, Range] | None = None,
    ) -> None:
        """A cell is unusual if it is not among its column's `levels`, or lies outside its `usual` range."""
        terms = list(terms)
        layout = Layout.for_terms(terms, levels)
        if layout.constants:
            raise ValueError(f"the constant {{{layout.constants[0].name}}} has no value yet; fit_form can find one")
        self.sources, self._levels = layout.sources, levels or {}
        self.limits = [self._limits(source, usual or {}) for source in self.sources]
        self._evaluator = _core.Evaluator(list(map(layout.to_core, terms)), self.limits)
        coded = (source for source in self.sources if isinstance(source, Coded) and source.is_text)
        self.text_levels = {source.column: source.levels for source in coded}
        kinds = {(column_of(source), _kind(source)) for source in self.sources}
        self.features = sorted({name for name, _ in kinds})
        self.numeric, self.text, self.dates, self._untyped = (
            sorted(name for name, own in kinds if own == kind) for kind in ("column", "text", "days", "missing")
        )

    def _limits(self, source: Source, usual: Mapping[str, Range]) -> Range:
        if isinstance(source, Coded):
            return (0, len(source.levels) - 1) if source.column in self._levels else _ANY_VALUE
        return _ANY_VALUE if source.op == "missing" else usual.get(column_of(source), _ANY_VALUE)

    def read(self, table: Any) -> tuple[dict[str, Column], int]:
        """The columns of a table that the terms read, and its number of rows."""
        columns, n_rows = select_columns(table, self.numeric, self.text, self.dates, self.text_levels)
        for name in self._untyped:
            is_text = holds_text(table, name)  # The gaps of dates show as well in their labels.
            cells, n_rows = select_columns(table, [name] * (not is_text), [name] * is_text)
            columns.update(cells)
        return columns, n_rows

    def run(self, columns: Mapping[str, Any], n_rows: int) -> Evaluated:
        """The terms on columns that are 1-D arrays."""
        return Evaluated(*self._evaluator.run([source_values(source, columns) for source in self.sources], n_rows))


def evaluate_terms(terms: Iterable[Term], columns: Mapping[str, Any]) -> Floats:
    """The values of the terms as a (rows, terms) array in Fortran order."""
    plan = Plan(terms)
    missing = [name for name in plan.features if name not in columns]
    if missing:
        raise ValueError(f"the table has no column {missing[0]!r}")
    arrays = {name: np.asarray(columns[name]) for name in plan.features or list(columns)[:1]}
    n_rows = next((array.size for array in arrays.values()), 0)
    for name, array in arrays.items():
        if array.shape != (n_rows,):
            raise ValueError(f"column {name!r} has shape {array.shape}; expected one dimension of {n_rows} rows")
    return plan.run(arrays, n_rows).values


def source_values(source: Source, columns: Mapping[str, Any]) -> Floats:
    """What the core's column for a source of a `Layout` holds."""
    if isinstance(source, Coded):
        return _codes(source, columns[source.column])
    if source.op == "column":
        return _floats(source.value, columns[source.value])
    if source.op == "days" and not source.value[1]:
        cells = columns[source.value[0]]
        return (cells - np.datetime64(0, "D")) / _DAY if cells.dtype.kind == "M" else _floats(source.value[0], cells)
    if source.op == "missing":
        cells = columns[source.value[0]]
        gaps = np.equal(cells, np.array(None)) | (cells != cells) if cells.dtype.kind in "OUS" else ~np.isfinite(cells)
        return np.asarray(gaps, np.float64)
    return evaluate_terms([source], columns)[:, 0]


def _kind(source: Source) -> str:
    if isinstance(source, Coded):
        return "text" if source.is_text else "column"
    return source.op


def _floats(name: str, cells: Any) -> Floats:
    try:
        return np.asarray(cells, np.float64)
    except (TypeError, ValueError):
        raise ValueError(f"column {name!r} is used as a number but is not numeric") from None


def _codes(source: Coded, cells: Any) -> Floats:
    """Each cell's position among the levels; one past the last for any other level."""
    unseen = len(source.levels)
    if source.is_text:
        codes: dict[Level | None, float] = {None: math.nan, **dict(zip(source.levels, count(0.0)))}
        return np.fromiter(map(codes.get, cells.tolist(), repeat(unseen)), np.float64, len(cells))
    numbers, levels = _floats(source.column, cells), np.array(source.levels)
    order = levels.argsort()
    nearest = order[np.minimum(np.searchsorted(levels, numbers, sorter=order), unseen - 1)]
    return np.where(levels[nearest] == numbers, nearest, np.where(np.isfinite(numbers), unseen, np.nan))
