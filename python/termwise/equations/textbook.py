"""An equation as a person would write it: the simplest of the ways that exact rewriting reaches."""

from __future__ import annotations

import math
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache

import numpy as np

from ..tables.columns import Column
from ..terms import sums
from ..terms.layout import as_power, as_product, as_ratio
from ..terms.origins import from_round_origins
from ..terms.sums import ONE, Sum
from ..terms.tree import Term, apply, nodes, total
from .equation import Equation
from .measures import restated
from .sample import Sample

# What a reader spends on each part, in symbols. A column, a constant and a function cost one each.
_TERM = 0.25
_BRACKETS = 1.3  # in a product: a little more than the symbol that multiplying them out would repeat
_CONDITION = 2.0
_TABLE, _TABLE_ROW = 5.2, 0.5  # a little more than two conditions with their weights
_NESTED = 1.5  # a fraction or a hidden plateau within a divisor, or a condition within a sum
_TIE = 0.1  # against a weight that a lookup could take up, days since 1970, and a phase of over half a turn
# Addends that nearly cancel need more digits, and hide the size of their sum. The first half digit goes unnoticed.
_LOST_DIGIT, _UNNOTICED_DIGITS = 5.0, 0.5
_STEP_WIDTH = 4.0  # of the argument of a tanh, beyond which nothing changes
# A constant term under this share of the sum's size is as good as none, and may yet be rounded away.
_SLIGHT = 0.03

_SHORT = 4  # Rewriting adds terms only to an equation that stays within this many.
_SAME_VALUES = 1e-9  # as a share of the largest addend
_RULES = (
    sums.split_exponential,
    sums.joined_factors,
    sums.cleared_fraction,
    sums.plateau_outside,
    sums.least_or_greatest,
    sums.slope_outside,
    sums.least_phase,
)


def as_written(
    equation: Equation, columns: Mapping[str, Column], keep: Collection[Term] = (), max_terms: int | None = None
) -> Equation:
    """The same function in its simplest form. It may be defined on more rows, as `x^2` is beside `exp(2*log(x))`.

    Args:
        equation: Its `ranges` tell which columns lie far from zero, and its `levels` which are categorical.
        columns: Some or all of the training rows, as terms read them.
        keep: Terms that must stay as they are.
        max_terms: The most terms that the result may have, unless the equation has more already.

    Returns:
        The equation itself if nothing is simpler; otherwise one with other terms, and so without `units`.
    """
    if not equation.terms:
        return equation
    sample = Sample(equation, columns)
    kept = set(keep).intersection(equation.terms)
    limit = max(equation.n_terms, min(_SHORT, max_terms or _SHORT))
    start = {ONE: equation.intercept} if equation.intercept else {}
    for term, weight in zip(equation.terms, equation.weights.tolist()):
        start[term] = start.get(term, 0.0) + weight
    best = _simplest(start, equation, sample, kept, limit)
    if equation.loss != "poisson" and not kept and (law := _as_one_term(equation.transform, best)):
        size = sample.values(law)[sample.real] @ list(law.values())
        scale = None if equation.scale is None else float(np.nanstd(size))
        equation = replace(equation, transform="identity", scale=scale, amplification=None)
        best = _simplest(law, equation, sample, kept, limit)
    elif best is start:
        return equation
    terms = [term for term in best if term != ONE]
    if ONE not in best and terms:  # 28*x - x*z, not -x*z + 28*x
        terms.insert(0, terms.pop(next((at for at, term in enumerate(terms) if best[term] > 0), 0)))
    return restated(replace(equation, intercept=best.get(ONE, 0.0)), {term: best[term] for term in terms}, columns)


def _as_one_term(transform: str, whole: Sum) -> Sum | None:
    """The target itself as one product, where the transformed sum is a power law or a saturation curve."""
    with suppress(ValueError, OverflowError):
        if transform == "log" and sum(term.op != "log" and term != ONE for term in whole) <= 1:
            if not any(map(_has_table, whole)):
                return sums.gathered([(sums.split_exponential(apply("exp", _as_term(whole))), 1)])
        elif transform == "inverse":
            inverse = _as_term(whole) ** -1
            if (cleared := sums.cleared_fraction(inverse)) != inverse:
                return sums.gathered([(cleared, 1)])
    return None


def _as_term(whole: Sum) -> Term:
    return total(weight * term for term, weight in whole.items())


