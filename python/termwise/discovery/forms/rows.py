"""The rows to which a form is fitted. They are copies, since scores are worked out later, when first asked for."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ...equations.fitting import with_classes
from ...support.arrays import Column, Floats
from ...tables.cells import Levels
from ...tables.columns import (
    NUMERIC_KINDS,
    list_names,
    require_finite,
    select_columns,
)
from ...tables.dataset import MIN_ROWS, Dataset, prepare
from ...tables.roles import take
from ...terms import tree
from ...terms.evaluation import Plan
from ...terms.leaves import Level
from ...terms.tree import Term
from ...terms.values import term_values
from .given import Form


def complete_rows(names: list[str], table: Any, target: Any) -> Dataset | None:
    """The quick way to read a target and columns of numbers. None if they need more, as they do with a gap."""
    if isinstance(target, str):
        columns, n_rows = select_columns(table, [*names, target])
        cells = np.array(list(columns.values()), np.float64)
    elif type(target) is np.ndarray and target.dtype.kind in NUMERIC_KINDS:
        columns, n_rows = select_columns(table, names)
        if target.shape != (n_rows,):
            return None
        cells, target = np.array([*columns.values(), target], np.float64), "y"
    else:
        return None
    if n_rows < MIN_ROWS or not math.isfinite(np.vdot(cells, cells)):
        return None
    return Dataset(dict(zip(names, cells)), {}, {}, cells[-1], target, None, (), None, n_rows, {}, {})


def form_rows(
    form: Form, table: Any, target: Any, groups: Any, sample_weight: Any, exposure: str | None, classes: bool
) -> Dataset:
    """The rows that have a target and every cell that the form needs, with the columns that it reads as features."""
    rows = prepare(table, target, groups, sample_weight, features=False, exposure=exposure, classes=classes)
    plan = Plan(form.leaves)
    columns = plan.read(table)[0]
    for name in form.by_columns:
        if name not in plan.text:
            columns.update(Plan([tree.missing(name)]).read(table)[0])
    columns = {name: take(cells, rows.rows) for name, cells in sorted(columns.items())}
    gaps = {}
    for name in sorted(set(_needed_columns(form.term))):
        cells = columns[name]
        if cells.dtype != object:
            require_finite(cells, f"column {name!r}", rows.rows, allow_missing=True)
        if (mask := np.equal(cells, np.array(None)) if cells.dtype == object else np.isnan(cells)).any():
            gaps[name] = mask
    kept = np.flatnonzero(~np.logical_or.reduce([np.zeros(len(rows.target), bool), *gaps.values()]))
    left_out = dict(rows.left_out_rows)
    if gaps:
        reason = f"a missing value in {list_names(list(gaps))}"
        left_out[reason] = len(rows.target) - len(kept)
        if len(kept) < MIN_ROWS:
            raise ValueError(f"too few rows: a fit needs at least {MIN_ROWS}, and all but {len(kept)} have {reason}")

    numeric: dict[str, Column] = {}
    dates: dict[str, Floats] = {}
    codes, levels = {}, {}
    for name, cells in columns.items():
        if cells.dtype == object or name in form.by_columns:
            codes[name], levels[name] = _coded(cells[kept])
        else:
            (dates if name in plan.dates else numeric)[name] = cells[kept].astype(np.float64, copy=False)
    rows = replace(rows.take(kept), numeric=numeric, dates=dates, codes=codes, levels=levels, left_out_rows=left_out)
    return with_classes(rows) if classes else rows


def _needed_columns(term: Term) -> Iterator[str]:
    """The columns at whose gaps the term is undefined."""
    for part in unguarded(term):
        takes_gaps = part.op in ("match", "missing") or (part.op == "lookup" and part.value.missing is not None)
        if not part.args and not takes_gaps:
            yield from part.features


def unguarded(term: Term) -> list[Term]:
    """The term and its parts, but for those whose gaps are filled."""
    return [term, *(part for arg in term.args[term.op == "fill" :] for part in unguarded(arg))]


def _coded(cells: Column) -> tuple[Any, Levels]:
    values = (cells if cells.dtype == object else cells.astype(np.float64)).tolist()
    levels = tuple(sorted({value for value in values if value is not None and value == value}))
    codes = {level: code for code, level in enumerate(levels)}
    return np.array([codes.get(value, -1) for value in values], np.int32), levels


def expected_targets(formula: Term, rows: Dataset) -> Floats:
    """On each row, given a formula for each unit of exposure."""
    values = term_values([formula], rows.columns, len(rows.target))[:, 0]
    return values if rows.exposure is None else values * rows.exposure


def form_columns(form: Form, levels: Mapping[str, Sequence[Level]], table: Any) -> tuple[dict[str, Column], int]:
    """The columns of a new table that a fitted form reads, and its number of rows."""
    by_level = [tree.indicator(name, levels[name][0]) for name in form.by_columns]
    return Plan([*form.leaves, *by_level], levels).read(table)
