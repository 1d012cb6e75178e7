"""What `fit_form` returns."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np

from ...equations.equation import Equation
from ...equations.measures import measured
from ...equations.rounding import rounded
from ...scoring.distributions import chi_squared_tail
from ...scoring.folds import Folds, make_folds, search_folds
from ...scoring.scores import CrossValidation, HeldOut
from ...support.arrays import Floats, Indices
from ...support.control import control
from ...tables.dataset import Dataset
from ...terms.sums import split_sum
from ..base import Result
from .bands import confidence_band
from .errors import FormErrors
from .fitted import FittedForm
from .observed import observed
from .rows import expected_targets

_FOLDS = 10  # A form is quick to fit, and its table often so short that a fifth of the rows would be missed.


class Validating(NamedTuple):
    """How to validate. Without `folds`, they are made when they are first needed."""

    folds: Folds | None
    scheme: str
    random_state: int | None
    threads: int


def form_folds(rows: Dataset, cv: Any, random_state: int | None) -> Folds:
    """The folds that `cv` asks for."""
    folds = search_folds(rows, cv)
    if isinstance(folds, Folds):
        return folds
    return make_folds(rows, min(folds or _FOLDS, len(rows.target)), random_state)


class _FittedEquation(Equation):
    """An equation that is typeset with the digits that its data support. A copy is typeset in full, as any other."""

    def _typeset(self) -> Equation:
        shorten = vars(self).get("_shorten")
        return self if shorten is None else shorten()

    def to_latex(self, terms_per_line: int | None = None, unicode: bool = False) -> str:
        return Equation.to_latex(self._typeset(), terms_per_line, unicode)

    def to_mathml(self) -> str:
        return Equation.to_mathml(self._typeset())


@dataclass(eq=False, repr=False)
class FormResult(Result):
    """A fitted form. The constants and their errors are there at once; all else is worked out when first read.

    Attributes:
        left_out_rows: How many rows were not used, by reason.
    """

    _fitted: FittedForm
    _validating: Validating
    left_out_rows: dict[str, int]

    @property
    def form(self) -> str:
        """The form, with its constants in braces."""
        return self._fitted.problem.numbered.form.text

    @property
    def curve_name(self) -> str | None:
        """The name under which the form was asked for, if any."""
        curve = self._fitted.problem.numbered.form.curve
        return curve.name if curve else None

    @property
    def constants(self) -> dict[str, float]:
        """The fitted value of each constant. One that varies by level has an entry for each, such as "K[treated]"."""
        return self._fitted.estimates

    estimates = constants

    @property
    def standard_errors(self) -> dict[str, float]:
        """For each constant. It is infinite if others can make up for the constant exactly, and 0 for a fixed one."""
        return self._fitted.standard_errors

    def confidence_band(self, table: Any, level: float = 0.95) -> tuple[Floats, Floats]:
        """For each row, bounds that hold the true curve with probability about `level`."""
        self.predict(table)  # for its warnings
        return confidence_band(self.equation, self._fitted.curve_errors(), table, level)

    @property
    def _errors(self) -> FormErrors:
        return FormErrors(self._fitted)

    @property
    def other_solutions(self) -> list[dict[str, float]]:
        """Other constants that give the same curve, as when rates of absorption and elimination change places."""
        return [dict(zip(self._fitted.labels, values)) for values in self._fitted.outcome.other_solutions]

    @property
    def undetermined(self) -> tuple[str, ...]:
        """The constants that the data cannot determine: a far larger value would fit them about as well."""
        return self._fitted.undetermined

    @property
    def fixed(self) -> tuple[str, ...]:
        """The constants that equal bounds hold."""
        return tuple(name for name, (_, low, high) in zip(self.constants, self._fitted.problem.limits) if low == high)

    @property
    def at_bounds(self) -> tuple[str, ...]:
        """The other constants that have ended at a bound."""
        pairs = zip(self.constants.items(), self._fitted.problem.limits)
        return tuple(name for (name, value), (_, low, high) in pairs if low < high and value in (low, high))

    @property
    def converged(self) -> bool:
        """Whether the fit ended at a minimum, and not on a slope without end."""
        return self._fitted.outcome.converged

    @property
    def degrees_of_freedom(self) -> int:
        """The observations, less the constants that they determine."""
        return round(self._fitted.outcome.freedom)

    @cached_property
    def chi_squared(self) -> float | None:
        """The sum of the squared errors, each in units of its `sigma`; None without `sigma`."""
        if observed(self.sample).x_sigma:
            return self._fitted.outcome.deviance
        return None if self.sigma is None else self._total((self._residuals / self.sigma) ** 2)

    @property
    def chi_squared_p(self) -> float | None:
        """The chance of a larger `chi_squared` if the form and `sigma` are right."""
        return None if self.chi_squared is None else chi_squared_tail(self.chi_squared, self.degrees_of_freedom)

    @property
    def r2(self) -> float:
        """R² on the rows that were fitted."""
        gaps = self.sample.target - np.average(self.sample.target, weights=self.sample.weights)
        unit = float(np.abs(gaps).max())
        return 1 - self._total((self._residuals / unit) ** 2) / self._total((gaps / unit) ** 2) if unit else math.nan

    def _total(self, values: Floats) -> float:
        return float(values.sum() if self.sample.weights is None else values @ self.sample.weights)

    @cached_property
    def _residuals(self) -> Floats:
        return self.sample.target - expected_targets(self._fitted.formula, self.sample)

    @cached_property
    def equation(self) -> Equation:
        """The form with its fitted constants, to predict with, save or export."""
        rows, formula = self.sample, self._fitted.formula
        equation: Equation = _FittedEquation(
            *split_sum(formula),
            name=rows.target_name,
            levels={name: levels for name, levels in rows.levels.items() if name in formula.features} or None,
            classes=rows.classes,
            exposure=rows.exposure_name,
            loss=self.loss,
        )
        equation = measured(equation, rows.columns, rows.target, rows.weights)
        vars(equation)["_shorten"] = partial(getattr, self, "rounded_equation")
        return equation

    @cached_property
    def rounded_equation(self) -> Equation:
        """`equation`, with only the digits that the data support. It is for reading, and predicts almost the same."""
        return rounded(self.equation, self.sample.columns_with_exposure, self._typical_error(), self.n_rows)

    def _typical_error(self) -> float | Floats:
        """The median error; under the relative loss, the median share of each target."""
        errors, sizes = np.abs(self._residuals), np.abs(self.sample.target)
        if self.loss != "relative" or not sizes.any():
            return float(np.median(errors))
        return float(np.median(errors[sizes > 0] / sizes[sizes > 0])) * sizes

    @cached_property
    def validation(self) -> CrossValidation:
        """Out-of-fold predictions and scores, with the constants found again in every fold."""
        folds, _, random_state, threads = self._validating
        folds = folds or form_folds(self.sample, None, random_state)
        predictions, explained = self._fitted.problem.validate(folds.for_core(), control(threads))
        return CrossValidation(HeldOut(self.sample, folds), predictions, (), explained)

    @property
    def cv_score(self) -> float:
        """The share of the loss that is explained out of fold."""
        return self.validation.score

    @property
    def fold_scheme(self) -> str:
        """How the rows were divided: "shuffled", "groups", or "given" for the user's own splits."""
        return self._validating.scheme

    @property
    def loss(self) -> str:
        """The loss in use."""
        return self._fitted.problem.loss

    @property
    def sample(self) -> Dataset:
        """The rows that were fitted, with the columns that the form reads."""
        return self._fitted.problem.rows

    @property
    def n_rows(self) -> int:
        """How many rows were fitted."""
        return len(self.sample.target)

    @property
    def outliers(self) -> Indices:
        """The positions in the table of the rows that the robust loss all but ignored."""
        found = np.array(self._fitted.outcome.outliers, np.int64)
        return found if self.sample.rows is None else self.sample.rows[found]

    @property
    def left_out_columns(self) -> dict[str, str]:
        """Empty, since the form chooses its own columns."""
        return {}

    def __repr__(self) -> str:
        constants = ", ".join(f"{name}={value:.6g}" for name, value in self.constants.items())
        return f"FormResult({self.form!r}, {constants})"
