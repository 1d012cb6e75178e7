"""Weighted sums of terms, and exact rewritings of them. Each rewriting yields other ways to write the same sum."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import product as combinations

import numpy as np

from .evaluation import evaluate_terms
from .layout import as_power, as_product
from .leaves import Level
from .tree import Term, apply, constant, lookup, nodes, product, rebuilt, rewritten, split_coefficient, total

Sum = dict[Term, float]
"""The weight of each term, in the order in which they are printed. The constant is the weight of `ONE`."""

ONE = constant(1)
_CANCELLED = 1e-13  # Weights that add up to this share of their size add up to zero, but for rounding.
_MOST_PRODUCTS = 8  # No simpler sum comes of multiplying out more.


def gathered(addends: Iterable[tuple[Term, float]]) -> Sum:
    """The sum of weighted terms, with their own coefficients moved into the weights and like terms added up."""
    result: Sum = {ONE: 0.0}
    for term, weight in addends:
        coefficient, rest = split_coefficient(term)
        new, old = weight * coefficient, result.get(rest, 0.0)
        result[rest] = old + new if abs(old + new) > _CANCELLED * abs(new) else 0.0
    return {term: weight for term, weight in result.items() if weight}


def exchanged(whole: Sum, replacements: Mapping[Term, Iterable[tuple[Term, float]]]) -> Sum:
    """The sum with each of some terms replaced, in its place, by weighted terms that add up to it."""
    return gathered(
        (part, weight * share) for term, weight in whole.items() for part, share in replacements.get(term, [(term, 1)])
    )


def addends_of(term: Term) -> tuple[Term, ...]:
    return term.args if term.op == "add" else (term,)


def split_sum(term: Term) -> tuple[float, list[Term], list[float]]:
    """The constant addend, and the terms and weights of the others, as an equation takes them."""
    addends = addends_of(term)
    pairs = [split_coefficient(addend) for addend in addends if addend.op != "constant"]
    intercept = sum(addend.value for addend in addends if addend.op == "constant")
    return intercept, [rest for _, rest in pairs], [weight for weight, _ in pairs]


def multiplied_out(whole: Sum) -> Iterator[Sum]:
    """One bracket of a term multiplied out, or all of them. A power of a bracket stays."""
    for term in whole:
        factors = as_product(term)[1]
        brackets = [at for at, factor in enumerate(factors) if factor.op == "add"]
        for chosen in [[at] for at in brackets] + [brackets] * (len(brackets) > 1):
            choices = [factor.args if at in chosen else (factor,) for at, factor in enumerate(factors)]
            if math.prod(map(len, choices)) <= _MOST_PRODUCTS:
                yield exchanged(whole, {term: [(product(parts), 1) for parts in combinations(*choices)]})


def through_origin(whole: Sum) -> Iterator[Sum]:
    """`r/(u + k)` as `(r - r*u/(u + k))/k`, where the sum has `r` as well."""
    for term in whole:
        factors = as_product(term)[1]
        for at, (base, exponent) in enumerate(map(as_power, factors)):
            parts = _shifted(base) if exponent == -1 else None
            if parts and (rest := product(factors[:at] + factors[at + 1 :])) in whole:
                variable, shift = parts
                yield exchanged(whole, {term: [(rest, 1 / shift), (term * variable, -1 / shift)]})


def joined_waves(whole: Sum) -> Iterator[Sum]:
    """A sine and a cosine of one scaled argument as one sine with a phase."""
    for term, weight in whole.items():
        if term.op == "sin" and term.args[0].op != "column" and (cosine := apply("cos", term.args[0])) in whole:
            wave = apply("sin", term.args[0] + math.atan2(whole[cosine], weight))
            yield exchanged(whole, {term: [(wave, math.hypot(weight, whole[cosine]) / weight)], cosine: []})


def by_level(whole: Sum, levels: Mapping[str, Sequence[Level]]) -> Iterator[Sum]:
    """Terms that differ only in how they depend on a categorical column, as one with a lookup for its weight."""
    listed = {node.value.column: () for term in whole for node in nodes(term) if node.op == "lookup"}
    for name, known in {**listed, **levels}.items():
        alike: defaultdict[Term, dict[Term, Term]] = defaultdict(dict)
        for term in whole:
            factors = as_product(term)[1]
            if name in term.features and (own := [factor for factor in factors if _is_of_levels(factor, name)]):
                alike[product(factor for factor in factors if factor not in own)][term] = product(own)
        for rest, parts in alike.items():
            if rest in whole and rest != ONE:
                parts[rest] = ONE
            weight = _tabulated(total(whole[term] * part for term, part in parts.items()), name, known)
            if weight is not None:
                first, *others = (term for term in whole if term in parts)
                yield exchanged({**whole, first: 1.0}, {first: [(weight * rest, 1)], **dict.fromkeys(others, ())})


def _is_of_levels(term: Term, name: str) -> bool:
    return term.features == {name} and all(node.op not in ("column", "days") for node in nodes(term))


def _tabulated(term: Term, name: str, known: Sequence[Level]) -> Term | None:
    """The lookup that equals a term of one column's levels, if it is defined at them all."""
    levels = set(known)
    for node in nodes(term):
        if node.op in ("lookup", "indicator", "match"):
            levels.update(node.value.values if node.op == "lookup" else node.value[1:])
    if len(set(map(type, levels))) != 1:
        return None
    listed = sorted(levels)
    last = listed[-1]
    beyond = [last + "+", None] if isinstance(last, str) else [2 * abs(last) + 1, math.nan]
    cells = np.array([*listed, *beyond], object if isinstance(last, str) else float)
    *values, other, gap = evaluate_terms([term], {name: cells})[:, 0].tolist()
    if any(map(math.isnan, (*values, other))):
        return None
    return lookup(name, dict(zip(listed, values)), other, None if math.isnan(gap) else gap)


