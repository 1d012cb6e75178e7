"""The sentences about a given form, and about the errors of fitted constants."""

from __future__ import annotations

import math

from ..discovery.base import Result
from ..discovery.forms.result import FormResult
from ..tables.columns import list_names
from ..terms.parsing import parse_term
from ..terms.rendering import TEXT
from ..terms.tree import column
from .wording import count, format_score

_UNLIKELY = 0.01  # the chance of a χ² so large, or so small, below which sigma or the form is wrong
_MOST_NAMES = 8


def form_statement(result: FormResult) -> str:
    """The form as an equation, with its constants in braces."""
    form, exposure = parse_term(result.form), result.equation.exposure
    return f"{TEXT.column(result.equation.name)} = {form if exposure is None else column(exposure) * form}"


def inference_sentences(result: Result) -> list[str]:
    """What a reader should know of the constants and their errors."""
    if not isinstance(result, FormResult):
        return []
    lines = [_agreement(result)]
    if not result.converged:
        lines.append("The fit reached no minimum, so the constants and their errors are not to be trusted.")
    if result.undetermined:
        lines.append(f"The data cannot determine {list_names(result.undetermined, _MOST_NAMES)}.")
    return lines


def _agreement(result: FormResult) -> str:
    """How closely a form fits its own rows, and whether their scatter is what their error bars say."""
    chance, freedom = result.chi_squared_p, count(result.degrees_of_freedom, "degree")
    if chance is None or math.isnan(chance):
        return f"On the fitted rows R² is {format_score(result.r2)}, with {freedom} of freedom."
    size = "larger than" if chance < _UNLIKELY else "smaller than" if chance > 1 - _UNLIKELY else "in keeping with"
    return f"χ² is {result.chi_squared:.4g} with {freedom} of freedom (p = {chance:.3g}): the scatter is {size} sigma."
