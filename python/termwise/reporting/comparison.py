"""A comparison of two results, as text and as plain data."""

from __future__ import annotations

import math
from typing import Any

from ..discovery.base import Result
from ..discovery.forms.comparison import Comparison
from ..discovery.forms.result import FormResult
from .tables import Section, aligned
from .wording import count, finite, format_error, format_estimate, format_score, format_size, shortened

_LONGEST_FORM = 100
_CLEAR = 2  # standard errors of the paired difference; and the difference in AIC below which neither is preferred


def comparison_text(comparison: Comparison) -> str:
    """A table of the two results, and a sentence for each way of choosing between them."""
    results = comparison.first, comparison.second
    rows: list[tuple[str, ...]] = [
        (
            str(result.n_parameters),
            *(f"{value:.2f}" if not math.isnan(value) else "n/a" for value in _likelihood(comparison, result)),
            format_score(result.cv_r2),
            format_size(error),
            f"{name}: {shortened(_form(result), _LONGEST_FORM)}",
        )
        for name, result, error in zip(("first", "second"), results, comparison.cv_errors)
    ]
    header = ("parameters", "log-likelihood", "AIC", "CV R²", "CV error", "form")
    table = aligned(Section(f"Two results on the same {count(comparison.first.n_rows, 'row')}", header, rows))
    lines = [_aic(comparison), _test(comparison), _paired(comparison)]
    if comparison.n_shared_rows < comparison.first.n_rows:
        lines.append(f"The errors are compared on a sample of {count(comparison.n_shared_rows, 'row')}.")
    if comparison.has_one_sample and not all(type(result) is FormResult for result in results):
        lines.append("AIC and the test do not count the search for a form, so they flatter it; cross-validation does.")
    return "\n".join([*table, "", *lines])


def comparison_dict(comparison: Comparison) -> dict[str, Any]:
    """The comparison as JSON types. A figure that is undefined is None."""
    figures = ("aic_difference", "statistic", "p_value", "cv_difference", "cv_difference_error")
    sides = {
        name: {
            "form": _form(result),
            "n_parameters": result.n_parameters,
            **dict(zip(("log_likelihood", "aic"), map(finite, _likelihood(comparison, result)))),
            "cv_r2": finite(result.cv_r2),
            "cv_error": finite(error),
        }
        for name, result, error in zip(("first", "second"), (comparison.first, comparison.second), comparison.cv_errors)
    }
    return {
        **sides,
        "n_shared_rows": comparison.n_shared_rows,
        "test": comparison.test,
        "freedom": list(comparison.freedom),
        "cv_measure": comparison.cv_measure,
        **{figure: finite(getattr(comparison, figure)) for figure in figures},
    }


def _likelihood(comparison: Comparison, result: Result) -> tuple[float, float]:
    """The log-likelihood and the AIC, unless those of the other result are sums over other rows."""
    return (result.log_likelihood, result.aic) if comparison.has_one_sample else (math.nan, math.nan)


def _form(result: Result) -> str:
    return result.form if isinstance(result, FormResult) else str(result.equation).splitlines()[0]


def _favoured(difference: float) -> str:
    return "the second" if difference < 0 else "the first"


def _aic(comparison: Comparison) -> str:
    difference = comparison.aic_difference
    if not comparison.has_one_sample:
        return "AIC cannot compare likelihoods of different samples; for that, give both forms to fit_form."
    if math.isnan(difference):
        return "The likelihoods are not of one kind, so AIC cannot compare them."
    if abs(difference) < _CLEAR:
        return f"AIC differs by only {abs(difference):.2f}, which favours neither."
    return f"AIC favours {_favoured(difference)}, by {abs(difference):.2f}."


def _test(comparison: Comparison) -> str:
    if comparison.test is None:
        return f"There is no test, since {comparison.no_test}."
    inner, outer = ("first", "second")[:: 1 if comparison.first.n_parameters < comparison.second.n_parameters else -1]
    name = f"{'F' if comparison.test == 'F' else 'χ²'}({', '.join(f'{own:.0f}' for own in comparison.freedom)})"
    figures = f"{name} = {comparison.statistic:.4g}, p = {comparison.p_value:.3g}"
    return f"The {inner} is a special case of the {outer}. The {comparison.test} test of it gives {figures}."


def _paired(comparison: Comparison) -> str:
    difference, error = comparison.cv_difference, comparison.cv_difference_error
    if math.isnan(difference):
        return "No row was cross-validated in both."
    size = f"{format_estimate(abs(difference), error)} ± {format_error(error)}"
    judged = "" if abs(difference) > _CLEAR * error else ", which chance could explain"
    return f"The cross-validated {comparison.cv_measure} is lower for {_favoured(difference)}, by {size}{judged}."
