"""The working response of one unknown function: its own regression, with the rest of the template held."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ...support.arrays import Floats, Indices
from ...tables.dataset import MIN_ROWS, Dataset
from ...terms import tree
from ...terms.constants import bind
from ...terms.values import term_values
from .forms import Candidate
from .mixed import LevelRows
from .model import Model
from .template import Unknown

_LEAST_SAY = 1e-4  # of the median row's; such a row tells nothing of a function, and has a wild working response
_LARGEST = 1e100  # of a target that the usual search takes
_STEP = 1e-6  # of a function's size, for a central difference


class Working(NamedTuple):
    """The rows as they are, and with each one moved to the typical level."""

    own: LevelRows
    typical: Dataset


@np.errstate(all="ignore")
def working_rows(model: Model, index: int, rows: LevelRows, arguments: Sequence[Dataset]) -> Working | None:
    """For the function at `index`, given each function's `arguments_of`. None if it has no say in the fit."""
    outcome, columns = model.fitted.outcome, rows.rows.columns
    for unknown, part, read in zip(model.template.unknowns, model.parts, arguments):
        columns[unknown.label] = values_of(part, read, rows.codes)
    label = model.template.unknowns[index].label
    values = columns[label]
    step = _STEP * (np.abs(values) + (np.abs(values).mean() or 1))
    above, below = (
        values_of(
            model.known, replace(rows.rows, numeric={**columns, label: values + by}, codes={}, dates={}), rows.codes
        )
        for by in (step, -step)
    )
    slopes, usual = np.nan_to_num((above - below) / (2 * step)), values_of(model.parts[index], arguments[index])
    weights = outcome.weights * slopes**2
    say = weights * step**2
    kept = np.flatnonzero((say > _LEAST_SAY * np.median(say)) & np.isfinite(usual + say))
    if len(kept) < MIN_ROWS:
        return None
    moves, weights = outcome.residuals[kept] / slopes[kept], weights[kept] / weights[kept].mean()
    if not 1 / _LARGEST < np.abs(usual[kept] + moves).max() < _LARGEST:
        return None
    own = LevelRows(arguments[index], rows.codes).take(kept)
    working = replace(own.rows, target=values[kept] + moves, weights=None if np.allclose(weights, 1) else weights)
    return Working(replace(own, rows=working), replace(working, target=usual[kept] + moves))


def arguments_of(rows: Dataset, unknown: Unknown) -> Dataset:
    """The rows with one function's arguments for their features."""
    names = {argument.value for argument in unknown.arguments if argument.op == "column"}
    derived = [argument for argument in unknown.arguments if argument.op != "column"]
    numeric = {name: values for name, values in rows.numeric.items() if name in names}
    numeric |= {str(argument): argument.evaluate(rows.columns) for argument in derived}
    codes = {name: codes for name, codes in rows.codes.items() if name in names}
    dates = {name: days for name, days in rows.dates.items() if name in names}
    levels = {name: rows.levels[name] for name in codes}
    size = len(rows.target)
    return Dataset(
        dict(sorted(numeric.items())),
        codes,
        levels,
        rows.target,
        "y",
        None,
        rows.groups,
        None,
        size,
        {},
        {},
        dates,
        rows.time,
        rows.time_name,
    )


def values_of(part: Candidate, rows: Dataset, codes: Indices | None = None) -> Floats:
    """On each row, with the constants of its level; without `codes`, with the typical ones."""
    columns, n_rows = rows.columns, len(rows.target)
    cells = {
        f"{{{name}}}": values[np.full(n_rows, -1) if codes is None else codes] for name, values in part.starts.items()
    }
    term = bind(part.term, {name: tree.column(f"{{{name}}}") for name in part.starts})
    return term_values([term], columns | cells, n_rows)[:, 0]
