"""The search for a template's unknown functions, by backfitting.

Near the present fit, each unknown function has a least-squares problem of its own: its working response. The usual
search and the named curves propose forms for that, the best are fitted within the whole template, and the description
length chooses. With levels, the proposals come from rows that are moved to the typical level.
"""

from __future__ import annotations

import math
import time
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from operator import attrgetter

import numpy as np

from ...support.arrays import Column, Floats, Indices
from ...tables.dataset import MIN_ROWS, Dataset
from ...terms import tree
from ...terms.constants import bind
from ...terms.tree import Term
from ...terms.values import term_values
from ..forms.fitted import Problem
from ..forms.given import Form, NumberedForm
from ..functions import substituted
from ..settings import FitSettings
from .forms import Candidate, stacked
from .mixed import Fitted, LevelRows
from .proposals import found_forms, named_forms, spline, standardised
from .template import Template, Unknown

_MOST_SWEEPS = 3
_FINALISTS = 4  # of the proposals for one function, how many are fitted within the whole template
_FIRST_EFFORT, _EFFORT, _EFFORT_AT_MISFIT = 0.02, 0.25, 1  # of the usual search, for each function
_WORTH_ANOTHER_LOOK = 0.8  # a function is searched again once the noise's variance is under this share of what it was
_ROWS_PER_CONSTANT = 4  # of a spline
_MOST_SPLINE_CONSTANTS = 14
_OWN_STARTS = 3  # levels whose own constants are starts, since a curve through all the levels may resemble none
_LEAST_SAY = 1e-4  # of the median row's; such a row tells nothing of a function, and has a wild working response
_FEW_OUTLIERS, _OUTLYING_SHARE = 2, 0.01
_STEP = 1e-6  # of a function's size, for a central difference
_by_length = attrgetter("length")


@dataclass(frozen=True, eq=False)
class Model:
    """A template with a form for each unknown function, fitted. A part's columns are the function's arguments."""

    template: Template
    parts: tuple[Candidate, ...]
    known: Candidate
    fitted: Fitted

    @property
    def length(self) -> float:
        return self.fitted.length

    @property
    def is_provisional(self) -> bool:
        return any(part.is_provisional for part in self.parts)

    def with_part(self, index: int, part: Candidate) -> tuple[Candidate, ...]:
        return (*self.parts[:index], part, *self.parts[index + 1 :])


def over_table(unknown: Unknown, term: Term) -> Term:
    """A part in the table's columns, where its arguments are more than columns."""
    stand_ins = {tree.column(str(argument)): argument for argument in unknown.arguments if argument.op != "column"}
    return substituted(term, stand_ins) if stand_ins else term


def fit_model(
    rows: LevelRows, template: Template, known: Candidate, parts: Sequence[Candidate], loss: str, thorough: bool = False
) -> Model | None:
    """The template with these parts, from their starts. `known` holds the template's own constants."""
    pieces = [known, *parts]
    whole = Candidate(
        substituted(
            known.term, {one.symbol: over_table(one, part.term) for one, part in zip(template.unknowns, parts)}
        ),
        stacked(piece.starts for piece in pieces),
        sum(piece.prior for piece in pieces),
        frozenset().union(*(piece.positive for piece in pieces)),
        frozenset().union(*(piece.shared for piece in pieces)),
    )
    fitted = rows.fit(whole, loss, thorough)
    if fitted is None:
        return None
    values = fitted.candidate.starts
    return Model(template, tuple(part.started(values) for part in parts), known.started(values), fitted)


def prefix_of(index: int) -> str:
    """What the names of the constants in one part begin with."""
    return f"?{index}."


