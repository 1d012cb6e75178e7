"""Matplotlib figures of a fit: which plots there are, and how they are laid out."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from ..discovery.base import Result
from ..discovery.result import FitResult
from ..support.extras import require
from . import diagnostics
from .drawing import set_title
from .fit_plot import FitPlot

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


_DIAGNOSTICS: dict[str, tuple[str, Callable[[Any, Axes], None]]] = {
    "curve": ("Error against length", diagnostics.curve),
    "predictions": ("Predicted against actual", diagnostics.predictions),
    "residuals": ("Residuals", diagnostics.residuals),
    "calibration": ("Calibration", diagnostics.calibration),
    "effects": ("Term effects", diagnostics.effects),
    "stability": ("Term stability", diagnostics.stability),
}
TITLES = {"fit": "The data and the equation", **{kind: title for kind, (title, _) in _DIAGNOSTICS.items()}}
BAR_KINDS = ("effects", "stability")
_SEARCH_KINDS = ("curve", *BAR_KINDS)
_PANEL_SIZE = (4.4, 3.6)
_BARS_WIDTH, _WHOLE_WIDTH = 9.0, 13.0


def plot(result: Result, kind: str = "all", ax: Axes | None = None) -> Figure:
    """Draw one of the kinds in `TITLES`, on `ax` if given, or "all" that suit the result."""
    if kind != "all" and kind not in TITLES:
        raise ValueError(f"unknown plot {kind!r}; the kinds are all, {', '.join(TITLES)}")
    if kind == "all" and ax is not None:
        raise ValueError(f"ax holds one plot; give it with one of the kinds {', '.join(TITLES)}")
    if kind == "calibration" and result.loss != "logistic":
        raise ValueError(f"a calibration plot needs a yes-or-no target, but the loss of this fit is {result.loss}")
    if kind in _SEARCH_KINDS and not isinstance(result, FitResult):
        raise ValueError(f"the plot {kind!r} is of a search for terms, and a given form has none")
    if ax is None:
        return draw(result, kind, require("matplotlib.pyplot", "plot").figure)
    if kind == "fit":
        FitPlot(result).draw_strongest(ax)
    else:
        _draw_diagnostic(result, kind, ax)
    return ax.figure.figure


def validation_kinds(result: Result) -> list[str]:
    """The plots of the out-of-fold predictions that suit the result."""
    kinds = ["calibration"] if result.loss == "logistic" else ["predictions", "residuals"]
    return ["curve", *kinds] if isinstance(result, FitResult) else kinds


def draw(result: Result, kind: str, new_figure: Callable[..., Figure]) -> Figure:
    """Draw one kind, or "all", on a figure of a size that suits it."""
    if kind == "all":
        return _draw_all(result, new_figure)
    if kind == "fit":
        fit = FitPlot(result)
        fit.draw(figure := new_figure(figsize=fit.size, layout="constrained"))
        return figure
    size = _PANEL_SIZE
    if kind in BAR_KINDS and isinstance(result, FitResult):
        size = _BARS_WIDTH, diagnostics.bars_height(result)
    figure = new_figure(figsize=size, layout="constrained")
    _draw_diagnostic(result, kind, figure.subplots())
    return figure


def _draw_all(result: Result, new_figure: Callable[..., Figure]) -> Figure:
    fit, kinds = FitPlot(result), validation_kinds(result)
    heights = [fit.size[1], _PANEL_SIZE[1]]
    if isinstance(result, FitResult):
        heights.append(diagnostics.bars_height(result))
    width = _WHOLE_WIDTH if isinstance(result, FitResult) else max(fit.size[0], _BARS_WIDTH)
    figure = new_figure(figsize=(width, sum(heights)), layout="constrained")
    top, middle, *bottom = figure.subfigures(len(heights), squeeze=False, height_ratios=heights)[:, 0]
    fit.draw(top)
    axes = list(middle.subplots(1, len(kinds), squeeze=False)[0])
    for part in bottom:
        axes += list(part.subplots(1, len(BAR_KINDS), sharey=True))
    for kind, ax in zip([*kinds, *BAR_KINDS], axes):
        _draw_diagnostic(result, kind, ax)
    return figure


def _draw_diagnostic(result: Result, kind: str, ax: Axes) -> None:
    title, painter = _DIAGNOSTICS[kind]
    painter(result, ax)
    set_title(ax, title)
