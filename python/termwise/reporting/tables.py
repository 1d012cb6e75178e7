"""The tables of a summary, as cells of text."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..discovery.base import Result
from ..discovery.forms.derived import Estimate
from ..discovery.forms.ratios import Ratios
from ..discovery.forms.result import FormResult
from ..discovery.result import FitResult
from ..equations.formula import with_short_lookups
from ..scoring.scores import CrossValidation
from ..terms.rendering import TEXT, printable
from ..terms.tree import Term
from .guided import guided_tables, tabulated_labels
from .rivals import has_rivals, rivals_rows
from .rows import Rows
from .wording import count, format_error, format_estimate, format_interval, format_score, format_size

CONFIDENCE = 0.95
_MOST_OUTLIERS = 10


@dataclass(frozen=True)
class Section:
    """A titled table. Every column but the last holds figures, and `marked` is the row to emphasise."""

    title: str
    header: tuple[str, ...]
    rows: list[tuple[str, ...]]
    marked: int | None = None


def aligned(section: Section) -> list[str]:
    """A table as lines of text."""
    rows = [section.header, *section.rows]
    widths = [max(map(len, column)) for column in zip(*rows)]
    return [section.title] + ["  ".join(["", *map(str.rjust, row[:-1], widths), row[-1]]).rstrip() for row in rows]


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
    found = [rivals_section(result), *guided_sections(result), constants_section(result), outliers_section(result)]
    if isinstance(result, FitResult):
        found += [terms_section(result), curve_section(result)]
    return [section for section in found if section.rows]


def rivals_section(result: Result) -> Section:
    """The forms that fit about as well as the chosen one, if there are any."""
    rows = rivals_rows(result) if isinstance(result, FitResult) and has_rivals(result) else []
    return Section("Rival forms", ("probability", "equation"), [*rows])


def guided_sections(result: Result) -> list[Section]:
    """The parts of a template, and the constants of each level."""
    return [Section(*table) for table in guided_tables(result)]


def constants_section(result: Result) -> Section:
    """The constants that the user left free, and those inside the terms of a law."""
    elsewhere = tabulated_labels(result)
    names, title = {label: printable(label) for label in result.constants if label not in elsewhere}, "Constants"
    remarks = dict.fromkeys(result.undetermined, " (not determined)")
    if isinstance(result, FitResult):
        title += " (the errors take the form as given)"
        names |= _inner_constants(result) if result.is_law and not result.is_exact else {}
    if isinstance(result, FormResult):
        remarks |= dict.fromkeys(result.at_bounds, " (at a bound)") | dict.fromkeys(result.fixed, " (fixed)")
    rows: list[tuple[str, ...]] = []
    values, errors = result.estimates, result.standard_errors
    intervals = result.confidence_intervals(CONFIDENCE) if names else {}
    for label, name in names.items():
        error = errors[label]
        low, high = intervals[label]
        # About a constant that runs off, only the profile's one finite end means anything.
        is_shown = 0 < error < math.inf and (label not in result.undetermined or math.isinf(low) != math.isinf(high))
        interval = format_interval(low, high, error) if is_shown else ""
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


def estimates_section(title: str, subject: str, estimates: Sequence[tuple[str | float, Estimate | str]]) -> Section:
    """Estimates by what they are of. A text in place of one says why there is none."""
    rows: list[tuple[str, ...]] = []
    level = CONFIDENCE
    for name, own in estimates:
        if isinstance(own, str):
            rows.append(("", "", "", printable(own)))
            continue
        error, level = own.standard_error, own.level
        figures = format_estimate(own.value, error), format_error(error), format_interval(own.low, own.high, error)
        rows.append((*figures, _level(name)))
    return Section(printable(title), ("value", "error", f"{100 * level:g}% interval", subject), rows)


def ratios_section(ratios: Ratios) -> Section:
    """Each ratio with its interval, and the change that it is for."""
    rows: list[tuple[str, ...]] = []
    for column, base, to, value, low, high, is_constant in ratios:
        change = f"per {to:g}" if base is None else f"{_level(to)} against {_level(base)}"
        error = abs(value - low) / 2
        cells = (
            (format_estimate(value, error), format_interval(low, high, error)) if math.isfinite(value) else ("n/a", "")
        )
        rows.append((*cells, f"{TEXT.column(column)}: {change}{' (at typical values)' * (not is_constant)}"))
    title = "Odds ratios" if ratios.kind == "odds ratio" else "Relativities"
    return Section(title, (ratios.kind, f"{100 * ratios.level:g}% interval", "change"), rows)


def _level(level: str | float) -> str:
    return printable(level) if isinstance(level, str) else f"{level:.6g}"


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
