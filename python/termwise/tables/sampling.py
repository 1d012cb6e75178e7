"""The rows of a large table on which terms are discovered."""

from __future__ import annotations

import numpy as np

from ..support.arrays import Indices
from .dataset import Dataset

SAMPLE_ROWS = 20_000
_FEWEST_ROWS = 5_000
_SAMPLE_CELLS = 10_000_000
_BLOCK_ROWS = 16384


def sample_positions(rows: Dataset, random: np.random.Generator) -> Indices | None:
    """A random sample in row order, or None if the table is small enough to use whole."""
    size = min(SAMPLE_ROWS, max(_FEWEST_ROWS, _SAMPLE_CELLS // len(rows.columns)))
    n_rows = len(rows.target)
    return None if n_rows <= size else np.sort(random.choice(n_rows, size, replace=False))


def with_extremes(rows: Dataset, positions: Indices) -> Indices:
    """The positions, and those where a column or the target is lowest or highest, so that no domain is misjudged."""
    columns = [rows.target, *rows.numeric.values()]
    # Going block by block reads a row-major matrix from memory once, not once per column.
    starts = range(0, len(rows.target), _BLOCK_ROWS)
    found = np.empty((len(columns), len(starts), 2), np.int64)
    for number, start in enumerate(starts):
        for j, values in enumerate(columns):
            block = np.ascontiguousarray(values[start : start + _BLOCK_ROWS])
            found[j, number] = start + block.argmin(), start + block.argmax()
    extremes = [
        at[pick(values[at])]
        for values, at in zip(columns, found.reshape(len(columns), -1))
        for pick in (np.argmin, np.argmax)
    ]
    return np.union1d(positions, extremes)
