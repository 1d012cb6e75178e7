"""Forms for one unknown function: the named curves, what the usual search finds, and a spline to begin with."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import combinations

import numpy as np

from ...equations.equation import Equation
from ...equations.transforms import EQUATION_TRANSFORMS
from ...support.arrays import Floats
from ...tables.dataset import Dataset
from ...terms import tree
from ...terms.constants import bind
from ...terms.tree import Term
from ..fit import fit_rows
from ..forms.catalogue import curves
from ..forms.fitted import Problem
from ..forms.given import Form, curve_in
from ..forms.origins import near_its_data
from ..functions import substituted
from ..settings import FitSettings
from .forms import Candidate, freed, prior_of
from .mixed import LevelRows

_POINTS = 48  # means of nearby rows, which show a curve's shape well enough to start its constants
_SHORT_LENGTHS = (1, 2)  # of the search's other equations, those that are proposed too
_MOST_CONSTANTS = 24
_MOST_KNOTS = 6
_FAMILIES = {"exp": "exp", "log": "log", "sin": "sin", "power": "power", "hinge": "hinge", "minimum": "hinge"}
_X = tree.column("x")


def found_forms(rows: Dataset, settings: FitSettings, prefix: str, widely: bool) -> list[Candidate]:
    """The equations that the usual search finds, with their numbers free; if `widely`, also with more of them."""
    result = fit_rows(rows, settings)
    equations = [result.equation, *(result.equations[size] for size in _SHORT_LENGTHS if size in result.equations)]
    n_columns, plain, found = len(rows.columns), LevelRows(rows), []
    for term in dict.fromkeys(map(_formula, equations)):
        for form, values in (freed(term, prefix, wide) for wide in {False, widely}):
            starts = {name: np.array([value]) for name, value in values.items()}
            candidate = Candidate(form, starts, 0)
            if len(values) <= _MOST_CONSTANTS and (fitted := plain.fit(candidate)):
                candidate = candidate.holding({name: values[name] for name in fitted.redundant})
                found.append(replace(candidate, prior=prior_of(candidate.term, n_columns)))
    return found


def named_forms(
    rows: Dataset, name: str, settings: FitSettings, prefix: str, samples: Sequence[Dataset]
) -> Iterator[Candidate]:
    """Each named curve in one column that the settings allow, from its best constants on each of the samples."""
    prior = math.log(len(curves()) * len(rows.columns))
    points = [_nearby_means(sample, name) for sample in samples]
    for curve in curves().values():
        form = near_its_data(curve_in(curve, _X), points[0])
        term = _term_of(form, name, prefix)
        families = {_FAMILIES[node.op] for node in tree.nodes(term) if node.op in _FAMILIES}
        if not families <= set(families if settings.operators is None else settings.operators):
            continue
        if term.size > (settings.max_term_size or term.size):
            continue
        numbered, sets = form.numbered, []
        for sample in points:
            if len(numbered.labels) <= len(sample.target):
                constants = Problem(numbered, sample, numbered.limits).solve().constants
                # A curve that has met a bound has become a simpler one.
                if constants and all(value > low for value, (_, low, _) in zip(constants, numbered.limits)):
                    sets.append(constants)
        if sets:
            starts = dict(zip([prefix + label for label in numbered.labels], np.array(sets).T))
            yield Candidate(term, starts, prior, frozenset(prefix + own for own in curve.positive), curve=curve.name)


def spline(rows: Dataset, prefix: str, level: float, slopes: Mapping[str, float], most: int) -> Candidate:
    """A flexible sum of at most about so many terms, which starts as a plane in the standardised columns."""
    lines = standardised(rows)
    terms = {f"{prefix}{name}": line for name, line in lines.items()}
    extra = [tree.indicator(name, level) for name in rows.codes for level in rows.levels[name][1:]]
    distinct = {name: np.unique(line.evaluate(rows.columns)) for name, line in lines.items()}
    extra += [line**2 for name, line in lines.items() if len(distinct[name]) > 2]
    extra += [first * second for first, second in combinations(lines.values(), 2)]
    room = max(most - 1 - len(terms) - len(extra), 0) // max(len(lines), 1)
    for name, line in lines.items():
        knots = np.linspace(0, 1, max(min(room, _MOST_KNOTS, len(distinct[name]) - 3), 0) + 2)[1:-1]
        extra += [tree.apply("hinge", line - knot) ** 2 for knot in np.quantile(distinct[name], knots)]
    terms |= {f"{prefix}#{index}": term for index, term in enumerate(extra[: max(most - 1 - len(terms), 0)])}
    terms = terms if most else {}
    terms[f"{prefix}#"] = tree.constant(1)
    starts = {name: np.array([slopes.get(name, 0.0)]) for name in terms} | {f"{prefix}#": np.array([level])}
    term = tree.total([tree.free(name) * term for name, term in terms.items()])
    return Candidate(term, starts, 0, shared=frozenset(terms) - {f"{prefix}#"}, is_provisional=True)


def standardised(rows: Dataset) -> dict[str, Term]:
    """Each column of numbers or dates that varies, with a mean of 0 and a standard deviation of 1."""
    leaves = {name: tree.column(name) for name in rows.numeric} | {name: tree.days(name) for name in rows.dates}
    cells = {name: rows.columns[name].astype(float) for name in leaves}
    return {
        name: (leaf - cells[name].mean()) / cells[name].std() for name, leaf in leaves.items() if np.ptp(cells[name])
    }


def _formula(equation: Equation) -> Term:
    """Without the bounds, which belong to a finished approximation."""
    total = tree.total([equation.intercept, *(weight * term for weight, term in zip(equation.weights, equation.terms))])
    return equation.sign * EQUATION_TRANSFORMS[equation.transform].invert(total)


@lru_cache(maxsize=1024)
def _term_of(form: Form, name: str, prefix: str) -> Term:
    term = substituted(form.term, {_X: tree.column(name)})
    return bind(term, {free.name: tree.free(prefix + free.name) for free in form.constants})


def _nearby_means(rows: Dataset, name: str) -> Dataset:
    """The rows as a curve in `x`, merged into a few points."""
    x = rows.numeric[name].astype(float)
    distinct, ranks = np.unique(x, return_inverse=True)
    bins = ranks * min(_POINTS, len(distinct)) // len(distinct)
    weights: Floats = np.ones(len(x)) if rows.weights is None else rows.weights
    totals = np.bincount(bins, weights).astype(float)
    x, y = (np.bincount(bins, weights * values) / totals for values in (x, rows.target))
    return Dataset({"x": x}, {}, {}, y, "y", totals, (), None, len(x), {}, {})
