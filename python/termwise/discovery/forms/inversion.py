"""Calibration: the value of a column at which a curve gives a reading.

The interval is every value whose prediction interval holds the reading. For a line, that is Fieller's.
"""

from __future__ import annotations

import math
import warnings
from collections.abc import Callable, Mapping, Sequence
from numbers import Real
from typing import Any

import numpy as np

from ...scoring.distributions import t_quantile
from ...support.arrays import Column, Floats
from ...tables.columns import list_names
from ...terms.evaluation import Plan
from .derived import Estimate
from .fitted import FittedForm
from .observed import observed
from .rows import expected_targets

_STEPS = 400  # across the data, besides those between its own values
_OUTWARD = np.geomspace(1e-3, 1e6, 250)  # widths of the data's range, at which to look beyond each end
_SECTIONS, _ROUNDS = 64, 4  # that narrow a bracket; the rest of the way is a straight line
_SLOPE_STEP = 1e-6  # of the solution, or of the data's range where that step is too small
_LEAST_RISE = 1e-11  # of the curve's value; rounding leaves a smaller difference fewer than five digits
_MOST_SHOWN = 4


class NoSolution(ValueError):
    """A curve never gives a reading, or gives it more than once."""


class Calibration:
    """A fitted curve along one column, with the others held at given values."""

    def __init__(self, fitted: FittedForm, column: str | None, at: Mapping[str, Any]) -> None:
        rows = self._rows = observed(fitted.problem.rows)
        self._fitted, self._errors, self._plan = fitted, fitted.curve_errors(), Plan([fitted.formula])
        read = fitted.problem.numbered.form.term.features
        choices = [name for name in sorted(read) if name in rows.numeric]
        if column is None and len(unset := [name for name in choices if name not in at]) == 1:
            (column,) = unset
        if column not in choices:
            found = f"those are {list_names(choices)}" if choices else "it reads none"
            raise ValueError(
                f"name a column of numbers that the equation reads{f', not {column!r}' * bool(column)}; {found}"
            )
        needed = sorted({*read, *([rows.exposure_name] if rows.exposure_name else [])} - {column})
        if missing := [name for name in needed if name not in at]:
            raise ValueError(f"the equation also reads {list_names(missing)}; give at={{{missing[0]!r}: ...}}")
        self.column: str = column
        self._exposure = float(at[rows.exposure_name]) if rows.exposure_name else 1.0
        cells = np.asarray(rows.numeric[column], np.float64)
        self._known = np.isfinite(cells)
        self._cells = cells[self._known]
        self._held = self._errors.read({**{name: [at[name]] for name in needed}, column: self._cells[:1]})[0]
        for name, levels in fitted.problem.numbered.levels.items():
            if name in needed and name in self._held and self._held[name][0] not in levels:
                raise ValueError(
                    f"{at[name]!r} is no level of {name!r}; those are {list_names(list(map(str, levels)))}"
                )

    def invert(
        self, reading: float, level: float, sigma: float | None, replicates: int, within: Sequence[float | None] | None
    ) -> Estimate:
        """As `Result.invert`."""
        if not isinstance(reading, Real) or not math.isfinite(reading):
            raise ValueError(f"the reading must be one finite number, not {reading!r:.60}")
        if sigma is not None and not 0 <= sigma < math.inf:
            raise ValueError(f"sigma must be finite and not negative, not {sigma}")
        if not replicates >= 1:
            raise ValueError(f"replicates must be at least 1, not {replicates}")
        target, quantile = reading / self._exposure, t_quantile(level, self._errors.freedom)

        def deviation(x: Floats, mean: Floats) -> Floats:
            noise = self._noise(x, mean) if sigma is None else sigma
            curve = self._errors.standard_errors(self._table(x), len(x))
            return np.asarray(np.hypot(noise / self._exposure / math.sqrt(replicates), curve))

        def excess(x: Floats) -> Floats:
            """Positive where the reading lies outside the prediction interval."""
            mean = self._mean(x)
            return self._gap(target, mean) - quantile * deviation(x, mean)

        with np.errstate(all="ignore"):
            grid = self._grid()
            value = self._solution(grid, reading, within)
            at = np.array([value])
            error = float(deviation(at, self._mean(at))[0] / self._steepness(value))
            ends = [_end(excess, np.append(value, side)) for side in (grid[grid < value][::-1], grid[grid > value])]
        low, high = (sign * math.inf if end is None else end for sign, end in zip((-1, 1), ends))
        return Estimate(value, error, *((low, high) if not math.isnan(error * quantile) else (math.nan,) * 2), level)

    def _table(self, x: Floats) -> dict[str, Column]:
        return {**{name: np.repeat(cells, len(x)) for name, cells in self._held.items()}, self.column: x}

    def _mean(self, x: Floats) -> Floats:
        return self._plan.run(self._table(x), len(x)).values[:, 0]

    def _steepness(self, value: float) -> float:
        """The size of the curve's slope, by differences on each side."""
        for scale in (abs(value), max(abs(value), float(np.ptp(self._cells)))):
            step = _SLOPE_STEP * scale
            means = self._mean(value + np.array([-step, 0, step]))
            rises = np.abs(np.diff(means))  # At the edge of the domain, one is undefined.
            rise = (np.fmin(*rises) + np.fmax(*rises)) / 2
            if rise > _LEAST_RISE * abs(means[1]):
                break
        return float(rise / step)

    def _gap(self, target: float, mean: Floats) -> Floats:
        """From the curve to the reading. For a probability, it is the gap in log odds times their slope there."""
        if self._fitted.problem.loss != "logistic":
            return np.abs(target - mean)
        odds = np.abs(np.log(target * (1 - mean) / ((1 - target) * mean))) * mean * (1 - mean)
        return np.where(np.isfinite(odds), odds, np.abs(target - mean))

    def _noise(self, x: Floats, mean: Floats) -> Floats | float:
        """The standard deviation of one new reading."""
        rows, outcome, loss = self._rows, self._fitted.outcome, self._fitted.problem.loss
        if loss == "logistic":
            return 0.0
        if loss == "poisson":
            dispersion = 1 if outcome.noise == "counts" else outcome.dispersion
            return np.sqrt(dispersion * self._exposure * np.maximum(mean, 0))
        if rows.sigma is not None:
            return self._along(x, rows.sigma)
        factor = 1.0 if rows.weights is None else self._along(x, rows.weights**-0.5)
        if loss == "robust":
            return factor * self._ordinary_deviation()
        size = np.hypot(mean * self._exposure, outcome.scale) if loss == "relative" else 1.0
        return factor * size * math.sqrt(outcome.dispersion)

    def _ordinary_deviation(self) -> float:
        """That of the residuals that the robust loss kept, for a weight of 1."""
        rows, outcome = self._rows, self._fitted.outcome
        errors = rows.target - expected_targets(self._fitted.formula, rows)
        errors = np.delete(errors if rows.weights is None else errors * np.sqrt(rows.weights), outcome.outliers)
        return float(np.linalg.norm(errors)) / math.sqrt(max(len(errors) - outcome.rank, 1))

    def _along(self, x: Floats, sizes: Floats) -> Floats:
        """The rows' sizes of noise, interpolated along the column."""
        places, which = np.unique(self._cells, return_inverse=True)
        return np.interp(x, places, np.bincount(which, sizes[self._known]) / np.bincount(which))

    def _grid(self) -> Floats:
        """Rising values: across the data, and beyond for as long as the curve is defined and does not turn."""
        low, high = self._cells.min(), self._cells.max()
        ranks = np.quantile(self._cells, np.linspace(0, 1, _STEPS))
        parts = [np.linspace(low, high, _STEPS), ranks]
        for edge, sign in ((low, -1), (high, 1)):
            x = np.append(edge, edge + sign * (high - low or abs(high) or 1) * _OUTWARD)
            if edge * sign < 0:  # Many curves end at zero, and change over decades on the way.
                x = np.unique(np.concatenate([x, edge / (1 + _OUTWARD), [0]]))[::sign]
            changes = np.sign(np.diff(self._mean(x)))
            direction = next((change for change in changes if change != 0), 0)
            turns = np.flatnonzero(~(changes * direction >= 0))
            parts.append(x[: turns[0] + 1] if turns.size else x)
        return np.unique(np.concatenate(parts))

    def _root(self, target: float, low: float, high: float, direction: float) -> float:
        return _crossing(lambda x: direction * (self._mean(x) - target), low, high)

    def _solution(self, grid: Floats, reading: float, within: Sequence[float | None] | None) -> float:
        """The only one within the range that is asked for; by default within the data, or else beyond them."""
        target, name = reading / self._exposure, self._rows.target_name
        low, high = self._cells.min(), self._cells.max()
        gaps = self._mean(grid) - target
        found = {float(x) for x in grid[gaps == 0]}
        for at in np.flatnonzero(np.sign(gaps[:-1]) * np.sign(gaps[1:]) < 0):
            root = self._root(target, float(grid[at]), float(grid[at + 1]), np.sign(gaps[at + 1]))
            # At a pole or a step, the sign changes with no solution.
            if abs(self._mean(np.array([root]))[0] - target) < np.abs(gaps[at : at + 2]).max() / _SECTIONS:
                found.add(root)
        roots = sorted(found)
        if within is not None:
            first, last = within
            roots = [x for x in roots if (first is None or x >= first) and (last is None or x <= last)]
        inside = [x for x in roots if low <= x <= high]
        roots = inside or roots
        if len(roots) > 1:
            shown = ", ".join(f"{x:.4g}" for x in roots[:_MOST_SHOWN]) + ", ..." * (len(roots) > _MOST_SHOWN)
            raise NoSolution(
                f"{name} = {reading:g} has {'two' if len(roots) == 2 else 'several'} solutions, "
                f"{self.column} = {shown}; choose one with within=(low, high)"
            )
        if not roots:
            means = (gaps + target)[(grid >= low) & (grid <= high)] * self._exposure
            raise NoSolution(
                f"{name} = {reading:g} is beyond the curve{' in that range' * (within is not None)}: no {self.column} "
                f"gives it. Over the data the curve runs from {np.nanmin(means):.4g} to {np.nanmax(means):.4g}"
            )
        if not inside:
            warnings.warn(
                f"{name} = {reading:g} is beyond the curve's data: {self.column} = {roots[0]:.4g} lies outside "
                f"{low:.4g} to {high:.4g}",
                UserWarning,
                stacklevel=4,
            )
        return roots[0]


def _end(excess: Callable[[Floats], Floats], path: Floats) -> float | None:
    """Where the excess first turns positive along a path. A path that ends at zero ends the interval there."""
    outside = np.flatnonzero(excess(path)[1:] > 0)
    if len(outside):
        at = int(outside[0])
        return _crossing(excess, float(path[at]), float(path[at + 1]))
    return 0.0 if path[-1] == 0 else None


def _crossing(function: Callable[[Floats], Floats], inner: float, outer: float) -> float:
    """The first place on the way from `inner` to `outer` at which the function turns positive."""
    for _ in range(_ROUNDS):
        x = np.linspace(inner, outer, _SECTIONS + 1)
        values = function(x)
        at = int(np.argmax(values[1:] > 0)) if (values[1:] > 0).any() else _SECTIONS - 1
        inner, outer = x[at], x[at + 1]
    share = values[at] / (values[at] - values[at + 1])
    return float(inner + (share if 0 <= share <= 1 else 0) * (outer - inner))
