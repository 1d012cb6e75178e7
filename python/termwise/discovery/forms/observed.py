"""Rows with what is known of their noise: standard deviations, or the number of trials behind each proportion."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from numbers import Real
from typing import Any

import numpy as np

from ...support.arrays import Floats, Indices
from ...tables.columns import Table, as_numbers, is_name, require_finite, resolve, row_name
from ...tables.dataset import MIN_ROWS, Dataset
from ...tables.roles import take


@dataclass(frozen=True, eq=False)
class ObservedRows(Dataset):
    """A dataset from which standard errors and likelihoods read the noise.

    Attributes:
        sigma: The standard deviation of each target, or None.
        trials: How many trials each target is the proportion of, or None.
        x_sigma: The standard deviation of each cell, for the columns that were measured with error.
        sample_weights: The user's own weights, or None. `weights` may hold `trials` or `sigma` besides.
    """

    sigma: Floats | None = None
    trials: Floats | None = None
    x_sigma: dict[str, Floats] = field(default_factory=dict)
    sample_weights: Floats | None = None

    def take(self, positions: Indices) -> ObservedRows:
        taken = super().take(positions)
        assert isinstance(taken, ObservedRows)
        return replace(
            taken,
            sigma=None if self.sigma is None else self.sigma[positions],
            trials=None if self.trials is None else self.trials[positions],
            x_sigma={name: values[positions] for name, values in self.x_sigma.items()},
            sample_weights=None if self.sample_weights is None else self.sample_weights[positions],
        )


def observed(rows: Dataset) -> ObservedRows:
    """The same rows, with no more known of their noise than is already."""
    return rows if isinstance(rows, ObservedRows) else _with(rows)


def _with(rows: Dataset, **noise: Any) -> ObservedRows:
    """A copy with these fields. It takes a tenth of the time of `replace`, which would double that of a small fit."""
    copy = object.__new__(ObservedRows)
    known: dict[str, Any] = {"sigma": None, "trials": None, "x_sigma": {}, "sample_weights": rows.weights}
    vars(copy).update({**known, **vars(rows), **noise})
    return copy


def check_noise(loss: str, sigma: Any, trials: Any, exposure: Any) -> None:
    """Refuse settings that contradict each other. The loss may be "auto"."""
    if trials is not None and (sigma is not None or exposure is not None):
        other = "exposure" if sigma is None else "sigma"
        raise ValueError(f"trials cannot go with {other}: the trials alone set the size of a proportion's errors")
    if trials is not None and loss not in ("auto", "logistic"):
        raise ValueError(f"trials goes with the logistic loss, not the {loss} loss")
    if sigma is not None and loss not in ("auto", "squared", "robust"):
        raise ValueError(f"sigma goes with the squared or robust loss; the {loss} loss sets the size of errors itself")


def names_column(given: Any, table: Any) -> bool:
    """Whether a `sigma` or `trials` is a column's name. An integer is one only if the table has such a column."""
    return isinstance(given, str) or (is_name(given) and str(given) in Table(table).names())


def with_sigma(rows: Dataset, sigma: Any, table: Any) -> ObservedRows:
    """The rows with their targets' standard deviations: a column, one value for each row, or one number for all."""
    return _with(rows, sigma=_deviations(sigma, "sigma", table, rows, allow_zero=False))


def weighted_by_sigma(rows: ObservedRows) -> ObservedRows:
    """For a search that knows only of weights: they are divided by the variances, and keep their sum."""
    assert rows.sigma is not None
    given = np.ones(len(rows.sigma)) if rows.sample_weights is None else rows.sample_weights
    weights = given * np.square(rows.sigma.min() / rows.sigma)
    return replace(rows, weights=weights * (given.sum() / weights.sum()))


def with_x_sigma(rows: Dataset, x_sigma: Mapping[str, Any], table: Any) -> ObservedRows:
    """The rows with the standard deviations of some columns, each given as `sigma` is. A cell with 0 is exact."""
    for name in x_sigma.keys() - rows.numeric.keys():
        raise ValueError(f"x_sigma names {name!r}, which the form does not read as a number")
    read = {name: _deviations(given, f"x_sigma of {name!r}", table, rows, True) for name, given in x_sigma.items()}
    return _with(rows, x_sigma=read)


def with_trials(rows: Dataset, trials: Any, table: Any) -> ObservedRows:
    """Rows whose target counts successes, as proportions that are weighted by their trials.

    `rows` must not have been read as classes. Those with no trials, or an unknown number, are left out.
    """
    counts, what = _per_row(trials, "trials", table, rows, allow_missing=True)
    for row in np.flatnonzero((counts < 0) | (counts % 1 > 0))[:1]:
        raise ValueError(f"{what} must be a whole number, but {row_name(row, rows.rows)} has {counts[row]:g}")
    for row in np.flatnonzero((rows.target < 0) | (rows.target > counts) | (rows.target % 1 > 0))[:1]:
        raise ValueError(
            f"with trials, the target counts the successes: a whole number from 0 to the trials; "
            f"but {row_name(row, rows.rows)} has {rows.target[row]:g} of {counts[row]:g}"
        )
    found, kept = _with(rows, trials=counts), np.flatnonzero(counts > 0)
    if len(kept) < MIN_ROWS:
        raise ValueError(f"too few rows: a fit needs at least {MIN_ROWS}, and only {len(kept)} have any trials")
    if lost := len(counts) - len(kept):
        found, counts = replace(found.take(kept), left_out_rows={**rows.left_out_rows, "no trials": lost}), counts[kept]
    weights = counts if found.weights is None else counts * found.weights
    return replace(found, target=found.target / counts, weights=weights, classes=None)


def _deviations(given: Any, setting: str, table: Any, rows: Dataset, allow_zero: bool) -> Floats:
    values, what = _per_row(given, setting, table, rows, allow_missing=False)
    row = int(values.argmin())
    if values[row] < 0 or (values[row] == 0 and not allow_zero):
        row = int(np.argmax(values < 0 if allow_zero else values <= 0))
        rule = "not be negative" if allow_zero else "be positive"
        raise ValueError(f"{what} must {rule}, but {row_name(row, rows.rows)} has {values[row]:g}")
    return values


def _per_row(given: Any, setting: str, table: Any, rows: Dataset, allow_missing: bool) -> tuple[Floats, str]:
    """A value for each kept row, from a column, an array or one number, and what to call it in a message."""
    if isinstance(given, Real) and not names_column(given, table):
        if not 0 < float(given) < math.inf:
            raise ValueError(f"{setting} must be positive and finite, not {given}")
        return np.full(len(rows.target), float(given)), setting
    column, what = resolve(given, Table(table), setting)
    values = np.array(as_numbers(take(column, rows.rows), what, rows.rows), np.float64)
    require_finite(values, what, rows.rows, allow_missing=allow_missing)
    return values, what
