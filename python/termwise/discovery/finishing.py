"""From grown forms to equations, with weights from every row."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from ..equations.equation import Equation
from ..equations.fitting import FormFitter, Target
from ..equations.least_squares import LeastSquares, Solution
from ..subsets.pruning import MIN_CONTRIBUTION, active_terms
from ..tables.dataset import Dataset
from ..terms.tree import Term
from ..terms.values import UndefinedTerm, defined_values
from .units import Units

# An intercept goes if it is within this many standard errors of zero, and R² falls by less than this without it.
_INTERCEPT_ERRORS = 3
_INTERCEPT_LOSS = 1e-3
_ROUNDING = 1e-22


def pruned(form: list[Term], rows: Dataset, target: Target, error_share: float, keep: Collection[Term]) -> list[Term]:
    """The form without terms whose effect is slight beside both the target's spread and the error that is left."""
    if not form:
        return form
    values = defined_values(form, rows.columns, len(rows.target))
    response, weights = replace(target, values=rows.target, weights=rows.weights).linearised()
    system = LeastSquares([(values, response, weights)])
    contributions = values * system.solve([range(len(form))], 0.0)[0].weights
    threshold = max(min(MIN_CONTRIBUTION, 0.1 * error_share), 1e-10) * system.spreads[-1]
    active = active_terms(contributions, threshold, rows.weights)
    return [term for j, term in enumerate(form) if j in active or term in keep]


def equations_for(
    forms: Sequence[Sequence[Term]], rows: Dataset, target: Target, penalty: float, units: Units | None
) -> list[Equation]:
    """The equation of each form, strongest term first. Any but the last is left out if some row leaves it undefined."""
    while True:
        terms = list(dict.fromkeys(term for form in forms for term in form))
        try:
            fitter = FormFitter(terms, rows.columns, target)
            break
        except UndefinedTerm as error:
            if error.term in forms[-1]:
                raise
            forms = [form for form in forms if error.term not in form]
    position = {term: j for j, term in enumerate(terms)}
    indices = [[position[term] for term in form] for form in forms]
    indices = [
        [form[j] for j in np.argsort(-np.abs(solution.standardized).round(9 - _exponent(fitter.system)), kind="stable")]
        for form, solution in zip(indices, fitter.system.solve(indices, penalty))
    ]
    solutions = fitter.system.solve(indices, penalty)
    if penalty == 0:
        n_rows = rows.effective_rows()
        solutions = [_without_idle_intercept(fitter.system, *pair, n_rows) for pair in zip(indices, solutions)]
    equations = fitter.build(indices, solutions)
    return [replace(e, units=units.of_weights(e.terms, e.transform)) for e in equations] if units else equations


def _exponent(system: LeastSquares) -> int:
    return int(np.log10(system.spreads[-1])) if system.spreads[-1] > 0 else 0


def _without_idle_intercept(system: LeastSquares, form: Sequence[int], solution: Solution, n_rows: float) -> Solution:
    if not form:
        return solution
    through = system.solve_through_origin(form)
    squares = system.total * system.spreads[-1] ** 2
    noise = solution.rss / max(n_rows - len(form) - 1, 1)
    allowance = min(_INTERCEPT_ERRORS**2 * noise, _INTERCEPT_LOSS * squares) + _ROUNDING * squares
    return through if through.rss - solution.rss <= allowance else solution
