"""The sentences that say how far to trust an equation."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..discovery.base import Result
from ..discovery.forms.catalogue import curves
from ..discovery.forms.result import FormResult
from ..discovery.guided.result import GuidedResult
from ..discovery.result import FitResult
from ..equations.equation import Equation
from ..terms.rendering import TEXT
from ..terms.tree import Term
from .guided import guided_sentences
from .inference_sentences import form_statement, inference_sentences
from .rivals import measurement_sentence
from .wording import count, format_score, format_size, outcome

_LEAST_SKILL = 0.02  # a smaller share of the loss is of no use, however certain
_FEW_FOLDS = 0.5  # below this share, most folds did without a term
_MUCH_SHORTER = 0.6  # of the chosen equation's nodes
_NEARLY_AS_GOOD = 0.1  # more of the loss left, which is about 5% more error; and less of it explained

_MEANINGS = {
    "squared": "which takes the noise to be of one size",
    "relative": "which takes the noise to grow with the value",
    "robust": "which gives gross errors little or no weight",
    "logistic": "for a yes-or-no outcome",
    "poisson": "for counts and other values whose variance grows with their mean",
}


class Shorter(NamedTuple):
    """An equation to show beside the chosen one, and the words that introduce it."""

    equation: Equation
    title: str


def statement(result: Result) -> str:
    """The equation that was found, or the form that was given."""
    if isinstance(result, GuidedResult) and not result.spreads:
        return str(result.rounded_equation)
    if isinstance(result, FormResult):
        return form_statement(result)
    return str(result.equation)


def verdict(result: Result) -> list[str]:
    """The scores, how they were measured, and what else a reader should know before using the equation."""
    lines = [_scores(result), _loss(result), _discounts(result), _folds(result)]
    if isinstance(result, FitResult):
        lines += [_sample(result), *_standing(result), measurement_sentence(result)]
        if result.penalty:
            lines.append(f"A ridge penalty of {result.penalty:.3g} shrinks the weights.")
        if result.stopped_early:
            lines.append("The search stopped at the time limit; a longer one may find a better equation.")
    lines += [*inference_sentences(result), *guided_sentences(result)]
    if result.curve_name is not None:
        lines.append(f"The curve is {result.curve_name}: {curves()[result.curve_name].description}.")
    return [line for line in lines if line]


def shorter_equation(result: Result) -> Shorter | None:
    """The shortest of the equations that are much shorter than the chosen one and nearly as good."""
    if not isinstance(result, FitResult) or not _has_skill(result):
        return None
    score = result.cv_score
    least = score - _NEARLY_AS_GOOD * min(score, 1 - score)
    longest = _MUCH_SHORTER * _size(result.equation.terms)
    rivals = [
        result.equations[length]
        for length, scores in result.curve.items()
        if scores.score >= least
        # The score is that of the folds' own equations, so it must not come from larger terms.
        and 0 < np.median(list(map(_size, scores.fold_terms))) <= longest
        and 0 < _size(result.equations[length].terms) <= longest
    ]
    if not rivals:
        return None
    shortest = min(rivals, key=lambda equation: _size(equation.terms))
    scores = result.curve[shortest.n_terms]
    is_squared = result.loss == "squared"
    figure = f"R² {format_score(scores.r2)}" if is_squared else f"{format_score(scores.score)} of the loss explained"
    return Shorter(shortest, f"Much shorter and nearly as good ({figure})")


def is_one_of_many(result: FitResult) -> bool:
    """Whether few folds chose the terms, each counting by its effect."""
    effects = np.abs(result.effects)
    is_judged = math.isfinite(result.cv_r2) and not result.is_exact
    return is_judged and bool(np.dot(effects, result.stability) < _FEW_FOLDS * effects.sum())


def _size(terms: Sequence[Term]) -> int:
    return sum(term.size + 1 for term in terms)


def _has_skill(result: FitResult) -> bool:
    return result.cv_score > max(_LEAST_SKILL, result.cv_score_error)


def _scores(result: Result) -> str:
    scores = result.validation
    if not math.isfinite(scores.r2):
        return "The equation was not cross-validated."
    linear = result.linear_validation if isinstance(result, FitResult) else None
    if result.loss == "logistic":
        figures = "log loss {:.4f}, AUC {:.4f}, accuracy {:.1%}".format(*scores.classification)
        rival = " (a plain logistic model: {:.4f}, {:.4f}, {:.1%})".format(*linear.classification) if linear else ""
        return f"Cross-validated {figures}{rival}."
    if result.equation.exposure is not None:  # The exposure alone would give a high R².
        error = result.cv_score_error if isinstance(result, FitResult) else math.nan
        rival = f" (a linear model: {format_score(result.linear_cv_score)})" if isinstance(result, FitResult) else ""
        share = format_score(result.cv_score, error)
        return f"Cross-validated share of the deviance explained beyond a constant rate: {share}{rival}."
    rival = f" (a linear model: {format_score(linear.r2)})" if linear else ""
    errors = f"RMSE {format_size(scores.rmse)}, MAE {format_size(scores.mae)}"
    return f"Cross-validated R² {format_score(scores.r2, scores.r2_error)}{rival}, {errors}."


def _loss(result: Result) -> str:
    equation, meaning = result.equation, _MEANINGS[result.loss]
    if result.loss == "logistic":
        meaning = f"for the probability that {outcome(equation)}"
    elif result.loss == "poisson" and equation.exposure is not None:
        meaning = f"for counts in proportion to {TEXT.column(equation.exposure)}"
    elif result.sigma is not None:
        meaning = "with each error in units of its sigma"
    line = f"The loss is {'Poisson' if result.loss == 'poisson' else result.loss}, {meaning}."
    if result.loss == "squared" or equation.exposure is not None or not math.isfinite(result.cv_r2):
        return line
    if not isinstance(result, FitResult):
        return f"{line} Share of it explained: {format_score(result.cv_score)}."
    rival = format_score(result.linear_cv_score) if result.linear_cv_score > 0 else "none"
    share = format_score(result.cv_score, result.cv_score_error)
    return f"{line} Share of it explained: {share} (a linear model: {rival})."


def _discounts(result: Result) -> str:
    if not len(result.outliers):
        return ""
    is_one = len(result.outliers) == 1
    them, scores = "it" if is_one else "them", result.validation
    line = f"{count(len(result.outliers), 'row')} far from the rest {'was' if is_one else 'were'} discounted"
    if np.isnan(scores.actual[result.outliers]).all():
        return f"{line}; no fold tested {them}."
    without = format_score(scores.r2_without(result.outliers))
    return f"{line}: R² is {without} without {them}, and {format_score(scores.r2)} with {them}."


def _folds(result: Result) -> str:
    scores, rows = result.validation, count(result.n_rows, "row")
    if not math.isfinite(scores.r2):
        return f"{rows}."
    folds = count(scores.n_folds, "fold")
    is_row_by_row = scores.n_folds == np.isfinite(scores.actual).sum()
    division = {
        "shuffled": "each held out in turn" if is_row_by_row else f"in {folds}",
        "time": f"in {folds} in time order, each tested on what follows its training rows",
        "groups": f"in {folds} that hold out whole groups",
        "given": f"in the {folds} that you gave",
    }[result.fold_scheme]
    work = "repeats the search" if isinstance(result, (FitResult, GuidedResult)) else "fits the constants again"
    if isinstance(result, FitResult) and result.folds_reuse_form:
        work = "fits the constants again, since the form is too sure for a new search to move the score"
    line = f"{rows}, {division}; each fold {work}."
    if result.loss == "logistic" or result.equation.exposure is not None or is_row_by_row or len(result.outliers):
        return line
    return f"{line} Fold R²: median {format_score(scores.median_fold_r2)}, worst {format_score(scores.worst_fold_r2)}."


def _sample(result: Result) -> str:
    if result.n_searched_rows >= result.n_rows:
        return ""
    return f"The terms and scores come from a sample of {count(result.n_searched_rows, 'row')}, the weights from all."


def _standing(result: FitResult) -> list[str]:
    """Whether the equation is a law, an approximation or of no use, and whether its form is settled."""
    if result.equation.n_terms == 0:
        same = "value" if result.equation.exposure is None else "rate"
        return [f"The equation has no terms: it predicts the same {same} for every row."]
    if result.is_exact:
        return ["This is an exact law: it leaves only rounding."]
    if math.isfinite(result.cv_r2) and not _has_skill(result):
        return ["On rows it has not seen, this equation is not clearly better than the mean."]
    if result.is_law:
        return [
            "This looks like a law: it leaves only noise, and no other form that fits parts from it beyond the data."
        ]
    lines = ["This is an approximation, not a law: it may not hold beyond the data."]
    return lines + ["Few folds chose these terms, so the form is only one of many that fit as well."] * is_one_of_many(
        result
    )
