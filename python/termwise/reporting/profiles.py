"""How an equation varies with each feature, in numbers that are ready to draw.

A profile is the equation along one feature, with the others held at typical values. Its points are partial residuals:
each row as it would be at those typical values, if it kept its error. With one feature they are the data themselves.
"""

from __future__ import annotations

import warnings
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..discovery.base import Result
from ..discovery.forms.result import FormResult
from ..discovery.result import FitResult
from ..support.arrays import Column, Floats, Mask
from ..terms.rendering import level_text, printable
from ..terms.tree import nodes
from .rows import Rows, values_of
from .scales import Scale

_ROWS_LEVEL, _CURVE_LEVEL = 0.9, 0.95
MOST_COLOURS = 6  # curves that colours tell apart
_MOST_CURVES = 30  # for the levels of a constant; each then needs a panel, or a shade
_MOST_LEVELS = 14  # whose names fit under one panel
_BEYOND = 0.1  # of the data's range, at each end
_STEPS, _DATE_STEPS = 300, 1500  # dates need more, for their seasons
_FEWEST_BINS, _MOST_BINS, _ROWS_PER_BIN = 3, 12, 25
_SMALL_COUNT = 3  # counts with a lower median show little one by one
_LEVEL_READERS = ("lookup", "indicator", "match")
_ANY = object()  # the level of every cell that is no gap, for a column that is only tested for gaps


@dataclass(frozen=True)
class Points:
    """Single rows, with their standard deviations if those were given, or means of neighbouring rows."""

    x: Floats
    y: Floats
    discounted: Mask
    errors: Floats | None

    @property
    def bars(self) -> list[Floats]:
        """The lower and upper ends of the error bars, if there are any."""
        return [] if self.errors is None else [self.y - self.errors, self.y + self.errors]


@dataclass(frozen=True)
class Trace:
    """One curve with its points. `inside` marks the part within their range, and `rivals` are other forms' curves."""

    label: str
    x: Floats
    y: Floats
    inside: Mask
    band: tuple[Floats, Floats] | None
    points: Points
    rivals: tuple[Floats, ...] = ()


@dataclass(frozen=True)
class Profile:
    """The traces along one feature. If it has `levels`, x is a position among them; if it is a date, x is in days."""

    feature: str
    traces: list[Trace]
    scale: Scale
    is_date: bool = False
    levels: tuple[str, ...] = ()
    n_levels: int = 0


