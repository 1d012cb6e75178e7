"""The rival forms, as a table and in the JSON."""

from __future__ import annotations

from typing import Any

from ..discovery.base import Result
from ..discovery.result import FitResult
from ..equations.text import one_line
from ..terms.rendering import TEXT
from .wording import finite

_MOST_TERMS = 4  # the rivals of a longer approximation are too many, and too long, to be worth reading


def has_rivals(result: Result) -> bool:
    """Whether there is doubt about a form that is short enough to be taken for a law."""
    return (
        isinstance(result, FitResult)
        and not result.is_law
        and 0 < result.equation.n_terms <= _MOST_TERMS
        and len(result.rivals) > 1
    )


def rivals_rows(result: FitResult) -> list[tuple[str, str]]:
    """Each rival's probability and equation."""
    return [(f"{rival.probability:.0%}", one_line(rival.equation)) for rival in result.rivals]


def measurement_sentence(result: Result) -> str:
    """Where one more measurement would best tell the rivals apart."""
    if not has_rivals(result) or not isinstance(result, FitResult) or result.best_measurement is None:
        return ""
    at, moved, predictions = result.best_measurement
    place = ", ".join(f"{TEXT.column(name)} = {at[name]:.6g}" for name in sorted(at, key=lambda name: name != moved))
    values = [value for value in predictions if finite(value) is not None]
    return (
        f"Other forms fit about as well. A measurement at {place} would best tell them apart: "
        f"there they give from {min(values):.4g} to {max(values):.4g}."
    )


def rivals_dict(result: FitResult) -> dict[str, Any]:
    """The rivals and that measurement, as plain JSON types."""
    best = result.best_measurement
    return {
        "rivals": [
            {"equation": one_line(rival.equation), "probability": rival.probability, "model": rival.equation.to_dict()}
            for rival in result.rivals
        ],
        "best_measurement": best
        and {
            "at": {name: finite(value) for name, value in best.at.items()},
            "predictions": list(map(finite, best.predictions)),
        },
    }
