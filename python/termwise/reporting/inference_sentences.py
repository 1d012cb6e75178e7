"""The sentences about a given form, and about the errors of fitted constants."""

from __future__ import annotations

import math

from ..discovery.base import Result
from ..discovery.forms.observed import observed
from ..discovery.forms.result import FormResult
from ..discovery.result import FitResult
from ..scoring.distributions import chi_squared_tail
from ..tables.columns import list_names
from ..terms.parsing import parse_term
from ..terms.rendering import TEXT, printable
from ..terms.tree import column
from .wording import count, format_score, format_size

_UNLIKELY = 0.01  # the chance of a χ² so large, or so small, below which sigma or the form is wrong
_MOST_NAMES = 8
_SAME = 1e-6


def form_statement(result: FormResult) -> str:
    """The form as an equation, with its constants in braces."""
    form, exposure = parse_term(result.form), result.equation.exposure
    return f"{TEXT.column(result.equation.name)} = {form if exposure is None else column(exposure) * form}"


def inference_sentences(result: Result) -> list[str]:
    """What a reader should know of the constants and their errors."""
    if isinstance(result, FitResult) and not result.is_exact:
        outcome = result._errors.fits[0].outcome
        is_judged = outcome.noise == "sigma" and outcome.freedom > 0
        return [_against_sigma(outcome.deviance, round(outcome.freedom)) if is_judged else "", noise_sentence(result)]
    if not isinstance(result, FormResult):
        return []
    lines = [_agreement(result), noise_sentence(result)]
    if not result.converged:
        lines.append("The fit reached no minimum, so the constants and their errors are not to be trusted.")
    if result.undetermined:
        lines.append(f"The data cannot determine {list_names(result.undetermined, _MOST_NAMES)}.")
    for other in result.other_solutions[:1]:
        changed = [
            f"{printable(label)} = {value:.4g}"
            for label, value in other.items()
            if not math.isclose(value, result.constants[label], rel_tol=_SAME)
        ]
        shown = ", ".join(changed[:_MOST_NAMES]) + ", ..." * (len(changed) > _MOST_NAMES)
        lines.append(f"Another solution fits as well: {shown}. Starts or bounds choose between them.")
    return lines


def noise_sentence(result: Result) -> str:
    """How the standard errors take the size of the noise."""
    fitted = result._errors.fits[0]
    outcome, rows = fitted.outcome, observed(fitted.problem.rows)
    law = "binomial" if result.loss == "logistic" else "Poisson"
    if outcome.noise == "groups":
        groups = count(int(rows.groups[0].max()) + 1, "group")
        return f"The errors come from the scatter between {groups} (a cluster-robust sandwich estimate)."
    if outcome.noise == "sandwich":
        return "The errors come from each row's own residual (a sandwich estimate)."
    if outcome.noise == "overdispersed":
        return (
            f"The counts are overdispersed, with {outcome.dispersion:.3g} times the {law} variance, "
            "so the errors come from each row's own residual (a sandwich estimate)."
        )
    if outcome.noise == "counts":
        return f"The errors follow from the {law} variance, with no scaling."
    if outcome.noise == "sigma":
        columns = f" and the errors in {list_names(list(rows.x_sigma))}" if rows.x_sigma else ""
        return f"The errors follow from sigma{columns}, with no scaling."
    if not outcome.freedom:
        return "There are no more rows than constants, so the noise cannot be estimated."
    if result.loss in ("logistic", "poisson"):
        scaled = f"{outcome.dispersion:.3g} times the {law} variance"
        return f"The target holds no counts, so the errors take the noise from the residuals: {scaled}."
    deviation = math.sqrt(outcome.dispersion)
    size = f"{100 * deviation:.3g}% of the value" if result.loss == "relative" else format_size(deviation)
    size += " at weight 1" * (rows.weights is not None)
    return f"The errors take the noise from the residuals: a standard deviation of {size}."


def _agreement(result: FormResult) -> str:
    """How closely a form fits its own rows, and whether their scatter is what their error bars say."""
    if result.chi_squared is not None and result.degrees_of_freedom > 0:
        return _against_sigma(result.chi_squared, result.degrees_of_freedom)
    degrees = count(result.degrees_of_freedom, "degree")
    return f"On the fitted rows R² is {format_score(result.r2)}, with {degrees} of freedom."


def _against_sigma(chi_squared: float, freedom: int) -> str:
    chance, degrees = chi_squared_tail(chi_squared, freedom), count(freedom, "degree")
    size = "larger than" if chance < _UNLIKELY else "smaller than" if chance > 1 - _UNLIKELY else "in keeping with"
    return f"χ² is {chi_squared:.4g} with {degrees} of freedom (p = {chance:.3g}): the scatter is {size} sigma."
