"""How products and constants are written out. Evaluation and every rendering follow the same layout."""

from __future__ import annotations

import math
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

if TYPE_CHECKING:
    from .tree import Term

Power = tuple["Term", float]

_LARGEST_SMALL_INTEGER = 32
_LARGEST_SCALE = 1e6
_UNCOUNTABLE_ZEROS = "0" * 7  # A reader has to count so many, and an exponent is shorter.
DAYS_PER_YEAR = 365.25


class Ratio(NamedTuple):
    """The constant `above/below`, times pi raised to `pi`, which is -1, 0 or 1."""

    above: int
    below: float
    pi: int


def as_power(term: Term) -> Power:
    """The base and exponent of any term."""
    return (term.args[0], term.value) if term.op == "pow" else (term, 1.0)


def as_product(term: Term) -> tuple[float, tuple[Term, ...]]:
    """The constant factor and the other factors of any term."""
    if term.op == "mul":
        first = term.args[0]
        return (first.value, term.args[1:]) if first.op == "constant" else (1.0, term.args)
    return (term.value, ()) if term.op == "constant" else (1.0, (term,))


def as_fraction(term: Term) -> tuple[float, list[Power], list[list[Power]]]:
    """Any term as a coefficient, a numerator and its divisors, all with positive exponents.

    The first divisor, which may be empty, gathers the plain factors. A divisor that is itself a fraction stands
    alone after it, since `a/(b/c)` is undefined at `c = 0` and `a*c/b` is not.
    """
    coefficient, factors = as_product(term)
    numerator: list[Power] = []
    divisors: list[list[Power]] = [[]]
    for factor in factors:
        base, exponent = as_power(factor)
        if exponent > 0:
            numerator.append((base, exponent))
        elif exponent == -1 and base.op in ("mul", "pow"):
            divisors.append([(base, 1.0)])
        else:
            divisors[0].append((base, -exponent))
    return coefficient, numerator, divisors


def as_ratio(value: float) -> Ratio | None:
    """A positive value with no short decimal as a small fraction, a multiple of pi or one over a short decimal."""
    ratio = _ratios().get(value)
    if ratio is None and 1 / _LARGEST_SCALE < value < 1:
        scale = float(f"{1 / value:.6g}")
        if 1 / scale == value and float(f"{value:.10g}") != value:
            return Ratio(1, scale, 0)
    return ratio


def decimal(value: float) -> str:
    """The shortest decimal that reads back as `value`."""
    text = repr(value).removesuffix(".0")
    return np.format_float_scientific(value, trim="-") if text.endswith(_UNCOUNTABLE_ZEROS) else text


@cache
def _ratios() -> dict[float, Ratio]:
    ratios = {math.pi / below: Ratio(1, below, 1) for below in (90, 180)}  # for angles in degrees
    small = range(1, _LARGEST_SMALL_INTEGER + 1)
    for above in small:
        ratios[above * math.pi / DAYS_PER_YEAR] = Ratio(above, DAYS_PER_YEAR, 1)  # for seasons
        for below in small:
            if math.gcd(above, below) == 1:
                ratios[above * math.pi / below] = Ratio(above, below, 1)
                ratios[above / (below * math.pi)] = Ratio(above, below, -1)
                if 10**5 % below:
                    ratios[above / below] = Ratio(above, below, 0)
    return ratios
