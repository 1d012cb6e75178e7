"""What `fit` returns."""

from __future__ import annotations

import os
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from ..equations.equation import Equation
from ..reporting.summary import summary_dict, summary_text
from ..scoring.scores import CrossValidation
from ..support.arrays import Floats

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


@dataclass(frozen=True, eq=False, repr=False)
class FitResult:
    """The chosen equation, the other lengths, and the validation behind the choice.

    Attributes:
        equation: The chosen equation.
        equations: The best equation of each length, the chosen one included.
        validation: Out-of-fold predictions and scores of the chosen length, with the search repeated in every fold.
        curve: The validation of each length in `equations`.
        linear_cv_r2: The R² of the best ridge model on plain columns, on the same folds.
        penalty: The ridge penalty of the equations.
        effects: For each of `equation.terms`, the span of weight times value between its 1st and 99th percentiles.
        stability: For each of `equation.terms`, the share of folds that chose it, whatever its inner constants.
        n_rows: How many rows the weights come from.
        n_searched_rows: How many of them the terms and the scores come from.
        left_out_columns: The reason for each column that was not used.
        left_out_rows: How many rows were not used, by reason.
        stopped_early: Whether the time limit ended the search.
    """

    equation: Equation
    equations: dict[int, Equation]
    validation: CrossValidation
    curve: dict[int, CrossValidation]
    linear_cv_r2: float
    penalty: float
    effects: tuple[float, ...]
    stability: tuple[float, ...]
    n_rows: int
    n_searched_rows: int
    left_out_columns: dict[str, str]
    left_out_rows: dict[str, int]
    stopped_early: bool

    @property
    def cv_r2(self) -> float:
        """Out-of-fold R² of the chosen length, with the terms searched again in every fold."""
        return self.validation.r2

    def predict(self, table: Any) -> Floats:
        """The chosen equation's value on each row."""
        return self.equation.predict(table)

    def predict_interval(self, table: Any, level: float = 0.9) -> tuple[Floats, Floats]:
        """Lower and upper bounds that hold a new row's target with probability about `level`.

        Their width comes from the out-of-fold residuals. Under the log transform it grows with the prediction.
        """
        relative = self.equation.transform == "log"
        predicted = self.predict(table)
        reach = self.validation.error_bound(level, relative) * (np.abs(predicted) if relative else 1)
        return predicted - reach, predicted + reach

    def to_dict(self) -> dict[str, Any]:
        """The result as plain JSON types."""
        return summary_dict(self)

    def plot(self, kind: str = "all", ax: Axes | None = None) -> Figure:
        """Draw "curve", "predictions", "residuals", "effects" or "stability", on `ax` if given, or "all"."""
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
