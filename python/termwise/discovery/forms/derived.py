"""A formula of fitted constants, such as a half-life, with its standard error and its interval."""

from __future__ import annotations

import math
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from ... import _core
from ...tables.columns import list_names
from ...terms.constants import bind, free_constants
from ...terms.core import Layout
from ...terms.leaves import Free
from ...terms.parsing import parse_term
from ...terms.tree import Term
from .fitted import FittedForm, check_method

_ONE_ROW = _core.Observations([], np.zeros(1), None, None)


@dataclass(frozen=True)
class Estimate:
    """A value, its standard error, and the ends of an interval that holds the truth with probability about `level`.

    An end is infinite if the data set no limit on that side.
    """

    value: float
    standard_error: float
    low: float
    high: float
    level: float = 0.95

    def __str__(self) -> str:
        from ...reporting.wording import format_error, format_estimate, format_interval

        error, interval = self.standard_error, format_interval(self.low, self.high, self.standard_error)
        return f"{format_estimate(self.value, error)} ± {format_error(error)} ({100 * self.level:g}%: {interval})"


def derive(fits: Sequence[FittedForm], formula: str, level: float, method: str) -> Estimate:
    """The estimate of a formula, from the first of the fits that has all of its constants."""
    check_method(method)
    term, labels = _parsed(formula, dict.fromkeys(label for fitted in fits for label in fitted.labels))
    fitted = next((fitted for fitted in fits if {*labels} <= {*fitted.labels}), None)
    if fitted is None:
        raise ValueError(f"{list_names(labels)} have no joint errors, since the equation was rewritten without some")
    indices = [fitted.labels.index(label) for label in labels]
    names = {index: _name(place) for place, index in enumerate(indices)}
    values = [fitted.outcome.constants[index] for index in indices]
    try:
        value = float(bind(term, dict(zip(names.values(), values))).evaluate({"": np.zeros(1)})[0])
    except ValueError:
        value = math.nan
    if math.isnan(value):
        at = ", ".join(f"{label} = {value:g}" for label, value in zip(labels, values))
        raise ValueError(f"the formula {formula!r:.80} is undefined at the fitted constants, {at}")

    # The core numbers a formula's constants as the form does.
    product = Layout((), [Free(names.get(at, ""), None, None) for at in range(len(fitted.labels))]).to_core(term)
    gradient = np.zeros(len(fitted.labels))
    gradient[sorted(indices)] = _core.Form(product).jacobian(
        _ONE_ROW, [value for _, value in sorted(zip(indices, values))]
    )
    error, margin = fitted.error_along(gradient, level)
    (profile,) = fitted.profile([(product, margin)]) if method == "profile" else (None,)
    return Estimate(value, error, *profile or (value - margin, value + margin), level)


def _name(place: int) -> str:
    return f"c{place}"


def _parsed(formula: str, known: Collection[str]) -> tuple[Term, list[str]]:
    """The formula with numbered constants, and the label of each. A label may hold any character."""
    if not isinstance(formula, str):
        raise TypeError(f"the formula must be text, such as '{{V}}/{{K}}', not a {type(formula).__name__}")
    places: dict[str, int] = {}

    def numbered(match: re.Match[str]) -> str:
        if match[1] is None:
            close = [label for label in known if label.startswith(f"{match[2].strip()}[")] or list(known)
            raise ValueError(f"{match[0]:.80} is no constant of the result; write one of {list_names(close)} in braces")
        return f"{{{_name(places.setdefault(match[1], len(places)))}}}"

    present = sorted((label for label in known if label in formula), key=len, reverse=True)
    labels = "|".join(map(re.escape, present)) or "(?!)"
    term = parse_term(re.sub(rf"\{{\s*`?({labels})`?\s*\}}|\{{([^{{}}]*)\}}", numbered, formula))
    for name in sorted(term.features):
        hint = f"write {{{name}}} for the constant" if name in known else "put a number in its place"
        raise ValueError(f"a derived quantity is a formula of constants, but this reads the column {name!r}; {hint}")
    used = {free.name for free in free_constants([term])}
    if not places or len(used) < len(places):
        raise ValueError(f"the formula {formula!r:.80} must name constants in braces, and depend on each that it names")
    return term, list(places)
