"""`fit` with `by` or `template`."""

from __future__ import annotations

import math
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from ...equations.fitting import with_classes
from ...scoring.folds import fold_scheme
from ...support.control import thread_count
from ...support.tasks import run_all
from ...tables.columns import is_name
from ...tables.dataset import Dataset
from ..fit import require_usable_scales
from ..forms.observed import observed
from ..reading import Reader
from ..settings import FitSettings
from .assembly import guided_result
from .result import GuidedResult
from .rows import guided_rows
from .task import Task
from .template import Template, read_template
from .validation import guided_folds, run_fold, scored

# A guided search fits every constant anew within the whole form, which would undo what these settings promise.
_REFUSED = {
    "include": "write those terms in the template",
    "n_terms": "max_terms bounds each unknown function",
    "penalty": "its constants are not penalised",
    "transform": "write it in the template, as in 'exp(?(x))'",
    "intercept": "it keeps a constant term only where the data need one",
    "units": "it does not check dimensions",
    "monotone": "it cannot keep to a direction",
    "domain": "it checks a form on the data alone",
}


def guided_search(reader: Reader, text: str | None, by: str | None) -> tuple[Reader, Callable[..., GuidedResult]]:
    """The reader of the rows that `by` and the template need, and the search, which is called as `fit_rows` is."""
    settings, usual = reader.settings, FitSettings()
    for name, reason in _REFUSED.items():
        if getattr(settings, name) != getattr(usual, name):
            raise ValueError(f"{name} cannot go with {'by' if text is None else 'template'}: {reason}")
    template = (
        None if text is None else read_template(text, {function.name: function for function in settings.functions})
    )
    if by is not None and not is_name(by):
        raise TypeError(f"by must be the name of one column, so that predict can read it too, not {by!r:.60}")
    by = None if by is None else str(by)
    return reader.with_columns(template.columns if template else set(), by), partial(_fit_guided, template, by)


def _fit_guided(
    template: Template | None, by: str | None, rows: Dataset, settings: FitSettings, _: object, started: float
) -> GuidedResult:
    """The search on all rows and in every fold. The time limit counts from the monotonic time `started`."""
    is_probability = settings.loss == "logistic" or (settings.loss == "auto" and rows.classes is not None)
    if settings.loss == "logistic" and observed(rows).trials is None:
        rows = with_classes(rows)
    rows, template = guided_rows(rows, template, by, is_probability)
    require_usable_scales(rows)
    if len(template.constants) > len(rows.target):
        raise ValueError(
            f"too few rows: the template has {len(template.constants)} constants, and the table {len(rows.target)} rows"
        )
    state = settings.random_state
    seed = int(
        state.randint(2**31)
        if isinstance(state, np.random.RandomState)
        else np.random.default_rng(state).integers(2**31)
    )
    deadline = math.inf if settings.time_limit is None else started + settings.time_limit
    task = Task(template, by, replace(settings, random_state=seed), seed, deadline)

    jobs: list[Callable[[], Any]] = [partial(task.search, rows)]
    if settings.validate:
        folds = guided_folds(rows, by, settings.cv, seed)
        jobs += [
            lambda fold=fold: run_fold(task, rows, folds, fold) if time.monotonic() < deadline else None
            for fold in range(len(folds))
        ]
    found, *outcomes = run_all(jobs, thread_count(settings.n_jobs), settings.progress)
    if not found.models:
        raise ValueError(
            f"no constants were found at which the template {template.text or template.term} "
            f"is {'a probability' if is_probability else 'defined'} on every row"
        )
    validation = scored(rows, list(filter(None, outcomes)), found.models[0].fitted.loss)
    return guided_result(
        task, rows, found, validation, fold_scheme(rows, settings.cv), found.stopped_early or None in outcomes
    )
