"""The data with the fitted curve: one panel for each feature, or for each of many levels."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np

from ..discovery.base import Result
from ..support.arrays import Floats
from ..support.extras import require
from .drawing import (
    AS_TEXT,
    BLACK,
    COLOURS,
    GREY,
    ORANGE,
    column_label,
    keep_as_text,
    label_axes,
    scatter,
    set_axis,
    set_title,
    shades,
)
from .profiles import MOST_COLOURS, Profile, Profiler, Trace
from .scales import Scale
from .wording import outcome, shortened

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure, SubFigure


_MOST_PANELS, _PANELS_ACROSS = 8, 4
_LEVEL_PANEL = (2.1, 1.7)  # inches
_MOST_BANDS = 2  # in one panel; more hide each other
_LONGEST_LEVEL = 16
_MOST_SLANTED = 8  # levels whose names fit at a slant
_LEVEL_KEY = " "  # starts the keys of levels; Matplotlib would drop one that starts with an underscore
_LEVEL_PADDING = 3  # pixels around a level's name; if names then touch, they are turned upright
_LEVEL_WIDTH = 0.3  # to each side of a level's place
_HEADROOM = 0.3  # of the points' range, that a curve may add on each side before it is cut off
_CALENDAR = (-719_162.0, 2_932_896.0)  # the days that a date axis can show, from year 1 to 9999


class FitPlot:
    """The profiles of a result's strongest features, and how to draw them."""

    def __init__(self, result: Result) -> None:
        self._result, self._profiler = result, Profiler(result)
        self._features = self._profiler.features[:_MOST_PANELS]
        self._profiles = list(map(self._profiler.profile, self._features))
        self._by_level = len(self._profiles) == 1 and len(self._profiles[0].traces) > MOST_COLOURS
        self._panels = self._profiles
        if self._by_level:
            self._panels = [replace(self._profiles[0], traces=[trace]) for trace in self._profiles[0].traces]
        number = max(len(self._panels), 1)
        self._down = math.ceil(number / max(_PANELS_ACROSS, math.ceil(math.sqrt(number))))
        self._across = math.ceil(number / self._down)

    @property
    def size(self) -> tuple[float, float]:
        """The inches that suit it."""
        if self._by_level:
            return 1.0 + _LEVEL_PANEL[0] * self._across, 1.2 + _LEVEL_PANEL[1] * self._down
        return (7.5, 4.6) if self._across == 1 else (4.5 + 2.0 * self._across, 1.0 + 2.9 * self._down)

    def draw(self, figure: Figure | SubFigure) -> None:
        """Draw every panel, with one legend beneath."""
        axes = figure.subplots(self._down, self._across, squeeze=False, sharey=True).ravel().tolist()
        while len(axes) > max(len(self._panels), 1):
            axes.pop().remove()
        self._draw_panels(axes, self._panels)
        for index, (ax, panel) in enumerate(zip(axes, self._panels if self._by_level else ())):
            ax.set_title(self._level_name(panel.traces[0]), fontsize=9, **AS_TEXT)
            if index + self._across < len(axes):
                ax.set_xlabel("")
        figure.suptitle(self._title(len(self._profiles)), x=0.01, ha="left", fontsize=11, **AS_TEXT)
        keys = {label: key for ax in axes for key, label in zip(*ax.get_legend_handles_labels())}
        keys = dict(sorted(keys.items(), key=lambda pair: not pair[0].startswith(_LEVEL_KEY)))
        if keys:
            style = {"ncols": 2 + self._across, "frameon": False, "fontsize": 9}
            keep_as_text(figure.legend(keys.values(), keys, loc="outside lower center", **style))

    def draw_strongest(self, ax: Axes) -> None:
        """Draw the first panel alone."""
        self._draw_panels([ax], self._profiles[:1])
        set_title(ax, self._title(1))
        if ax.get_legend_handles_labels()[0]:
            keep_as_text(ax.legend(frameon=False, fontsize=9))

    def _title(self, shown: int) -> str:
        total = len(self._profiler.features)
        drawn = max((len(profile.traces) for profile in self._profiles), default=0)
        levels = ""
        if drawn > MOST_COLOURS:
            some = f" ({drawn} of {self._profiler.n_levels:,})" * (drawn < self._profiler.n_levels)
            levels = f", for each {column_label(str(self._profiler.by))}{some}"
        if total <= 1:
            return f"The data and the equation{levels}"
        which = "Each feature" if shown == total else f"The strongest {shown if shown > 1 else 'feature'} of {total}"
        return f"{which}, with the others held typical{levels}"

    def _level_name(self, trace: Trace) -> str:
        return f"{column_label(str(self._profiler.by))}: {shortened(trace.label, _LONGEST_LEVEL)}"

    def _draw_panels(self, axes: Sequence[Axes], profiles: Sequence[Profile]) -> None:
        if not self._features:
            axes[0].text(0.5, 0.5, "the equation has no terms", transform=axes[0].transAxes, ha="center", color=GREY)
            axes[0].set_axis_off()
            return
        set_axis(axes[0], "y", *self._vertical([trace for profile in profiles for trace in profile.traces]))
        for index, (ax, profile) in enumerate(zip(axes, profiles)):
            name = column_label(profile.feature)
            if len(profile.levels) < profile.n_levels:
                name += f" ({len(profile.levels)} of {profile.n_levels:,} levels)"
            label_axes(ax, name, "" if index % self._across else self._quantity())
            if profile.levels:
                self._draw_levels(ax, profile)
            else:
                self._draw_curves(ax, profile)

    def _quantity(self) -> str:
        equation = self._result.equation
        if self._result.loss == "logistic":
            return f"probability that\n{shortened(outcome(equation), 32)}"
        per = "" if equation.exposure is None else f"\nper {column_label(equation.exposure)}"
        return column_label(equation.name) + per

    def _vertical(self, traces: Sequence[Trace]) -> tuple[Scale, tuple[float, float]]:
        """The scale and limits of the target's axis: all usual points, and the curves as far as they stay near."""
        points = np.concatenate([trace.points.y[~trace.points.discounted] for trace in traces])
        loss = self._result.loss
        scale = Scale.of_target(points, loss)
        drawn = [line for trace in traces for line in (trace.y, *(trace.band or ()), *trace.points.bars)]
        lines = np.concatenate(drawn)
        room = (0.0, 1.0) if loss == "logistic" else scale.span(points, _HEADROOM)
        near = np.clip(lines[np.isfinite(scale.forward(lines))], *room)
        return scale, scale.span(np.concatenate([points, near]), 0.03)

    def _draw_curves(self, ax: Axes, profile: Profile) -> None:
        low, high = profile.scale.span(profile.traces[0].x, 0.02)
        shift = 0.0
        if profile.is_date:
            dates = require("matplotlib.dates", "plot")
            shift, locator = dates.date2num(np.datetime64(0, "D")), dates.AutoDateLocator(minticks=3, maxticks=6)
            ax.set_xlim(max(low, _CALENDAR[0]) + shift, min(high, _CALENDAR[1]) + shift)
            ax.xaxis.set(major_locator=locator, major_formatter=dates.ConciseDateFormatter(locator))
        else:
            set_axis(ax, "x", profile.scale, (low, high))
        traces = profile.traces
        is_keyed = 1 < len(traces) <= MOST_COLOURS or (
            bool(traces[0].label) and self._profiler.n_levels <= MOST_COLOURS
        )
        colours = COLOURS if self._profiler.by is None or traces[0].label else [GREY]
        for trace, colour in zip(traces, colours if len(traces) <= MOST_COLOURS else shades(len(traces))):
            x, label = trace.x + shift, _LEVEL_KEY + self._level_name(trace) if is_keyed else "equation"
            ink = ORANGE if self._by_level and len(traces) == 1 else self._ink(colour)
            label = label if is_keyed or trace is traces[0] else "_"
            ax.plot(x, np.where(trace.inside, trace.y, np.nan), color=ink, linewidth=1.6, label=label, zorder=3)
            ax.plot(x, trace.y, color=ink, linewidth=1.1, linestyle=(0, (3, 2)), zorder=3)
            for rival in trace.rivals if len(traces) == 1 else ():
                name = "rival forms" if rival is trace.rivals[0] else "_"
                ax.plot(x, rival, color=BLACK, linewidth=0.8, linestyle=":", label=name, zorder=2)
            if trace.band is not None and len(traces) <= _MOST_BANDS:
                key = self._profiler.band_label if colour == COLOURS[0] else None
                ax.fill_between(x, *trace.band, color=colour, alpha=0.13, linewidth=0, label=key)
            self._draw_points(ax, trace, shift, colour)

    def _draw_levels(self, ax: Axes, profile: Profile) -> None:
        [trace], colour = profile.traces, COLOURS[0] if self._profiler.by is None else GREY
        names = [shortened(level, _LONGEST_LEVEL) for level in profile.levels]
        ax.set_xticks(trace.x, names, fontsize=9, **AS_TEXT)
        ax.set_xlim(-0.6, len(names) - 0.4)
        boxes = [label.get_window_extent().padded(_LEVEL_PADDING) for label in ax.get_xticklabels()]
        if any(left.overlaps(right) for left, right in pairwise(boxes)):
            slanted = {"rotation": 40, "ha": "right", "rotation_mode": "anchor"}
            for label in ax.get_xticklabels():
                label.set(**slanted if len(names) <= _MOST_SLANTED else {"rotation": 90})
        starts, ends = trace.x - _LEVEL_WIDTH, trace.x + _LEVEL_WIDTH
        ax.hlines(trace.y, starts, ends, color=self._ink(colour), linewidth=1.6, zorder=3)
        if trace.band is not None:
            low, high = trace.band
            ax.bar(trace.x, high - low, 2 * _LEVEL_WIDTH, low, color=colour, alpha=0.13, linewidth=0)
        jitter = np.random.default_rng(0).uniform(-0.8, 0.8, len(trace.points.x)) * _LEVEL_WIDTH
        self._draw_points(ax, trace, 0.0 if self._profiler.is_pooled else jitter, colour)

    def _ink(self, colour: str) -> str:
        """The colour of a curve whose points have this one. It stands out from them, unless colours tell levels."""
        return ORANGE if self._profiler.by is None else BLACK if colour == GREY else colour

    def _draw_points(self, ax: Axes, trace: Trace, shift: Floats | float, colour: str) -> None:
        points = trace.points
        if self._profiler.is_pooled:
            key = "mean of nearby rows" if colour == COLOURS[0] else None
            ax.scatter(points.x + shift, points.y, 26, "white", edgecolors=colour, label=key, zorder=4)
        else:
            scatter(ax, points.x + shift, points.y, points.discounted, colour, self._result.n_searched_rows)
        if points.errors is not None:
            low, high = points.bars
            ax.vlines(points.x + shift, low, high, colour, linewidth=0.8)