def _simplest(start: Sum, equation: Equation, sample: Sample, kept: set[Term], limit: int) -> Sum:
    def rewritings(whole: Sum) -> Iterator[Sum]:
        yield from sums.by_level(whole, equation.levels or {})
        yield from from_round_origins(whole, equation.ranges or {})
        yield from sums.within_terms(whole, _RULES)
        yield from sums.multiplied_out(whole)
        yield from sums.through_origin(whole)
        yield from sums.joined_waves(whole)

    def is_simpler(other: Sum) -> bool:
        if len(other) - (ONE in other) > limit or not kept <= other.keys() or _symbols_of_sum(other) >= least:
            return False
        return complexity(other, sample) < least and _has_same_values(start, other, sample)

    best = start
    while True:
        least = complexity(best, sample) - 1e-9
        simpler = next(filter(is_simpler, rewritings(best)), None)
        if simpler is None:
            return best
        best = simpler


def _has_same_values(first: Sum, second: Sum, sample: Sample) -> bool:
    """Whether a rewriting that is exact on paper has survived rounding, overflow and underflow."""
    with np.errstate(all="ignore"):
        old, new = (sample.values(whole) * list(whole.values()) for whole in (first, second))
        error, size = np.abs(new.sum(axis=1) - old.sum(axis=1)), np.abs(old).sum(axis=1)
        return bool((np.isnan(size) | (error <= _SAME_VALUES * np.fmax.reduce(size))).all())


def complexity(whole: Sum, sample: Sample) -> float:
    """The one measure of simplicity: the symbols to read, and the digits that cancel."""
    with np.errstate(all="ignore"):
        addends = np.nan_to_num(sample.values(whole)[sample.real]) * list(whole.values())
        size, largest = float(np.abs(addends.sum(axis=1)).mean()), float(np.abs(addends).mean(axis=0).max(initial=0))
    cost = _symbols_of_sum(whole) + _cancellation(largest, size)
    if ONE in whole:
        cost += 1 + _TERM if abs(whole[ONE]) > _SLIGHT * size else _TERM / 2
    for term in whole:
        for function, parts in _scaled_arguments(term):
            values = sample.values(function.args)[sample.real]
            span = float(np.fmax.reduce(values, axis=None) - np.fmin.reduce(values, axis=None))
            span = min(span, _STEP_WIDTH) if function.op == "tanh" else span
            cost += _cancellation(max(sample.sizes(parts)), max(1.0, span))
    return cost


def _cancellation(part: float, whole: float) -> float:
    return _LOST_DIGIT * max(0.0, math.log10(part / whole) - _UNNOTICED_DIGITS) if 0 < whole < part else 0.0


@lru_cache(maxsize=256)
def _scaled_arguments(term: Term) -> list[tuple[Term, list[Term]]]:
    """The functions whose arguments have no scale to lose, each with the fitted multiples of columns in it."""
    found = []
    for node in nodes(term):
        if node.op in ("exp", "sin", "cos", "tanh"):
            parts = [part for part in sums.addends_of(node.args[0]) if _is_fitted_multiple(part)]
            found += [(node, parts)] if parts else []
    return found


def _is_fitted_multiple(term: Term) -> bool:
    coefficient, factors = as_product(term)
    ratio = as_ratio(abs(coefficient))
    is_exact = abs(coefficient) == 1 or (ratio is not None and ratio.pi != 0)
    return len(factors) == 1 and factors[0].op in ("column", "days") and not is_exact


def _symbols_of_sum(whole: Sum) -> float:
    """Without the constant term."""
    return sum(
        _TERM + _symbols(term) + _BRACKETS * (term.op == "add") + (_TIE * (weight != 1) if _has_table(term) else 1)
        for term, weight in whole.items()
        if term != ONE
    )


def _is_condition(term: Term) -> bool:
    return term.op in ("indicator", "match", "missing")


def _has_table(term: Term) -> bool:
    return any(factor.op == "lookup" for factor in as_product(term)[1])


@lru_cache(maxsize=1024)
def _symbols(term: Term) -> float:
    inner: float = sum(map(_symbols, term.args))
    if term.op == "add":
        return inner + _NESTED * any(_is_condition(factor) for arg in term.args for factor in as_product(arg)[1])
    if term.op == "mul":
        return inner + _BRACKETS * any(arg.op == "add" for arg in term.args) - (as_product(term)[0] == -1)
    if term.op == "pow":
        parts = sums.addends_of(term.args[0]) if term.value == -1 else ()
        is_nested = any(as_power(factor)[1] < 0 for part in parts for factor in as_product(part)[1])
        hides_plateau = sums.plateau_outside(term) != term
        return inner + float(term.value != -1) + _NESTED * (is_nested or hides_plateau)
    if term.op == "lookup":
        return _TABLE + _TABLE_ROW * math.log2(len(term.value.groups) + 1)
    if _is_condition(term):
        return _CONDITION
    if term.op == "days":
        return 1 + _TIE * bool(term.value[1] == 0)
    return 1 + inner + _TIE * (sums.least_phase(term) is not term)
