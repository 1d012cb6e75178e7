"""Out-of-fold predictions and their scores."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..support.arrays import Floats, Indices
from ..tables.dataset import Dataset
from ..terms.tree import Term
from .classification import Classification, score_probabilities
from .folds import Folds
from .intervals import HeldErrors, Intervals, conformal_bound


class Entries(NamedTuple):
    """The row, fold and weight of each prediction that the core made, and the range of each fold's training targets."""

    rows: Indices
    folds: Indices
    weights: Floats
    lowest: Floats
    highest: Floats


class HeldOut:
    """What the folds' predictions are compared with, one entry per prediction."""

    def __init__(self, rows: Dataset, entries: Folds | Entries) -> None:
        if isinstance(entries, Folds):
            at, self.folds, self._target = entries.entry_rows, entries.entry_folds, rows.target
            weights = np.ones(len(at)) if rows.weights is None else rows.weights[at]
            repeats = np.sqrt(weights) if rows.has_whole_weights() and not rows.groups else 1.0
        else:
            at, self.folds, weights, repeats = entries.rows, entries.folds, entries.weights, 1.0
        self.n_input_rows, self.n_folds = rows.n_input_rows, int(self.folds.max()) + 1
        self.rows: Indices = at if rows.rows is None else rows.rows[at]
        self.actual = rows.target[at]
        self.shares: Floats = weights / weights.sum()
        shifted = self.actual - self.actual[0]
        self.variance = float(np.dot(self.shares, (shifted - np.dot(self.shares, shifted)) ** 2))
        # Errors are independent between groups, or else between rows.
        self.units: Indices = np.unique(rows.groups[0][at] if rows.groups else at, return_inverse=True)[1]
        self._repeats, self._table = repeats, entries

    @classmethod
    def without_folds(cls, rows: Dataset) -> HeldOut:
        """For a fit in which no fold ran. It has one entry, whose prediction must be NaN, and so is every score."""
        first, unknown = np.zeros(1, np.int64), np.full(1, math.nan)
        return cls(rows, Entries(first, first, np.ones(1), unknown, unknown))

    @cached_property
    def training_range(self) -> tuple[Floats, Floats]:
        """The lowest and highest target of each prediction's training rows."""
        if isinstance(self._table, Entries):
            return self._table.lowest[self.folds], self._table.highest[self.folds]
        order = np.argsort(self._target, kind="stable")
        rank = np.argsort(order)
        ends = np.empty((2, self.n_folds))
        for fold, (_, *blocks) in enumerate(self._table.table.tolist()):
            out = set(np.concatenate([rank[self._table.block(block)] for block in blocks if block >= 0]).tolist())
            for end, ranks in enumerate((range(len(order)), reversed(range(len(order))))):
                ends[end, fold] = self._target[order[next(r for r in ranks if r not in out)]]
        return ends[0, self.folds], ends[1, self.folds]

    def scored(self, predicted: Floats) -> Floats:
        """Predictions, each undefined one replaced by the end of its training range that is further from the truth."""
        if np.isfinite(predicted).all():
            return predicted
        low, high = self.training_range
        return np.where(np.isfinite(predicted), predicted, np.where(self.actual - low > high - self.actual, low, high))

    def r2(self, squared_error: float) -> float:
        if math.isnan(squared_error):  # No fold ran.
            return math.nan
        return 1 - squared_error / self.variance if self.variance > 0 else float(squared_error == 0)

    def standard_error(self, losses: Floats) -> float:
        """Of the weighted mean of one loss per prediction."""
        sums = np.bincount(self.units, self.shares * (losses - np.dot(self.shares, losses)) / self._repeats)
        largest = float(np.abs(sums).max())
        return largest * float(np.linalg.norm(sums / largest)) if 0 < largest < math.inf else largest

    def per_row(self, values: Floats) -> Floats:
        """The mean value for each row of the input table; NaN for a row that no fold tested."""
        counts = np.bincount(self.rows, minlength=self.n_input_rows)
        return np.bincount(self.rows, values, self.n_input_rows) / np.where(counts > 0, counts, np.nan)


