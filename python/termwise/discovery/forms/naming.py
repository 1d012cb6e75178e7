"""Which named curve an equation in one variable is, if any."""

from __future__ import annotations

from functools import cache

import numpy as np

from ...equations.equation import Equation
from ...support.arrays import Floats
from ...tables.dataset import Dataset
from ...terms import tree
from ...terms.layout import as_power
from ...terms.tree import Term
from .catalogue import curves
from .errors import inner_numbers
from .fitted import Problem
from .given import Form, curve_in

_POINTS, _POINTS_FOR_WAVES = 16, 100
_EFFORT = 0.4  # Without noise, the right curve stands out from most starts.
_ROUNDING = 1e-9  # of the equation's spread
_TRAITS = {"sin": "wave", "cos": "wave", "hinge": "kink", "minimum": "kink", "maximum": "kink", "abs": "kink"}


def curve_name(equation: Equation) -> str | None:
    """The named curve with the fewest constants, and no more than the equation has, that takes the same values.

    A polynomial is plain to see, and gets no name.
    """
    names = {name for term in equation.terms for name in term.features}
    if len(names) != 1 or not names <= {*equation.numeric_features} & {*(equation.ranges or ())}:
        return None
    if equation.transform == "identity" and all(map(_is_monomial, equation.terms)):
        return None
    (name,) = names
    assert equation.ranges is not None
    traits = _traits(Term("series", equation.terms))
    points = _points(*equation.ranges[name], _POINTS_FOR_WAVES if "wave" in traits else _POINTS)
    values = equation.formula.evaluate(
        {name: points, **({equation.exposure: np.ones(len(points))} if equation.exposure else {})}
    )
    if not np.isfinite(values).all():
        return None
    values = values / np.abs(values).max()
    allowed = len(points) * (_ROUNDING * float(values.std())) ** 2
    size = (equation.intercept != 0) + sum(1 + len(inner_numbers(term)) for term in equation.terms)
    rows = Dataset({"x": points}, {}, {}, values, "y", None, (), None, len(points), {}, {})
    for form, own_traits in _candidates():
        if len(form.constants) <= size and own_traits == traits:
            outcome = Problem(form.numbered, rows, form.numbered.limits, effort=_EFFORT).solve()
            if outcome.constants and outcome.deviance < allowed and np.isfinite(outcome.standard_errors).all():
                return form.curve and form.curve.name
    return None


@cache
def _candidates() -> list[tuple[Form, set[str]]]:
    forms = sorted(
        (curve_in(curve, tree.column("x")) for curve in curves().values()), key=lambda form: len(form.constants)
    )
    return [(form, _traits(form.term)) for form in forms]


def _traits(term: Term) -> set[str]:
    return {_TRAITS[node.op] for node in tree.nodes(term) if node.op in _TRAITS}


def _is_monomial(term: Term) -> bool:
    base, exponent = as_power(term)
    return base.op == "column" and exponent > 0 and exponent.is_integer()


def _points(low: float, high: float, count: int) -> Floats:
    """Uneven points, which no wave can hide between. They lie closer at the low end, where many curves bend."""
    return np.asarray(low + (high - low) * np.linspace(0, 1, count) ** 1.5)
