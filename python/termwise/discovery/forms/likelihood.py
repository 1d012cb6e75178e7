"""The log-likelihood of a result's predictions, with the constants and conventions of R's `logLik`."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from ...support.arrays import Floats
from .fitted import FittedForm
from .observed import ObservedRows

_STUDENT_FREEDOM = 4  # of the robust loss
_SCALE_STEPS = 100  # each leaves about 0.43 of the error in the scale of Student's t
_LARGE_SHAPE = 1e7  # of the gamma distribution; beyond it, Stirling's formula has more digits than a difference
_WHOLE_COUNT = 1e-6


class Likelihood(NamedTuple):
    """The log-likelihood, and how many parameters of the noise were estimated for it."""

    value: float
    noise_parameters: int


def log_likelihood(fitted: FittedForm, rows: ObservedRows, mean: Floats) -> Likelihood:
    """Of the rows, given each one's predicted target. NaN for amounts or shares that are no counts."""
    loss, y = fitted.problem.loss, rows.target
    weights = np.ones(len(y)) if rows.sample_weights is None else rows.sample_weights
    with np.errstate(all="ignore"):
        if loss in ("logistic", "poisson"):
            return Likelihood(_of_counts(loss, rows, weights, mean), 0)
        if loss == "relative" and (y * np.sign(mean) > 0).all():
            return Likelihood(_gamma(np.abs(y), np.abs(mean), weights), 1)
        sizes = np.hypot(mean, fitted.outcome.scale) if loss == "relative" else rows.sigma
        errors = (y - mean) if sizes is None else (y - mean) / sizes
        if loss == "robust":
            weights = weights / weights.mean()
            return Likelihood(_student(errors, weights) - (0 if sizes is None else weights @ np.log(sizes)), 1)
        if rows.sigma is None:
            return Likelihood(_normal(errors, weights) - (0 if sizes is None else float(np.log(sizes).sum())), 1)
        # With errors in a column, the true cells are at their likeliest.
        chi_squared = fitted.outcome.deviance if rows.x_sigma else weights @ errors**2
        logs = sum(
            weights[own > 0] @ np.log(math.sqrt(math.tau) * own[own > 0])
            for own in (rows.sigma, *rows.x_sigma.values())
        )
        return Likelihood(float(-chi_squared / 2 - logs), 0)


def _normal(errors: Floats, precisions: Floats) -> float:
    unit = np.abs(errors).max() or 1.0
    log_variance = np.log(np.mean(precisions * (errors / unit) ** 2)) + 2 * np.log(unit)
    return float(np.log(precisions).sum() - len(errors) * (math.log(math.tau) + 1 + log_variance)) / 2


def _gamma(y: Floats, mean: Floats, weights: Floats) -> float:
    """The dispersion is the mean deviance."""
    weights, excess = weights / weights.mean(), y / mean - 1
    deviance = 2 * float(np.mean(weights * (excess - np.log(y / mean))))
    if not 0 < deviance < math.inf:  # The fit is exact, or some ratio is beyond the range of numbers.
        return math.inf if deviance <= 0 else -math.inf
    shape = 1 / deviance
    if shape > _LARGE_SHAPE:
        constant = math.log(shape / math.tau) / 2
    else:
        constant = shape * math.log(shape) - shape - math.lgamma(shape)
    return len(y) * (constant - 0.5) - float(weights @ np.log(y))


def _student(errors: Floats, weights: Floats) -> float:
    """At the likeliest scale."""
    freedom, unit = _STUDENT_FREEDOM, np.abs(errors).max()
    if not unit > 0:
        return math.inf
    squares = (errors / unit) ** 2
    variance = np.mean(weights * squares)
    for _ in range(_SCALE_STEPS):
        variance = np.mean(weights * (freedom + 1) * squares / (freedom + squares / variance))
    constant = math.lgamma((freedom + 1) / 2) - math.lgamma(freedom / 2) - np.log(math.pi * freedom * variance) / 2
    return float(weights @ (constant - np.log(unit) - (freedom + 1) / 2 * np.log1p(squares / (freedom * variance))))


def _of_counts(loss: str, rows: ObservedRows, weights: Floats, mean: Floats) -> float:
    y, trials = rows.target, rows.trials
    if trials is None:  # The weights of a proportion or a rate are its trials.
        trials, weights = (weights, np.ones(len(y))) if (y % 1).any() else (np.ones(len(y)), weights)
    counts = (y * trials).round()
    if loss == "logistic" and trials.max() > 1 and not (trials % 1).any():
        y = counts / trials
    if np.abs(y * trials - counts).max() > _WHOLE_COUNT:
        return math.nan
    if loss == "poisson":
        return float(weights @ (_times_log(counts, trials * mean) - trials * mean - _log_factorial(counts)))
    ways = _log_factorial(trials) - _log_factorial(counts) - _log_factorial(trials - counts)
    return float(weights @ (ways + _times_log(counts, mean) + _times_log(trials - counts, 1 - mean)))


def _times_log(counts: Floats, values: Floats) -> Floats:
    return np.where(counts > 0, counts * np.log(np.maximum(values, 0)), 0)


def _log_factorial(counts: Floats) -> Floats:
    distinct, which = np.unique(counts, return_inverse=True)
    return np.array([math.lgamma(count + 1) for count in distinct.tolist()])[which]
