"""Two results on the same rows, side by side."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from ...scoring.distributions import chi_squared_tail, f_tail
from ...support.arrays import Floats, Indices
from ..base import Result
from .fitted import FittedForm
from .observed import ObservedRows, observed
from .rows import expected_targets

_SAME_CURVE = 1e-6  # of its spread, in root mean square
_NUDGE = 0.3  # standard errors
_LEAST_PROBABILITY = 1e-3  # or share of the mean count, so that one row cannot cost without limit
_DISCRETE = ("logistic", "poisson")


class NestedTest(NamedTuple):
    """The kind of test, its statistic, its degrees of freedom and its p-value; or else why there is none."""

    kind: str | None = None
    statistic: float = math.nan
    freedom: tuple[float, ...] = ()
    p_value: float = math.nan
    obstacle: str = ""


@dataclass(frozen=True, eq=False, repr=False)
class Comparison:
    """What `compare` returns. Each difference is the second result's figure less the first's, so negative favours it.

    Attributes:
        first, second: The results.
        aic_difference: NaN if one likelihood is of counts and the other is not, if one is unknown, or if they are of
            different samples.
        test: "F" or "likelihood ratio" if one form is a special case of the other; else None, and `no_test` says why.
        statistic, freedom, p_value: Those of the test. A small p-value favours the form with more constants.
        cv_measure: What the cross-validated error of a row is: "squared error", "log loss" and so on.
        cv_errors: Its mean for each result, on the rows that both tested.
        cv_difference, cv_difference_error: The mean difference row by row, and its standard error.
        n_shared_rows: How many rows both were scored on. It is less than `n_rows` if `fit` drew a sample.
    """

    first: Result
    second: Result
    aic_difference: float
    test: str | None
    statistic: float
    freedom: tuple[float, ...]
    p_value: float
    no_test: str
    cv_measure: str
    cv_errors: tuple[float, float]
    cv_difference: float
    cv_difference_error: float
    n_shared_rows: int

    @property
    def has_one_sample(self) -> bool:
        """Whether the two were scored on just the same rows, as their likelihoods must be to be compared."""
        return self.n_shared_rows == self.first.n_searched_rows == self.second.n_searched_rows

    def to_dict(self) -> dict[str, Any]:
        """The comparison as plain JSON types."""
        from ...reporting.comparison import comparison_dict

        return comparison_dict(self)

    def __repr__(self) -> str:
        from ...reporting.comparison import comparison_text

        return comparison_text(self)


def compare(first: Result, second: Result) -> Comparison:
    """Compare two results of `fit` or `fit_form` on the same rows.

    It gives their likelihoods and AICs, a test if one form is a special case of the other, and the paired difference
    in their cross-validated errors. If `fit` drew a sample of a large table and the other result has other rows of it,
    there is only that difference, on the rows that they share.
    """
    for result in (first, second):
        if not isinstance(result, Result):
            raise TypeError(f"compare takes results of fit or fit_form, not a {type(result).__name__}")
    rows = _shared_rows(first, second)
    paired = (*_paired_errors(first, second, *rows), len(rows[0].target))
    if not len(rows[0].target) == first.n_searched_rows == second.n_searched_rows:
        return Comparison(first, second, math.nan, *NestedTest(obstacle="fit searched a sample of the rows"), *paired)
    one, other = rows
    are_alike = (first.loss in _DISCRETE) == (second.loss in _DISCRETE) and one.x_sigma.keys() == other.x_sigma.keys()
    aic_difference = second.aic - first.aic if are_alike else math.nan
    return Comparison(first, second, aic_difference, *_nested_test(first, second), *paired)


def _same(one: np.ndarray | None, other: np.ndarray | None) -> bool:
    return one is other or (one is not None and other is not None and np.array_equal(one, other))


def _shared_rows(first: Result, second: Result) -> tuple[ObservedRows, ObservedRows]:
    """The rows that both results were scored on, as each has them. Results of different tables are an error."""
    one, other = observed(first.sample), observed(second.sample)
    _, own, theirs = np.intersect1d(one.positions, other.positions, return_indices=True)
    # A result that was scored on all its rows has every row of the other.
    needed = max((b.n_searched_rows for a, b in ((first, second), (second, first)) if not _is_sampled(a)), default=1)
    one, other = one.take(own), other.take(theirs)
    if first.n_rows != second.n_rows:
        why = f"one has {first.n_rows:,} and the other {second.n_rows:,}; drop the rows that either leaves out"
    elif len(own) < needed or not _same(one.target, other.target):
        why = "their targets differ, or are in another order"
    elif not _same(one.sample_weights, other.sample_weights) or not _same(one.trials, other.trials):
        why = "their weights or trials differ"
    else:
        return one, other
    raise ValueError(f"results on different rows cannot be compared: {why}")


def _is_sampled(result: Result) -> bool:
    return result.n_searched_rows < result.n_rows


def _sampling_weights(result: Result, positions: Indices) -> Floats:
    """How many rows of the table each of these stands for, up to a factor. A sample favours influential rows."""
    if not _is_sampled(result):
        return np.ones(len(positions))
    held, rows = result.validation._held_out, result.sample
    weights = np.bincount(held.rows, held.shares, held.n_input_rows)[positions].astype(np.float64)
    return weights if rows.weights is None else weights / rows.on_input_rows(rows.weights, 1)[positions]


def _nested_test(first: Result, second: Result) -> NestedTest:
    small, large = sorted((first, second), key=lambda result: result._errors.n_constants)
    inner, outer = small._errors.fits[0], large._errors.fits[0]
    extra, outcome = large._errors.n_constants - small._errors.n_constants, outer.outcome
    if small.loss != large.loss or not _same(small.sigma, large.sigma):
        return NestedTest(obstacle="the results assume different noise")
    if not all(_same(fitted.problem.rows.positions, first.sample.positions) for fitted in (inner, outer)):
        return NestedTest(obstacle="some rows were discounted")
    if not extra or not _is_special_case(inner, outer):
        return NestedTest(obstacle="neither form is a special case of the other")
    if "groups" in (inner.outcome.noise, outcome.noise) or (outcome.noise == "sandwich" and large.loss != "robust"):
        return NestedTest(obstacle="it would take the rows for independent and equally weighted")
    gain = max(inner.outcome.deviance - outcome.deviance, 0)
    if large.loss == "robust":
        gain = max(2 * (large.log_likelihood - small.log_likelihood), 0)
    if outcome.noise in ("sigma", "counts", "sandwich"):
        return NestedTest("likelihood ratio", gain, (extra,), chi_squared_tail(gain, extra))
    if not outcome.dispersion > 0:
        return NestedTest(obstacle="the larger form leaves no residuals")
    statistic = gain / extra / outcome.dispersion
    return NestedTest("F", statistic, (extra, outcome.freedom), f_tail(statistic, extra, outcome.freedom))


def _is_special_case(inner: FittedForm, outer: FittedForm) -> bool:
    """Whether the outer form can take the inner one's values on the rows, at constants near the fitted ones."""
    rows, outcome = inner.problem.rows, inner.outcome
    nudge = np.nan_to_num(inner.root @ np.random.default_rng(0).normal(size=inner.root.shape[1]))
    lowest, highest = np.array([limit[1:] for limit in inner.problem.limits]).T
    nudged = np.clip(outcome.constants + _NUDGE * nudge, lowest, highest).tolist()
    for constants in (nudged, outcome.constants):  # A nudge may leave the form's domain.
        formula = FittedForm(inner.problem, outcome._replace(constants=constants)).formula
        values = expected_targets(formula, rows)
        if np.isfinite(values).all():
            break
    plain = replace(
        observed(outer.problem.rows), target=values, sigma=None, trials=None, x_sigma={}, sample_weights=None
    )
    problem = outer.problem._replace(rows=plain, loss="squared")
    allowed = len(values) * (_SAME_CURVE * (values.std() or np.abs(values).max())) ** 2
    attempts = (problem.started_at(outer.outcome.constants), problem)
    return any(found.constants and found.deviance <= allowed for found in (attempt.solve() for attempt in attempts))


