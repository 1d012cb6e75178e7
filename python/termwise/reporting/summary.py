"""What a fit found, as sentences and tables: plain text for a terminal, and plain data for scripts."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from ..terms.rendering import TEXT

if TYPE_CHECKING:
    from ..discovery.result import FitResult
    from ..scoring.scores import CrossValidation

_SCORES = ("r2", "rmse", "mae", "rmse_error", "median_fold_r2", "worst_fold_r2", "median_fold_rmse", "worst_fold_rmse")
_NO_SKILL = 0.05


@dataclass(frozen=True)
class Section:
    """A titled table. Every column but the last holds figures, and `marked` is the row to emphasise."""

    title: str
    header: tuple[str, ...]
    rows: list[tuple[str, ...]]
    marked: int | None = None


def count(number: int, noun: str) -> str:
    """A number with its noun, such as "1 term" or "1,200 rows"."""
    return f"{number:,} {noun}{'s' * (number != 1)}"


def format_r2(value: float) -> str:
    """R² with enough digits to tell a close fit from an exact one."""
    if not math.isfinite(value):
        return "n/a"
    if value <= -100:
        return f"{value:.3g}"
    return f"{value:.6f}" if value > 0.9999 else f"{round(value, 4) + 0.0:.4f}"


def format_size(value: float) -> str:
    """An error or an effect, in the target's units."""
    if not math.isfinite(value):
        return "n/a"
    return f"{value:,.0f}" if 1e3 <= abs(value) < 1e9 else f"{value:#.4g}"


def ranked_terms(result: FitResult) -> list[tuple[str, float, float, float]]:
    """Each term's text, weight, effect and stability, largest effect first."""
    equation = result.equation
    terms = zip(map(str, equation.terms), equation.weights.tolist(), result.effects, result.stability)
    return sorted(terms, key=lambda term: -abs(term[2]))


def verdict(result: FitResult) -> list[str]:
    """The sentences that say how far to trust the equation."""
    scores = result.validation
    lines = [
        f"Cross-validated R² {format_r2(scores.r2)} (a linear model: {format_r2(result.linear_cv_r2)}), "
        f"RMSE {format_size(scores.rmse)}, MAE {format_size(scores.mae)}.",
        f"{count(result.n_rows, 'row')}, {count(scores.n_folds, 'fold')}, the terms searched again in every fold.",
    ]
    if math.isfinite(scores.median_fold_r2):
        lines[1] += f" Fold R²: median {format_r2(scores.median_fold_r2)}, worst {format_r2(scores.worst_fold_r2)}."
    if result.n_searched_rows < result.n_rows:
        lines.append(
            f"The terms and scores come from a sample of {count(result.n_searched_rows, 'row')}, the weights from all."
        )
    if result.equation.n_terms == 0:
        lines.append("The equation has no terms: it predicts the same value for every row.")
    elif not scores.r2 > _NO_SKILL:
        lines.append("On rows it has not seen, this equation is little or no better than the mean.")
    if result.stopped_early:
        lines.append("The search stopped at the time limit; a longer one may find a better equation.")
    return lines


def terms_section(result: FitResult) -> Section:
    """The effect and stability of each term."""
    return Section(
        "Terms (effect: how far the term moves the sum over the data; folds: how many chose it)",
        ("effect", "folds", "term"),
        [(format_size(effect), f"{share:.0%}", term) for term, _, effect, share in ranked_terms(result)],
    )


def curve_section(result: FitResult) -> Section:
    """The validation error at each length."""
    curve, chosen = sorted(result.curve.items()), result.equation.n_terms
    return Section(
        "Cross-validated error at each length",
        ("terms", "RMSE", "R²", ""),
        [(str(size), format_size(cv.rmse), format_r2(cv.r2), "<- chosen" * (size == chosen)) for size, cv in curve],
        next((row for row, (size, _) in enumerate(curve) if size == chosen), None),
    )


def left_out(result: FitResult) -> list[str]:
    """One line for each reason why rows or columns were not used."""
    columns: dict[str, list[str]] = {}
    for name, reason in result.left_out_columns.items():
        columns.setdefault(reason, []).append(TEXT.column(name))
    return [f"{count(number, 'row')}: {reason}" for reason, number in result.left_out_rows.items()] + [
        f"column{'s' * (len(names) > 1)} {', '.join(names)}: {reason}" for reason, names in columns.items()
    ]


def summary_text(result: FitResult) -> str:
    """The equation, its scores, its terms, the error at each length, and what was left out."""
    blocks = [[str(result.equation)], verdict(result)]
    blocks += [_aligned(section) for section in (terms_section(result), curve_section(result)) if section.rows]
    if lines := left_out(result):
        blocks.append(["Left out", *(f"  {line}" for line in lines)])
    return "\n\n".join("\n".join(block) for block in blocks)


def _aligned(section: Section) -> list[str]:
    rows = [section.header, *section.rows]
    widths = [max(map(len, column)) for column in zip(*rows)]
    return [section.title] + ["  ".join(["", *map(str.rjust, row[:-1], widths), row[-1]]).rstrip() for row in rows]


def summary_dict(result: FitResult) -> dict[str, Any]:
    """The result as JSON types. A score that is undefined is None, and "model" is the content of the model file."""
    equation = result.equation
    return {
        "target": equation.name,
        "equation": str(equation),
        "cv_r2": _finite(result.cv_r2),
        "linear_cv_r2": _finite(result.linear_cv_r2),
        "n_terms": equation.n_terms,
        "intercept": equation.intercept,
        "transform": equation.transform,
        "terms": [
            {"term": term, "weight": weight, "effect": _finite(effect), "stability": _finite(share)}
            for term, weight, effect, share in ranked_terms(result)
        ],
        "validation": {"n_folds": int(result.validation.n_folds), **_scores(result.validation)},
        "curve": [
            {"n_terms": int(size), **_scores(scores), "equation": _text(result.equations.get(size))}
            for size, scores in sorted(result.curve.items())
        ],
        "penalty": float(result.penalty),
        "stopped_early": bool(result.stopped_early),
        "n_rows": int(result.n_rows),
        "left_out_rows": dict(result.left_out_rows),
        "left_out_columns": dict(result.left_out_columns),
        "model": equation.to_dict(),
    }


def _scores(scores: CrossValidation) -> dict[str, float | None]:
    return {name: _finite(getattr(scores, name)) for name in _SCORES}


def _finite(value: float) -> float | None:
    return float(value) if math.isfinite(value) else None


def _text(value: object) -> str | None:
    return None if value is None else str(value)
