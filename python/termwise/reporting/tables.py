"""The tables of a summary, as cells of text."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..discovery.base import Result
from ..discovery.forms.result import FormResult
from ..discovery.result import FitResult
from ..equations.formula import with_short_lookups
from ..scoring.scores import CrossValidation
from ..terms.rendering import TEXT, printable
from ..terms.tree import Term
from .rows import Rows
from .wording import count, format_error, format_estimate, format_score, format_size

CONFIDENCE = 0.95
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
    error: float
    effect: float
    stability: float


def ranked_terms(result: FitResult) -> list[RankedTerm]:
    """The chosen equation's terms, largest effect first."""
    equation = result.equation
    labels = [str(with_short_lookups(equation, term)) for term in equation.terms]
    weights, errors = equation.weights.tolist(), result.weight_errors[1:]
    terms = map(RankedTerm, equation.terms, labels, weights, errors, result.effects, result.stability)
    return sorted(terms, key=lambda term: -abs(term.effect))


def sections(result: Result) -> list[Section]:
    """All the tables of a result that have rows."""
    found = [constants_section(result), outliers_section(result)]
    if isinstance(result, FitResult):
        found += [terms_section(result), curve_section(result)]
    return [section for section in found if section.rows]


def constants_section(result: Result) -> Section:
    """The constants that the user left free, and those inside the terms of a law."""
    names, title = {label: printable(label) for label in result.constants}, "Constants"
    remarks = dict.fromkeys(result.undetermined, " (not determined)")
    if isinstance(result, FitResult):
        title += " (the errors take the form as given)"
        names |= _inner_constants(result) if result.is_law and not result.is_exact else {}
    if isinstance(result, FormResult):
        remarks |= dict.fromkeys(result.at_bounds, " (at a bound)") | dict.fromkeys(result.fixed, " (fixed)")
    rows: list[tuple[str, ...]] = []
    values, errors, intervals = result.estimates, result.standard_errors, result.confidence_intervals(CONFIDENCE)
    for label, name in names.items():
        error = errors[label]
        ends = [format_estimate(end, error) for end in intervals[label]]
        interval = " to ".join(ends) if 0 < error < math.inf and label not in result.undetermined else ""
        remark = remarks.get(label, "")
        rows.append((format_estimate(values[label], error), format_error(error), interval, name + remark))
    return Section(title, ("value", "error", f"{CONFIDENCE:.0%} interval", "name"), rows)


def _inner_constants(result: FitResult) -> dict[str, str]:
    """The label of each constant inside a term, and the same with lookups by their short names."""
    endings = {f" in {term.term}": f" in {term.label}" for term in ranked_terms(result)}
    return {
        label: label.replace(ending, short)
        for ending, short in endings.items()
        for label in result.estimates
        if label.rstrip("'").endswith(ending)
    }


def terms_section(result: FitResult) -> Section:
    """The weight, effect and stability of each term."""
    rows: list[tuple[str, ...]] = [
        (f"{term.weight:.6g}", format_error(term.error), format_size(term.effect), f"{term.stability:.0%}", term.label)
        for term in ranked_terms(result)
    ]
    if rows and result.equation.intercept:
        rows.append((f"{result.equation.intercept:.6g}", format_error(result.weight_errors[0]), "", "", "(intercept)"))
    return Section(
        "Terms (error: takes the form as given; effect: how far the term moves the sum; folds: how many chose it)",
        ("weight", "error", "effect", "folds", "term"),
        rows,
    )


def outliers_section(result: Result) -> Section:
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


def left_out(result: Result) -> list[str]:
    """One line for each reason why rows or columns were not used."""
    columns: dict[str, list[str]] = {}
    for name, reason in result.left_out_columns.items():
        columns.setdefault(reason, []).append(TEXT.column(name))
    return [f"{count(number, 'row')}: {reason}" for reason, number in result.left_out_rows.items()] + [
        f"column{'s' * (len(names) > 1)} {', '.join(names)}: {reason}" for reason, names in columns.items()
    ]
