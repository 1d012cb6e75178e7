"""What `fit` returns when it is given `by` or `template`."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property, partial

from ...equations.equation import Equation
from ...scoring.scores import CrossValidation
from ...terms.tree import Term
from ..forms.result import FormResult
from ..rivals import Rival


@dataclass(eq=False, repr=False)
class GuidedResult(FormResult):
    """A form that was found, with its constants. It has all that a result of `fit_form` has.

    Attributes:
        by: The column by whose levels constants may differ, if any.
        template: The template as it was written, if there was one.
        parts: For each unknown function of the template, such as "?(a, b)", the term that was found for it.
        part_forms: The same, with the constants by name.
        typical: For each constant that differs by level, its value for a level that was not seen.
        typical_errors: The standard error of each of those values.
        spreads: For each of those, its standard deviation across the levels.
        is_law: Whether the form leaves only rounding; or little, with no pattern, and has no probable rival.
        is_exact: Whether the form leaves only rounding.
        stopped_early: Whether the time limit ended the search.
    """

    by: str | None
    template: str | None
    parts: dict[str, Term]
    part_forms: dict[str, Term]
    typical: dict[str, float]
    typical_errors: dict[str, float]
    spreads: dict[str, float]
    is_law: bool
    is_exact: bool
    stopped_early: bool
    _rivals: list[tuple[Term, float]]
    _curve_name: str | None
    _scores: CrossValidation
    _left_out_columns: dict[str, str]

    @cached_property
    def validation(self) -> CrossValidation:
        """Out-of-fold predictions and scores, with the whole search repeated in every fold."""
        return self._scores

    @cached_property
    def equation(self) -> Equation:
        """The form with its constants, each to the digits that the data support."""
        return FormResult(self._fitted, self._validating, {}).rounded_equation

    @cached_property
    def rounded_equation(self) -> Equation:
        """The same as `equation`."""
        return self.equation

    @cached_property
    def rivals(self) -> tuple[Rival, ...]:
        """The really different forms that fit about as well, the chosen one first, with their probabilities."""
        (_, own), *others = self._rivals
        chosen = self.equation
        like = partial(
            Equation,
            0,
            weights=[1],
            name=chosen.name,
            classes=chosen.classes,
            exposure=chosen.exposure,
            loss=chosen.loss,
        )
        return (Rival(chosen, own), *(Rival(like([formula]), share) for formula, share in others))

    @property
    def equations(self) -> dict[int, Equation]:
        """The equation by its length. A guided search has no others."""
        return {self.equation.n_terms: self.equation}

    @property
    def curve_name(self) -> str | None:
        """The one of `curves()` that the form is, if any."""
        return self._curve_name

    @property
    def left_out_columns(self) -> dict[str, str]:
        """The reason for each column that could not be used."""
        return self._left_out_columns

    def __repr__(self) -> str:
        return f"GuidedResult({self.form!r}, cv_r2={self.cv_r2:.4f})"
