"""The sentences that say how far to trust an equation."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from ..terms.rendering import TEXT
from ..terms.tree import Term
from .wording import count, format_score, format_size, outcome

if TYPE_CHECKING:
    from ..discovery.result import FitResult
    from ..equations.equation import Equation
    from ..scoring.scores import CrossValidation

_LEAST_SKILL = 0.02  # a smaller share of the loss is of no use, however certain
_FEW_FOLDS = 0.5  # below this share, most folds did without a term
_MUCH_SHORTER = 0.6  # of the chosen equation's nodes
_NEARLY_AS_GOOD = 0.1  # more of the loss left, which is about 5% more error; and less of it explained

_MEANINGS = {
    "squared": "which takes the noise to be of one size",
    "relative": "which takes the noise to grow with the value",
    "robust": "which gives gross errors little or no weight",
    "logistic": "for a yes-or-no outcome",
    "poisson": "for counts",
}


def verdict(result: FitResult) -> list[str]:
    """The scores, how they were measured, and what else a reader should know before using the equation."""
    lines = [_scores(result), _loss(result), _discounts(result), _folds(result), _sample(result), *_standing(result)]
    if result.penalty:
        lines.append(f"A ridge penalty of {result.penalty:.3g} shrinks the weights.")
    if result.stopped_early:
        lines.append("The search stopped at the time limit; a longer one may find a better equation.")
    return [line for line in lines if line]


def shorter_equation(result: FitResult) -> Equation | None:
    """The shortest of the equations that are much shorter than the chosen one and nearly as good."""
    score = result.cv_score
    least = score - _NEARLY_AS_GOOD * min(score, 1 - score)
    longest = _MUCH_SHORTER * _size(result.equation.terms)
    rivals = [
        equation
        for length, equation in result.equations.items()
        if 0 < _size(equation.terms) <= longest
        and result.curve[length].score >= least
        # The score is that of the folds' own equations, so it must not come from larger terms.
        and np.median(list(map(_size, result.curve[length].fold_terms))) <= longest
    ]
    return min(rivals, key=lambda equation: _size(equation.terms)) if rivals and _has_skill(result) else None


def is_one_of_many(result: FitResult) -> bool:
    """Whether few folds chose the terms, each counting by its effect."""
    effects = np.abs(result.effects)
    is_judged = math.isfinite(result.cv_r2) and not result.is_exact
    return is_judged and bool(np.dot(effects, result.stability) < _FEW_FOLDS * effects.sum())


def headline(result: FitResult, scores: CrossValidation) -> str:
    """The one figure by which to compare equations under the result's loss."""
    if result.loss == "squared":
        return f"R² {format_score(scores.r2)}"
    return f"{format_score(scores.score)} of the loss explained"


def _size(terms: Sequence[Term]) -> int:
    return sum(term.size + 1 for term in terms)


def _has_skill(result: FitResult) -> bool:
    return result.cv_score > max(_LEAST_SKILL, result.cv_score_error)


def _beside(rival: str, figures: str, result: FitResult) -> str:
    return f" ({rival}: {figures})" if math.isfinite(result.linear_cv_r2) else ""


def _scores(result: FitResult) -> str:
    scores = result.validation
    if not math.isfinite(scores.r2):
        return "The equation was not cross-validated."
    if result.loss == "logistic":
        own, plain = scores.classification, result.linear_validation.classification
        rival = _beside(
            "a plain logistic model", f"{plain.log_loss:.4f}, {plain.auc:.4f}, {plain.accuracy:.1%}", result
        )
        return f"Cross-validated log loss {own.log_loss:.4f}, AUC {own.auc:.4f}, accuracy {own.accuracy:.1%}{rival}."
    return (
        f"Cross-validated R² {format_score(scores.r2, scores.r2_error)}"
        f"{_beside('a linear model', format_score(result.linear_cv_r2), result)}, "
        f"RMSE {format_size(scores.rmse)}, MAE {format_size(scores.mae)}."
    )


def _loss(result: FitResult) -> str:
    equation, meaning = result.equation, _MEANINGS[result.loss]
    if result.loss == "logistic":
        meaning = f"for the probability that {outcome(equation)}"
    elif equation.exposure is not None:
        meaning += f" in proportion to {TEXT.column(equation.exposure)}"
    line = f"The loss is {'Poisson' if result.loss == 'poisson' else result.loss}, {meaning}."
    if result.loss == "squared" or not math.isfinite(result.cv_r2):
        return line
    rival = _beside("a linear model", format_score(result.linear_cv_score), result)
    return f"{line} Share of it explained: {format_score(result.cv_score, result.cv_score_error)}{rival}."


def _discounts(result: FitResult) -> str:
    if not len(result.outliers):
        return ""
    is_one = len(result.outliers) == 1
    them, scores = "it" if is_one else "them", result.validation
    line = f"{count(len(result.outliers), 'row')} far from the rest {'was' if is_one else 'were'} discounted"
    if np.isnan(scores.actual[result.outliers]).all():
        return f"{line}; no fold tested {them}."
    without = format_score(scores.r2_without(result.outliers))
    return f"{line}: R² is {without} without {them}, and {format_score(scores.r2)} with {them}."


def _folds(result: FitResult) -> str:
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
    line = f"{rows}, {division}; each fold repeats the search."
    if result.loss == "logistic" or is_row_by_row:
        return line
    return f"{line} Fold R²: median {format_score(scores.median_fold_r2)}, worst {format_score(scores.worst_fold_r2)}."


def _sample(result: FitResult) -> str:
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
    approximation = "This is an approximation, not a law: it may not hold beyond the data."
    if is_one_of_many(result):
        return [
            "What the equation leaves is small and shows no pattern." if result.is_law else approximation,
            "Few folds chose these terms, so the form is only one of many that fit as well.",
        ]
    return ["This looks like a law: what it leaves is small and shows no pattern." if result.is_law else approximation]
