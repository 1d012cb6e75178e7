"""The tables of a summary, as cells of text."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from ..equations.formula import with_short_lookups
from ..terms.rendering import TEXT
from ..terms.tree import Term
from .rows import Rows
from .wording import count, format_score, format_size

if TYPE_CHECKING:
    from ..discovery.result import FitResult
    from ..scoring.scores import CrossValidation

_MOST_OUTLIERS = 10


@dataclass(frozen=True)
class Section:
    """A titled table. Every column but the last holds figures, and `marked` is the row to emphasise."""

    title: str
    header: tuple[str, ...]
    rows: list[tuple[str, ...]]
    marked: int | None = None


class RankedTerm(NamedTuple):
    """A term and its figures. In `label`, a lookup has the short name under which the equation prints it."""

    term: Term
    label: str
    weight: float
    effect: float
    stability: float


def ranked_terms(result: FitResult) -> list[RankedTerm]:
    """The chosen equation's terms, largest effect first."""
    equation = result.equation
    labels = [str(with_short_lookups(equation, term)) for term in equation.terms]
    terms = map(RankedTerm, equation.terms, labels, equation.weights.tolist(), result.effects, result.stability)
    return sorted(terms, key=lambda term: -abs(term.effect))


def constants_section(result: FitResult) -> Section:
    """The constants that the user left free."""
    rows: list[tuple[str, ...]] = [(f"{value:.6g}", name) for name, value in result.constants.items()]
    return Section("Your constants", ("value", "name"), rows)


def terms_section(result: FitResult) -> Section:
    """The effect and stability of each term."""
    return Section(
        "Terms (effect: how far the term moves the sum over the data; folds: how many chose it)",
        ("effect", "folds", "term"),
        [(format_size(term.effect), f"{term.stability:.0%}", term.label) for term in ranked_terms(result)],
    )


def outliers_section(result: FitResult) -> Section:
    """The rows that the fit discounted, with their values where the sample holds them."""
    shown, sample = result.outliers[:_MOST_OUTLIERS], Rows(result)
    rows: list[tuple[str, ...]] = []
    for position in shown.tolist():
        cells = ["", ""]
        for at in np.flatnonzero(sample.positions == position):
            cells = [f"{sample.actual[at]:.6g}", format_size(sample.predicted[at])]
        rows.append((str(position), *cells, ""))
    if others := len(result.outliers) - len(shown):
        rows.append(("...", "", "", f"and {others:,} more"))
    return Section("Discounted rows (the first row of data is 0)", ("row", "actual", "equation", ""), rows)


def curve_section(result: FitResult) -> Section:
    """The validation error at each length."""
    curve, chosen = sorted(result.curve.items()), result.equation.n_terms
    return Section(
        "Cross-validated error at each length",
        ("terms", *_figures(result.loss, result.validation), ""),
        [(str(size), *_figures(result.loss, cv).values(), "<- chosen" * (size == chosen)) for size, cv in curve],
        next((row for row, (size, _) in enumerate(curve) if size == chosen), None),
    )


def _figures(loss: str, scores: CrossValidation) -> dict[str, str]:
    if loss == "logistic":
        figures = {"log loss": format_score(scores.classification.log_loss), "AUC": f"{scores.classification.auc:.4f}"}
    else:
        figures = {"RMSE": format_size(scores.rmse), "R²": format_score(scores.r2)}
    return figures if loss == "squared" else {**figures, "loss explained": format_score(scores.score)}


def left_out(result: FitResult) -> list[str]:
    """One line for each reason why rows or columns were not used."""
    columns: dict[str, list[str]] = {}
    for name, reason in result.left_out_columns.items():
        columns.setdefault(reason, []).append(TEXT.column(name))
    return [f"{count(number, 'row')}: {reason}" for reason, number in result.left_out_rows.items()] + [
        f"column{'s' * (len(names) > 1)} {', '.join(names)}: {reason}" for reason, names in columns.items()
    ]
