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


class Solution(NamedTuple):
    intercept: float
    weights: Floats
    standardized: Floats
    rss: float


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
            block = np.empty((len(target), values.shape[1] + 2), order="F")
            block[:, 0], block[:, 1:-1], block[:, -1] = 1, values, target
            largest = np.maximum(block[:, 1:-1].max(axis=0), -block[:, 1:-1].min(axis=0))
            if triangle is None:
                # Measuring from a typical row keeps a large offset from costing digits.
                origin, self.magnitudes = block[0 if weights is None else weights.argmax(), 1:].copy(), largest
            self.magnitudes = np.maximum(self.magnitudes, largest)
            block[:, 1:] -= origin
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
        self._units = np.divide(1, self.spreads, out=np.zeros_like(self.spreads), where=self.spreads > 0)
        self._units[-1] = 1
        self._system = centred * self._units

    def solve(self, forms: Sequence[Sequence[int]], penalty: float) -> list[Solution]:
        """The ridge solution of each form."""
        fits = _core.fit_forms(self._system, forms, penalty)
        columns = np.fromiter(chain.from_iterable(forms), np.intp)
        standardized = np.fromiter(chain.from_iterable(fit.weights for fit in fits), np.float64)
        weights = standardized * self._units[columns]
        shifts, level = (weights * self._means[columns]).tolist(), float(self._means[-1])
        parts = map(slice, accumulate(map(len, forms), initial=0), accumulate(map(len, forms)))
        return [
            Solution(level - sum(shifts[part]), weights[part], standardized[part], fit.rss)
            for part, fit in zip(parts, fits)
        ]
