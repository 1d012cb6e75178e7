"""The named curves, as the core's search takes them."""

from __future__ import annotations

from functools import cache

from .. import _core
from ..terms import tree
from ..terms.constants import free_constants
from ..terms.core import Layout
from ..terms.parsing import parse_term
from .forms.catalogue import curves

# The search fits each place in a form on its own, so these are written with every constant in one place.
_RESTATED = {
    "hill": "{top}/(1 + (x/{K})^{n})",
    "dose_response": "{top} + {change}/(1 + (x/{EC50})^{n})",
    "richards": "{top}*(1 + exp(-{rate}*(x - {inflection})))^{power}",
    "antoine": "{A}*exp(-{B}/({C} + x))",
}
_KINKS = {"hinge", "minimum"}  # are left to growth, which places a knot better


@cache
def named_curves() -> list[_core.NamedCurve]:
    """Each curve in column 0."""
    result = []
    for name, curve in curves().items():
        term = parse_term(_RESTATED.get(name, curve.form))
        if not _KINKS & {node.op for node in tree.nodes(term)}:
            constants = free_constants([term])
            form = Layout([tree.column("x")], constants).to_core(term)
            result.append(_core.NamedCurve(form, [constant.name in curve.positive for constant in constants]))
    return result
