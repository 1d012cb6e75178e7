"""The errors of constants that are shrunk toward those of the other levels."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from ...support.arrays import Floats, Indices
from ...terms.factors import Product
from ..forms.fitted import FittedForm, Interval, Outcome, Problem
from ..forms.observed import observed
from .mixed import Fitted


class ShrunkForm(FittedForm):
    """A mixed model as a fitted form. For each constant, `levels` has its level or -1, and `places` its name's place.

    The outcome's root of the covariance gives all levels the same directions for their own errors. That is exact within
    a level, and so for the curve, and takes no more room than the constants do. `root` is exact between levels too.
    """

    def __init__(self, problem: Problem, fitted: Fitted, levels: Indices, places: Indices) -> None:
        self._levels, mixed, rows = levels, fitted.outcome, observed(problem.rows)
        self._shared, self._own = (root[levels, places] for root in fitted.roots)
        self._own = self._own[:, self._own.any(axis=0)]
        compact = np.hstack([self._shared, self._own])
        is_counted = problem.loss in ("logistic", "poisson") and mixed.dispersion == 1
        outcome = Outcome(
            constants=[start or 0.0 for start, _, _ in problem.limits],
            standard_errors=np.linalg.norm(compact, axis=1).tolist(),
            error_freedoms=[max(mixed.freedom, 1)] * len(levels),
            covariance_root=compact.T.ravel(),
            other_solutions=[],
            noise="sigma" if rows.sigma is not None else "counts" if is_counted else "residuals",
            deviance=mixed.deviance,
            dispersion=mixed.dispersion,
            scale=0,
            rank=round(len(rows.target) - mixed.freedom),
            freedom=mixed.freedom,
            outliers=fitted.gross_rows.tolist(),
            converged=True,
            in_range=True,
        )
        super().__init__(problem, outcome)

    @cached_property
    def root(self) -> Floats:
        own = np.zeros((len(self._levels), self._levels.max() + 1, self._own.shape[1]))
        own[np.arange(len(own)), self._levels] = self._own
        return np.hstack([self._shared, own.reshape(len(own), -1)])

    def profile(self, quantities: Sequence[tuple[Product, float]]) -> list[Interval | None]:
        """None, since shrunk constants are not at the minimum of the loss."""
        return [None] * len(quantities)
