"""Standard errors for an equation that was found some other way, with its form taken as given."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from ...equations.equation import Equation
from ...equations.fitting import with_weights
from ...equations.measures import with_terms
from ...equations.transforms import EQUATION_TRANSFORMS
from ...support.arrays import Floats
from ...tables.columns import select_columns
from ...tables.dataset import Dataset
from ...terms import tree
from ...terms.constants import bind
from ...terms.tree import Term
from ...terms.values import term_values
from .fitted import FittedForm, Problem
from .given import Form, Limit, NumberedForm
from .rows import form_columns

_INTERCEPT = "intercept"


class EquationErrors:
    """The errors of every weight and inner constant. The values in a lookup are taken as given, like the form.

    A number is labelled "intercept", by the term that it weights, as "0.35 in exp(-0.35*x)", or by the user's name.
    """

    def __init__(
        self,
        equation: Equation,
        rows: Dataset,
        free_terms: Sequence[Term] = (),
        constants: Mapping[str, float] | None = None,
        n_rows: int | None = None,
    ) -> None:
        """Nothing is worked out until it is read.

        Args:
            equation: The fitted equation.
            rows: Those that it was fitted to, or a random sample of them.
            free_terms: Its terms as they were found, with free constants. Any other number in them was not fitted.
            constants: The values of those free constants that the user named.
            n_rows: How many rows the weights come from, if not just `rows`.
        """
        self._equation, self._rows, self._free_terms = equation, rows, free_terms
        self._constants, self._n_rows = dict(constants or {}), n_rows or len(rows.target)

    @cached_property
    def _weight_labels(self) -> list[str]:
        taken = {_INTERCEPT, *self._constants}
        return [f"weight of {text}" if text in taken else text for text in map(str, self._equation.terms)]

    @cached_property
    def _printed(self) -> tuple[FittedForm, Term]:
        """The equation as it stands, with its sum of terms."""
        equation = self._equation
        given = {abs(number) for term in self._free_terms for number in inner_numbers(term)}
        inner: dict[str, float] = {}
        terms = [_freed(term, term, given, inner) for term in equation.terms]
        fitted, total = self._assessed(equation, terms, self._weight_labels, inner)
        # A constant that only rescales its term is no constant of its own.
        while spare := next((name for name in inner if fitted.standard_errors[name] == math.inf), None):
            value = inner.pop(spare)
            terms = [bind(term, {spare: value}) for term in terms]
            fitted, total = self._assessed(equation, terms, self._weight_labels, inner)
        if not inner:  # Inner constants come from the sample, and weights from every row.
            share, outcome = math.sqrt(len(self._rows.target) / self._n_rows), fitted.outcome
            fitted.outcome = outcome._replace(
                standard_errors=[share * error for error in outcome.standard_errors],
                covariance_roots=[share * root for root in outcome.covariance_roots],
            )
        return fitted, total

    @cached_property
    def _named(self) -> FittedForm:
        """The equation as it was found, in which the user's constants still have their names."""
        terms, rows = self._free_terms, self._rows
        found = NumberedForm(Form(Term("series", tuple(terms)), ""), rows.levels)
        values = {
            label: self._constants.get(label, free.start or 0.0)
            for label, (free, _) in zip(found.labels, found.entries)
        }
        by_name = found.values_by_name(list(values.values()))
        form = with_terms(self._equation, [bind(term, by_name) for term in terms])
        refitted = with_weights(form, rows.columns, rows, 0, self._equation.intercept != 0)
        return self._assessed(refitted, terms, [f"weight {index}" for index in range(len(terms))], values)[0]

    def _assessed(
        self, equation: Equation, terms: Iterable[Term], labels: Sequence[str], inner: Mapping[str, float]
    ) -> tuple[FittedForm, Term]:
        values = {**dict(zip(labels, equation.weights.tolist())), **inner}
        addends = [tree.free(label) * term for label, term in zip(labels, terms)]
        if equation.intercept != 0 or not addends:
            values[_INTERCEPT] = equation.intercept
            addends.append(tree.free(_INTERCEPT))
        total = tree.total(addends)
        numbered = self._numbered(_mean_for(equation, total))
        limits: list[Limit] = [(values[label], -math.inf, math.inf) for label in numbered.labels]
        problem = Problem(numbered, self._rows, limits, equation.loss)
        outcome = problem.solve(tune=False)
        if not outcome.constants:  # The equation's bounds hide a row on which its sum is out of range.
            starts = [values[label] for label in numbered.labels]
            unknown = [math.nan] * len(starts)
            outcome = outcome._replace(constants=starts, standard_errors=unknown, covariance_roots=[np.array(unknown)])
        return FittedForm(problem, outcome), total

    def _numbered(self, term: Term) -> NumberedForm:
        """Terms with the same constants number them alike."""
        return NumberedForm(
            Form(term, ""), {name: self._rows.levels[name] for name in term.features & self._rows.levels.keys()}
        )

    def _merged(self, read: Any) -> dict[str, Any]:
        found = read(self._printed[0])
        first = [label for label in (_INTERCEPT, *self._weight_labels) if label in found]
        named = read(self._named) if self._constants else {}
        values, theirs = self._printed[0].estimates, set(map(abs, self._constants.values()))
        inner = [label for label in found if label not in first and values[label] not in theirs]
        return {label: named[label] for label in self._constants} | {label: found[label] for label in first + inner}

    @property
    def estimates(self) -> dict[str, float]:
        return self._merged(lambda fitted: fitted.estimates)

    @property
    def standard_errors(self) -> dict[str, float]:
        return self._merged(lambda fitted: fitted.standard_errors)

    def confidence_intervals(self, level: float) -> dict[str, tuple[float, float]]:
        return self._merged(lambda fitted: fitted.confidence_intervals(level))

    @property
    def weight_errors(self) -> tuple[float, ...]:
        """The intercept's, which is 0 if there is none, and then each weight's."""
        errors = self._printed[0].standard_errors
        return tuple(errors.get(label, 0.0) for label in (_INTERCEPT, *self._weight_labels))

    @property
    def undetermined(self) -> tuple[str, ...]:
        """The numbers that others can make up for exactly, and the user's constants that can run off."""
        runaways = self._named.undetermined_among(self._constants) if self._constants else ()
        return tuple(label for label, error in self.standard_errors.items() if error == math.inf or label in runaways)

    def confidence_band(self, table: Any, level: float) -> tuple[Floats, Floats]:
        """The band of the sum of terms, carried over to the target's scale."""
        equation, (fitted, total) = self._equation, self._printed
        numbered = self._numbered(total)
        columns, n_rows = form_columns(numbered.form, numbered.levels, table)
        margin = fitted.reach(level) * fitted.spread(columns, n_rows, numbered)
        middle = equation.intercept + term_values(equation.terms, columns, n_rows) @ equation.weights
        ends = [middle - margin, middle + margin]
        if EQUATION_TRANSFORMS[equation.transform].exponent not in (0, 1):  # Its inverse holds only above zero.
            ends = [np.maximum(end, np.finfo(float).tiny) for end in ends]
        mean = _mean_for(equation, tree.column("sum"))
        means = [mean.evaluate({"sum": end}) for end in ends]
        low, high = np.sort(
            [
                np.where(np.isnan(value) & ~np.isnan(end), equation.sign * math.inf, value)
                for value, end in zip(means, ends)
            ],
            axis=0,
        )
        if equation.bounds is not None:
            low, high = np.clip([low, high], *equation.bounds)
        exposure = 1 if equation.exposure is None else select_columns(table, [equation.exposure])[0][equation.exposure]
        return low * exposure, high * exposure


