"""What the plots share: colours, axes, points and legends."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from ..support.arrays import Floats, Mask
from ..support.extras import require
from ..terms.rendering import printable
from .scales import Scale
from .wording import shortened

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.legend import Legend

BLUE, ORANGE, GREY, RED, BLACK = "#2f6690", "#d1622b", "#8a8f98", "#c1121f", "#1d232b"
COLOURS = (BLUE, ORANGE, "#2a9d6f", "#8e5ea2", "#c9a227", "#4d4d4d")
# Names come from the user's table, so a dollar sign in them must not start mathematics.
AS_TEXT: dict[str, Any] = {"parse_math": False, "usetex": False}
_MOST_POINTS, _MANY_POINTS, _FEW_POINTS = 5000, 1000, 150  # the more, the fainter, so that a curve shows through
_LONGEST_NAME = 24
_MOST_TICKS = {"x": 5, "y": 7}


def shades(number: int) -> list[str]:
    """Colours for more curves than `COLOURS` has."""
    to_hex, ramp = require("matplotlib.colors", "plot").to_hex, require("matplotlib", "plot").colormaps["viridis"]
    return [to_hex(ramp(place)) for place in np.linspace(0, 0.9, number)]


def column_label(name: str) -> str:
    return shortened(printable(name), _LONGEST_NAME)


def label_axes(ax: Axes, x: str, y: str = "") -> None:
    ax.set_xlabel(x, **AS_TEXT)
    ax.set_ylabel(y, **AS_TEXT)
    ax.spines[["top", "right"]].set_visible(False)


def set_title(ax: Axes, title: str) -> None:
    ax.set_title(title, loc="left", fontsize=11, **AS_TEXT)


def set_axis(ax: Axes, axis: str, scale: Scale, limits: tuple[float, float]) -> None:
    """Give the "x" or "y" axis its scale and limits, and few enough ticks that their labels stay apart."""
    getattr(ax, f"set_{axis}scale")(scale.name, **({"linthresh": scale.threshold} if scale.name == "symlog" else {}))
    getattr(ax, f"set_{axis}lim")(limits)
    if scale.name == "linear":
        ax.locator_params(axis=axis, nbins=_MOST_TICKS[axis], steps=[1, 2, 2.5, 5, 10])  # type: ignore[arg-type]
        ax.ticklabel_format(axis=axis, scilimits=(-4, 5), useMathText=True)  # type: ignore[arg-type]
    else:
        ax.locator_params(axis=axis, numticks=_MOST_TICKS[axis] + 1)  # type: ignore[arg-type]


def scatter(ax: Axes, x: Floats, y: Floats, discounted: Mask, colour: str = BLUE, crowd: int = 0) -> None:
    """Draw rows on axes whose limits are set: of very many a fixed sample, and the discounted ones marked.

    `crowd` is how many points the axes will hold in all, if more than these.
    """
    rows, crowd = np.flatnonzero(~discounted), crowd or len(x)
    if len(rows) > _MOST_POINTS:
        rows = np.random.default_rng(0).choice(rows, _MOST_POINTS, replace=False)
    many = crowd > _MANY_POINTS
    size, alpha = (6, 0.2) if many else (10, 0.35) if crowd > _FEW_POINTS else (18, 0.6)
    ax.scatter(x[rows], y[rows], s=size, color=colour, alpha=alpha, linewidths=0, rasterized=many)
    x, y = x[discounted], y[discounted]
    held_x, held_y = np.clip(x, *ax.get_xlim()), np.clip(y, *ax.get_ylim())
    is_within = (held_x == x) & (held_y == y)
    for marked, marker, label in ((is_within, "x", "discounted"), (~is_within, "D", "discounted, off the scale")):
        if marked.any():
            ax.scatter(held_x[marked], held_y[marked], 28, RED, marker=marker, label=label, clip_on=False, zorder=4)


def keep_as_text(legend: Legend) -> None:
    for text in legend.get_texts():
        text.set(**AS_TEXT)
