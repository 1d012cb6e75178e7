"""Prediction intervals whose width follows the noise.

On the scale of the loss, the size of the errors is modelled as a product of curves, each of the prediction or of one
column. The errors over that size then set the width by their conformal rank, so a poor model costs no coverage.
"""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..support.arrays import Floats

_ROWS_PER_KNOT = 25  # give the size of the errors to about 15%
_MOST_KNOTS = 10
_MOST_CURVES = 3
_CURVE_COST = 6  # in chi-square, beside 2 for each knot: noise of one size rarely gets a curve
_PREDICTION = None
_NEGLIGIBLE = 1e-9
_ABSOLUTE_SHARE = 0.02  # of a target that touches zero: the smallest values, whose errors are not relative


def conformal_bound(errors: Floats, shares: Floats, n_rows: int, level: float) -> float:
    """The error that a new row stays within with probability `level`."""
    if not 0 < level < 1:
        raise ValueError(f"level must lie between 0 and 1, not {level}")
    order = np.argsort(errors)
    at = np.searchsorted(np.cumsum(shares[order]), level * (1 + 1 / n_rows) - 1e-12)
    return float(errors[order[min(int(at), len(order) - 1)]])


class HeldErrors(NamedTuple):
    """Out-of-fold predictions, their shares of the weight, how many rows they are of, and which are no outliers."""

    actual: Floats
    predicted: Floats
    shares: Floats
    n_rows: int
    ordinary: NDArray[np.bool_]


class ErrorScale:
    """The scale on which a loss takes errors to be of one size."""

    def __init__(self, loss: str, actual: Floats, predicted: Floats) -> None:
        self._loss, self.floor = loss, 1.0
        if loss == "relative" and actual.any():
            sizes = np.abs(actual[actual != 0])
            keeps_sign = (actual * np.sign(predicted) > 0).all() and np.ptp(np.sign(actual)) == 0
            self.floor = _NEGLIGIBLE * sizes.min() if keeps_sign else float(np.quantile(sizes, _ABSOLUTE_SHARE))

    def forward(self, values: Floats) -> Floats:
        if self._loss == "relative":
            return np.arcsinh(values / self.floor)
        return np.sqrt(np.maximum(values, 0)) if self._loss == "poisson" else values

    def back(self, values: Floats) -> Floats:
        if self._loss == "relative":
            return np.asarray(self.floor * np.sinh(values))
        return np.maximum(values, 0) ** 2 if self._loss == "poisson" else values

    def size(self, predicted: Floats) -> Floats:
        """Of the errors at these predictions, up to a factor."""
        if self._loss == "relative":
            return np.hypot(predicted, self.floor)
        variances = {"poisson": predicted, "logistic": predicted * (1 - predicted)}
        return np.asarray(np.sqrt(np.maximum(variances.get(self._loss, np.ones(len(predicted))), _NEGLIGIBLE)))


class SizeCurve(NamedTuple):
    """A factor on the size of the errors, straight between its knots."""

    knots: Floats
    factors: Floats

    def __call__(self, values: Floats) -> Floats:
        knots, factors = self.knots, self.factors
        inside = np.interp(values, knots, factors)
        # Beyond an outer knot, noise that grows goes on growing as it did over the outer half.
        middle = len(knots) // 2
        for end, inner in ((0, middle), (-1, -1 - middle)):
            beyond = np.maximum((values - knots[end]) / (knots[end] - knots[inner]), 0)
            inside += beyond * max(factors[end] - factors[inner], 0)
        return np.where(np.isnan(values), 1.0, inside)


class Intervals:
    """Bounds for new rows, from the out-of-fold predictions, their errors, and numeric columns on the same rows."""

    def __init__(self, loss: str, held: HeldErrors, columns: Mapping[str, Floats]) -> None:
        self._held, self.scale = held, ErrorScale(loss, held.actual, held.predicted)
        predicted, n_rows = self.scale.forward(held.predicted), held.n_rows
        self._sizes = np.abs(self.scale.forward(held.actual) - predicted)
        self.curves: dict[str | None, SizeCurve] = {}
        drivers: dict[str | None, Floats] = {_PREDICTION: predicted}
        drivers.update({name: np.asarray(values, float) for name, values in columns.items()})
        n_knots = min(_MOST_KNOTS, n_rows // _ROWS_PER_KNOT, round(n_rows ** (1 / 3)))
        while drivers and n_knots >= 2 and len(self.curves) < _MOST_CURVES:
            trials = {name: self._fit(values, n_knots) for name, values in drivers.items()}
            name = max(trials, key=lambda name: trials[name][0])
            gain, curve = trials[name]
            if curve is None or gain <= _CURVE_COST + 2 * len(curve.knots):
                break
            self.curves[name] = curve
            self._sizes = self._sizes / curve(drivers.pop(name))

    def _fit(self, values: Floats, n_knots: int) -> tuple[float, SizeCurve | None]:
        """The mean size in each of equal stretches of `values`, and what that gains in likelihood."""
        known = np.isfinite(values) & self._held.ordinary
        values, sizes, shares = values[known], self._sizes[known], self._held.shares[known]
        usual = np.dot(shares, sizes) / shares.sum() if len(values) else 0.0
        places = np.searchsorted(np.sort(values), values) * n_knots // max(len(values), 1)
        stretch = np.unique(places, return_inverse=True)[1]
        if not usual > 0 or stretch.max() == 0:
            return 0.0, None
        totals = np.bincount(stretch, shares)
        factors = np.maximum(np.bincount(stretch, shares * sizes) / totals / usual, np.finfo(float).eps)
        gain = -2 * self._held.n_rows * float(np.dot(totals, np.log(factors)))  # as for Laplace's distribution
        return gain, SizeCurve(np.bincount(stretch, shares * values) / totals, factors)

    def bounds(self, predicted: Floats, columns: Mapping[str, Floats], level: float) -> tuple[Floats, Floats]:
        """Lower and upper bounds that hold a new row's target with probability about `level`."""
        return bounds_around(predicted, columns, self.scale, self.curves, self.margin(level))

    def margin(self, level: float) -> float:
        """Half the width of an interval on the loss's scale, where every curve is 1."""
        return conformal_bound(self._sizes, self._held.shares, self._held.n_rows, level)


def bounds_around(
    predicted: Floats,
    columns: Mapping[str, Floats],
    scale: ErrorScale,
    curves: Mapping[str | None, SizeCurve],
    margin: float,
) -> tuple[Floats, Floats]:
    """The bounds that these parts of an `Intervals` give."""
    predicted = scale.forward(predicted)
    margins = np.full(len(predicted), margin)
    for name, curve in curves.items():
        margins *= curve(predicted if name is None else columns[name])
    return scale.back(predicted - margins), scale.back(predicted + margins)
