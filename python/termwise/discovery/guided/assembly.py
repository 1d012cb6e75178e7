"""A `GuidedResult` from the best model."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from ...scoring.scores import CrossValidation
from ...tables.dataset import Dataset
from ...terms import tree
from ...terms.constants import bind
from ..forms.fitted import FittedForm, Problem
from ..forms.given import Form, Limit, NumberedForm
from ..forms.result import Validating
from .model import Model, over_table
from .result import GuidedResult
from .rivals import weighed
from .shrunk import ShrunkForm
from .simplifying import readable_names
from .task import Found, Task

_SURE = 0.9  # the probability, and the cross-validated R², that a law must have


def guided_result(
    task: Task, rows: Dataset, found: Found, validation: CrossValidation, scheme: str, stopped_early: bool
) -> GuidedResult:
    """The result for the best of the models that were found on all the rows."""
    model, template = found.models[0], task.template
    fitted, values = model.fitted, task.values(model, found.levels)
    names, spreads = readable_names(model, rows.columns.keys() | {rows.target_name}), fitted.spreads
    named = {name: tree.free(names[name], by=task.by if name in spreads else None) for name in names}
    parts = {one.label: over_table(one, part.term) for one, part in zip(template.unknowns, model.parts)}
    parts = parts if template.text else {}
    term = bind(fitted.candidate.term, named)
    formulas = [task.formula(one, found.levels) for one in found.models]
    rivals = weighed(formulas, [one.length for one in found.models], rows)
    is_sure = rivals[0][1] >= _SURE and validation.r2 >= _SURE and not found.leaves_pattern
    is_law = fitted.outcome.exact or (
        is_sure and bool(template.unknowns) and fitted.loss not in ("logistic", "poisson")
    )
    rows = rows.with_features(term.features)
    if task.by in rows.codes:  # without the levels whose rows were all left out
        assert task.by is not None and found.rows.codes is not None
        rows = replace(
            rows,
            codes={**rows.codes, task.by: found.rows.codes.astype(np.int32)},
            levels={**rows.levels, task.by: found.levels},
        )
    is_curve = [part.curve for part in model.parts] if template.term.op == "column" else []
    form = _fitted_form(model, NumberedForm(Form(term, str(term)), rows.levels), rows, names)
    form.formula = formulas[0]
    return GuidedResult(
        form,
        Validating(None, scheme, None, 1),
        rows.left_out_rows,
        by=task.by,
        template=template.text,
        parts={label: bind(part, values) for label, part in parts.items()},
        part_forms={label: bind(part, named) for label, part in parts.items()},
        typical={names[name]: fitted.candidate.typical[name] for name in spreads},
        typical_errors={names[name]: fitted.errors[name] for name in spreads},
        spreads={names[name]: spread for name, spread in spreads.items()},
        is_law=is_law,
        is_exact=fitted.outcome.exact,
        stopped_early=stopped_early,
        _rivals=rivals,
        _curve_name=next(iter(is_curve), None),
        _scores=validation,
        _left_out_columns=rows.left_out_columns,
    )


def _fitted_form(model: Model, numbered: NumberedForm, rows: Dataset, names: Mapping[str, str]) -> FittedForm:
    fitted = model.fitted
    candidate = fitted.candidate
    places = {names[name]: place for place, name in enumerate(candidate.starts)}
    codes = {level: code for by in numbered.form.by_columns for code, level in enumerate(rows.levels[by])}
    at = [codes.get(level, -1) for _, level in numbered.entries], [places[free.name] for free, _ in numbered.entries]
    values = np.column_stack(list(candidate.starts.values()))[at].tolist()
    positive = {names[name] for name in candidate.positive & names.keys()}
    limits: list[Limit] = [
        (value, 0.0 if free.name in positive else -math.inf, math.inf)
        for value, (free, _) in zip(values, numbered.entries)
    ]
    problem = Problem(numbered, rows, limits, fitted.loss)
    if not fitted.spreads:
        return FittedForm(problem, problem.solve(tune=False)._replace(converged=True))
    return ShrunkForm(problem, fitted, np.array(at[0]), np.array(at[1]))
