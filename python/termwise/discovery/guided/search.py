"""The search for a template's unknown functions, by backfitting.

Near the present fit, each unknown function has a least-squares problem of its own: its working response. The usual
search and the named curves propose forms for that, the best are fitted within the whole template, and the description
length chooses. With levels, the proposals come from rows that are moved to the typical level.
"""

from __future__ import annotations

import math
import time
from collections.abc import Iterable, Sequence
from dataclasses import replace
from operator import attrgetter

import numpy as np

from ...tables.dataset import Dataset
from ...terms import tree
from ...terms.layout import as_product
from ...terms.sums import addends_of
from ...terms.tree import Term
from ..forms.fitted import Problem
from ..forms.given import Form, NumberedForm
from ..settings import FitSettings
from .forms import Candidate
from .mixed import Fitted, LevelRows
from .model import Model, fit_model, over_table, prefix_of
from .proposals import found_forms, named_forms
from .splines import LEVEL, plane, spline
from .template import Template
from .working import arguments_of, values_of, working_rows

_MOST_SWEEPS = 3
_FINALISTS = 4  # of the proposals for one function, how many are fitted within the whole template
_FIRST_EFFORT, _EFFORT, _EFFORT_AT_MISFIT = 0.02, 0.25, 1  # of the usual search, for each function
_WORTH_ANOTHER_LOOK = 0.8  # a function is searched again once the noise's variance is under this share of what it was
_ROWS_PER_CONSTANT = 4  # of a spline
_MOST_SPLINE_CONSTANTS = 14
_OWN_STARTS = 3  # levels whose own constants are starts, since a curve through all the levels may resemble none
_FEW_OUTLIERS, _OUTLYING_SHARE = 2, 0.01
_by_length = attrgetter("length")


class Search:
    """One search, on one set of rows. `deadline` is on the monotonic clock."""

    def __init__(
        self, rows: LevelRows, template: Template, losses: Sequence[str], settings: FitSettings, deadline: float
    ) -> None:
        self._rows, self._template, self._losses, self._deadline = rows, template, losses, deadline
        self._settings = replace(settings, validate=False, loss="squared")
        self._arguments = [arguments_of(rows.rows, unknown) for unknown in template.unknowns]
        self._runners_up: list[list[Candidate]] = [[] for _ in template.unknowns]
        room = len(rows.rows.target) // _ROWS_PER_CONSTANT // max(len(template.unknowns), 1)
        self._spline_size = min(room, _MOST_SPLINE_CONSTANTS)
        self._seen: dict[Term, Model] = {}
        self._tried: set[tuple[Term, str]] = set()
        self.stopped_early = self.leaves_pattern = False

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
        is_exact = model.fitted.outcome.exact
        self.leaves_pattern = not is_exact and any(self._misfit(model, index) > 0 for index in range(len(model.parts)))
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
        """Splines, from the template's best fit with constants or with planes in their place."""
        if self._template.text is None:  # With a constant, the first working response is the rows themselves.
            return self._started(slopes=False, size=0)
        kinds = (False, True) if self._arguments else (False,)
        model = _best(self._started(slopes, self._spline_size) for slopes in kinds)
        model = model and self._upright(model)
        return model and _best([model, *(self._fit(model.known, model.parts, loss) for loss in self._losses[1:])])

    def _upright(self, model: Model) -> Model:
        """With each pair of negative splines made positive, where the template cannot tell, as a product cannot."""
        negative = [at for at, part in enumerate(model.parts) if values_of(part, self._arguments[at]).mean() < 0]
        for pair in zip(negative[::2], negative[1::2]):
            parts = [
                part.started({name: -values for name, values in part.starts.items()}) if at in pair else part
                for at, part in enumerate(model.parts)
            ]
            flipped = self._fit(model.known, parts, model.fitted.loss)
            model = flipped if flipped and flipped.length < model.length + 1 else model
        return model

    def _started(self, slopes: bool, size: int) -> Model | None:
        template, loss = self._template, self._losses[0]
        prefixes = list(map(prefix_of, range(len(self._arguments))))
        planes = [plane(own, prefix, slopes) for own, prefix in zip(self._arguments, prefixes)]
        term = template.filled(list(map(over_table, template.unknowns, planes)))
        values = _searched_constants(self._rows.rows, term, loss)
        if values is None:
            return None
        known = Candidate(template.term, {free.name: np.array([values[free.name]]) for free in template.constants}, 0)
        parts = [spline(own, prefix, values, size) for own, prefix in zip(self._arguments, prefixes)]
        return self._fit(known, parts, loss, thorough=not parts)

    def _improved(self, model: Model, index: int, effort: float) -> Model:
        """The best model with any form for one function."""
        working = working_rows(model, index, self._rows, self._arguments)
        if working is None:
            return model
        own, typical = working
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

    def _misfit(self, model: Model, index: int) -> float:
        """By how many nats a spline in one function's arguments would shorten the description of the errors."""
        working = working_rows(model, index, self._rows, self._arguments)
        if working is None:
            return 0
        rows = working.typical
        errors = LevelRows(replace(rows, target=rows.target - values_of(model.parts[index], rows)))
        flat, bent = (errors.fit(spline(rows, "", {}, size)) for size in (0, self._spline_size // 2))
        return flat.length - bent.length if flat and bent else 0

    def _without_splines(self, model: Model) -> Model:
        """A spline that no form has beaten gives way to the best of them all the same."""
        for index, part in enumerate(model.parts):
            if part.is_provisional:
                arguments, prefix = self._arguments[index], prefix_of(index)
                level = spline(arguments, prefix, {prefix + LEVEL: values_of(part, arguments).mean()}, 0)
                others = [model.with_part(index, other) for other in (*self._runners_up[index], level)]
                model = _best(self._fit(model.known, parts, model.fitted.loss) for parts in others) or model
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
    has = {tree.product(own for own in as_product(addend)[1] if own.features) for addend in addends_of(part.term)}
    return [
        part.plus(name, factor) for name, factor in factors.items() if factor not in has and name not in part.starts
    ]


def _searched_constants(rows: Dataset, term: Term, loss: str) -> dict[str, float] | None:
    numbered = NumberedForm(Form(term, ""), {name: rows.levels[name] for name in term.features & rows.levels.keys()})
    constants = Problem(numbered, replace(rows, groups=()), numbered.limits, loss, _EFFORT).solve().constants
    return dict(zip(numbered.labels, constants)) if constants else None