class Profiler:
    """Makes the profiles of a result.

    Attributes:
        features: Those that get a profile, strongest first.
        by: The categorical feature whose levels get a curve each, if any.
        n_levels: How many levels that has. Of very many, only the commonest are drawn.
        is_pooled: Whether points are means of rows, as outcomes and small counts must be to show anything.
        band_label: What the band around a curve is.
    """

    def __init__(self, result: Result) -> None:
        self._result, self._equation, self._rows = result, result.equation, Rows(result)
        rows, terms = self._rows, result.equation.terms
        strengths: dict[str, float] = {}
        for term, effect in zip(terms, result.effects if isinstance(result, FitResult) else [1.0] * len(terms)):
            for name in sorted(term.features):
                strengths[name] = strengths.get(name, 0.0) + abs(effect) / len(term.features)
        ranked = sorted(strengths, key=lambda name: -strengths[name])
        self._levels = {name: levels for name in ranked if (levels := self._levels_of(name))}
        self._typical = {name: self._typical_value(name) for name in ranked}
        if self._equation.exposure is not None:
            self._typical[self._equation.exposure] = 1.0

        axes = [name for name in ranked if name not in self._levels]
        self.by, self._divided = self._division(axes)
        # A column that the level settles, such as a subject's dose, has its own value in each level's curve.
        self._settled = [name for name in axes if self._is_settled(name)]
        self._settled = self._settled if len(self._settled) < len(axes) else []
        has_own_panel = len(axes) - len(self._settled) > 1
        self.features = [name for name in ranked if name not in self._settled and (name != self.by or has_own_panel)]
        self.n_levels = 0 if self.by is None else len(self._levels[self.by])
        is_sparse = result.loss == "poisson" and np.median(rows.actual) < _SMALL_COUNT
        self.is_pooled = result.loss == "logistic" or bool(is_sparse)
        # New rows have no one interval where exposures differ, and of a given form it is the curve that is wanted.
        is_of_rows = isinstance(result, FitResult) and not self.is_pooled and self._equation.exposure is None
        self._bounds_rows = is_of_rows and bool(np.isfinite(result.cv_r2))
        self.band_label = f"{_CURVE_LEVEL:.0%} confidence band"
        if self._bounds_rows:
            self.band_label = f"{_ROWS_LEVEL:.0%} of new rows"

    def profile(self, feature: str) -> Profile:
        if feature in self._levels:
            return self._over_levels(feature)
        x = np.asarray(self._rows.columns[feature], np.float64)
        is_date, known = feature in self._result.sample.dates, np.isfinite(x)
        usual = x[known & ~self._rows.discounted]
        scale = Scale() if is_date else Scale.of(usual)
        grid = self._grid(feature, usual, scale, _DATE_STEPS if is_date else _STEPS)
        traces = []
        for label, held, members in self._parts(feature, grid):
            chosen = known & members
            own = x[chosen & ~self._rows.discounted]
            inside = (grid >= own.min(initial=np.inf)) & (grid <= own.max(initial=-np.inf))
            bins = equal_bins(x[chosen]) if self.is_pooled else None
            points = self._points(chosen, x[chosen], {**held, feature: x[chosen]}, bins)
            curve, band = self._curve({**held, feature: grid}, len(grid))
            rivals = self._rival_curves({**held, feature: grid}, len(grid))
            traces.append(Trace(label, grid, curve, inside, band, points, rivals))
        return Profile(feature, traces, scale, is_date)

    def _parts(self, feature: str, grid: Floats) -> list[tuple[str, dict[str, Any], Mask]]:
        """For each curve of a feature: its label, the level that it holds, and its rows. Levels may share a curve."""
        by = self.by
        if by is None or feature not in self._divided:
            return [("", {}, np.ones(len(self._rows.actual), bool))]
        alike: dict[bytes, list[Any]] = {}
        for level in sorted(self._levels[by][:_MOST_CURVES], key=lambda level: (level is None, level)):
            curve = values_of(
                self._equation, self._table({**self._held_at(level), feature: grid}, len(grid)), len(grid)
            )
            alike.setdefault(curve.tobytes(), []).append(level)
        return [
            (
                ", ".join(map(_label, levels)),
                self._held_at(levels[0]),
                np.any([self._is_at(by, own) for own in levels], 0),
            )
            for levels in alike.values()
        ]

    def _held_at(self, level: Any) -> dict[str, Any]:
        assert self.by is not None
        row = int(self._is_at(self.by, level).argmax())
        return {self.by: level, **{name: self._rows.columns[name][row] for name in self._settled}}

    def _is_settled(self, name: str) -> bool:
        """Whether a column has one value within each level of `by`."""
        codes = self._result.sample.codes.get(self.by or "")
        if codes is None:
            return False
        _, firsts, which = np.unique(codes, return_index=True, return_inverse=True)
        return bool(np.array_equal(self._rows.columns[name], self._rows.columns[name][firsts[which]]))

    def _levels_of(self, name: str) -> list[Any]:
        """The levels of a feature that has no axis of its own, commonest first and with None for a gap."""
        cells, equation = self._rows.columns[name], self._equation
        if name in self._result.sample.codes or len(np.unique(cells[np.isfinite(cells)])) <= 2:
            counts = Counter(None if cell != cell else cell for cell in cells.tolist())
            return [level for level, _ in counts.most_common()]
        return [] if name in equation.numeric_features + equation.date_features else [_ANY, None]

    def _is_at(self, name: str, level: Any) -> Mask:
        cells = self._rows.columns[name]
        gaps = np.equal(cells, np.array(None)) if cells.dtype == object else ~np.isfinite(cells)
        return np.asarray(gaps if level is None else ~gaps if level is _ANY else cells == level)

    def _typical_value(self, name: str) -> Any:
        if name in self._levels:
            return self._levels[name][0]
        return np.nanquantile(np.asarray(self._rows.columns[name], np.float64), 0.5, method="nearest")

    def _division(self, axes: list[str]) -> tuple[str | None, set[str]]:
        """A feature with few levels or with a constant for each, and the features to draw by its levels.

        Those are a lone one, or those that share a term with it.
        """
        for name, levels in self._levels.items():
            partners = {other for term in self._equation.terms if name in term.features for other in term.features}
            divided = {axis for axis in axes if len(axes) == 1 or axis in partners}
            if divided and (len(levels) <= MOST_COLOURS or isinstance(self._result, FormResult)):
                return name, divided
        return None, set()

    def _grid(self, feature: str, x: Floats, scale: Scale, steps: int) -> Floats:
        """Where to evaluate the curve: through the data and a little past them, but not across zero."""
        parts = (node for term in self._equation.terms for node in nodes(term))
        if any(node.op in _LEVEL_READERS and node.value[0] == feature for node in parts):
            return np.unique(x)  # Between its levels, such a column means nothing.
        low, high = scale.span(x, _BEYOND)
        low, high = max(low, 0) if x.min() >= 0 else low, min(high, 0) if x.max() <= 0 else high
        return np.union1d(scale.spaced(low, high, steps), [x.min(), x.max()])

    def _over_levels(self, feature: str) -> Profile:
        levels = self._levels[feature][:_MOST_LEVELS]
        order = np.argsort(self._curve({feature: self._cells(feature, levels)}, len(levels))[0], kind="stable")
        levels = [levels[at] for at in order]
        cells = self._cells(feature, levels)
        places = np.full(len(self._rows.actual), -1)
        for place, level in enumerate(levels):
            places[self._is_at(feature, level)] = place
        chosen = places >= 0
        places = places[chosen]
        points = self._points(
            chosen, places.astype(float), {feature: cells[places]}, places if self.is_pooled else None
        )
        curve, band = self._curve({feature: cells}, len(levels))
        trace = Trace("", np.arange(len(levels), dtype=float), curve, np.ones(len(levels), bool), band, points)
        return Profile(feature, [trace], Scale(), False, tuple(map(_label, levels)), len(self._levels[feature]))

    def _cells(self, name: str, values: list[Any]) -> Column:
        is_text = self._rows.columns[name].dtype == object
        return np.array([0.0 if value is _ANY else value for value in values], object if is_text else np.float64)

    def _table(self, given: Mapping[str, Any], n_rows: int) -> dict[str, Column]:
        """The given columns or single values, and the typical value of every other column."""
        return {
            name: value if isinstance(value, np.ndarray) else np.repeat(self._cells(name, [value]), n_rows)
            for name, value in {**self._typical, **given}.items()
        }

    def _curve(self, given: Mapping[str, Any], n_rows: int) -> tuple[Floats, tuple[Floats, Floats] | None]:
        table = self._table(given, n_rows)
        curve = values_of(self._equation, table, n_rows)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # Past the data the equation may be undefined, which the plot shows.
            if self._bounds_rows:
                return curve, self._result.predict_interval(table, _ROWS_LEVEL)
            # The errors of a discovered equation take the values of its lookups as given.
            is_unknown = isinstance(self._result, FitResult) and given.keys() <= self._levels.keys()
            return curve, None if is_unknown else self._result.confidence_band(table, _CURVE_LEVEL)

    def _rival_curves(self, given: Mapping[str, Any], n_rows: int) -> tuple[Floats, ...]:
        """Those of the other probable forms that read no further column."""
        rivals = self._result.rivals[1:] if isinstance(self._result, FitResult) else ()
        table = self._table(given, n_rows)
        return tuple(
            values_of(own.equation, table, n_rows) for own in rivals if table.keys() >= {*own.equation.features}
        )

    def _points(self, chosen: Mask, x: Floats, given: Mapping[str, Any], bins: Column | None) -> Points:
        rows = self._rows
        actual, predicted, discounted = rows.actual[chosen], rows.predicted[chosen], rows.discounted[chosen]
        held = values_of(self._equation, self._table(given, len(x)), len(x))
        if bins is not None:
            weights = rows.weights[chosen] * ~discounted
            variances = [bin_means(bins, chance * (1 - chance), weights) for chance in (held, predicted)]
            x, actual, predicted, held = (bin_means(bins, values, weights) for values in (x, actual, predicted, held))
            discounted = np.zeros(len(x), bool)
            if self._result.loss == "logistic":
                return Points(x, _moved_shares(actual, predicted, held, *variances), discounted, None)
        sigma = self._result.sigma
        errors = None if sigma is None else (sigma / rows.exposure)[chosen]
        return Points(x, self._moved(actual, predicted, held), discounted, errors)

    def _moved(self, actual: Floats, predicted: Floats, held: Floats) -> Floats:
        """What `actual` becomes when its prediction moves to `held`: the same ratio or difference."""
        loss = self._result.loss
        with np.errstate(all="ignore"):
            moved = actual + (held - predicted)
            is_relative = loss == "relative" and (self._rows.predicted > 0).all()
            if is_relative or loss == "poisson" or self._equation.exposure is not None:
                return np.where(predicted > 0, actual * (held / predicted), moved)
        return np.where(np.isnan(predicted) & (len(self._typical) == 1), actual, moved)


