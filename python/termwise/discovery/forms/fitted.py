"""A form on its rows, and what the core makes of it: constants, their covariance and their intervals."""

from __future__ import annotations

import math
from collections.abc import Collection, Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from ... import _core
from ...scoring.distributions import t_quantile
from ...support.arrays import Floats
from ...support.control import control
from ...tables.dataset import Dataset
from ...terms import tree
from ...terms.constants import bind
from ...terms.evaluation import source_values
from ...terms.factors import Factor, Product
from ...terms.tree import Term
from .bands import CurveErrors
from .given import Limit, NumberedForm
from .observed import ObservedRows

METHODS = ("profile", "wald")
Interval = tuple[float, float]

_LOSSES = dict(_core.Loss.__members__)
_ONE_THREAD = control(1)
_DOUBTFUL = 0.25  # A constant whose standard error is less than this share of it cannot run off to infinity.
_FAR = 100  # times its size and its error together
_MOST_DOUBTFUL = 30  # each costs a profile
_UNDETERMINED_LEVEL = 0.95
_DECADES = 40  # fits that walk a constant back from infinity, by tens and then by bisection
_RAY_ACCURACY = 1e-4
_NO_SEARCH = 1e-9  # an effort
_ESTIMABLE = 1e-6  # the share of a gradient that may lie along a direction which the data leave open
_PROFILE_WORK = 1e8  # constants profiled times the multiplications in one step of a fit; about a second


class Outcome(NamedTuple):
    """The core's `FormFit`, which termwise/form.hpp describes."""

    constants: list[float]
    standard_errors: list[float]
    error_freedoms: list[float]
    covariance_root: Floats
    other_solutions: list[list[float]]
    noise: str
    deviance: float
    dispersion: float
    scale: float
    rank: int
    freedom: float
    outliers: list[int]
    converged: bool
    in_range: bool


class Problem(NamedTuple):
    """All that a fit of a form needs."""

    numbered: NumberedForm
    rows: Dataset
    limits: list[Limit]
    loss: str = "squared"
    effort: float = 1

    def _arguments(self) -> tuple[_core.Observations, list[Limit], _core.Loss, tuple[Any, ...]]:
        rows, numbered = self.rows, self.numbered
        if numbered.form.plain_columns is not None and not rows.codes:
            inputs = [rows.numeric[name] for name in numbered.plain_sources]
        else:
            columns = rows.columns
            inputs = [source_values(source, columns) for source in numbered.layout.sources]
        weights, groups = rows.weights, rows.groups[0] if rows.groups else None
        noise: tuple[Any, ...] = (None, None, groups, ())
        if isinstance(rows, ObservedRows):
            errors = [(numbered.layout.sources.index(tree.column(name)), own) for name, own in rows.x_sigma.items()]
            weights, noise = rows.sample_weights, (rows.sigma, rows.trials, groups, errors)
        return _core.Observations(inputs, rows.target, weights, rows.exposure), self.limits, _LOSSES[self.loss], noise

    def solve(self, tune: bool = True) -> Outcome:
        """The best constants, or without `tune` the starts as they are, with their errors."""
        return Outcome._make(self.numbered.core.fit(*self._arguments(), self.effort, tune, _ONE_THREAD))

    def validate(self, folds: _core.Folds, run: _core.Control) -> tuple[Floats, float]:
        """The prediction for each of the folds' test rows, and the share of the loss that those explain."""
        return self.numbered.core.validate(*self._arguments(), self.effort, folds, run)

    def profile(self, quantities: Sequence[tuple[Product, float]]) -> list[Interval]:
        """For formulas of the constants, each with its margin; NaN where there is no profile about the starts."""
        return self.numbered.core.profile(*self._arguments(), quantities, _ONE_THREAD) if quantities else []

    def started_at(self, constants: Sequence[float]) -> Problem:
        """The same problem with these starts."""
        return self._replace(limits=[(start, low, high) for start, (_, low, high) in zip(constants, self.limits)])


