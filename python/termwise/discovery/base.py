"""What the results of `fit` and `fit_form` share."""

from __future__ import annotations

import os
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from ..equations.equation import Equation
from ..scoring.intervals import Intervals
from ..scoring.scores import CrossValidation
from ..support.arrays import Floats, Indices
from ..tables.dataset import Dataset
from ..terms.evaluation import Plan
from ..terms.tree import Term, column, days
from .forms.observed import observed

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


class Result:
    """An equation, the rows behind it and its validation, with all that follows from those."""

    if TYPE_CHECKING:

        @property
        def equation(self) -> Equation: ...
        @property
        def validation(self) -> CrossValidation: ...
        @property
        def sample(self) -> Dataset: ...
        @property
        def outliers(self) -> Indices: ...
        @property
        def loss(self) -> str: ...
        @property
        def cv_score(self) -> float: ...
        @property
        def fold_scheme(self) -> str: ...
        @property
        def n_rows(self) -> int: ...
        @property
        def left_out_rows(self) -> dict[str, int]: ...
        @property
        def left_out_columns(self) -> dict[str, str]: ...
        @property
        def curve_name(self) -> str | None: ...
        @property
        def constants(self) -> dict[str, float]: ...
        @property
        def estimates(self) -> dict[str, float]: ...
        @property
        def standard_errors(self) -> dict[str, float]: ...
        @property
        def undetermined(self) -> tuple[str, ...]: ...
        def confidence_intervals(self, level: float = 0.95) -> dict[str, tuple[float, float]]: ...
        def confidence_band(self, table: Any, level: float = 0.95) -> tuple[Floats, Floats]: ...

    @property
    def cv_r2(self) -> float:
        """Out-of-fold R² on the target's own scale and over every row, with the whole search repeated in each fold."""
        return self.validation.r2

    @property
    def cv_r2_error(self) -> float:
        """The standard error of `cv_r2`."""
        return self.validation.r2_error

    @property
    def n_searched_rows(self) -> int:
        """How many rows the terms and the scores come from."""
        return len(self.sample.target)

    @property
    def sigma(self) -> Floats | None:
        """The standard deviation of each target in `sample`, if those were given."""
        return observed(self.sample).sigma

    @property
    def trials(self) -> Floats | None:
        """How many trials each target in `sample` is the proportion of, if those were given."""
        return observed(self.sample).trials

    def predict(self, table: Any) -> Floats:
        """The chosen equation's value on each row."""
        return self.equation.predict(table)

    def predict_interval(self, table: Any, level: float = 0.9) -> tuple[Floats, Floats]:
        """Lower and upper bounds that hold a new row's target with probability about `level`.

        Their width comes from the out-of-fold errors, and follows the noise where that varies.
        """
        if self.loss == "logistic":
            raise ValueError("a yes-or-no target has no interval; predict gives the probability of yes")
        plan = Plan(self._drivers.values())
        values = plan.run(*plan.read(table)).values.T if self._drivers else ()
        return self._intervals.bounds(self.predict(table), dict(zip(self._drivers, values)), level)

    @property
    def _drivers(self) -> dict[str, Term]:
        """The columns with which the noise may vary. Time is not one, since folds test only its later part."""
        sample = self.sample
        terms = {**{name: column(name) for name in sample.numeric}, **{name: days(name) for name in sample.dates}}
        return {name: terms[name] for name in self.equation.features if name in terms and name != sample.time_name}

    @cached_property
    def _intervals(self) -> Intervals:
        sample = self.sample
        positions = np.arange(len(sample.target)) if sample.rows is None else sample.rows
        columns = {name: sample.columns[name] for name in self._drivers}
        return self.validation.intervals(self.loss, columns, positions, self.outliers)

    def to_dict(self) -> dict[str, Any]:
        """The result as plain JSON types."""
        from ..reporting.document import summary_dict

        return summary_dict(self)

    def plot(self, kind: str = "all", ax: Axes | None = None) -> Figure:
        """Draw "all" the plots, or one, on `ax` if given.

        The kinds are "fit", "curve", "predictions", "residuals", "effects", "stability" and, for a yes-or-no target,
        "calibration".
        """
        from ..reporting.plots import plot

        return plot(self, kind, ax)

    def save_report(self, path: str | os.PathLike[str]) -> None:
        """Write one self-contained HTML page with the equation, its scores and every plot."""
        from ..reporting.report import write_report

        write_report(self, path)

    def _repr_html_(self) -> str:
        from ..reporting.report import summary_html

        return summary_html(self)

    def __str__(self) -> str:
        from ..reporting.summary import summary_text

        return summary_text(self)