@dataclass(frozen=True, eq=False, repr=False)
class CrossValidation:
    """The out-of-fold predictions of one length, and their scores. All scores are weighted by the sample weights.

    An undefined prediction is scored as the end of the fold's training range that is further from the truth. A fold's
    R² measures its error against the variance of all held-out targets, so it is finite for a fold of one row.

    Attributes:
        score: From `fit`, the share of its loss that is explained, with the outliers left out.
    """

    _held_out: HeldOut
    _predicted: Floats
    _forms: Iterable[Sequence[Term]] = ()
    score: float = math.nan
    _search_error: float = 0.0

    @cached_property
    def _residuals(self) -> Floats:
        return self._held_out.actual - self._held_out.scored(self._predicted)

    @cached_property
    def predictions(self) -> Floats:
        """One per row of the table: the mean if several folds tested the row, and NaN if none did."""
        return self._held_out.per_row(self._predicted)

    @cached_property
    def actual(self) -> Floats:
        """The target on the rows that were tested, and NaN elsewhere."""
        return self._held_out.per_row(self._held_out.actual)

    @property
    def n_folds(self) -> int:
        return self._held_out.n_folds

    @property
    def n_undefined(self) -> int:
        """How many predictions were undefined."""
        return int(np.count_nonzero(~np.isfinite(self._predicted)))

    @property
    def rmse(self) -> float:
        return math.sqrt(np.dot(self._held_out.shares, self._residuals**2))

    @property
    def rmse_error(self) -> float:
        """The standard error of `rmse`."""
        return self._held_out.standard_error(self._residuals**2) / (2 * self.rmse) if self.rmse else 0.0

    @property
    def mae(self) -> float:
        return float(np.dot(self._held_out.shares, np.abs(self._residuals)))

    @property
    def r2(self) -> float:
        """Pooled over all out-of-fold predictions."""
        return self._held_out.r2(self.rmse**2)

    def r2_without(self, rows: Indices) -> float:
        """`r2` on the rows other than those at these positions of the table."""
        held = self._held_out
        shares = held.shares * ~np.isin(held.rows, rows)
        if np.array_equal(shares, held.shares) or not shares.any():
            return self.r2
        variance = np.dot(shares, (held.actual - np.average(held.actual, weights=shares)) ** 2)
        left = np.dot(shares, self._residuals**2)
        return float(1 - left / variance if variance > 0 else left == 0)

    @property
    def r2_error(self) -> float:
        """The standard error of `r2`."""
        held = self._held_out
        if not held.variance > 0:
            return math.nan if math.isnan(self.r2) else 0.0
        deviations = held.actual - np.dot(held.shares, held.actual)
        of_rows = held.standard_error(self._residuals**2 - (1 - self.r2) * deviations**2) / held.variance
        return math.hypot(of_rows, self._search_error)

    @cached_property
    def classification(self) -> Classification:
        """The scores of predictions that are probabilities of a target of 0 or 1."""
        held = self._held_out
        return score_probabilities(held.actual, held.scored(self._predicted), held.shares)

    @cached_property
    def fold_rmse(self) -> Floats:
        held = self._held_out
        return np.sqrt(np.bincount(held.folds, held.shares * self._residuals**2) / np.bincount(held.folds, held.shares))

    @cached_property
    def fold_r2(self) -> Floats:
        return np.array([self._held_out.r2(rmse**2) for rmse in self.fold_rmse.tolist()])

    @property
    def median_fold_r2(self) -> float:
        return float(np.median(self.fold_r2))

    @property
    def worst_fold_r2(self) -> float:
        return float(self.fold_r2.min())

    @property
    def median_fold_rmse(self) -> float:
        return float(np.median(self.fold_rmse))

    @property
    def worst_fold_rmse(self) -> float:
        return float(self.fold_rmse.max())

    @property
    def fold_terms(self) -> list[tuple[Term, ...]]:
        """The terms of each fold's equation."""
        return [tuple(form) for form in self._forms]

    @cached_property
    def term_frequency(self) -> dict[Term, float]:
        """The share of the folds that chose each term, most frequent first."""
        counts = Counter(term for form in self._forms for term in form)
        return {term: count / self.n_folds for term, count in counts.most_common()}

    def error_bound(self, level: float = 0.9, relative: bool = False) -> float:
        """The error that a new row stays within with probability `level`, by the conformal rank.

        It is absolute, or with `relative` a share of the prediction.
        """
        errors = self._residuals / (self._held_out.scored(self._predicted) if relative else 1)
        return conformal_bound(np.abs(errors), self._held_out.shares, len(np.unique(self._held_out.rows)), level)

    def intervals(self, loss: str, columns: Mapping[str, Floats], rows: Indices, outliers: Indices) -> Intervals:
        """How to bound new rows, given numeric columns that hold the table's ascending `rows`."""
        held = self._held_out
        at = np.searchsorted(rows, held.rows)
        predicted = held.scored(self._predicted)
        errors = HeldErrors(
            held.actual, predicted, held.shares, len(np.unique(held.rows)), ~np.isin(held.rows, outliers)
        )
        return Intervals(loss, errors, {name: values[at] for name, values in columns.items()})

    def __repr__(self) -> str:
        return f"CrossValidation(r2={self.r2:.4f}, rmse={self.rmse:.4g}, mae={self.mae:.4g}, folds={self.n_folds})"
