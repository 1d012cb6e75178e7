"""Forms for one unknown function: the named curves, and what the usual search finds."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import lru_cache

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
from ..forms.given import Form, NumberedForm, curve_in
from ..forms.origins import near_its_data
from ..functions import substituted
from ..settings import FitSettings
from .forms import Candidate, freed, prior_of
from .mixed import LevelRows

_POINTS = 48  # means of nearby rows, which show a curve's shape well enough to start its constants
_SHORT_LENGTHS = (1, 2)  # of the search's other equations, those that are proposed too
_MOST_CONSTANTS = 24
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
                found.append(replace(candidate, prior=prior_of(candidate.term, candidate.typical, n_columns)))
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
                if constants and not _is_degenerate(numbered, constants, sample):
                    sets.append(constants)
        if sets:
            starts = dict(zip([prefix + label for label in numbered.labels], np.array(sets).T))
            yield Candidate(term, starts, prior, frozenset(prefix + own for own in curve.positive), curve=curve.name)


def _is_degenerate(numbered: NumberedForm, constants: Sequence[float], rows: Dataset) -> bool:
    """Whether a curve only imitates a simpler one: it has met a bound, or is a wave that makes less than a turn."""
    if any(value <= low for value, (_, low, _) in zip(constants, numbered.limits)):
        return True
    angles = [node.args[0] for node in tree.nodes(numbered.form.term) if node.op == "sin"]
    values = dict(zip(numbered.labels, constants))
    return any(np.ptp(bind(angle, values).evaluate(rows.columns)) < math.tau for angle in angles)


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
