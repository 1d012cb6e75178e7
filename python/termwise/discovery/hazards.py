"""The rows of a large table on which a form, grown without seeing them, breaks down."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ..equations.fitting import Target
from ..equations.least_squares import LeastSquares
from ..support.arrays import Floats, Indices
from ..tables.dataset import Dataset
from ..terms.tree import Term
from ..terms.values import term_values

_BLOCK_ROWS = 16384
_FITTED_ROWS = 2000
_TRIMMED = 0.005
_MOST_HAZARDS = 64


def hazardous_rows(form: Sequence[Term], rows: Dataset, target: Target) -> Indices:
    """The worst positions where a term is undefined, or the sum leaves the target's range by that range's width."""
    if all(term.op in ("column", "indicator") for term in form):
        return np.empty(0, np.int64)
    response = target.linearised()[0]

    def values_at(part: slice) -> Floats:
        columns = {name: values[part] for name, values in rows.columns.items()}
        return term_values(form, columns, len(response[part]))

    # The weights come from ordinary rows, since a single row near a pole would take them over.
    scatter = slice(None, None, -(-len(response) // _FITTED_ROWS))
    values = values_at(scatter)
    low, high = np.nanquantile(values, [_TRIMMED, 1 - _TRIMMED], axis=0)
    usual = ((values >= low) & (values <= high)).all(axis=1)
    fitted = LeastSquares([(values[usual], response[scatter][usual], None)]).solve([range(len(form))], 0.0)[0]

    low, high = response.min(), response.max()
    found, distances = [], []
    for first in range(0, len(response), _BLOCK_ROWS):
        with np.errstate(over="ignore", invalid="ignore"):
            total = values_at(slice(first, first + _BLOCK_ROWS)) @ fitted.weights + fitted.intercept
            distance = np.abs(total - (low + high) / 2)
        beyond = np.flatnonzero(~(distance <= 1.5 * (high - low)))
        found.append(first + beyond)
        distances.append(np.nan_to_num(distance[beyond], nan=np.inf))
    return np.concatenate(found)[np.argsort(-np.concatenate(distances), kind="stable")[:_MOST_HAZARDS]]
