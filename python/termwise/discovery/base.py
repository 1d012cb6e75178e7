"""What the results of `fit` and `fit_form` share."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

from ..equations.equation import Equation
from ..scoring.intervals import Intervals
from ..scoring.scores import CrossValidation
from ..support.arrays import Floats, Indices
from ..tables.dataset import Dataset
from ..terms.evaluation import Plan
from ..terms.tree import Term, column, days
from ..terms.values import term_values
from .forms.observed import observed

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

    from .doubt import FormDoubt
    from .forms.derived import Estimate
    from .forms.errors import EquationErrors, FormErrors
    from .forms.likelihood import Likelihood
    from .forms.ratios import Ratios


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
        @property
        def _errors(self) -> EquationErrors | FormErrors: ...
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

    @property
    def covariance(self) -> Floats:
        """The covariance matrix of `estimates`, in their order, which begins with that of `constants`."""
        return self._errors.covariance

    @property
    def noise(self) -> str:
        """The source of the errors: "residuals", "sigma", "counts", "overdispersed", "sandwich", "groups"."""
        return self._errors.fits[0].outcome.noise

    def confidence_intervals(self, level: float = 0.95, method: str = "profile") -> dict[str, tuple[float, float]]:
        """For each of `estimates`, within its bounds. An end is infinite if the data set no limit on that side.

        The method is "profile", from the profile likelihood, or "wald": the standard error times Student's t.
        """
        return self._errors.confidence_intervals(level, method)

    def derive(self, formula: str, level: float = 0.95, method: str = "profile") -> Estimate:
        """The estimate of a formula of `estimates`, each in braces: "log(2)/{rate}", or "{EC50[B]}/{EC50[A]}"."""
        from .forms.derived import derive

        return derive(self._errors.fits, formula, level, method)

    def invert(
        self,
        reading: float,
        column: str | None = None,
        level: float = 0.95,
        *,
        at: Mapping[str, Any] | None = None,
        replicates: int = 1,
        sigma: float | None = None,
        within: Sequence[float | None] | None = None,
    ) -> Estimate:
        """The value of a column at which a new reading of the target was taken.

        A reading that the curve never gives, or gives twice, raises ValueError. One beyond the data gets a warning.

        Args:
            reading: The new value of the target; under the logistic loss, a probability.
            column: The column to solve for, if there is a choice.
            at: The value of each other column that the equation reads.
            replicates: How many readings this one is the mean of.
            sigma: The standard deviation of one reading; 0 for an exact value of the curve. By default, the rows'.
            within: (low, high), with None for no limit, to choose among several solutions.
        """
        from .forms.inversion import Calibration

        return Calibration(self._errors.fits[0], column, at or {}).invert(reading, level, sigma, replicates, within)

    def ratios(
        self, base: Mapping[str, Any] | None = None, level: float = 0.95, *, per: Mapping[str, float] | None = None
    ) -> Ratios:
        """The factor by which each column changes the odds of a logistic equation, or the value of any other.

        Args:
            base: For a categorical column, the level to set the others against; by default the first in sorted order.
            per: For a column of numbers, the step; by default 1.
        """
        from .forms.ratios import ratios

        return ratios(self._errors.fits[0], self._errors.by_level(), base or {}, per or {}, level)

    @property
    def rounded_equation(self) -> Equation:
        """The equation with only the digits that the data support. One that was discovered has no others."""
        return self.equation

    @cached_property
    def _likelihood(self) -> Likelihood:
        from .forms.likelihood import log_likelihood

        rows = observed(self.sample)
        mean = term_values([self.equation.formula], rows.columns_with_exposure, len(rows.target))[:, 0]
        return log_likelihood(self._errors.fits[0], rows, mean)

    @property
    def log_likelihood(self) -> float:
        """That of the rows of `sample`. NaN under the logistic or Poisson loss if the target holds no counts."""
        return self._likelihood.value

    @property
    def n_parameters(self) -> int:
        """The constants that the data determine, and the variance of the noise if that was estimated."""
        return self._errors.n_constants + self._likelihood.noise_parameters

    @property
    def aic(self) -> float:
        """Akaike's information criterion. For a discovered equation, it does not count the search."""
        return 2 * (self.n_parameters - self.log_likelihood)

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
    def _doubt(self) -> FormDoubt | None:
        """None if the intervals take the form as given."""
        return None

    @property
    def _drivers(self) -> dict[str, Term]:
        """The columns with which the noise may vary. Time is not one, since folds test only its later part."""
        sample = self.sample
        terms = {**{name: column(name) for name in sample.numeric}, **{name: days(name) for name in sample.dates}}
        return {name: terms[name] for name in self.equation.features if name in terms and name != sample.time_name}

    @cached_property
    def _intervals(self) -> Intervals:
        sample = self.sample
        columns = {name: sample.columns[name] for name in self._drivers}
        return self.validation.intervals(self.loss, columns, sample.positions, self.outliers)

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

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the equation's model file, with what `termwise predict` needs to add intervals."""
        from .saved import save

        save(self, path)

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
