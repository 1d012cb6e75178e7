"""What `fit` returns."""

from __future__ import annotations

import os
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from ..equations.equation import Equation
from ..reporting.document import summary_dict
from ..reporting.summary import summary_text
from ..scoring.intervals import Intervals
from ..scoring.scores import CrossValidation
from ..support.arrays import Floats, Indices
from ..tables.dataset import Dataset
from ..terms.evaluation import Plan
from ..terms.tree import Term, column, days

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


@dataclass(frozen=True, eq=False, repr=False)
class FitResult:
    """The chosen equation, the other lengths, and how well the search that found them predicts.

    Attributes:
        equation: The chosen equation.
        equations: The best equation of each length, the chosen one included.
        validation: Out-of-fold predictions and scores, with the whole search and its choices repeated in every fold.
        curve: The validation of each length in `equations`, with every fold held to that length.
        linear_validation: That of a ridge model on plain columns, on the same folds.
        fold_scheme: How the rows were divided: "shuffled", "time", "groups", or "given" for the user's own splits.
        cv_score: The share of the loss that is explained out of fold, with the outliers left out.
        cv_score_error: Its standard error.
        linear_cv_score: The same share for the linear model.
        outliers: The positions in the table of the rows that the fit discounted.
        is_law: Whether what the equation leaves is small and looks like noise. If not, it is an approximation.
        is_exact: Whether it leaves only rounding.
        constants: The fitted value of each free constant of `include` and `extra_terms` that the equation holds.
        free_terms: The chosen terms as they were found, with every constant that was fitted inside them still free.
        sample: The rows from which the terms and the scores come, with the features that the equations read.
        penalty: The ridge penalty of the equations.
        effects: For each of `equation.terms`, the span of weight times value between its 1st and 99th percentiles.
        stability: For each of `equation.terms`, the share of folds that chose it, whatever its inner constants.
        n_rows: How many rows the weights come from.
        left_out_columns: The reason for each column that was not used.
        left_out_rows: How many rows were not used, by reason.
        stopped_early: Whether the time limit ended the search.
    """

    equation: Equation
    equations: Mapping[int, Equation]
    validation: CrossValidation
    curve: dict[int, CrossValidation]
    linear_validation: CrossValidation
    fold_scheme: str
    cv_score: float
    cv_score_error: float
    linear_cv_score: float
    outliers: Indices
    is_law: bool
    is_exact: bool
    constants: dict[str, float]
    free_terms: tuple[Term, ...]
    sample: Dataset
    penalty: float
    effects: tuple[float, ...]
    stability: tuple[float, ...]
    n_rows: int
    left_out_columns: dict[str, str]
    left_out_rows: dict[str, int]
    stopped_early: bool

    @property
    def cv_r2(self) -> float:
        """Out-of-fold R² on the target's own scale and over every row, with the whole search repeated in each fold."""
        return self.validation.r2

    @property
    def cv_r2_error(self) -> float:
        """The standard error of `cv_r2`."""
        return self.validation.r2_error

    @property
    def linear_cv_r2(self) -> float:
        """The R² of a ridge model on plain columns, on the same folds."""
        return self.linear_validation.r2

    @property
    def loss(self) -> str:
        """The loss in use."""
        return self.equation.loss

    @property
    def n_searched_rows(self) -> int:
        """How many rows the terms and the scores come from."""
        return len(self.sample.target)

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
        return summary_text(self)

    def __repr__(self) -> str:
        return f"FitResult({str(self.equation)!r}, cv_r2={self.cv_r2:.4f})"
