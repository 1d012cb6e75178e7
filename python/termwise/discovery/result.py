"""What `fit` returns."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ..equations.equation import Equation
from ..scoring.scores import CrossValidation
from ..support.arrays import Floats, Indices
from ..tables.dataset import Dataset
from ..terms.tree import Term
from .base import Result
from .doubt import FormDoubt, with_band_beyond
from .forms.errors import EquationErrors
from .forms.naming import curve_name
from .rivals import Ensemble, Measurement, Rival


@dataclass(frozen=True, eq=False, repr=False)
class FitResult(Result):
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
        is_law: Whether the data single the form out: it leaves only noise, and the forms that remain probable agree
            with it some way beyond the data. If not, it is an approximation.
        is_exact: Whether it is a law that leaves only rounding.
        description_length: The criterion by which the equation was chosen, in chi-square units; less is better.
        folds_reuse_form: Whether the form was so sure that shuffled folds only fitted its constants again.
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
    description_length: float
    folds_reuse_form: bool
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
    _ensemble: Ensemble

    @property
    def rivals(self) -> tuple[Rival, ...]:
        """The few really different forms that fit about as well, the chosen one first, with their probabilities."""
        return self._ensemble.rivals

    @property
    def best_measurement(self) -> Measurement | None:
        """Where one more row would best tell the rivals apart; None if there are none."""
        return self._ensemble.best_measurement

    @property
    def linear_cv_r2(self) -> float:
        """The R² of a ridge model on plain columns, on the same folds."""
        return self.linear_validation.r2

    @property
    def loss(self) -> str:
        """The loss in use."""
        return self.equation.loss

    @property
    def form(self) -> None:
        """None, since the form was not given."""

    @cached_property
    def curve_name(self) -> str | None:
        """The one of `curves()` that the equation is, if any."""
        return curve_name(self.equation)

    @property
    def estimates(self) -> dict[str, float]:
        """Every fitted number: `constants`, "intercept", each term's weight, and such as "0.35 in exp(-0.35*x)"."""
        return self._errors.estimates

    @property
    def standard_errors(self) -> dict[str, float]:
        """For each of `estimates`. They take the equation's form as given, and say nothing of its choice."""
        return self._errors.standard_errors

    @property
    def weight_errors(self) -> tuple[float, ...]:
        """The standard errors of the intercept and then of each of `equation.weights`."""
        return self._errors.weight_errors

    @property
    def undetermined(self) -> tuple[str, ...]:
        """Those of `estimates` that the data cannot determine."""
        return self._errors.undetermined

    def confidence_band(self, table: Any, level: float = 0.95) -> tuple[Floats, Floats]:
        """For each row, bounds that hold the true curve with probability about `level`.

        They allow for doubt about the constants and about the form, and so widen beyond the data.
        """
        return self._doubt.widened(table, *self._errors.confidence_band(table, level), level)

    def predict_interval(self, table: Any, level: float = 0.9) -> tuple[Floats, Floats]:
        """Lower and upper bounds that hold a new row's target with probability about `level`.

        Their width comes from the out-of-fold errors, and follows the noise where that varies. Beyond the training
        ranges, of which those errors say nothing, the confidence band is added.
        """
        low, high = super().predict_interval(table, level)
        return with_band_beyond(self.equation, table, low, high, lambda: self.confidence_band(table, level))

    @property
    def _doubt(self) -> FormDoubt:
        return self._ensemble.doubt

    @cached_property
    def _errors(self) -> EquationErrors:
        rows = self.sample
        kept = rows.take(np.flatnonzero(~np.isin(rows.positions, self.outliers)))
        return EquationErrors(self.equation, kept, self.free_terms, self.constants, self.n_rows - len(self.outliers))

    def __repr__(self) -> str:
        return f"FitResult({str(self.equation)!r}, cv_r2={self.cv_r2:.4f})"
