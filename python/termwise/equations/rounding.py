"""An equation rounded to the digits that the data support, so that it prints short and predicts as printed."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import repeat

import numpy as np

from ..support.arrays import Floats
from ..tables.columns import Column
from ..terms.layout import as_ratio, decimal
from ..terms.sums import ONE
from ..terms.tree import Term, constant, lookup, nodes, power, rebuilt, rewritten, split_coefficient
from .equation import Equation
from .sample import Sample
from .transforms import EQUATION_TRANSFORMS

# Rounding may move the predictions by this share of the noise, in root mean square, which adds 0.25% to the error.
_SHARE_OF_NOISE = 0.07
_FEWEST_DIGITS, _MOST_DIGITS = 3, 17
_LONG_DECIMAL = 12  # digits: more than noisy data support, and too few to equal a fraction
_ARITHMETIC = 1e-14  # The relative error of a fit's arithmetic, which is all the noise that an exact law has.
_COINCIDENCE = 1e-9  # A rate that is this close to one over a short number is not so by chance.
_LARGEST_WHOLE = 1e5  # A smaller whole number, such as a year, is meant as it stands.
_SLOWEST_RATE = 0.01  # A lower rate in an exponent reads better as a scale: exp(-x/350).
# Weights make up for each other's rounding. Each change also counts by itself, at this share of its largest effect,
# so that rows which the sample lacks are not harmed.
_DAMPING = 0.03
_LARGEST_RESCALING = 0.5  # A term whose weight must change by more has become another term.


def rounded(
    equation: Equation, columns: Mapping[str, Column], noise: float | Floats, n_rows: float | None = None
) -> Equation:
    """The equation with its weights, lookup values and inner constants cut to as few digits as lose nothing.

    Args:
        equation: The equation to round.
        columns: Some or all of the training rows, as terms read them, with the exposure if there is one.
        noise: The typical error of a prediction, on the target's own scale: one number, or one for each of those rows.
        n_rows: How many rows the equation was fitted to, if not just those. Many rows support more digits.
    """
    if (terms_meant := tuple(rewritten(term, _with_exact_scale) for term in equation.terms)) != equation.terms:
        equation = replace(equation, terms=terms_meant)
    sample = Sample(equation, columns)
    terms, weights = [ONE, *equation.terms], np.array([equation.intercept, *equation.weights])
    with np.errstate(all="ignore"):
        judge = _Judge(equation, sample, columns, noise, n_rows or len(next(iter(columns.values()), [0])))
        if not judge.rows.size:
            return equation
        # Half of the squared allowance goes to the inner constants and half to the weights, in equal shares.
        allowance = 1 / math.sqrt(2 * len(terms))
        for share in (allowance, allowance / 10):
            shorter = _rounded_terms(terms, weights, judge, share)
            values = judge.scaled(shorter)
            start = weights * judge.compare(terms, shorter, weights)[0]
            for new in _rounded_weights(values, start, judge, judge.reaches(equation), share):
                if np.linalg.norm(values @ new - judge.goal) <= 1:
                    return replace(equation, intercept=new[0], terms=tuple(shorter[1:]), weights=new[1:])
    return equation


def in_decimals(equation: Equation, given: Iterable[Term]) -> Equation:
    """The equation with each fraction as a long decimal, which `rounded` then cuts as it does any other number.

    Dividing by a fitted 0.3 leaves exactly 10/3, which would print as if it were known exactly. Exponents, multiples
    of pi, scales as in `x/350` and the numbers in the `given` terms stay.
    """
    kept = {abs(node.value) for term in given for node in nodes(term) if node.op == "constant"}

    def number(value: float, is_factor: bool) -> float:
        ratio = as_ratio(abs(value))
        stays = ratio is None or ratio.pi or (is_factor and ratio.above == 1) or abs(value) in kept
        return value if stays else _to_digits(value, _LONG_DECIMAL)

    def change(node: Term) -> Term:
        args = [constant(number(arg.value, node.op == "mul")) if arg.op == "constant" else arg for arg in node.args]
        return node if tuple(args) == node.args else rebuilt(node, args)

    return replace(
        equation,
        intercept=number(equation.intercept, False),
        terms=tuple(rewritten(term, change) for term in equation.terms),
        weights=np.array([number(weight, True) for weight in equation.weights.tolist()]),
    )


class _Judge:
    """Scales the rows of the sample so that a change of the sum is allowed if its norm is at most one.

    Attributes:
        rows: The rows that count: those on which the equation is defined.
        goal: The sum as it stands, scaled.
    """

    def __init__(
        self, equation: Equation, sample: Sample, columns: Mapping[str, Column], noise: float | Floats, n_rows: float
    ) -> None:
        self._sample = sample
        addends = sample.values([ONE, *equation.terms])[sample.real] * [equation.intercept, *equation.weights]
        whole = addends.sum(axis=1)
        slopes = EQUATION_TRANSFORMS[equation.transform].slope_of_inverse(whole)
        if equation.exposure is not None:
            slopes = slopes * np.asarray(columns[equation.exposure])[sample.rows]
        errors = np.asarray(noise, np.float64)[sample.rows] if np.ndim(noise) else noise
        # On many rows, it is the standard errors that limit the change.
        share = min(_SHARE_OF_NOISE, 1 / math.sqrt(n_rows))
        allowed = np.fmax(share * errors / slopes, _ARITHMETIC * np.abs(addends).sum(axis=1))
        self.rows = np.flatnonzero(np.isfinite(whole) & (allowed > 0))
        self._scales = 1 / (allowed[self.rows] * math.sqrt(len(self.rows)))
        self.goal = whole[self.rows] * self._scales

    def scaled(self, terms: Sequence[Term]) -> Floats:
        return self._sample.values(terms)[self.rows] * self._scales[:, None]  # type: ignore[no-any-return]

    def reaches(self, equation: Equation) -> Floats:
        """For the intercept and each weight, the norm of a unit change if every row felt its largest effect."""
        sizes = equation.magnitudes or self._sample.sizes(equation.terms)
        return np.array([1, *sizes], np.float64) * (float(np.median(self._scales)) * math.sqrt(len(self.rows)))

    def compare(self, olds: Sequence[Term], news: Sequence[Term], weights: Floats) -> tuple[Floats, Floats]:
        """For each new term, the factor on its weight that best matches the old one, and the change that remains."""
        before, after = self._sample.values(olds), self._sample.values(news)
        change, values = self.scaled(news) - self.scaled(olds), self.scaled(news)
        along = np.nan_to_num((change * values).sum(axis=0) / (values * values).sum(axis=0))
        along[[_is_exact_weight(weight) for weight in weights.tolist()]] = 0
        errors = np.abs(weights) * np.linalg.norm(change - along * values, axis=0)
        spoilt = (np.isnan(after) & ~np.isnan(before)).any(axis=0) | (np.abs(along) > _LARGEST_RESCALING)
        return 1 - along, np.where(spoilt, np.inf, errors)


def _rounded_terms(terms: list[Term], weights: Floats, judge: _Judge, allowance: float) -> list[Term]:
    """Each term with the fewest digits for all its constants alike, and then for each of them alone."""
    result = list(terms)
    counts = {j: count for j, term in enumerate(terms) if j and (count := _count_constants(term))}

    def attempt(digits: Mapping[int, Sequence[int]]) -> dict[int, float]:
        """Take each of these roundings that is allowed; give the excess of the others."""
        news = [_with_digits(terms[j], iter(own)) or terms[j] for j, own in digits.items()]
        errors = judge.compare([terms[j] for j in digits], news, weights[list(digits)])[1]
        excess = {}
        for j, new, error in zip(digits, news, errors.tolist()):
            if error <= allowance:
                result[j] = new
            else:
                excess[j] = error / allowance
        return excess

    digits = {j: [_FEWEST_DIGITS] * count for j, count in counts.items()}
    pending = list(digits)
    while pending:
        excess = attempt({j: digits[j] for j in pending})
        for j, ratio in excess.items():
            more = max(1, int(math.log10(ratio))) if math.isfinite(ratio) else 1
            digits[j] = [digits[j][0] + more] * counts[j]
        pending = [j for j in excess if digits[j][0] < _MOST_DIGITS]
    for place in range(max(counts.values(), default=0)):
        long = [j for j, own in digits.items() if max(place, 1) < len(own) and own[place] > _FEWEST_DIGITS]
        trials = {j: [*digits[j][:place], _FEWEST_DIGITS, *digits[j][place + 1 :]] for j in long}
        refused = attempt(trials) if trials else {}
        digits.update({j: own for j, own in trials.items() if j not in refused})
    return result


def _rounded_weights(
    values: Floats, weights: Floats, judge: _Judge, reaches: Floats, allowance: float
) -> Iterator[Floats]:
    """Rounded weights, the intercept first: without an intercept if that may do, and then with one."""
    free = [j for j, weight in enumerate(weights.tolist()) if not _is_exact_weight(weight)]
    starts = [(np.array([0.0, *weights[1:]]), free[1:])] if free[1:] and free[0] == 0 else []
    for start, moved in [*starts, (weights, free)]:
        system = np.column_stack([values[:, moved], judge.goal - values @ start])
        damping = np.column_stack([np.diag(_DAMPING * reaches[moved]), np.zeros(len(moved))])
        triangle = np.asarray(np.linalg.qr(np.vstack([system, damping]), mode="r"))
        if not np.isfinite(triangle).all() or np.abs(triangle[len(moved) :, -1]).sum() > 1:
            continue
        # From the last weight back: each is rounded from the value that best makes up for those before it.
        result, changes = start.copy(), np.zeros(len(moved))
        for at, j in reversed(list(enumerate(moved))):
            pivot = triangle[at, at]
            ideal = float(start[j] + ((triangle[at, -1] - triangle[at, :-1] @ changes) / pivot if pivot else 0))
            shortest = (_to_digits(ideal, digits) for digits in range(_FEWEST_DIGITS, _MOST_DIGITS))
            result[j] = next((value for value in shortest if abs((value - ideal) * pivot) <= allowance), ideal)
            changes[at] = result[j] - start[j]
        yield result


def _with_exact_scale(node: Term) -> Term:
    """`exp(-0.00285714285714*x)` as `exp(-x/350)`."""
    if node.op != "exp":
        return node
    rate, rest = split_coefficient(node.args[0])
    scale = _to_digits(1 / rate, _FEWEST_DIGITS)
    is_meant = not _is_exact_weight(rate) and abs(rate * scale - 1) < _COINCIDENCE
    return rebuilt(node, [rest / scale]) if is_meant else node


def _is_exact_weight(weight: float) -> bool:
    return weight == _to_digits(weight, _FEWEST_DIGITS) or as_ratio(abs(weight)) is not None


def _is_exact_constant(value: float) -> bool:
    return _is_exact_weight(value) or (value.is_integer() and abs(value) < _LARGEST_WHOLE)


def _to_digits(value: float, digits: int) -> float:
    return float(f"{value:.{digits}g}")


def _count_constants(term: Term) -> int:
    own = term.op == "lookup" or (term.op in ("constant", "pow") and not _is_exact_constant(term.value))
    return own + sum(map(_count_constants, term.args))


def _with_digits(term: Term, digits: Iterator[int]) -> Term | None:
    """The term with so many digits in each constant that `_count_constants` counts; None if that is no term.

    A number that occurs twice is one constant, and keeps the digits of its first place.
    """
    firsts: dict[float, int] = {}

    def number(value: float, is_rate: bool = False) -> float:
        if _is_exact_constant(value):
            return value
        own = firsts.setdefault(abs(value), next(digits))
        plain, scale = _to_digits(value, own), _to_digits(1 / value, own)
        reads_better = is_rate and abs(value) < _SLOWEST_RATE and len(decimal(scale)) + 1 < len(decimal(plain))
        return 1 / scale if reads_better and as_ratio(abs(1 / scale)) else plain

    def walk(node: Term, is_rate: bool) -> Term:
        if node.op == "constant":
            return constant(number(node.value, is_rate))
        if node.op == "pow":
            return power(walk(node.args[0], False), number(node.value))
        if node.op == "lookup":
            return _rounded_lookup(node, next(digits))
        rates = repeat(node.op == "exp" or (is_rate and node.op == "mul"))
        return rebuilt(node, list(map(walk, node.args, rates)))

    try:
        return walk(term, False)
    except ValueError:
        return None


def _rounded_lookup(term: Term, digits: int) -> Term:
    """All the values to the same decimal place, which gives the largest so many digits."""
    table = term.value
    largest = max(abs(value) for value in (table.groups[0][1], table.groups[-1][1], table.other, table.missing or 0))
    places = digits - 1 - math.floor(math.log10(largest or 1))
    values = {level: short for levels, value in table.groups for short in [round(value, places)] for level in levels}
    return lookup(table.column, values, round(table.other, places), table.missing and round(table.missing, places))
