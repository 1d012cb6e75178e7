"""An equation as one expression tree for its target, from which predictions and every rendering come.

The tree has three kinds of node that terms lack. A "series" is a sum that keeps its order and is never merged into
its parent. A "clip" holds its argument between the two bounds in its value. A "quantity" is a number and its unit.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING

from ..terms.layout import as_product, as_ratio
from ..terms.tree import Term, constant
from .transforms import TRANSFORMS

if TYPE_CHECKING:
    from .equation import Equation

# Rounding may move a prediction by this share of the target's standard deviation, all weights together.
_TOLERANCE = 2e-5
_FEWEST_DIGITS = 4
# What stands in for a transform's amplification when it is not known.
_ASSUMED_AMPLIFICATION = 1e4
_FEWEST_DIGITS_ASSUMED = 8


def exact_formula(equation: Equation) -> Term:
    """The formula at full precision."""
    return _assemble(equation, _coefficients(equation), None)


def readable_formula(equation: Equation, with_units: bool) -> Term:
    """The formula with as few digits in each weight as leave it right as printed."""
    return _assemble(equation, _rounded(equation), equation.units if with_units else None)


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


def _assemble(equation: Equation, coefficients: list[float], units: Sequence[str] | None) -> Term:
    is_linear = equation.transform == "identity"
    if is_linear:
        coefficients = [equation.sign * coefficient for coefficient in coefficients]
    addends = list(map(_weighted, coefficients, (constant(1.0), *equation.terms), units or [""] * len(coefficients)))
    if equation.intercept == 0 and equation.terms:
        del addends[0]
    formula = TRANSFORMS[equation.transform].invert(Term("series", tuple(addends)))
    if equation.sign < 0 and not is_linear:
        formula = -formula
    return formula if equation.bounds is None else Term("clip", (formula,), equation.bounds)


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
