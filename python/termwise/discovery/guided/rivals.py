"""Which of a guided search's best models really differ, and how probable each is."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from ...support.arrays import Floats
from ...tables.dataset import Dataset
from ...terms.tree import Term
from ...terms.values import term_values

# Each form that was seen stands for many like it, so probabilities fall this many times as slowly as the posterior's.
_TEMPERATURE = 3
_AGREEMENT = 0.03  # of the range; forms that stay so close beyond the data are one rival
_PROBES = 32


def weighed(formulas: Sequence[Term], lengths: Sequence[float], rows: Dataset) -> list[tuple[Term, float]]:
    """The distinct formulas with their probabilities. The first must have the least description length."""
    values = _beyond(formulas, rows)
    rates = rows.target if rows.exposure is None else rows.target / rows.exposure
    defined = np.isfinite(values[:, :, 0])
    tolerance = _AGREEMENT * np.ptp(np.append(rates, values[:, :, 0][defined]))
    weights: dict[int, float] = {}
    for index, length in enumerate(lengths):
        agree = (np.abs(values - values[:, :, [index]]) <= tolerance) | ~defined[:, :, None]
        first = next((other for other in weights if (np.median(agree[:, :, other], axis=1) > 0).all()), index)
        weights[first] = weights.get(first, 0) + math.exp((lengths[0] - length) / _TEMPERATURE)
    return [(formulas[index], weight / sum(weights.values())) for index, weight in weights.items()]


def _beyond(formulas: Sequence[Term], rows: Dataset) -> Floats:
    """By block, row and formula: on some rows as they are, and with each column half its range above its data."""
    probes = rows.take(np.linspace(0, len(rows.target) - 1, _PROBES).astype(np.int64)).columns
    moved = [
        {**probes, name: np.full(_PROBES, cells.max() + np.ptp(cells.astype(float)) / 2)}
        for name, cells in {**rows.numeric, **rows.dates}.items()
        if len(np.unique(cells)) > 2
    ]
    return np.array([term_values(formulas, columns, _PROBES) for columns in (probes, *moved)])
