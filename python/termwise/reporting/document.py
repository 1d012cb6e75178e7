"""What a fit found, as plain data for scripts."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from ..discovery.base import Result
from ..discovery.forms.result import FormResult
from ..discovery.result import FitResult
from ..scoring.scores import CrossValidation
from .guided import guided_dict
from .rivals import rivals_dict
from .tables import CONFIDENCE, ranked_terms
from .verdict import is_one_of_many, shorter_equation
from .wording import finite

_MOST_COVARIANCES = 200  # constants; the matrix of more would swamp the document
_SCORES = (
    *("r2", "rmse", "mae", "score", "r2_error", "rmse_error"),
    *("median_fold_r2", "worst_fold_r2", "median_fold_rmse", "worst_fold_rmse"),
)


def summary_dict(result: Result) -> dict[str, Any]:
    """The result as JSON types. A figure that is undefined is None, and "model" is the content of the model file."""
    equation, validation = result.equation, result.validation
    intervals = result.confidence_intervals(CONFIDENCE)
    return {
        "target": equation.name,
        "equation": str(equation),
        "loss": result.loss,
        "cv_r2": finite(result.cv_r2),
        "cv_r2_error": finite(result.cv_r2_error),
        "cv_score": finite(result.cv_score),
        **(_of_search(result) if isinstance(result, FitResult) else {}),
        **(_of_form(result) if isinstance(result, FormResult) else {}),
        **guided_dict(result),
        "curve_name": result.curve_name,
        "constants": _all_finite(result.constants),
        "estimates": _all_finite(result.estimates),
        "standard_errors": _all_finite(result.standard_errors),
        "confidence_intervals": {label: list(map(finite, ends)) for label, ends in intervals.items()},
        "covariance": [list(map(finite, row)) for row in result.covariance.tolist()]
        if len(intervals) <= _MOST_COVARIANCES
        else None,
        "noise": result.noise,
        "log_likelihood": finite(result.log_likelihood),
        "aic": finite(result.aic),
        "undetermined": list(result.undetermined),
        "validation": {
            "n_folds": int(validation.n_folds),
            "fold_scheme": result.fold_scheme,
            **_scores(result.loss, validation),
        },
        "outliers": result.outliers.tolist(),
        "cv_r2_without_outliers": finite(validation.r2_without(result.outliers)),
        "n_rows": int(result.n_rows),
        "left_out_rows": dict(result.left_out_rows),
        "left_out_columns": dict(result.left_out_columns),
        "model": equation.to_dict(),
    }


def _of_search(result: FitResult) -> dict[str, Any]:
    equation, shorter = result.equation, shorter_equation(result)
    return {
        "cv_score_error": finite(result.cv_score_error),
        "linear_cv_r2": finite(result.linear_cv_r2),
        "linear_cv_score": finite(result.linear_cv_score),
        "linear_validation": _scores(result.loss, result.linear_validation),
        "is_law": bool(result.is_law),
        "is_exact": bool(result.is_exact),
        **rivals_dict(result),
        "description_length": finite(result.description_length),
        "folds_reuse_form": bool(result.folds_reuse_form),
        "is_one_of_many": is_one_of_many(result),
        "shorter_equation": str(shorter.equation) if shorter else None,
        "n_terms": equation.n_terms,
        "intercept": equation.intercept,
        "transform": equation.transform,
        "terms": [
            {"term": str(term), **_all_finite({"weight": weight, "error": error, "effect": effect, "stability": share})}
            for term, _, weight, error, effect, share in ranked_terms(result)
        ],
        "curve": [
            {"n_terms": int(size), **_scores(result.loss, scores), "equation": str(result.equations[size])}
            for size, scores in sorted(result.curve.items())
        ],
        "penalty": float(result.penalty),
        "stopped_early": bool(result.stopped_early),
        "n_searched_rows": result.n_searched_rows,
    }


def _of_form(result: FormResult) -> dict[str, Any]:
    return {
        "form": result.form,
        "r2": finite(result.r2),
        "chi_squared": finite(result.chi_squared),
        "chi_squared_p": finite(result.chi_squared_p),
        "degrees_of_freedom": result.degrees_of_freedom,
        "converged": bool(result.converged),
        "at_bounds": list(result.at_bounds),
        "fixed": list(result.fixed),
        "other_solutions": result.other_solutions,
    }


def _scores(loss: str, scores: CrossValidation) -> dict[str, float | None]:
    figures = {name: getattr(scores, name) for name in _SCORES}
    return _all_finite(figures | scores.classification._asdict() if loss == "logistic" else figures)


def _all_finite(figures: Mapping[str, float]) -> dict[str, float | None]:
    return {name: finite(value) for name, value in figures.items()}
