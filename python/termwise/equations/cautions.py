"""What `predict` has to say about rows that it cannot answer for, or not with confidence."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from ..support.arrays import Floats
from ..tables.columns import list_names
from ..terms.core import Coded, column_of
from ..terms.evaluation import Plan, Range, source_values
from ..terms.rendering import TEXT
from ..terms.values import term_values

if TYPE_CHECKING:
    from .equation import Equation

_NAMES_SHOWN, _CHARACTERS_SHOWN = 5, 200


def usual_ranges(ranges: Mapping[str, Range]) -> dict[str, Range]:
    """A cell is far outside its column's training range if it lies beyond it by more than that range's width."""
    return {name: (low - (high - low), high + (high - low)) for name, (low, high) in ranges.items()}


def undefined_rows(equation: Equation, columns: Mapping[str, Any], predictions: Floats) -> str:
    """How many predictions are NaN, and because of which terms."""
    rows = np.isnan(predictions)
    total = int(rows.sum())
    gaps = np.isnan(term_values(equation.terms, {name: cells[rows] for name, cells in columns.items()}, total))
    counts = zip(equation.terms, gaps.sum(axis=0))
    causes = [f"{term!s:.{_CHARACTERS_SHOWN}} is undefined on {count}" for term, count in counts if count]
    if others := total - gaps.any(axis=1).sum():
        causes.append(f"the formula for {TEXT.column(equation.name)} is undefined or overflows on {others}")
    return f"{total} of {rows.size} predictions are NaN: {', '.join(causes)}"


def unusual_cells(plan: Plan, columns: Mapping[str, Any], n_rows: int) -> list[str]:
    """The levels unseen in training, and how many rows lie far outside the training ranges."""
    problems, far_columns, far_rows = [], [], np.zeros(n_rows, bool)
    for source, (low, high) in zip(plan.sources, plan.limits):
        values, name = source_values(source, columns), column_of(source)
        outside = (values < low) | (values > high)
        if outside.any() and isinstance(source, Coded):
            shown = list_names(sorted(set(columns[name][outside].tolist())), _NAMES_SHOWN)
            problems.append(
                f"column {name!r} has levels unseen in training, which match no indicator and get the default: {shown}"
            )
        elif outside.any():
            far_columns.append(name)
            far_rows |= outside
    if far_columns:
        names = list_names(far_columns, _NAMES_SHOWN)
        problems.append(f"{far_rows.sum()} of {n_rows} rows lie far outside the training range of {names}")
    return problems