class FittedForm:
    """A problem with its outcome. Each dict has the labels of the constants as its keys."""

    def __init__(self, problem: Problem, outcome: Outcome) -> None:
        self.problem, self.outcome = problem, outcome

    @property
    def labels(self) -> list[str]:
        return self.problem.numbered.labels

    @property
    def estimates(self) -> dict[str, float]:
        return dict(zip(self.labels, self.outcome.constants))

    @property
    def standard_errors(self) -> dict[str, float]:
        return dict(zip(self.labels, self.outcome.standard_errors))

    @cached_property
    def formula(self) -> Term:
        """The form with its fitted constants."""
        numbered = self.problem.numbered
        return bind(numbered.form.term, numbered.values_by_name(self.outcome.constants))

    @property
    def root(self) -> Floats:
        """A matrix with a row for each constant, whose product with its transpose is their covariance."""
        return self.outcome.covariance_root.reshape(-1, len(self.labels)).T

    @property
    def covariance(self) -> Floats:
        """A constant that others can make up for has an infinite variance, and NaN for its covariances."""
        matrix, errors = self.root @ self.root.T, np.array(self.outcome.standard_errors)
        matrix[~np.isfinite(errors)] = matrix[:, ~np.isfinite(errors)] = math.nan
        np.fill_diagonal(matrix, errors**2)
        return matrix

    def curve_errors(self, numbered: NumberedForm | None = None) -> CurveErrors:
        """Those of the form's value, or of another form's with the same constants."""
        outcome = self.outcome
        freedoms = sorted(own for own, error in zip(outcome.error_freedoms, outcome.standard_errors) if error != 0)
        typical = freedoms[(len(freedoms) - 1) // 2] if freedoms else math.inf
        return CurveErrors(numbered or self.problem.numbered, outcome.constants, outcome.covariance_root, typical)

    def error_along(self, gradient: Floats, level: float) -> tuple[float, float]:
        """The standard error of a linear combination of the constants, and half the width of its interval."""
        root, used = self.root, gradient != 0
        if not self._is_estimable(gradient):
            return math.inf, math.inf
        error = math.hypot(*(gradient[used] @ root[used]))
        if np.isnan(self.outcome.standard_errors)[used].any():
            return math.nan, math.nan
        if not 0 < error < math.inf:
            return error, error * t_quantile(level, math.inf)
        # Satterthwaite's degrees of freedom, as if the constants were independent.
        shares = np.square(gradient[used, None] * root[used] / error).sum(axis=1)
        freedoms = np.array(self.outcome.error_freedoms)
        inverse = float(np.sum(np.square(shares / shares.sum()) / freedoms[used]))
        return error, error * t_quantile(level, min(1 / inverse if inverse else math.inf, freedoms.max()))

    def _is_estimable(self, gradient: Floats) -> bool:
        """Whether the gradient is a combination of the Jacobian's rows, as that of a*b is in the form `a*b*x`."""
        own = gradient[np.isinf(self.outcome.standard_errors)]
        if not own.any():
            return True
        sizes, open_directions = self._open_directions
        return bool(np.abs(open_directions @ (own / sizes)).max(initial=0) < _ESTIMABLE * np.abs(own / sizes).max())

    @cached_property
    def _open_directions(self) -> tuple[Floats, Floats]:
        """For the constants of infinite error: the size of each one's effect, and in such units the moves of none."""
        rows, redundant = self.problem.rows, np.isinf(self.outcome.standard_errors)
        jacobian = self.curve_errors().jacobian(rows.columns, len(rows.target))[:, redundant]
        sizes = np.where(jacobian.any(axis=0), np.abs(jacobian).max(axis=0), 1.0)
        directions = np.linalg.svd(jacobian / sizes, full_matrices=len(jacobian) < len(sizes))[2]
        free = sum(low < high for _, low, high in self.problem.limits)
        return sizes, directions[max(len(sizes) - (free - self.outcome.rank), 0) :]

    def profile(self, quantities: Sequence[tuple[Product, float]]) -> list[Interval | None]:
        """For formulas of the constants, each with its margin; None where there is no profile."""
        found = self.problem.started_at(self.outcome.constants).profile(quantities if self.outcome.converged else ())
        return [None if math.isnan(low) else (low, high) for low, high in found] or [None] * len(quantities)

    def confidence_intervals(self, level: float, method: str = "profile") -> dict[str, Interval]:
        """On a large problem, only the least certain constants are profiled."""
        check_method(method)
        numbered, size = self.problem.numbered, len(self.labels)
        work = len(self.problem.rows.target) * len(numbered.form.constants) ** 2 + size**3
        chosen = self._by_doubt[: int(_PROFILE_WORK / work)] if method == "profile" else []
        profiles, intervals = dict(self._profiles(chosen, level)), {}
        if method == "profile" and (not self.outcome.converged or math.inf in self.outcome.standard_errors):
            runaways = [
                at for at, label in enumerate(self.labels) if label in self.undetermined and not profiles.get(at)
            ]
            profiles |= {at: self._ray(at, level) for at in runaways[: int(_PROFILE_WORK / work / _DECADES)]}
        for index, (value, (_, lowest, highest)) in enumerate(zip(self.outcome.constants, self.problem.limits)):
            margin = self._margin(index, level)
            low, high = profiles.get(index) or (value - margin, value + margin)
            intervals[self.labels[index]] = max(low, lowest), min(high, highest)
        return intervals

    @cached_property
    def undetermined(self) -> tuple[str, ...]:
        """The constants that others can make up for exactly, or that can be far larger with no worse a fit."""
        return self.undetermined_among(self.estimates)

    def undetermined_among(self, names: Collection[str]) -> tuple[str, ...]:
        values, errors, labels = self.outcome.constants, self.outcome.standard_errors, self.labels
        doubtful = [at for at in self._by_doubt if labels[at] in names and errors[at] > _DOUBTFUL * abs(values[at])]
        runaways = set(doubtful[_MOST_DOUBTFUL:] * (not self.outcome.converged))
        for index, ends in self._profiles(doubtful[:_MOST_DOUBTFUL], _UNDETERMINED_LEVEL).items():
            far = _FAR * (abs(values[index]) + errors[index])
            if max(abs(end - values[index]) for end in ends) > far if ends else not self.outcome.converged:
                runaways.add(index)
        return tuple(
            label
            for index, label in enumerate(labels)
            if label in names and (errors[index] == math.inf or index in runaways)
        )

    def _ray(self, index: int, level: float) -> Interval | None:
        """For a constant whose best value is infinite: from the least size that the data accept, if there is one."""
        outcome, (_, lowest, highest) = self.outcome, self.problem.limits[index]
        if outcome.noise not in ("residuals", "sigma", "counts") or not outcome.constants[index]:
            return None
        dispersion = outcome.dispersion if outcome.noise == "residuals" else 1
        allowed = outcome.deviance + t_quantile(level, outcome.error_freedoms[index]) ** 2 * dispersion
        accepted, factor = outcome.constants, 0.1
        for _ in range(_DECADES):
            value = min(max(accepted[index] * factor, lowest), highest)
            problem = self.problem.started_at(accepted)._replace(effort=_NO_SEARCH)
            problem.limits[index] = (value, value, value)
            held = problem.solve()
            is_accepted = bool(held.constants) and held.deviance <= allowed
            accepted = held.constants if is_accepted else accepted
            factor = factor if is_accepted and factor == 0.1 else math.sqrt(factor)
            if factor > 1 - _RAY_ACCURACY:
                return (accepted[index], math.inf) if accepted[index] > 0 else (-math.inf, accepted[index])
        return None

    @cached_property
    def _by_doubt(self) -> list[int]:
        """The constants that have a finite error, those with the largest for their size first."""
        values, errors = self.outcome.constants, self.outcome.standard_errors
        finite = [index for index, error in enumerate(errors) if 0 < error < math.inf]
        return sorted(finite, key=lambda index: abs(values[index]) / errors[index])

    def _margin(self, index: int, level: float) -> float:
        error, quantile = self.outcome.standard_errors[index], t_quantile(level, self.outcome.error_freedoms[index])
        return error if error in (0, math.inf) else quantile * error

    @cached_property
    def _known_profiles(self) -> dict[tuple[int, float], Interval | None]:
        return {}

    def _profiles(self, indices: Sequence[int], level: float) -> Mapping[int, Interval | None]:
        known = self._known_profiles
        new = [index for index in indices if (index, level) not in known]
        found = self.profile([((Factor(offset=1.0, name=index),), self._margin(index, level)) for index in new])
        known.update(zip(((index, level) for index in new), found))
        return {index: known[index, level] for index in indices}


def check_method(method: str) -> None:
    if method not in METHODS:
        raise ValueError(f"the method of an interval must be 'profile' or 'wald', not {method!r}")
