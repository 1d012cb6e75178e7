"""Numbers and names as the summary and the plots write them."""

from __future__ import annotations

import math

from ..equations.equation import Equation
from ..terms.rendering import TEXT, level_text

_MOST_DECIMALS = 6


def count(number: int, noun: str) -> str:
    """A number with its noun, such as "1 term" or "1,200 rows"."""
    return f"{number:,} {noun}{'s' * (number != 1)}"


def format_score(value: float, error: float = math.nan) -> str:
    """A share such as R², with the digits to tell a close fit from an exact one, and any error that shows in them."""
    if not math.isfinite(value):
        return "n/a"
    if value <= -100:
        return f"{value:.3g}"
    decimals = _MOST_DECIMALS if value > 0.9999 else 4
    text = f"{round(value, decimals) + 0.0:.{decimals}f}"
    return f"{text} ± {error:.{decimals}f}" if math.isfinite(error) and round(error, decimals) else text


def format_size(value: float) -> str:
    """An error or an effect, in the target's units."""
    if not math.isfinite(value):
        return "n/a"
    return f"{value:,.0f}" if 1e3 <= abs(value) < 1e9 else f"{value:#.4g}"


def shortened(text: str, width: int) -> str:
    """The text, with its middle cut out if it is longer than `width`."""
    kept = (width - 1) // 2
    return text if len(text) <= width else f"{text[: width - 1 - kept]}…{text[-kept:]}"


def outcome(equation: Equation) -> str:
    """The event whose probability a logistic equation gives."""
    label = 1 if equation.classes is None else equation.classes[1]
    return f"{TEXT.column(equation.name)} is {label if isinstance(label, bool) else level_text(label)}"
