"""The two distributions that standard errors need, since SciPy is no dependency."""

from __future__ import annotations

import math
from functools import lru_cache

_MANY_DEGREES = 300  # from here, the expansion of t about the normal distribution is good to nine digits
_HALVINGS = 60


@lru_cache(maxsize=256)
def t_reach(level: float, freedom: float) -> float:
    """The multiple of a standard error that Student's t stays within, on either side, with probability `level`."""
    from statistics import NormalDist

    if not 0 < level < 1:
        raise ValueError(f"level must lie between 0 and 1, not {level}")
    if not freedom >= 1:
        return math.nan
    if freedom >= _MANY_DEGREES:
        z = -NormalDist().inv_cdf((1 - level) / 2)
        series = (
            z,
            (z**3 + z) / 4,
            (5 * z**5 + 16 * z**3 + 3 * z) / 96,
            (3 * z**7 + 19 * z**5 + 17 * z**3 - 15 * z) / 384,
        )
        return math.fsum(part / freedom**order for order, part in enumerate(series))
    low, high = 0.0, math.pi / 2
    for _ in range(_HALVINGS):
        angle = (low + high) / 2
        low, high = (angle, high) if _t_within(angle, int(freedom)) < level else (low, angle)
    return math.sqrt(int(freedom)) * math.tan(low)


def _t_within(angle: float, freedom: int) -> float:
    """The probability that |t| < sqrt(freedom) * tan(angle), which is a finite series in the cosine."""
    is_odd, cosine = freedom % 2, math.cos(angle)
    total, part = 0.0, cosine if is_odd else 1.0
    for power in range(is_odd, freedom - 1, 2):
        total += part
        part *= cosine**2 * (power + 1) / (power + 2)
    total *= math.sin(angle)
    return (angle + total) * 2 / math.pi if is_odd else total


def chi_squared_tail(value: float, freedom: int) -> float:
    """The probability that chi-square exceeds `value`."""
    if freedom < 1:
        return math.nan
    half = value / 2
    if not 0 < half < math.inf:
        return float(half <= 0)
    # A finite series of Poisson terms, of which only those near the largest count.
    top = freedom / 2 - 1
    reach = math.ceil(10 * math.sqrt(half) + 40)
    peak = max(math.floor(top - half), 0)
    orders = (top - step for step in range(max(peak - reach, 0), min(peak + reach, freedom // 2)))
    series = math.fsum(math.exp(order * math.log(half) - half - math.lgamma(order + 1)) for order in orders)
    return min(series + (math.erfc(math.sqrt(half)) if freedom % 2 else 0), 1.0)
