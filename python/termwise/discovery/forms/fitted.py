"""A form on its rows, and what the core makes of it: constants, their errors, and the error of the curve."""

from __future__ import annotations

import math
from collections.abc import Collection, Mapping
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ... import _core
from ...scoring.distributions import t_reach
from ...support.arrays import Column, Floats
from ...support.control import control
from ...tables.dataset import Dataset
from ...terms.evaluation import source_values
from .given import Limit, NumberedForm
from .observed import ObservedRows

_LOSSES = dict(_core.Loss.__members__)
_ONE_THREAD = control(1)
_DOUBTFUL = 0.25  # A constant whose standard error is less than this share of it cannot run off to infinity.
_FAR = 100  # times its size and its error together
_MOST_PROFILES = 30  # each costs a few fits
_PROFILE_LEVEL = 0.95


class Outcome(NamedTuple):
    """The core's `FormFit`, which termwise/form.hpp describes."""

    constants: list[float]
    standard_errors: list[float]
    covariance_roots: list[Floats]
    deviance: float
    dispersion: float
    freedom: float
    error_freedom: float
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

    @property
    def sigma(self) -> Floats | None:
        return self.rows.sigma if isinstance(self.rows, ObservedRows) else None

    def observations(self) -> _core.Observations:
        rows = self.rows
        if self.numbered.form.plain_columns is not None and not rows.codes:
            inputs = [rows.numeric[name] for name in self.numbered.plain_sources]
        else:
            columns = rows.columns
            inputs = [source_values(source, columns) for source in self.numbered.layout.sources]
        weights = rows.sample_weights if isinstance(rows, ObservedRows) and rows.sigma is not None else rows.weights
        return _core.Observations(inputs, rows.target, weights, rows.exposure)

    def solve(self, tune: bool = True) -> Outcome:
        """The best constants, or without `tune` the starts as they are, with their errors."""
        groups = self.rows.groups[0] if self.rows.groups else None
        return Outcome._make(
            self.numbered.core.fit(
                self.observations(), self.limits, _LOSSES[self.loss], self.sigma, groups, self.effort, tune, _ONE_THREAD
            )
        )

    def validate(self, folds: _core.Folds, run: _core.Control) -> tuple[Floats, float]:
        """The prediction for each of the folds' test rows, and the share of the loss that those explain."""
        core = self.numbered.core
        return core.validate(self.observations(), self.limits, _LOSSES[self.loss], self.sigma, self.effort, folds, run)


class FittedForm:
    """A problem with its outcome. Each dict has the labels of the constants as its keys."""

    def __init__(self, problem: Problem, outcome: Outcome) -> None:
        self.problem, self.outcome = problem, outcome

    @property
    def estimates(self) -> dict[str, float]:
        return dict(zip(self.problem.numbered.labels, self.outcome.constants))

    @property
    def standard_errors(self) -> dict[str, float]:
        return dict(zip(self.problem.numbered.labels, self.outcome.standard_errors))

    def reach(self, level: float) -> float:
        """How many standard errors an interval of this level spans on each side."""
        return t_reach(level, self.outcome.error_freedom)

    def confidence_intervals(self, level: float) -> dict[str, tuple[float, float]]:
        reach, outcome = self.reach(level), self.outcome
        intervals = {}
        for label, value, error, (_, low, high) in zip(
            self.problem.numbered.labels, outcome.constants, outcome.standard_errors, self.problem.limits
        ):
            margin = error if error in (0, math.inf) else reach * error
            intervals[label] = max(value - margin, low), min(value + margin, high)
        return intervals

    @cached_property
    def undetermined(self) -> tuple[str, ...]:
        """The constants that others can make up for exactly, or that can be far larger with no worse a fit."""
        return self.undetermined_among(self.estimates)

    def undetermined_among(self, names: Collection[str]) -> tuple[str, ...]:
        values, errors, labels = self.outcome.constants, self.outcome.standard_errors, self.problem.numbered.labels
        asked = [index for index, label in enumerate(labels) if label in names]
        doubtful = [index for index in asked if _DOUBTFUL * abs(values[index]) < errors[index] < math.inf]
        doubtful.sort(key=lambda index: abs(values[index]) / errors[index])
        runaways = set(filter(self._runs_away, doubtful[:_MOST_PROFILES]) if self.outcome.converged else doubtful)
        return tuple(labels[index] for index in asked if errors[index] == math.inf or index in runaways)

    def _runs_away(self, index: int) -> bool:
        """Whether the data accept a far value of one constant, once the others are fitted again."""
        problem, outcome = self.problem, self.outcome
        value, (_, low, high) = outcome.constants[index], problem.limits[index]
        accepted = outcome.deviance + self.reach(_PROFILE_LEVEL) ** 2 * outcome.dispersion
        distance = _FAR * (abs(value) + outcome.standard_errors[index])
        for far in (value + distance, value - distance):
            if low <= far <= high and math.isfinite(far):
                limits: list[Limit] = [(start, *limit[1:]) for start, limit in zip(outcome.constants, problem.limits)]
                limits[index] = (far, far, far)
                held = problem._replace(limits=limits).solve()
                if held.constants and held.deviance <= accepted:
                    return True
        return False

    def spread(self, columns: Mapping[str, Column], n_rows: int, numbered: NumberedForm | None = None) -> Floats:
        """The standard error on each row of the form's value, or of another form's with the same constants."""
        numbered = numbered or self.problem.numbered
        inputs = [source_values(source, columns) for source in numbered.layout.sources]
        table = _core.Observations(inputs, np.zeros(n_rows), None, None)
        return numbered.core.spread(table, self.outcome.constants, self.outcome.covariance_roots)
