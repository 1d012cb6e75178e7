"""A fitted system of differential equations as text, as JSON and as an HTML page."""

from __future__ import annotations

import math
import os
from functools import partial
from html import escape
from typing import Any

from ..dynamics.exports import for_reading
from ..dynamics.result import DynamicsResult, mean_score
from ..dynamics.system_file import encode
from ..support.files import write_atomically
from ..terms.rendering import TEXT, printable
from .tables import Section, aligned
from .wording import count, finite, format_error, format_estimate, format_score, format_size

_MOST_RUNS = 12  # Whose initial values are listed.


def summary_text(result: DynamicsResult) -> str:
    """The equations, how far to trust them, the tables, and what was left out."""
    sections = [_states(result), _constants(result), _initial_values(result)]
    blocks = [[result.to_text()], _verdict(result), *(aligned(section) for section in sections if section.rows)]
    if result.rows.left_out:
        blocks.append(["Left out", *(f"  {printable(line)}" for line in result.rows.left_out)])
    return "\n\n".join("\n".join(block) for block in blocks)


def _verdict(result: DynamicsResult) -> list[str]:
    rows, forecasts = result.rows, result.forecasts
    lines = [f"Fitted to {count(len(rows.times), 'row')} in {count(len(rows.starts), 'run')}."]
    if not any(equation.terms or equation.intercept for equation in result.equations.values()):
        lines.append("No dynamics were found: no equation describes the data better than constant states do.")
    if forecasts.r2:
        ahead = f"{forecasts.horizon:.3g} {'days' if rows.is_dated else f'units of {TEXT.column(rows.time)}'}"
        baseline = mean_score(forecasts.persistence_r2)
        unseen = f"{'runs' if forecasts.by_run else 'stretches'} that the fit did not see"
        lines.append(f"Forecasts up to {ahead} ahead, on {unseen}: R² {format_score(result.cv_r2)}.")
        lines.append(f"Repeating the last value scores {format_score(baseline)}.")
        if result.cv_r2 <= max(baseline, 0):
            lines.append("The equations forecast no better than that or the mean does, so do not rely on them.")
    if len(result.windows) > len(rows.starts):
        lines.append(
            f"The solution was restarted to follow the data, in {count(len(result.windows), 'window')}. One simulation "
            "of a whole run may drift from it."
        )
    if result.initial_errors and not result.converged:
        lines.append("The fit did not converge, so the constants and their errors may be wrong.")
    if all(map(math.isfinite, result.standard_errors.values())):
        for other in result.other_solutions[:1]:
            values = ", ".join(f"{printable(name)} = {value:.4g}" for name, value in other.items())
            lines.append(f"Other values fit as well: {values}.")
    return lines


def _states(result: DynamicsResult) -> Section:
    scores = result.forecasts.r2
    rows: list[tuple[str, ...]] = [
        (format_size(noise), format_score(scores.get(state, math.nan)), TEXT.column(state))
        for state, noise in result.noise.items()
    ]
    return Section("States", ("RMSE", "forecast R²", "state"), rows)


def _estimate(value: float, error: float, name: str) -> tuple[str, ...]:
    return format_estimate(value, error), format_error(error), name + " (not determined)" * math.isinf(error)


def _constants(result: DynamicsResult) -> Section:
    errors = result.standard_errors
    rows = [_estimate(value, errors[name], printable(name)) for name, value in result.constants.items()]
    return Section("Constants", ("value", "std. error", "name"), rows)


def _initial_values(result: DynamicsResult) -> Section:
    rows = [
        _estimate(value, error, TEXT.column(state) + ("" if run is None else f" in run {printable(str(run))}"))
        for run, errors in list(result.initial_errors.items())[:_MOST_RUNS]
        for (state, error), value in zip(errors.items(), result.initial_values[run].values())
        if error != 0
    ]
    some = f", in the first {_MOST_RUNS} runs" * (len(result.initial_errors) > _MOST_RUNS)
    return Section(f"Fitted initial values{some}", ("value", "std. error", "state"), rows)


def summary_dict(result: DynamicsResult) -> dict[str, Any]:
    """The result as plain JSON types, with null for a number that is not finite."""
    document = {
        "equations": result.to_text().split("\n"),
        "cv_r2": result.cv_r2,
        "horizon": result.horizon,
        "cv_r2_by_state": dict(result.forecasts.r2),
        "persistence_r2_by_state": dict(result.forecasts.persistence_r2),
        "rmse": dict(result.noise),
        "constants": dict(result.constants),
        "standard_errors": result.standard_errors,
        "other_solutions": list(result.other_solutions),
        "runs": [
            {"run": run, "initial": values, "standard_errors": result.initial_errors.get(run)}
            for run, values in result.initial_values.items()
        ],
        "left_out": list(result.rows.left_out),
    }
    return {**_finite(document), "system": encode(result)}


def _finite(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _finite(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(_finite, value))
    return finite(value) if isinstance(value, float) else value


def write_report(result: DynamicsResult, path: str | os.PathLike[str]) -> None:
    """Write one HTML file with the summary and the plots. It loads nothing from elsewhere and runs no script."""
    from .dynamics_plots import draw
    from .report import html_image, html_page

    primes = "\N{PRIME}" * result.variables.order
    parts = [
        *(
            f'<div class="equation">{for_reading(equation, state + primes).to_mathml()}</div>'
            for state, equation in result.equations.items()
        ),
        f"<pre>{escape(summary_text(result))}</pre>",
        html_image("The data, the simulation and the phase plane", partial(draw, result, "all")),
    ]
    write_atomically(path, html_page(f"Differential equations for {printable(', '.join(result.equations))}", parts))