def within_terms(whole: Sum, rules: Iterable[Callable[[Term], Term]]) -> Iterator[Sum]:
    """One term at a time, with one rule applied to each of its nodes."""
    for term, rule in combinations([term for term in whole if term.args], rules):
        try:
            changed = rewritten(term, rule)
        except (ValueError, OverflowError):  # A constant has left the range of numbers.
            continue
        if changed != term:
            yield exchanged(whole, {term: [(changed, 1)]})


def split_exponential(node: Term) -> Term:
    """`exp(c + p*log(u) + v)` as `C*u^p*exp(v)`."""
    if node.op != "exp":
        return node
    factors: list[Term | float] = []
    rest = []
    for addend in addends_of(node.args[0]):
        coefficient, parts = as_product(addend)
        if not parts:
            factors.append(math.exp(coefficient))
        elif len(parts) == 1 and parts[0].op == "log":
            factors.append(parts[0].args[0] ** coefficient)
        else:
            rest.append(addend)
    return product([*factors, apply("exp", total(rest))]) if factors else node


def joined_factors(node: Term) -> Term:
    """`exp(u)*exp(v)` as `exp(u + v)`, and `sqrt(u)/sqrt(v)` as `sqrt(u/v)`."""
    if node.op != "mul":
        return node
    exponentials = [factor for factor in node.args if as_power(factor)[0].op == "exp"]
    roots = [factor for factor in node.args if abs(as_power(factor)[1]) == 0.5 and factor not in exponentials]
    if len(exponentials) > 1:
        parts = exponentials
        joined = apply("exp", total(exponent * base.args[0] for base, exponent in map(as_power, parts)))
    elif len(roots) > 1:
        parts, side = roots, 1 if any(root.value > 0 for root in roots) else -1
        joined = product(root.args[0] ** (2 * side * root.value) for root in roots) ** (side / 2)
    else:
        return node
    return product([joined, *(factor for factor in node.args if factor not in parts)])


def cleared_fraction(node: Term) -> Term:
    """`1/(k/u + c)` as `u/(c*(u + k/c))`."""
    parts = _shifted(node.args[0]) if node.op == "pow" and node.value == -1 else None
    if parts is None:
        return node
    (above, factors), shift = as_product(parts[0]), parts[1]
    if any(as_power(factor)[1] > 0 for factor in factors):
        return node
    below = product(base**-exponent for base, exponent in map(as_power, factors))
    return below / (below + above / shift) / shift


def plateau_outside(node: Term) -> Term:
    """`1/(exp(u) + c)` as `1/(1 + exp(u)/c)/c`, whose weight is then the level that it reaches."""
    parts = _shifted(node.args[0]) if node.op == "pow" and node.value == -1 else None
    if parts is None or parts[1] <= 0 or split_coefficient(parts[0])[1].op != "exp":
        return node
    return (1 + parts[0] / parts[1]) ** -1 / parts[1]


def least_or_greatest(node: Term) -> Term:
    """`u + abs(u - v)` as `2*max(u, v) - v`, and `u - abs(u - v)` as `2*min(u, v) - v`."""
    whole = gathered((addend, 1) for addend in node.args) if node.op == "add" else {}
    for term in whole:
        parts = addends_of(term.args[0]) if term.op == "abs" else ()
        for name, side in (("maximum", 1), ("minimum", -1)) if len(parts) == 2 else ():
            u, v = parts[0], -parts[1]
            other = exchanged(whole, {term: [(apply(name, u, v), 2 * side), (u, -side), (v, -side)]})
            if len(other.keys() - {ONE}) < len(whole.keys() - {ONE}):
                return total(share * part for part, share in other.items())
    return node


def slope_outside(node: Term) -> Term:
    """`k*u + c` as `k*(u + c/k)` where `c/k` is a point of note; a product, a power or a hinge then passes `k` on."""
    if node.op not in ("mul", "pow", "hinge", "abs", "tanh"):
        return node
    slopes, parts = zip(*map(_unit_slope, node.args))
    slope = math.prod(slopes)
    if slope == 1:
        return node
    if node.op == "tanh":
        return apply("tanh", parts[0] * slope)
    return product([rebuilt(node, parts), slope**node.value if node.op == "pow" else slope])


def _unit_slope(term: Term) -> tuple[float, Term]:
    """A positive number, and the term over it."""
    if (parts := _shifted(term)) is None:
        return 1.0, term
    slope, rest = split_coefficient(parts[0])
    return abs(slope), total([rest * math.copysign(1, slope), parts[1] / abs(slope)])


def _shifted(term: Term) -> tuple[Term, float] | None:
    """`u` and `c`, if the term is `u + c`."""
    if term.op != "add" or len(term.args) != 2:
        return None
    variable, shift = sorted(term.args, key=lambda arg: arg.op == "constant")
    return (variable, shift.value) if shift.op == "constant" else None


def least_phase(node: Term) -> Term:
    """A wave with its phase within half a turn of zero."""
    if node.op in ("sin", "cos"):
        phase = sum(addend.value for addend in addends_of(node.args[0]) if addend.op == "constant")
        if abs(phase) > math.pi:
            rest = [addend for addend in addends_of(node.args[0]) if addend.op != "constant"]
            return apply(node.op, total([*rest, math.remainder(phase, 2 * math.pi)]))
    return node
