"""Matplotlib figures of a fit: which plots there are, and how they are laid out."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from ..support.extras import require
from . import diagnostics
from .drawing import set_title
from .fit_plot import FitPlot

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

    from ..discovery.result import FitResult

_DIAGNOSTICS: dict[str, tuple[str, Callable[[FitResult, Axes], None]]] = {
    "curve": ("Error against length", diagnostics.curve),
    "predictions": ("Predicted against actual", diagnostics.predictions),
    "residuals": ("Residuals", diagnostics.residuals),
    "calibration": ("Calibration", diagnostics.calibration),
    "effects": ("Term effects", diagnostics.effects),
    "stability": ("Term stability", diagnostics.stability),
}
TITLES = {"fit": "The data and the equation", **{kind: title for kind, (title, _) in _DIAGNOSTICS.items()}}
BAR_KINDS = ("effects", "stability")
_PANEL_SIZE = (4.4, 3.6)
_BARS_WIDTH, _WHOLE_WIDTH = 9.0, 13.0


def plot(result: FitResult, kind: str = "all", ax: Axes | None = None) -> Figure:
    """Draw one of the kinds in `TITLES`, on `ax` if given, or "all" that suit the result."""
    if kind != "all" and kind not in TITLES:
        raise ValueError(f"unknown plot {kind!r}; the kinds are all, {', '.join(TITLES)}")
    if kind == "all" and ax is not None:
        raise ValueError(f"ax holds one plot; give it with one of the kinds {', '.join(TITLES)}")
    if kind == "calibration" and result.loss != "logistic":
        raise ValueError(f"a calibration plot needs a yes-or-no target, but the loss of this fit is {result.loss}")
    if ax is None:
        return draw(result, kind, require("matplotlib.pyplot", "plot").figure)
    if kind == "fit":
        FitPlot(result).draw_strongest(ax)
    else:
        _draw_diagnostic(result, kind, ax)
    return ax.figure.figure


def validation_kinds(result: FitResult) -> list[str]:
    """The plots of the out-of-fold predictions that suit the result."""
    return ["curve", "calibration"] if result.loss == "logistic" else ["curve", "predictions", "residuals"]


def draw(result: FitResult, kind: str, new_figure: Callable[..., Figure]) -> Figure:
    """Draw one kind, or "all", on a figure of a size that suits it."""
    if kind == "all":
        return _draw_all(result, new_figure)
    if kind == "fit":
        fit = FitPlot(result)
        fit.draw(figure := new_figure(figsize=fit.size, layout="constrained"))
        return figure
    size = (_BARS_WIDTH, diagnostics.bars_height(result)) if kind in BAR_KINDS else _PANEL_SIZE
    figure = new_figure(figsize=size, layout="constrained")
    _draw_diagnostic(result, kind, figure.subplots())
    return figure


def _draw_all(result: FitResult, new_figure: Callable[..., Figure]) -> Figure:
    fit, kinds = FitPlot(result), validation_kinds(result)
    heights = [fit.size[1], _PANEL_SIZE[1], diagnostics.bars_height(result)]
    figure = new_figure(figsize=(_WHOLE_WIDTH, sum(heights)), layout="constrained")
    top, middle, bottom = figure.subfigures(3, squeeze=False, height_ratios=heights)[:, 0]
    fit.draw(top)
    axes = [*middle.subplots(1, len(kinds)), *bottom.subplots(1, len(BAR_KINDS), sharey=True)]
    for kind, ax in zip([*kinds, *BAR_KINDS], axes):
        _draw_diagnostic(result, kind, ax)
    return figure


def _draw_diagnostic(result: FitResult, kind: str, ax: Axes) -> None:
    title, painter = _DIAGNOSTICS[kind]
    painter(result, ax)
    set_title(ax, title)
