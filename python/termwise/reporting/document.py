"""What a fit found, as plain data for scripts."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from .tables import ranked_terms
from .verdict import is_one_of_many, shorter_equation

if TYPE_CHECKING:
    from ..discovery.result import FitResult
    from ..scoring.scores import CrossValidation

_SCORES = (
    *("r2", "rmse", "mae", "score", "r2_error", "rmse_error"),
    *("median_fold_r2", "worst_fold_r2", "median_fold_rmse", "worst_fold_rmse"),
)


def summary_dict(result: FitResult) -> dict[str, Any]:
    """The result as JSON types. A figure that is undefined is None, and "model" is the content of the model file."""
    equation, validation = result.equation, result.validation
    return {
        "target": equation.name,
        "equation": str(equation),
        "loss": result.loss,
        "cv_r2": _finite(result.cv_r2),
        "cv_r2_error": _finite(result.cv_r2_error),
        "linear_cv_r2": _finite(result.linear_cv_r2),
        "cv_score": _finite(result.cv_score),
        "cv_score_error": _finite(result.cv_score_error),
        "linear_cv_score": _finite(result.linear_cv_score),
        "is_law": bool(result.is_law),
        "is_exact": bool(result.is_exact),
        "is_one_of_many": is_one_of_many(result),
        "shorter_equation": _text(shorter_equation(result)),
        "n_terms": equation.n_terms,
        "intercept": equation.intercept,
        "transform": equation.transform,
        "terms": [
            {"term": str(term), "weight": weight, "effect": _finite(effect), "stability": _finite(share)}
            for term, _, weight, effect, share in ranked_terms(result)
        ],
        "constants": _all_finite(result.constants),
        "validation": {
            "n_folds": int(validation.n_folds),
            "fold_scheme": result.fold_scheme,
            **_scores(result.loss, validation),
        },
        "linear_validation": _scores(result.loss, result.linear_validation),
        "curve": [
            {"n_terms": int(size), **_scores(result.loss, scores), "equation": _text(result.equations.get(size))}
            for size, scores in sorted(result.curve.items())
        ],
        "outliers": result.outliers.tolist(),
        "cv_r2_without_outliers": _finite(validation.r2_without(result.outliers)),
        "penalty": float(result.penalty),
        "stopped_early": bool(result.stopped_early),
        "n_rows": int(result.n_rows),
        "n_searched_rows": result.n_searched_rows,
        "left_out_rows": dict(result.left_out_rows),
        "left_out_columns": dict(result.left_out_columns),
        "model": equation.to_dict(),
    }


def _scores(loss: str, scores: CrossValidation) -> dict[str, float | None]:
    figures = {name: getattr(scores, name) for name in _SCORES}
    return _all_finite(figures | scores.classification._asdict() if loss == "logistic" else figures)


def _all_finite(figures: Mapping[str, float]) -> dict[str, float | None]:
    return {name: _finite(value) for name, value in figures.items()}


def _finite(value: float) -> float | None:
    return float(value) if math.isfinite(value) else None


def _text(value: object) -> str | None:
    return None if value is None else str(value)