class Search:
    """One search, on one set of rows. `deadline` is on the monotonic clock."""

    def __init__(
        self, rows: LevelRows, template: Template, losses: Sequence[str], settings: FitSettings, deadline: float
    ) -> None:
        self._rows, self._template, self._losses, self._deadline = rows, template, losses, deadline
        self._settings = replace(settings, validate=False, loss="squared")
        self._arguments = [_arguments(rows.rows, unknown) for unknown in template.unknowns]
        self._runners_up: list[list[Candidate]] = [[] for _ in template.unknowns]
        room = len(rows.rows.target) // _ROWS_PER_CONSTANT // max(len(template.unknowns), 1)
        self._spline_size = min(room, _MOST_SPLINE_CONSTANTS)
        self._seen: dict[Term, Model] = {}
        self._tried: set[tuple[Term, str]] = set()
        self.stopped_early = False

    def run(self) -> list[Model]:
        """The models that were fitted, best first; none if the template is undefined wherever it was started."""
        model = self._first_model()
        if model is None:
            return []
        # The first sweep is a quick one, since each function's rows still hold the errors of the others' splines.
        for index in range(len(model.parts)):
            model = model if self._is_late() else self._improved(model, index, _FIRST_EFFORT)
        model = self._under_best_loss(self._without_splines(model))
        searched: dict[int, tuple[Fitted, float]] = {}
        for _ in range(_MOST_SWEEPS * len(model.parts)):
            if model.fitted.outcome.exact or self._is_late():
                break
            misfits = [self._misfit(model, index) for index in range(len(model.parts))]
            due = [
                index
                for index in range(len(misfits))
                if index not in searched or _is_clearer(model.fitted, searched[index][0])
            ]
            # Once no function's rows have become clearer, one that leaves a pattern gets a longer search.
            stuck = [index for index, (_, effort) in searched.items() if misfits[index] > 0 and effort == _EFFORT]
            if not due and not stuck:
                break
            index, effort = max(due or stuck, key=misfits.__getitem__), _EFFORT if due else _EFFORT_AT_MISFIT
            searched[index] = model.fitted, effort
            model = self._under_best_loss(self._improved(model, index, effort))
        return sorted(self._seen.values(), key=_by_length) or [model]

    def _is_late(self) -> bool:
        self.stopped_early |= time.monotonic() >= self._deadline
        return self.stopped_early

    def _fit(self, known: Candidate, parts: Sequence[Candidate], loss: str, thorough: bool = False) -> Model | None:
        model = fit_model(self._rows, self._template, known, parts, loss, thorough)
        most = max(_FEW_OUTLIERS, _OUTLYING_SHARE * len(self._rows.rows.target))
        if model and loss == "robust" != self._losses[0] and not 0 < len(model.fitted.gross_rows) <= most:
            # Unless it is asked for, the robust loss serves only to discount a few rows.
            return self._fit(known, parts, self._losses[0], thorough)
        if model and not model.is_provisional:
            term = model.fitted.candidate.term
            self._seen[term] = min(self._seen.get(term, model), model, key=_by_length)
        return model

    def _first_model(self) -> Model | None:
        """Splines, from the template's best fit with constants or planes in their place."""
        template, rows, models = self._template, self._rows.rows, []
        is_open = template.text is None
        for slopes in (False,) if is_open or not self._arguments else (False, True):
            planes = [
                tree.total(
                    [
                        tree.free(f"{prefix_of(index)}#"),
                        *(
                            tree.free(prefix_of(index) + name) * line
                            for name, line in standardised(own).items()
                            if slopes
                        ),
                    ]
                )
                for index, own in enumerate(self._arguments)
            ]
            values = _searched_constants(
                rows, template.filled(list(map(over_table, template.unknowns, planes))), self._losses[0]
            )
            if values is None:
                continue
            known = Candidate(
                template.term, {free.name: np.array([values[free.name]]) for free in template.constants}, 0
            )
            parts = [
                spline(own, prefix_of(index), values.get(f"{prefix_of(index)}#", 0.0), values, self._spline_size)
                for index, own in enumerate(self._arguments)
            ]
            if is_open:  # The rows themselves are then the first working response.
                level = f"{prefix_of(0)}#"
                parts = [Candidate(tree.free(level), {level: np.array([values[level]])}, 0, shared=frozenset([level]))]
            models.append(self._fit(known, parts, self._losses[0], thorough=not parts))
        model = _best(models)
        if model is None or is_open:
            return model
        return _best([model, *(self._fit(model.known, model.parts, loss) for loss in self._losses[1:])])

    def _improved(self, model: Model, index: int, effort: float) -> Model:
        """The best model with any form for one function."""
        own, typical = self._working_rows(model, index)
        if len(typical.target) < MIN_ROWS:
            return model
        fits = [own.fit(part) for part in (*self._proposals(own, typical, index, effort), *self._runners_up[index])]
        ranked = _distinct(fits)
        extended = [own.fit(longer) for fitted in ranked[:_FINALISTS] for longer in _extensions(fitted, typical, index)]
        finalists = [fitted.candidate for fitted in _distinct([*ranked, *extended])[:_FINALISTS]]
        self._runners_up[index] = finalists
        models = [self._fit(model.known, model.with_part(index, part), model.fitted.loss, True) for part in finalists]
        return _best([*models, model]) or model

    def _proposals(self, own: LevelRows, typical: Dataset, index: int, effort: float) -> list[Candidate]:
        prefix, given = prefix_of(index), self._settings
        limit = None if self._deadline == math.inf else max(self._deadline - time.monotonic(), 0)
        extra = [term for term in given.extra_terms if term.features <= typical.columns.keys()]
        settings = replace(
            given,
            extra_terms=extra,
            effort=given.effort * effort,
            time_limit=limit,
            n_jobs=1,
            progress=None,
        )
        found = found_forms(typical, settings, prefix, widely=own.codes is not None)
        read = typical.numeric.keys() & (found[0].term.features if found else ())
        samples = [[typical]]
        if effort == _FIRST_EFFORT and own.codes is not None:
            largest = np.argsort(-np.bincount(own.codes), kind="stable")[:_OWN_STARTS]
            samples.append([own.rows.take(np.flatnonzero(own.codes == level)) for level in largest])
        for name in sorted(typical.numeric if len(typical.numeric) == 1 else read if len(read) <= 2 else ()):
            for sample in samples:
                found += named_forms(typical, name, given, prefix, sample)
        return found

    def _working_rows(self, model: Model, index: int) -> tuple[LevelRows, Dataset]:
        """One function's working response, as it is and with every row moved to the typical level."""
        rows, outcome, n_rows = self._rows, model.fitted.outcome, len(self._rows.rows.target)
        columns = rows.rows.columns
        for unknown, part, arguments in zip(self._template.unknowns, model.parts, self._arguments):
            columns[unknown.label] = _values(part, arguments.columns, rows.codes, n_rows)
        label = self._template.unknowns[index].label
        values = columns[label]
        step = _STEP * (np.abs(values) + (np.abs(values).mean() or 1))
        above, below = (
            _values(model.known, {**columns, label: values + by}, rows.codes, n_rows) for by in (step, -step)
        )
        slopes = np.nan_to_num((above - below) / (2 * step))
        weights = outcome.weights * slopes**2
        say = weights * step**2
        kept = np.flatnonzero(say > _LEAST_SAY * np.median(say))
        if len(kept) < MIN_ROWS:
            return rows, rows.rows.take(kept)
        arguments, moves, weights = self._arguments[index], outcome.residuals[kept] / slopes[kept], weights[kept]
        usual = _values(model.parts[index], arguments.columns, None, n_rows)[kept]
        own = replace(rows, rows=arguments, known_noise=False).take(kept)
        weights = weights / weights.mean()
        working = replace(own.rows, target=values[kept] + moves, weights=None if np.allclose(weights, 1) else weights)
        typical = replace(working, target=usual + moves).take(np.flatnonzero(np.isfinite(usual)))
        return replace(own, rows=working), typical

    def _misfit(self, model: Model, index: int) -> float:
        """By how many nats a spline in one function's arguments would shorten the description of the errors."""
        rows = self._working_rows(model, index)[1]
        if len(rows.target) < MIN_ROWS:
            return 0
        errors = LevelRows(
            replace(rows, target=rows.target - _values(model.parts[index], rows.columns, None, len(rows.target)))
        )
        flat, bent = (errors.fit(spline(rows, "", 0, {}, size)) for size in (0, self._spline_size // 2))
        return flat.length - bent.length if flat and bent else 0

    def _without_splines(self, model: Model) -> Model:
        """A spline that no form has beaten gives way to the best of them all the same."""
        for index, part in enumerate(model.parts):
            if part.is_provisional:
                arguments = self._arguments[index]
                mean = np.mean(_values(part, arguments.columns, None, len(arguments.target)), keepdims=True)
                level = Candidate(tree.free(f"{prefix_of(index)}#"), {f"{prefix_of(index)}#": mean}, 0)
                others = [*self._runners_up[index], level]
                model = (
                    _best(self._fit(model.known, model.with_part(index, other), model.fitted.loss) for other in others)
                    or model
                )
        return model

    def _under_best_loss(self, model: Model) -> Model:
        for known in sorted(self._seen.values(), key=_by_length)[:_FINALISTS]:
            for loss in self._losses:
                if loss != known.fitted.loss and (known.fitted.candidate.term, loss) not in self._tried:
                    self._tried.add((known.fitted.candidate.term, loss))
                    self._fit(known.known, known.parts, loss, True)
        return _best(self._seen.values()) or model


def _is_clearer(now: Fitted, then: Fitted) -> bool:
    """Whether a function's working response may show more than it did."""
    return now.loss != then.loss or now.outcome.dispersion < _WORTH_ANOTHER_LOOK * then.outcome.dispersion


def _best(models: Iterable[Model | None]) -> Model | None:
    return min(filter(None, models), key=_by_length, default=None)


def _distinct(fits: Iterable[Fitted | None]) -> list[Fitted]:
    """The best fit of each form, best first."""
    best: dict[Term, Fitted] = {}
    for fitted in sorted(filter(None, fits), key=_by_length):
        best.setdefault(fitted.candidate.term, fitted)
    return list(best.values())


def _extensions(fitted: Fitted, rows: Dataset, index: int) -> list[Candidate]:
    """The form on a baseline, and a form in one column on a sloping one."""
    part, prefix = fitted.candidate, prefix_of(index)
    factors = {f"{prefix}baseline": tree.constant(1)}
    if len(part.term.features) == 1 and part.term.features <= rows.numeric.keys():
        factors[f"{prefix}trend"] = tree.column(*part.term.features)
    addends = part.term.args if part.term.op == "add" else (part.term,)
    has = {
        tree.product(factor for factor in (addend.args if addend.op == "mul" else (addend,)) if factor.features)
        for addend in addends
    }
    return [
        part.plus(name, factor) for name, factor in factors.items() if factor not in has and name not in part.starts
    ]


def _arguments(rows: Dataset, unknown: Unknown) -> Dataset:
    """The rows with one function's arguments for their features."""
    names = {argument.value for argument in unknown.arguments if argument.op == "column"}
    derived = [argument for argument in unknown.arguments if argument.op != "column"]
    numeric = {name: values for name, values in rows.numeric.items() if name in names}
    numeric |= {str(argument): argument.evaluate(rows.columns) for argument in derived}
    codes = {name: codes for name, codes in rows.codes.items() if name in names}
    dates = {name: days for name, days in rows.dates.items() if name in names}
    levels = {name: rows.levels[name] for name in codes}
    size = len(rows.target)
    return Dataset(
        dict(sorted(numeric.items())),
        codes,
        levels,
        rows.target,
        "y",
        None,
        rows.groups,
        None,
        size,
        {},
        {},
        dates,
        rows.time,
        rows.time_name,
    )


def _values(part: Candidate, columns: Mapping[str, Column], codes: Indices | None, n_rows: int) -> Floats:
    """On each row, with the constants of its level; without `codes`, with the typical ones."""
    if codes is None:
        return term_values([bind(part.term, part.typical)], columns, n_rows)[:, 0]
    cells = {f"{{{name}}}": values[codes] for name, values in part.starts.items()}
    term = bind(part.term, {name: tree.column(f"{{{name}}}") for name in part.starts})
    return term_values([term], {**columns, **cells}, n_rows)[:, 0]


def _searched_constants(rows: Dataset, term: Term, loss: str) -> dict[str, float] | None:
    numbered = NumberedForm(Form(term, ""), {name: rows.levels[name] for name in term.features & rows.levels.keys()})
    constants = Problem(numbered, replace(rows, groups=()), numbered.limits, loss, _EFFORT).solve().constants
    return dict(zip(numbered.labels, constants)) if constants else None
