"""The distributions that intervals and tests need, since SciPy is no dependency."""

from __future__ import annotations

import math
from functools import lru_cache

_MANY_DEGREES = 300  # from here, the expansion of t about the normal distribution is good to nine digits
_MOST_STEPS = 10_000
_ACCURACY = 1e-14
_LAST_NEWTON_STEP = 1e-6  # leaves an error of about its square


@lru_cache(maxsize=256)
def t_quantile(level: float, freedom: float) -> float:
    """The multiple of a standard error that Student's t stays within, on either side, with probability `level`."""
    from statistics import NormalDist

    if not 0 < level < 1:
        raise ValueError(f"level must lie between 0 and 1, not {level}")
    if not freedom >= 1:
        return math.nan
    z = -NormalDist().inv_cdf((1 - level) / 2)
    series = (z, (z**3 + z) / 4, (5 * z**5 + 16 * z**3 + 3 * z) / 96, (3 * z**7 + 19 * z**5 + 17 * z**3 - 15 * z) / 384)
    t = math.fsum(part / freedom**order for order, part in enumerate(series))
    step = math.inf
    # Newton's method on the logarithms of t and of its tail, of which the one is concave in the other.
    while freedom < _MANY_DEGREES and t > 0 and abs(step) > _LAST_NEWTON_STEP:
        tail = f_tail(t * t, 1, freedom)
        density = (1 + t * t / freedom) ** (-(freedom + 1) / 2) / math.exp(_log_beta(0.5, freedom / 2)) / freedom**0.5
        step = math.log(tail / (1 - level)) * tail / (2 * t * density)
        t *= math.exp(step)
    return t


def f_tail(value: float, above: float, below: float) -> float:
    """The probability that F, with these degrees of freedom above and below, exceeds `value`."""
    if not 0 < value < math.inf:
        return math.nan if math.isnan(value) else float(value <= 0)
    x, rest, a, b = below / (below + above * value), above * value / (below + above * value), below / 2, above / 2
    return _incomplete_beta(x, rest, a, b) if x < (a + 1) / (a + b + 2) else 1 - _incomplete_beta(rest, x, b, a)


def _log_beta(a: float, b: float) -> float:
    return math.lgamma(a) + math.lgamma(b) - math.lgamma(a + b)


def _incomplete_beta(x: float, rest: float, a: float, b: float) -> float:
    """The regularised function, by its continued fraction. `rest` is 1 - x."""
    fraction, upper, lower = 1.0, 1.0, 0.0
    for step in range(1, _MOST_STEPS):
        m = step // 2
        part = (-(a + m) * (a + b + m) if step % 2 else m * (b - m)) * x / ((a + step - 1) * (a + step))
        upper, lower = 1 + part / upper, 1 / (1 + part * lower)
        fraction *= upper * lower
        if abs(upper * lower - 1) < _ACCURACY:
            break
    return math.exp(a * math.log(x) + b * math.log(rest) - _log_beta(a, b)) / (a * fraction)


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
