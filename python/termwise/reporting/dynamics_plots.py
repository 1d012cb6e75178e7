"""Plots of a fitted system: each state's data with its simulation, and the phase plane."""

from __future__ import annotations

import warnings
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

from ..dynamics.result import DynamicsResult
from ..support.arrays import Floats
from ..support.extras import require
from ..tables.columns import list_names
from .drawing import COLOURS, column_label, label_axes, scatter, set_title

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_CURVE_POINTS = 600  # A window with fewer rows than its share of these is simulated between them.
_MOST_ROWS = 20_000  # Of a longer record, the start is shown.
_MOST_PANELS = 8
_WIDTH, _PANEL_HEIGHT, _LEAST_HEIGHT = 11.0, 1.7, 4.0

Curve = tuple[int, Floats, dict[str, Floats]]
"""A window's run, and times and states along it."""


def plot(result: DynamicsResult, kind: str, ax: Axes | None) -> Figure:
    """Draw "all" the plots, the "phase" plane or one state, on `ax` if given."""
    kinds = ["all", "phase", *result.variables.solved]
    if kind not in kinds:
        raise ValueError(f"unknown plot {kind!r}; the kinds are {list_names(kinds)}")
    if ax is None:
        return draw(result, kind, require("matplotlib.pyplot", "plot").figure)
    if kind == "all":
        raise ValueError('ax holds one plot; name a state, or "phase"')
    _draw_one(result, _curves(result), kind, ax)
    return ax.figure.figure


def draw(result: DynamicsResult, kind: str, new_figure: Callable[..., Figure]) -> Figure:
    """Draw one kind, or "all", on a figure of a size that suits it."""
    curves = _curves(result)
    if kind != "all":
        figure = new_figure(layout="constrained")
        _draw_one(result, curves, kind, figure.subplots())
        return figure
    states = result.variables.states[:_MOST_PANELS]
    figure = new_figure(figsize=(_WIDTH, max(_PANEL_HEIGHT * len(states), _LEAST_HEIGHT)), layout="constrained")
    grid = figure.add_gridspec(len(states), 2, width_ratios=(3, 2))
    for place, state in enumerate(states):
        ax = figure.add_subplot(grid[place, 0])
        _draw_state(result, curves, state, ax)
        if place == 0:
            set_title(ax, "Data and simulation")
        if place < len(states) - 1:
            ax.set_xlabel("")
    _draw_phase(result, curves, figure.add_subplot(grid[:, 1]))
    return figure


def _curves(result: DynamicsResult) -> list[Curve]:
    rows, curves = result.rows, []
    windows = [slice(each.start, min(each.stop, _MOST_ROWS)) for each in result.windows if each.start < _MOST_ROWS]
    for window in windows:
        times, states = rows.times[window], {name: values[window] for name, values in result.fitted.items()}
        points = _CURVE_POINTS // len(windows)
        if 1 < len(times) < points and not result.variables.inputs:
            times = np.linspace(times[0], times[-1], points)
            with warnings.catch_warnings():
                warnings.simplefilter("ignore", RuntimeWarning)  # The curve ends where the solution does.
                states = result.simulate({name: values[0] for name, values in states.items()}, times)
        curves.append((int(np.searchsorted(rows.starts, window.start, "right")) - 1, times, states))
    return curves


def _draw_one(result: DynamicsResult, curves: list[Curve], kind: str, ax: Axes) -> None:
    if kind == "phase":
        _draw_phase(result, curves, ax)
    else:
        _draw_state(result, curves, kind, ax)


def _colour(run: int) -> str:
    return COLOURS[run % len(COLOURS)]


def _draw_rows(result: DynamicsResult, ax: Axes, x: Floats, y: Floats) -> None:
    shown = min(len(x), _MOST_ROWS)
    colours = (np.searchsorted(result.rows.starts, np.arange(shown), "right") - 1) % len(COLOURS)
    for run in np.unique(colours).tolist():
        rows = np.flatnonzero(colours == run)
        scatter(ax, x[rows], y[rows], np.zeros(len(rows), bool), _colour(run), shown)
    ax.autoscale()


def _draw_state(result: DynamicsResult, curves: list[Curve], state: str, ax: Axes) -> None:
    rows = result.rows
    for run, times, states in curves:
        ax.plot(times, states[state], color=_colour(run), linewidth=1.2)
    if state in rows.columns:
        _draw_rows(result, ax, rows.times, rows.columns[state])
    if rows.is_dated:  # Matplotlib also counts days from 1970.
        dates: Any = require("matplotlib.dates", "plot")
        ax.xaxis.set_major_locator(locator := dates.AutoDateLocator())
        ax.xaxis.set_major_formatter(dates.ConciseDateFormatter(locator))
    label_axes(ax, column_label(rows.time), column_label(state) + " (hidden)" * (state not in rows.columns))


def _draw_phase(result: DynamicsResult, curves: list[Curve], ax: Axes) -> None:
    """The first two states; at order 2, the first and its velocity; and for a lone state, its rate against it."""
    variables, columns = result.variables, result.rows.columns
    first, *others = variables.solved
    second = others[(len(variables.states) - 1) * (variables.order - 1)] if others else None
    for run, times, states in curves:
        if second is None and len(times) < 2:
            continue
        ax.plot(
            states[first], states[second] if second else np.gradient(states[first], times), color=_colour(run), lw=1
        )
    if second and first in columns and second in columns:
        _draw_rows(result, ax, columns[first], columns[second])
    label_axes(ax, column_label(first), column_label(second or f"{first}'"))
    set_title(ax, "Phase plane")
