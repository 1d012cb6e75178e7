"""An equation as one expression tree for its target, from which predictions and every rendering come.

The tree has four kinds of node that terms lack. A "series" is a sum that keeps its order and is never merged into its
parent. A "clip" holds its argument between the two bounds in its value. A "quantity" is a number and its unit. A
"table" is a lookup, by its column and its short name.
"""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from ..terms.layout import as_product, as_ratio
from ..terms.rendering import Notation
from ..terms.tree import Term, column, constant
from .transforms import EQUATION_TRANSFORMS

if TYPE_CHECKING:
    from .equation import Equation

# Rounding may move a prediction by this share of the target's standard deviation, all weights together.
_TOLERANCE = 2e-5
_FEWEST_DIGITS = 4
# What stands in for a transform's amplification when it is not known.
_ASSUMED_AMPLIFICATION = 1e4
_FEWEST_DIGITS_ASSUMED = 8
# Lower log odds give a probability of zero in effect, and would overflow on the way there.
_LOWEST_LOG_ODDS = -700.0


def exact_formula(equation: Equation, guarded: bool = True) -> Term:
    """The formula at full precision. It is `guarded` against overflow for a computer, and not for a reader."""
    series = _series(equation, _coefficients(equation), None)
    if guarded and equation.transform == "logit":
        series = Term("clip", (series,), (_LOWEST_LOG_ODDS, math.inf))
    formula = _inverted(equation, series)
    return _exposed(equation, formula if equation.bounds is None else Term("clip", (formula,), equation.bounds))


def readable_formula(equation: Equation) -> Term:
    """The formula with units, lookups by name, and as few digits in each weight as leave it right as printed.

    It has no bounds, which `bounds_clause` states.
    """
    series = _series(equation, _rounded(equation), equation.units)
    return with_short_lookups(equation, _exposed(equation, _inverted(equation, series)))


def bounds_clause(equation: Equation, notation: Notation) -> str:
    """What follows the formula and a comma, such as "but at least 0"; nothing if the equation has no bounds."""
    limits = zip(("at least", "at most"), equation.bounds or ())
    stated = [(words, _exposed(equation, constant(limit))) for words, limit in limits if math.isfinite(limit)]
    return "".join(
        notation.words(f"{joint} {words} ") + notation.render(limit)
        for joint, (words, limit) in zip(("but", " and"), stated)
    )


def with_short_lookups(equation: Equation, formula: Term) -> Term:
    """The formula, or any part of it, with the equation's lookups by their short names."""
    names = {
        Term("lookup", (), table): Term("table", (), (table.column, letter))
        for letter, table in equation.tables.items()
    }
    return replaced(formula, names) if names else formula


def replaced(formula: Term, stand_ins: Mapping[Term, Term]) -> Term:
    """The formula with some parts exchanged, and all else as it stands."""
    if formula in stand_ins or not formula.args:
        return stand_ins.get(formula, formula)
    return Term(formula.op, tuple(replaced(arg, stand_ins) for arg in formula.args), formula.value)


def _coefficients(equation: Equation) -> list[float]:
    return [equation.intercept, *equation.weights.tolist()]


def _rounded(equation: Equation) -> list[float]:
    coefficients = _coefficients(equation)
    if equation.scale is None or equation.magnitudes is None:
        return coefficients
    amplification, fewest = equation.amplification or 1.0, _FEWEST_DIGITS
    if equation.amplification is None and equation.transform != "identity":
        amplification, fewest = _ASSUMED_AMPLIFICATION, _FEWEST_DIGITS_ASSUMED
    allowance = _TOLERANCE * equation.scale / amplification / len(coefficients)

    def shortest(value: float, magnitude: float) -> float:
        if as_ratio(abs(value)) is None:
            for digits in range(fewest, 17):
                rounded = float(f"{value:.{digits}g}")
                if abs(rounded - value) * magnitude <= allowance:
                    return rounded
        return value

    return [shortest(*pair) for pair in zip(coefficients, (1.0, *equation.magnitudes))]


def _series(equation: Equation, coefficients: list[float], units: Sequence[str] | None) -> Term:
    if equation.transform == "identity":
        coefficients = [equation.sign * coefficient for coefficient in coefficients]
    addends = list(map(_weighted, coefficients, (constant(1.0), *equation.terms), units or [""] * len(coefficients)))
    if equation.intercept == 0 and equation.terms:
        del addends[0]
    return Term("series", tuple(addends))


def _inverted(equation: Equation, series: Term) -> Term:
    formula = EQUATION_TRANSFORMS[equation.transform].invert(series)
    return -formula if equation.sign < 0 and equation.transform != "identity" else formula


def _exposed(equation: Equation, formula: Term) -> Term:
    return formula if equation.exposure is None else column(equation.exposure) * formula


def _weighted(weight: float, term: Term, unit: str) -> Term:
    """Weight times term. A weight of zero is kept, so that the formula is undefined wherever the term is."""
    coefficient, factors = as_product(term)
    if math.isfinite(weight * coefficient):
        weight *= coefficient
    else:
        factors = (term,)
    if unit:
        weight, factors = -1.0 if weight < 0 else 1.0, (Term("quantity", (), (abs(weight), unit)), *factors)
    if weight != 1 or not factors:
        factors = (constant(weight), *factors)
    return factors[0] if len(factors) == 1 else Term("mul", factors)
