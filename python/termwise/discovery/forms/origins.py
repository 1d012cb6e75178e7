"""Columns that lie far from zero, such as years or day numbers, in forms that hold an exponential of them."""

from __future__ import annotations

import math

import numpy as np

from ...tables.dataset import Dataset
from ...terms import tree
from ...terms.constants import free_constants
from ...terms.tree import Term
from ...terms.values import term_values
from .fitted import FittedForm, Outcome, Problem
from .given import Form, NumberedForm, curve_in

_LARGEST_EXPONENT = 690  # e to this power is 1e300
_CLEARLY_BETTER = 0.999  # of the deviance


def near_its_data(form: Form, rows: Dataset) -> Form:
    """A named curve with its variable counted from a round value near the data, if those are far from zero."""
    curve, variable = form.curve, form.variable
    if curve is None or curve.origin_beyond is None or variable is None or free_constants([variable]):
        return form
    if variable.op == "column" and variable.value in rows.numeric:
        values = rows.numeric[variable.value]
    else:
        values = term_values([variable], rows.columns, len(rows.target))[:, 0]
    first, last = float(values[0]), float(values[-1])
    if abs(first) <= curve.origin_beyond * abs(last - first):  # Two rows mostly show that the data are not far.
        return form
    low, high = float(values.min()), float(values.max())
    if not max(low, -high) > curve.origin_beyond * (high - low) > 0:
        return form
    return curve_in(curve, variable - _round_origin(low, high))


def require_no_overflow(problem: Problem, outcome: Outcome) -> None:
    """Refuse a fit that failed because the best constants are beyond the range of numbers.

    That is so if the form fits better with the columns in its exponents counted from near their data, at exponents
    that overflow when they are counted from zero.
    """
    rows, form = problem.rows, problem.numbered.form
    origins = {}
    for name in {name for exponent in _exponents(form.term) for name in exponent.features} & rows.numeric.keys():
        low, high = float(np.nanmin(rows.numeric[name])), float(np.nanmax(rows.numeric[name]))
        if max(low, -high) > high - low > 0:
            origins[name] = _round_origin(low, high)
    if not origins:
        return

    def shifted(node: Term) -> Term:
        return node - origins[node.value] if node.op == "column" and node.value in origins else node

    def in_exponents(node: Term) -> Term:
        if node.op not in ("exp", "power"):
            return tree.rebuilt(node, list(map(in_exponents, node.args)))
        return tree.rebuilt(node, [*node.args[:-1], tree.rewritten(node.args[-1], shifted)])

    numbered = NumberedForm(Form(in_exponents(form.term), form.text), problem.numbered.levels)
    other = problem._replace(
        numbered=numbered, limits=[(low if low == high else None, low, high) for _, low, high in problem.limits]
    )
    found = other.solve()
    if not found.constants or (outcome.constants and found.deviance > _CLEARLY_BETTER * outcome.deviance):
        return
    unshifted = FittedForm(problem, found).formula
    sizes = np.abs(term_values(_exponents(unshifted), rows.columns, len(rows.target)))
    if (sizes > _LARGEST_EXPONENT).any():
        name, origin = min(origins.items())
        raise ValueError(
            f"a constant of the form would overflow, since the column {name!r} lies far from zero; "
            f"shift the column, by writing ({tree.column(name) - origin}) for it in the form"
        )


def _exponents(term: Term) -> list[Term]:
    """Each power of e in the term."""
    powers = (node for node in tree.nodes(term) if node.op == "power")
    of_numbers = [
        tree.apply("log", base) * exponent
        for base, exponent in (node.args for node in powers)
        if base.op != "constant" or base.value > 0
    ]
    return [node.args[0] for node in tree.nodes(term) if node.op == "exp"] + of_numbers


def _round_origin(low: float, high: float) -> float:
    """The last multiple, at or below `low`, of the largest power of ten within the range's width."""
    digits = -math.floor(math.log10(high - low))
    return round(math.floor(low * 10.0**digits) / 10.0**digits, digits)