def _paired_errors(
    first: Result, second: Result, rows: ObservedRows, theirs: ObservedRows
) -> tuple[str, tuple[float, float], float, float]:
    """A row that a fold could not predict is scored as the validation scores it."""
    predictions = np.array([_scored_predictions(result)[rows.positions] for result in (first, second)])
    tested = np.isfinite(predictions).all(axis=0)
    loss = first.loss if first.loss == second.loss else "squared"
    sigma = rows.sigma if _same(rows.sigma, theirs.sigma) else None
    measure, errors = _row_errors(loss, rows.target, predictions, sigma)
    if not tested.any():
        return measure, (math.nan, math.nan), math.nan, math.nan
    # Where both drew a sample, the smaller one's weights stand for both.
    drawn = _sampling_weights(min(first, second, key=lambda result: result.n_searched_rows), rows.positions)
    weights = np.prod([drawn, *(own for own in (rows.sample_weights, rows.trials) if own is not None)], 0)
    shares, errors = weights[tested] / weights[tested].sum(), errors[:, tested]
    one, other = (errors @ shares).tolist()
    groups = rows.groups or theirs.groups
    units = np.unique(groups[0][tested], return_inverse=True)[1] if groups else np.arange(len(shares))
    sums = np.bincount(units, shares * (errors[1] - errors[0] - (other - one)))
    error = float(np.linalg.norm(sums)) * math.sqrt(len(sums) / (len(sums) - 1)) if len(sums) > 1 else math.nan
    return measure, (one, other), other - one, error


def _scored_predictions(result: Result) -> Floats:
    held = result.validation._held_out
    return (
        held.per_row(held.scored(result.validation._predicted))
        if math.isfinite(result.cv_r2)
        else held.per_row(held.actual * math.nan)
    )


def _row_errors(loss: str, y: Floats, predicted: Floats, sigma: Floats | None) -> tuple[str, Floats]:
    if loss == "logistic":
        chance = predicted.clip(_LEAST_PROBABILITY, 1 - _LEAST_PROBABILITY)
        return "log loss", -y * np.log(chance) - (1 - y) * np.log1p(-chance)
    if loss == "poisson":
        mean = predicted.clip(_LEAST_PROBABILITY * y.mean())
        return "Poisson deviance", 2 * (y * np.log(np.where(y > 0, y, 1) / mean) - y + mean)
    if loss == "relative" and not (y * np.sign(predicted) <= 0).any():
        return "gamma deviance", 2 * (y / predicted - 1 - np.log(y / predicted))
    errors = (y - predicted) if sigma is None else (y - predicted) / sigma
    unit = "" if sigma is None else " in units of sigma"
    return (f"absolute error{unit}", np.abs(errors)) if loss == "robust" else (f"squared error{unit}", errors**2)
