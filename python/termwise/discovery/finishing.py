"""From the core's equations to those that a user reads."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

import numpy as np

from .. import _core
from ..equations.equation import Equation
from ..equations.fitting import with_weights
from ..equations.measures import measured
from ..equations.rounding import in_decimals, rounded
from ..equations.textbook import as_written
from ..scoring.intervals import ErrorScale
from ..support.arrays import Floats
from ..tables.columns import Column
from ..tables.dataset import Dataset
from ..terms.tree import Term
from ..terms.values import term_values
from .translation import Translator
from .units import Units

_TIE_DIGITS = 9  # terms whose strengths agree to so many digits keep the core's order
# An intercept that rewriting leaves goes if it is within three standard errors of zero, and costs this little of R².
_INTERCEPT_CHI_SQUARE, _INTERCEPT_LOSS = 9, 1e-3
_ROUNDED_CONSTANTS = 1e-9  # of a value: what the rounding of an exact law's constants may leave
_EXACT_NOISE = 1e-5  # of the target's range: no more than recording six digits leaves, so a fraction may be meant


@dataclass(frozen=True)
class Finisher:
    """What the equations of one fit share.

    Attributes:
        sample: The observations that were searched, without the outliers.
        n_rows: How many observations the weights come from.
        required: The user's terms, which stay as they are.
        is_constrained: Whether the core has proved something of the equation, which no rounding may then undo.
        is_late: Whether the time limit has run out, which leaves none for rewriting.
    """

    sample: Dataset
    n_rows: int
    translate: Translator
    loss: str
    units: Units | None = None
    required: tuple[Term, ...] = ()
    is_constrained: bool = False
    one_term_per_combination: bool = True
    is_late: bool = False

    def translated(self, found: _core.Equation) -> Equation:
        """The core's equation in simplified terms."""
        rows = self.sample
        pairs = list(map(self.translate, found.terms))
        weights = np.array([number for number, _ in pairs]) * found.weights
        if not np.isfinite([found.intercept, *weights]).all():
            raise ValueError("a weight is too large for a number; rescale the target or the columns")
        features = sorted({name for _, term in pairs for name in term.features})
        return Equation(
            found.intercept,
            [term for _, term in pairs],
            weights,
            name=rows.target_name,
            transform=found.transform.name,
            sign=found.sign,
            bounds=(found.lowest, found.highest),
            levels={name: rows.levels[name] for name in features if name in rows.levels} or None,
            classes=rows.classes if self.loss == "logistic" else None,
            exposure=rows.exposure_name,
            loss=self.loss,
        )

    def finished(self, equation: Equation, lengths: range, has_intercept: bool = True) -> Equation:
        """A translated equation as a person would write it, with a number of terms among `lengths`."""
        rows, columns = self.sample, self._columns
        if not equation.terms and equation.loss not in ("logistic", "poisson"):
            equation = replace(equation, intercept=float(self._predicted(equation)[0]), transform="identity", sign=1)
        equation = _strongest_first(measured(equation, columns, rows.target, rows.weights))
        # The weights of a form that the user gave are the answer to a question, and keep their digits.
        if not self.is_constrained and equation.n_terms > len(self.required):
            noise = self._noise(equation)
            written = equation if self.is_late else as_written(equation, columns, self.required, lengths[-1])
            is_allowed = written.n_terms in lengths and (has_intercept or written.intercept == 0)
            if (
                written is not equation
                and is_allowed
                and not (self.one_term_per_combination and _repeats_features(written))
            ):
                equation = self._without_idle_intercept(written, noise)
            if np.median(noise) > _EXACT_NOISE * np.ptp(rows.target):
                equation = in_decimals(equation, [*self.translate.given, *self.required])
            short = rounded(equation, columns, noise, self.n_rows)
            keeps_required = set(self.required).intersection(equation.terms) <= set(short.terms)
            if keeps_required and not self._turns_negative(short, equation):
                equation = short
        if self.units:
            equation = replace(equation, units=self.units.of_weights(equation.terms, equation.transform))
        return equation

    @property
    def _columns(self) -> dict[str, Column]:
        return self.sample.columns_with_exposure

    def _predicted(self, equation: Equation) -> Floats:
        return term_values([equation.formula], self._columns, len(self.sample.target))[:, 0]

    def _noise(self, equation: Equation) -> Floats:
        """The typical error on each row."""
        rows, predicted = self.sample, self._predicted(equation)
        sizes = ErrorScale(self.loss, rows.target, predicted).size(predicted)
        shares = None if rows.weights is None else rows.weights / rows.weights.max()
        squares = np.average((rows.target - predicted) ** 2, weights=shares)
        if self.loss == "relative":
            return sizes * math.sqrt(np.average(((rows.target - predicted) / sizes) ** 2, weights=shares))
        return sizes * math.sqrt(squares / np.average(sizes**2, weights=shares))

    def _without_idle_intercept(self, equation: Equation, noise: Floats) -> Equation:
        rows = self.sample
        if equation.intercept == 0 or equation.transform != "identity" or equation.loss not in ("squared", "relative"):
            return equation
        predicted = self._predicted(equation)
        through = with_weights(equation, self._columns, replace(rows, target=predicted), 0, intercept=False)
        with np.errstate(all="ignore"):
            change = self._predicted(through) - predicted
            errors = np.maximum(noise, _ROUNDED_CONSTANTS * np.abs(predicted))
            is_idle = self.n_rows * np.mean((change / errors) ** 2) <= _INTERCEPT_CHI_SQUARE
        return through if is_idle and np.mean(change**2) <= _INTERCEPT_LOSS * rows.target.var() else equation

    def _turns_negative(self, short: Equation, equation: Equation) -> bool:
        """Whether rounding takes below zero a prediction of a target that never is."""
        return bool(
            self.sample.target.min() >= 0 and self._predicted(short).min() < 0 <= self._predicted(equation).min()
        )


def _repeats_features(equation: Equation) -> bool:
    combinations = [term.features for term in equation.terms if len(term.features) > 1]
    return len(set(combinations)) < len(combinations)


def _strongest_first(equation: Equation) -> Equation:
    assert equation.standardized_weights is not None and equation.magnitudes is not None
    strengths = np.abs(equation.standardized_weights)
    order = np.argsort(-(strengths / (strengths.max(initial=0) or 1)).round(_TIE_DIGITS), kind="stable")
    return replace(
        equation,
        terms=tuple(equation.terms[j] for j in order),
        weights=equation.weights[order],
        standardized_weights=equation.standardized_weights[order],
        magnitudes=tuple(equation.magnitudes[j] for j in order),
    )


class EquationsByLength(Mapping[int, Equation]):
    """The best equation of each length. All but the chosen one are finished when they are first asked for."""

    def __init__(self, chosen: Equation, others: Mapping[int, Equation], finisher: Finisher) -> None:
        self._all = dict(sorted({**others, chosen.n_terms: chosen}.items()))
        self._finished = {chosen.n_terms}
        self._finisher = finisher

    def __getitem__(self, length: int) -> Equation:
        if length not in self._finished:
            draft = self._all[length]
            self._all[length] = self._finisher.finished(draft, range(length, length + 1), draft.intercept != 0)
            self._finished.add(length)
        return self._all[length]

    def __iter__(self) -> Iterator[int]:
        return iter(self._all)

    def __len__(self) -> int:
        return len(self._all)

    def __repr__(self) -> str:
        return repr(dict(self))