def _moved_shares(actual: Floats, predicted: Floats, held: Floats, held_variance: Floats, variance: Floats) -> Floats:
    """Shares of yes that are as many standard errors from `held` as they were from `predicted`.

    An odds ratio would not do: rows that are all yes, as they were predicted to be, have an infinite one.
    """
    factors = np.sqrt(np.divide(held_variance, variance, out=np.ones(len(held)), where=variance > 0))
    return np.asarray(np.clip(held + (actual - predicted) * factors, 0, 1))


def equal_bins(values: Floats) -> Column:
    """Each value's bin, among a few of about equal counts. Equal values share one."""
    number = np.clip(len(values) // _ROWS_PER_BIN, _FEWEST_BINS, _MOST_BINS)
    distinct, ranks = np.unique(values, return_inverse=True)
    return ranks if len(distinct) <= _MOST_BINS else np.searchsorted(np.sort(values), values) * number // len(values)


def bin_means(bins: Column, values: Floats, weights: Floats) -> Floats:
    """The weighted mean in each bin that has any weight."""
    totals = np.bincount(bins, weights)
    return np.bincount(bins, np.where(weights > 0, values, 0) * weights)[totals > 0] / totals[totals > 0]


def _label(level: Any) -> str:
    if level is None or level is _ANY:
        return "(missing)" if level is None else "(present)"
    return printable(level) if isinstance(level, str) else level_text(float(level))
