"""The errors of a result: of a given form, or of an equation that was found, with its form taken as given."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any, TypeVar

import numpy as np

from ...equations.equation import Equation
from ...equations.fitting import with_weights
from ...equations.measures import with_terms
from ...support.arrays import Floats
from ...tables.dataset import Dataset
from ...terms import tree
from ...terms.constants import bind, free_constants
from ...terms.tree import Term
from ...terms.values import term_values
from .bands import CurveErrors, confidence_band, mean_for
from .fitted import FittedForm, Problem
from .given import Form, NumberedForm

_INTERCEPT = "intercept"
_SAME_TERM = 1e-3  # the share of a term by which rounding may have changed it
_Value = TypeVar("_Value")


class FormErrors:
    """The errors of a given form, with those members of `EquationErrors` that every result needs."""

    def __init__(self, fitted: FittedForm) -> None:
        self.fits, self.n_constants = (fitted,), fitted.outcome.rank

    @property
    def covariance(self) -> Floats:
        return self.fits[0].covariance

    @property
    def sum_errors(self) -> CurveErrors:
        return self.fits[0].curve_errors()

    def confidence_intervals(self, level: float, method: str = "profile") -> dict[str, tuple[float, float]]:
        return self.fits[0].confidence_intervals(level, method)

    def by_level(self) -> FittedForm:
        return self.fits[0]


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
        terms = [self._with_names(term, inner) or _freed(term, term, given, inner) for term in equation.terms]
        fitted, total = self._assessed(equation, terms, self._weight_labels, inner)
        # A constant that only rescales its term is no constant of its own.
        while spare := next((name for name in reversed(inner) if fitted.standard_errors[name] == math.inf), None):
            value = inner.pop(spare)
            terms = [bind(term, {spare: value}) for term in terms]
            fitted, total = self._assessed(equation, terms, self._weight_labels, inner)
        if not inner:  # Inner constants come from the sample, and weights from every row.
            share, outcome = math.sqrt(len(self._rows.target) / self._n_rows), fitted.outcome
            fitted.outcome = outcome._replace(
                standard_errors=[share * error for error in outcome.standard_errors],
                covariance_root=share * outcome.covariance_root,
            )
        return fitted, total

    def _with_names(self, term: Term, values: dict[str, float]) -> Term | None:
        """A term of the equation with the user's constants by name, if it has any. They are added to `values`."""
        for found in self._free_terms:
            constants = free_constants([found])
            own = {free.name: self._constants[free.name] for free in constants if free.name in self._constants}
            if not own or found.features != term.features:
                continue
            named = bind(found, {free.name: free.start or 0.0 for free in constants if free.name not in own})
            printed, bound = term_values([term, bind(named, own)], self._rows.columns, len(self._rows.target)).T
            largest = np.abs(bound).argmax()
            factor = float(printed[largest] / bound[largest]) if bound[largest] else math.nan
            if np.abs(printed - factor * bound).max() <= _SAME_TERM * abs(printed[largest]):
                values.update(own)
                return factor * named
        return None

    @cached_property
    def fits(self) -> tuple[FittedForm, ...]:
        """The equation as it stands; then as it was found, if rewriting has left out some of the user's constants."""
        printed = self._printed[0]
        return (printed,) if self._constants.keys() <= {*printed.labels} else (printed, self._named)

    @property
    def n_constants(self) -> int:
        """How many numbers were fitted, with one less than its distinct values for each lookup."""
        return self._printed[0].outcome.rank + sum(
            max(len(table.groups) - 2, 0) for table in self._equation.tables.values()
        )

    @property
    def sum_errors(self) -> CurveErrors:
        """Those of the sum of terms."""
        fitted, total = self._printed
        return fitted.curve_errors(self._numbered(total))

    def by_level(self) -> FittedForm:
        """The equation with an offset, now 0, for each level of each categorical column.

        The errors of a difference between levels then rest neither on a lookup's values nor on which levels it merged.
        """
        (fitted, total), rows = self._printed, self._rows
        names = [name for name in sorted(total.features & rows.levels.keys()) if (rows.codes[name] >= 0).all()]
        offsets = [tree.free(f" offset of {name}", by=name) for name in names]
        return self._at(mean_for(self._equation, tree.total([total, *offsets])), fitted.estimates) if names else fitted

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
        return self._at(mean_for(equation, total), values), total

    def _at(self, mean: Term, values: Mapping[str, float]) -> FittedForm:
        """The errors of a form at these constants, and 0 for any others."""
        numbered = self._numbered(mean)
        starts = [values.get(label, 0.0) for label in numbered.labels]
        problem = Problem(numbered, self._rows, [(start, -math.inf, math.inf) for start in starts], self._equation.loss)
        outcome = problem.solve(tune=False)
        if not outcome.constants:  # The equation's bounds hide a row on which its sum is out of range.
            unknown = [math.nan] * len(starts)
            outcome = outcome._replace(
                constants=starts,
                standard_errors=unknown,
                error_freedoms=unknown,
                covariance_root=np.array(unknown),
                rank=len(starts),
                converged=False,
            )
        return FittedForm(problem, outcome)

    def _numbered(self, term: Term) -> NumberedForm:
        """Terms with the same constants number them alike."""
        return NumberedForm(
            Form(term, ""), {name: self._rows.levels[name] for name in term.features & self._rows.levels.keys()}
        )

    @cached_property
    def _sources(self) -> dict[str, FittedForm]:
        """Each label, in order, with the fit that holds it."""
        printed, theirs = self.fits[0], set(map(abs, self._constants.values()))
        values = printed.estimates
        weights = [label for label in (_INTERCEPT, *self._weight_labels) if label in values]
        inner = [label for label, value in values.items() if value not in theirs]
        named = {label: printed if label in values else self._named for label in self._constants}
        return named | dict.fromkeys([*weights, *inner], printed)

    def _merged(self, read: Callable[[FittedForm], Mapping[str, _Value]]) -> dict[str, _Value]:
        found = {fitted: read(fitted) for fitted in self.fits}
        return {label: found[fitted][label] for label, fitted in self._sources.items()}

    @property
    def covariance(self) -> Floats:
        """In the order of `estimates`."""
        matrix = np.full((len(self._sources),) * 2, math.nan)
        for fitted in self.fits:
            places = [place for place, source in enumerate(self._sources.values()) if source is fitted]
            own = [fitted.labels.index(label) for label, source in self._sources.items() if source is fitted]
            matrix[np.ix_(places, places)] = fitted.covariance[np.ix_(own, own)]
        return matrix

    @property
    def estimates(self) -> dict[str, float]:
        return self._merged(lambda fitted: fitted.estimates)

    @property
    def standard_errors(self) -> dict[str, float]:
        return self._merged(lambda fitted: fitted.standard_errors)

    def confidence_intervals(self, level: float, method: str = "profile") -> dict[str, tuple[float, float]]:
        return self._merged(lambda fitted: fitted.confidence_intervals(level, method))

    @property
    def weight_errors(self) -> tuple[float, ...]:
        """The intercept's, which is 0 if there is none, and then each weight's."""
        errors = self._printed[0].standard_errors
        return tuple(errors.get(label, 0.0) for label in (_INTERCEPT, *self._weight_labels))

    @property
    def undetermined(self) -> tuple[str, ...]:
        """The numbers that others can make up for exactly, and the user's constants that can run off."""
        runaways = {label for fitted in self.fits for label in fitted.undetermined_among(self._constants)}
        return tuple(label for label, error in self.standard_errors.items() if error == math.inf or label in runaways)

    def confidence_band(self, table: Any, level: float) -> tuple[Floats, Floats]:
        return confidence_band(self._equation, self.sum_errors, table, level)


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