def _mean_for(equation: Equation, total: Term) -> Term:
    """The prediction, for each unit of exposure and without bounds, given the sum of terms."""
    if equation.transform == "logit":  # This spelling never overflows.
        return 0.5 + 0.5 * tree.apply("tanh", total / 2)
    return equation.sign * EQUATION_TRANSFORMS[equation.transform].invert(total)


def inner_numbers(term: Term) -> list[float]:
    """The constants in a term, and its exponents but for whole ones."""
    return [
        node.value
        for node in tree.nodes(term)
        if node.op == "constant" or (node.op == "pow" and not node.value.is_integer())
    ]


def _freed(node: Term, term: Term, given: set[float], values: dict[str, float]) -> Term:
    """Part of a term, with a free constant for each number that was fitted. Their values are added to `values`."""

    def free(value: float) -> Term:
        label = f"{abs(value):.6g} in {term}"
        while label in values:
            label += "'"
        values[label] = abs(value)
        return math.copysign(1, value) * tree.free(label)

    if node.op == "constant":
        return node if abs(node.value) in given or abs(node.value) == 1 else free(node.value)
    if node.op == "fill" or not node.args:
        return node
    args = [_freed(arg, term, given, values) for arg in node.args]
    if node.op == "pow" and abs(node.value) not in given and not (2 * node.value).is_integer():
        return tree.power(args[0], free(node.value))
    return tree.rebuilt(node, args)
