"""Matplotlib plots of a fit."""

from __future__ import annotations

import textwrap
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

import numpy as np

from ..support.arrays import Floats
from ..support.extras import require
from ..terms.rendering import TEXT
from .summary import count, format_r2, format_size, ranked_terms

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

    from ..discovery.result import FitResult

_BLUE, _ORANGE, _GREY = "#2f6690", "#d1622b", "#8a8f98"
_MAX_POINTS = 5000
_LABEL_WIDTH = 52
_LABEL_LINES = 3
_BAR_KINDS = ("effects", "stability")


def plot(result: FitResult, kind: str = "all", ax: Axes | None = None) -> Figure:
    """Draw one of "curve", "predictions", "residuals", "effects" and "stability", on `ax` if given, or "all"."""
    if kind != "all" and kind not in KINDS:
        raise ValueError(f"unknown plot {kind!r}; the kinds are all, {', '.join(KINDS)}")
    if kind == "all" and ax is not None:
        raise ValueError(f"ax holds one plot; give it with one of the kinds {', '.join(KINDS)}")
    if ax is not None:
        draw(result, kind, ax)
        return ax.figure.figure
    size = figure_size(result, kind)
    figure: Figure = require("matplotlib.pyplot", "plot").figure(figsize=size, layout="constrained")
    if kind == "all":
        heights = [figure_size(result, name)[1] for name in ("curve", "effects")]
        top, bottom = figure.subfigures(2, squeeze=False, height_ratios=heights)[:, 0]
        for name, axes in zip(KINDS, [*top.subplots(1, 3), *bottom.subplots(1, 2, sharey=True)]):
            draw(result, name, axes)
    else:
        draw(result, kind, figure.subplots())
    return figure


def figure_size(result: FitResult, kind: str) -> tuple[float, float]:
    """Inches that suit one plot. Bar charts grow with the number of terms and the length of their names."""
    if kind == "all":
        return 13.0, figure_size(result, "curve")[1] + figure_size(result, "effects")[1]
    if kind not in _BAR_KINDS:
        return 4.4, 3.6
    labels = _term_labels(result)
    lines = max((label.count("\n") + 1 for label in labels), default=1)
    return 9.0, 1.1 + max(len(labels), 1) * (0.12 + 0.15 * lines)


def draw(result: FitResult, kind: str, ax: Axes) -> None:
    """Draw one plot on `ax`."""
    title, painter = KINDS[kind]
    painter(result, ax)
    ax.set_title(title, loc="left", fontsize=11)
    ax.spines[["top", "right"]].set_visible(False)


def _label_axes(ax: Axes, x: str, y: str = "") -> None:
    """Names come from the user's table, so a dollar sign in them must not start mathematics."""
    ax.set_xlabel(x, parse_math=False, usetex=False)
    ax.set_ylabel(y, parse_math=False, usetex=False)


def _target(result: FitResult) -> str:
    name = TEXT.column(result.equation.name)
    return name if len(name) <= 28 else name[:27] + "…"


def _curve(result: FitResult, ax: Axes) -> None:
    sizes = sorted(result.curve)
    rmse = np.array([result.curve[size].rmse for size in sizes])
    error = np.array([result.curve[size].rmse_error for size in sizes])
    rmse[~np.isfinite(rmse)] = np.nan
    ax.fill_between(sizes, np.maximum(rmse - error, 0), rmse + error, color=_BLUE, alpha=0.15, linewidth=0)
    ax.plot(sizes, rmse, "o-", color=_BLUE, markersize=4)
    chosen, chosen_rmse = result.equation.n_terms, result.validation.rmse
    ax.plot([chosen], [chosen_rmse], "o", color=_ORANGE, markersize=9, label=f"chosen: {count(chosen, 'term')}")
    # One wild fold at a needless length must not flatten the rest of the curve.
    ceiling = 3 * np.fmax(rmse[0], chosen_rmse)
    ax.set_ylim(0, ceiling if (rmse > ceiling).any() else None)
    ax.xaxis.get_major_locator().set_params(integer=True, min_n_ticks=1)  # type: ignore[call-arg]
    ax.legend(frameon=False)
    _label_axes(ax, "number of terms", "out-of-fold RMSE")


def _points(result: FitResult) -> tuple[Floats, Floats]:
    """Actual and predicted values; of many rows, a fixed random sample."""
    actual, predicted = result.validation.actual, result.validation.predictions
    rows = np.flatnonzero(np.isfinite(predicted))
    if len(rows) > _MAX_POINTS:
        rows = np.random.default_rng(0).choice(rows, _MAX_POINTS, replace=False)
    return actual[rows], predicted[rows]


def _scatter(ax: Axes, x: Floats, y: Floats) -> None:
    many = len(x) > 1000
    ax.scatter(x, y, s=6 if many else 16, color=_BLUE, alpha=0.3 if many else 0.6, linewidths=0, rasterized=many)


def _predictions(result: FitResult, ax: Axes) -> None:
    actual, predicted = _points(result)
    ends = [actual.min(), actual.max()]
    ax.plot(ends, ends, color=_GREY, linewidth=1)
    _scatter(ax, actual, predicted)
    ax.text(0.04, 0.96, f"R² {format_r2(result.cv_r2)}", transform=ax.transAxes, va="top")
    _label_axes(ax, f"actual {_target(result)}", "predicted out of fold")


def _residuals(result: FitResult, ax: Axes) -> None:
    actual, predicted = _points(result)
    ax.axhline(0, color=_GREY, linewidth=1)
    _scatter(ax, predicted, actual - predicted)
    _label_axes(ax, f"predicted {_target(result)}", "actual − predicted")


def _term_labels(result: FitResult) -> list[str]:
    return [
        textwrap.fill(term, _LABEL_WIDTH, max_lines=_LABEL_LINES, placeholder=" …") for term, *_ in ranked_terms(result)
    ]


def _bars(result: FitResult, ax: Axes, values: Sequence[float], texts: Sequence[str]) -> None:
    positions = range(len(values))
    ax.set_yticks(positions, _term_labels(result), parse_math=False, usetex=False, fontsize=9)
    ax.tick_params(axis="y", length=0)
    if not values:
        ax.text(0.5, 0.5, "the equation has no terms", transform=ax.transAxes, ha="center", color=_GREY)
        return
    ax.bar_label(ax.barh(positions, values, height=0.65, color=_BLUE), list(texts), padding=3, fontsize=9)
    ax.set_ylim(len(values) - 0.4, -0.6)
    ax.margins(x=0.14)


def _effects(result: FitResult, ax: Axes) -> None:
    effects = [abs(effect) for _, _, effect, _ in ranked_terms(result)]
    _bars(result, ax, effects, list(map(format_size, effects)))
    _label_axes(ax, "span of weight × term, 1st to 99th percentile")


def _stability(result: FitResult, ax: Axes) -> None:
    shares = [share for *_, share in ranked_terms(result)]
    _bars(result, ax, shares, [f"{share:.0%}" for share in shares])
    ax.set_xlim(0, 1.14)
    ax.set_xticks([0, 0.25, 0.5, 0.75, 1], ["0%", "25%", "50%", "75%", "100%"])
    _label_axes(ax, "share of folds that chose the term")


KINDS: dict[str, tuple[str, Callable[[FitResult, Axes], None]]] = {
    "curve": ("Error against length", _curve),
    "predictions": ("Predicted against actual", _predictions),
    "residuals": ("Residuals", _residuals),
    "effects": ("Term effects", _effects),
    "stability": ("Term stability", _stability),
}
