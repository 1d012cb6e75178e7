"""Weights for many forms over the same terms, from one QR pass over the rows."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from itertools import accumulate, chain
from typing import NamedTuple

import numpy as np

from .. import _core
from ..support.arrays import Floats

Block = tuple[Floats, Floats, Floats | None]
"""Some rows' term values, targets and weights."""


class Solutions(NamedTuple):
    """Each field has an entry for each form."""

    intercepts: Sequence[float]
    weights: Sequence[Floats]
    standardized: Sequence[Floats]
    rss: Sequence[float]


class LeastSquares:
    """Reduces blocks of rows to one triangle, from which any subset of the columns is solved.

    Attributes:
        total: The sum of the row weights.
        spreads: The standard deviation of each term, and last of the target.
        magnitudes: The largest absolute value of each term.
    """

    def __init__(self, blocks: Iterable[Block]) -> None:
        triangle = None
        for values, target, weights in blocks:
            largest = np.maximum(values.max(axis=0), -values.min(axis=0))
            if triangle is None:
                # Measuring from a typical row keeps a large offset from costing digits.
                typical = 0 if weights is None else weights.argmax()
                origin, self.magnitudes = np.concatenate([values[typical], target[typical, None]]), largest
            self.magnitudes = np.maximum(self.magnitudes, largest)
            block = np.empty((len(target), values.shape[1] + 2), order="F")
            block[:, 0], block[:, -1] = 1, target - origin[-1]
            np.subtract(values, origin[:-1], out=block[:, 1:-1])
            if weights is not None:
                block *= np.sqrt(weights)[:, None]
            reduced = _core.triangle(block)
            triangle = reduced if triangle is None else _core.triangle(np.vstack([triangle, reduced]))
        assert triangle is not None
        if not np.isfinite(triangle).all():
            raise ValueError("a term or the target is too large to square; rescale it")
        self.total = float(triangle[0, 0] ** 2)
        self._means = origin + triangle[0, 1:] / triangle[0, 0]
        centred = triangle[1:, 1:]
        self.spreads: Floats = np.sqrt(np.einsum("ij,ij->j", centred, centred) / self.total)
        self.spreads[self.spreads <= 1e-14 * np.abs(self._means)] = 0
        self._units = np.divide(1, self.spreads, out=np.zeros(len(origin)), where=self.spreads > 0)
        self._units[-1] = 1
        self._system = centred * self._units

    def solve(self, forms: Sequence[Sequence[int]], penalty: float) -> Solutions:
        """The ridge solution of each form. There is at least one, and none is empty."""
        _, fitted, rss = zip(*_core.fit_forms(self._system, forms, penalty))
        ends = list(accumulate(map(len, forms)))
        starts, columns = [0, *ends[:-1]], np.fromiter(chain.from_iterable(forms), np.intp, ends[-1])
        weights = np.concatenate(fitted) * self._units[columns]
        intercepts = self._means[-1] - np.add.reduceat(weights * self._means[columns], starts)
        if not (np.isfinite(weights).all() and np.isfinite(intercepts).all()):
            raise ValueError("a weight is too large for a number; rescale the target or the columns")
        return Solutions(intercepts.tolist(), [weights[start:end] for start, end in zip(starts, ends)], fitted, rss)
