"""The rows that a fit searched, beside what its equation makes of them."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cached_property

import numpy as np

from ..discovery.base import Result
from ..equations.equation import Equation
from ..support.arrays import Column, Floats
from ..terms.values import term_values


class Rows:
    """A result's sample.

    Attributes:
        positions: Each row's position in the user's table.
        columns: The columns that the equation reads, its exposure among them.
        discounted: Whether the fit discounted each row.
    """

    def __init__(self, result: Result) -> None:
        sample, self._equation = result.sample, result.equation
        self.actual = sample.target
        self.weights = np.ones(len(self.actual)) if sample.weights is None else sample.weights
        self.positions = sample.positions
        self.discounted = np.isin(self.positions, result.outliers)
        self.columns = {name: cells for name, cells in sample.columns.items() if name in self._equation.features}
        self.exposure = np.ones(len(self.actual)) if sample.exposure is None else sample.exposure
        if self._equation.exposure is not None:
            self.columns[self._equation.exposure] = self.exposure

    @cached_property
    def predicted(self) -> Floats:
        return values_of(self._equation, self.columns, len(self.actual))


def values_of(equation: Equation, columns: Mapping[str, Column], n_rows: int) -> Floats:
    """The equation's predictions, without the warnings that `predict` gives."""
    return term_values([equation.formula], columns, n_rows)[:, 0]
