"""The standard error of a fitted curve, and its confidence band. Neither needs the rows that were fitted."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from ... import _core
from ...equations.equation import Equation
from ...equations.transforms import EQUATION_TRANSFORMS
from ...scoring.distributions import t_quantile
from ...support.arrays import Column, Floats
from ...tables.columns import select_columns
from ...terms import tree
from ...terms.evaluation import source_values
from ...terms.tree import Term
from ...terms.values import term_values
from .given import NumberedForm
from .rows import form_columns

_RANGES = {"logistic": (0.0, 1.0), "poisson": (0.0, math.inf)}


class CurveErrors(NamedTuple):
    """A form, its constants, the root of their covariance as the core stores it, and their degrees of freedom."""

    numbered: NumberedForm
    constants: Sequence[float]
    root: Floats
    freedom: float

    def read(self, table: Any) -> tuple[dict[str, Column], int]:
        """The columns of a table that the form reads, and its number of rows."""
        return form_columns(self.numbered.form, self.numbered.levels, table)

    def standard_errors(self, columns: Mapping[str, Column], n_rows: int) -> Floats:
        """Of the form's value on each row."""
        return self.numbered.core.spread(self._table(columns, n_rows), self.constants, self.root)

    def jacobian(self, columns: Mapping[str, Column], n_rows: int) -> Floats:
        """The (rows, constants) derivatives of the form's value."""
        return self.numbered.core.jacobian(self._table(columns, n_rows), self.constants).reshape(-1, n_rows).T

    def _table(self, columns: Mapping[str, Column], n_rows: int) -> _core.Observations:
        inputs = [source_values(source, columns) for source in self.numbered.layout.sources]
        return _core.Observations(inputs, np.zeros(n_rows), None, None)


def confidence_band(equation: Equation, errors: CurveErrors, table: Any, level: float) -> tuple[Floats, Floats]:
    """The band of the equation's sum of terms, whose errors are given, carried over to the target's scale."""
    columns, n_rows = errors.read(table)
    margin = t_quantile(level, errors.freedom) * errors.standard_errors(columns, n_rows)
    middle = equation.intercept + term_values(equation.terms, columns, n_rows) @ equation.weights
    ends = [middle - margin, middle + margin]
    if EQUATION_TRANSFORMS[equation.transform].exponent not in (0, 1):  # Its inverse holds only above zero.
        ends = [np.maximum(end, np.finfo(float).tiny) for end in ends]
    mean = mean_for(equation, tree.column("sum"))
    means = [mean.evaluate({"sum": end}) for end in ends]
    means = [np.where(np.isnan(own) & ~np.isnan(end), equation.sign * math.inf, own) for own, end in zip(means, ends)]
    low, high = np.clip(np.sort(means, axis=0), *equation.bounds or _RANGES.get(equation.loss, (-math.inf, math.inf)))
    exposure = 1 if equation.exposure is None else select_columns(table, [equation.exposure])[0][equation.exposure]
    return low * exposure, high * exposure


def mean_for(equation: Equation, total: Term) -> Term:
    """The prediction, for each unit of exposure and without bounds, given the sum of terms."""
    if equation.transform == "logit":  # This spelling never overflows.
        return 0.5 + 0.5 * tree.apply("tanh", total / 2)
    return equation.sign * EQUATION_TRANSFORMS[equation.transform].invert(total)
