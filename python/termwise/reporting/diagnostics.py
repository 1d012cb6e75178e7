"""Plots of the validation and of the terms, each on one pair of axes."""

from __future__ import annotations

import textwrap
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from ..discovery.base import Result
from ..discovery.result import FitResult
from ..support.arrays import Floats, Mask
from .drawing import AS_TEXT, BLUE, GREY, ORANGE, column_label, label_axes, scatter, set_axis
from .profiles import bin_means, equal_bins
from .rows import Rows
from .scales import Scale
from .tables import ranked_terms
from .wording import count, format_size

if TYPE_CHECKING:
    from matplotlib.axes import Axes


_LABEL_WIDTH, _LABEL_LINES = 52, 3
_MARGIN = 0.05


def curve(result: FitResult, ax: Axes) -> None:
    """The out-of-fold error at each length, under the loss in use."""
    sizes, scores = zip(*sorted(result.curve.items()))
    is_squared = result.loss == "squared"
    errors = np.array([cv.rmse if is_squared else 1 - cv.score for cv in scores])
    errors[~np.isfinite(errors)] = np.nan
    if is_squared:
        spread = np.array([cv.rmse_error for cv in scores])
        ax.fill_between(sizes, np.maximum(errors - spread, 0), errors + spread, color=BLUE, alpha=0.15, linewidth=0)
    ax.plot(sizes, errors, "o-", color=BLUE, markersize=4)
    chosen = result.equation.n_terms
    error = errors[sizes.index(chosen)]
    ax.plot([chosen], [error], "o", color=ORANGE, markersize=9, label=f"chosen: {count(chosen, 'term')}")
    # One wild fold at a needless length must not flatten the rest of the curve.
    ceiling = 3 * np.fmax(errors[0], error)
    ax.set_ylim(0, ceiling if (errors > ceiling).any() else None)
    ax.locator_params(axis="x", integer=True, min_n_ticks=1, nbins=7)
    label_axes(ax, "number of terms", "out-of-fold RMSE" if is_squared else "share of the loss left")
    _legend(ax)


def predictions(result: Result, ax: Axes) -> None:
    """Out-of-fold predictions against the target."""
    actual, predicted, discounted = _held_out(result)
    scale = Scale.of_target(actual[~discounted], result.loss)
    limits = scale.span(np.concatenate([actual[~discounted], predicted[~discounted]]), _MARGIN)
    set_axis(ax, "x", scale, limits)
    set_axis(ax, "y", scale, limits)
    ax.plot(limits, limits, color=GREY, linewidth=1)
    scatter(ax, actual, predicted, discounted)
    label_axes(ax, f"actual {column_label(result.equation.name)}", "predicted out of fold")
    _legend(ax)


def residuals(result: Result, ax: Axes) -> None:
    """Out-of-fold errors against the predictions; under the relative loss, as shares of them."""
    actual, predicted, discounted = _held_out(result)
    is_relative = result.loss == "relative" and bool((predicted[~discounted] > 0).all())
    with np.errstate(all="ignore"):
        errors = actual / predicted - 1 if is_relative else actual - predicted
    scale = Scale.of_target(predicted[~discounted], result.loss)
    set_axis(ax, "x", scale, scale.span(predicted[~discounted], _MARGIN))
    set_axis(ax, "y", Scale(), Scale().span(np.append(errors[~discounted], 0), _MARGIN))
    ax.axhline(0, color=GREY, linewidth=1)
    scatter(ax, predicted, errors, discounted)
    measure = "actual / predicted − 1" if is_relative else "actual − predicted"
    label_axes(ax, f"predicted {column_label(result.equation.name)}", measure)
    _legend(ax)


def calibration(result: Result, ax: Axes) -> None:
    """How often the outcome was yes among rows of like out-of-fold probability, with one standard error."""
    rows, scores = Rows(result), result.validation
    predicted = scores.predictions[rows.positions]
    tested = np.isfinite(predicted)
    predicted, weights = predicted[tested], rows.weights[tested]
    bins = equal_bins(predicted)
    expected, observed = bin_means(bins, predicted, weights), bin_means(bins, rows.actual[tested], weights)
    sizes = np.bincount(bins, weights if result.sample.has_whole_weights() else None)
    errors = np.sqrt(expected * (1 - expected) / sizes[sizes > 0])
    limits = Scale().span(np.concatenate([[0], expected, observed + errors]).clip(0, 1), _MARGIN)
    set_axis(ax, "x", Scale(), limits)
    set_axis(ax, "y", Scale(), limits)
    ax.plot(limits, limits, color=GREY, linewidth=1)
    ax.errorbar(expected, observed, errors, fmt="o", color=BLUE, markersize=4, linewidth=1)
    label_axes(ax, "probability predicted out of fold", "share observed")


def effects(result: FitResult, ax: Axes) -> None:
    """How far each term moves the sum."""
    sizes = [abs(term.effect) for term in ranked_terms(result)]
    _bars(result, ax, sizes, list(map(format_size, sizes)))
    ax.locator_params(axis="x", nbins=4)
    label_axes(ax, "span of weight × term, 1st to 99th percentile")


def stability(result: FitResult, ax: Axes) -> None:
    """How many folds chose each term."""
    shares = [term.stability for term in ranked_terms(result)]
    _bars(result, ax, shares, [f"{share:.0%}" for share in shares])
    ax.set_xlim(0, 1.14)
    ax.set_xticks([0, 0.25, 0.5, 0.75, 1], ["0%", "25%", "50%", "75%", "100%"])
    label_axes(ax, "share of folds that chose the term")


def bars_height(result: FitResult) -> float:
    """The inches that a bar for each term needs."""
    labels = _term_labels(result)
    lines = max((label.count("\n") + 1 for label in labels), default=1)
    return 1.1 + max(len(labels), 1) * (0.12 + 0.15 * lines)


def _held_out(result: Result) -> tuple[Floats, Floats, Mask]:
    """The target and its prediction on the rows that were tested, and which of them were discounted."""
    actual, predicted = result.validation.actual, result.validation.predictions
    rows = np.flatnonzero(np.isfinite(predicted))
    return actual[rows], predicted[rows], np.isin(rows, result.outliers)


def _legend(ax: Axes) -> None:
    if ax.get_legend_handles_labels()[0]:
        ax.legend(loc="best", fontsize=9)


def _term_labels(result: FitResult) -> list[str]:
    return [
        textwrap.fill(term.label, _LABEL_WIDTH, max_lines=_LABEL_LINES, placeholder=" …")
        for term in ranked_terms(result)
    ]


def _bars(result: FitResult, ax: Axes, values: Sequence[float], texts: Sequence[str]) -> None:
    positions = range(len(values))
    ax.set_yticks(positions, _term_labels(result), fontsize=9, **AS_TEXT)
    ax.tick_params(axis="y", length=0)
    if not values:
        ax.text(0.5, 0.5, "the equation has no terms", transform=ax.transAxes, ha="center", color=GREY)
        return
    ax.bar_label(ax.barh(positions, values, height=0.65, color=BLUE), list(texts), padding=3, fontsize=9)
    ax.set_ylim(len(values) - 0.4, -0.6)
    ax.margins(x=0.14)
