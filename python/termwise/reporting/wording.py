"""Numbers and names as the summary and the plots write them."""

from __future__ import annotations

import math

from ..equations.equation import Equation
from ..terms.rendering import TEXT, level_text

_MOST_DECIMALS = 6
_FEWEST_DIGITS, _MOST_DIGITS = 2, 10
_LARGEST_IN_FULL = 1e9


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
    return f"{value:,.0f}" if 1e3 <= abs(value) < _LARGEST_IN_FULL else f"{value:#.4g}"


def format_estimate(value: float, error: float) -> str:
    """A fitted number, to the second digit of its standard error."""
    if not (0 < error < math.inf and 0 < abs(value) < math.inf):
        return f"{value:.6g}"
    digits = math.floor(math.log10(abs(value))) - math.floor(math.log10(error)) + _FEWEST_DIGITS
    return _to_digits(value, min(max(digits, _FEWEST_DIGITS), _MOST_DIGITS))


def format_interval(low: float, high: float, error: float) -> str:
    """The ends of an interval, to the second digit of the standard error or of its width, whichever is finer."""
    finest = min(error, (high - low) / 2)
    return " to ".join(format_estimate(end, finest) for end in (low, high))


def format_error(error: float) -> str:
    """A standard error."""
    return _to_digits(error, _FEWEST_DIGITS) if math.isfinite(error) else "n/a"


def _to_digits(value: float, digits: int) -> str:
    text = f"{value:#.{digits}g}" if value else "0"
    return f"{float(text):.0f}" if "e+" in text and abs(value) < _LARGEST_IN_FULL else text.removesuffix(".")


def finite(value: float | None) -> float | None:
    """A figure for JSON: None if it is undefined."""
    return float(value) if value is not None and math.isfinite(value) else None


def shortened(text: str, width: int) -> str:
    """The text, with its middle cut out if it is longer than `width`."""
    kept = (width - 1) // 2
    return text if len(text) <= width else f"{text[: width - 1 - kept]}…{text[-kept:]}"


def outcome(equation: Equation) -> str:
    """The event whose probability a logistic equation gives."""
    label = 1 if equation.classes is None else equation.classes[1]
    return f"{TEXT.column(equation.name)} is {label if isinstance(label, bool) else level_text(label)}"
