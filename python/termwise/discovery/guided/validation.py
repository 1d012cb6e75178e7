"""Folds that each repeat a guided search on their own rows."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from ...scoring.folds import DEFAULT_FOLDS, Folds, search_folds
from ...scoring.scores import CrossValidation, Entries, HeldOut
from ...support.arrays import Floats, Indices
from ...tables.dataset import Dataset
from ...terms import tree
from ...terms.sums import addends_of
from ...terms.tree import Term
from ..forms.fitted import Problem
from ..forms.given import Form
from ..forms.rows import expected_targets
from .task import Task

_FEW_ROWS = 60  # below which a fifth of the rows would be missed, so that there are twice as many folds


class FoldOutcome(NamedTuple):
    """What one fold found, and its predictions of its test rows beside those of the mean of its training rows."""

    form: Term | None
    test: Indices
    predictions: Floats
    usual: Floats
    lowest: float
    highest: float


def guided_folds(rows: Dataset, by: str | None, cv: Any, seed: int) -> Folds:
    """The folds that `cv` asks for. Where rows are dealt, each level's are spread evenly, and copies stay together."""
    folds = search_folds(rows, cv)
    if isinstance(folds, Folds):
        return folds
    n_rows = len(rows.target)
    cells = np.column_stack([rows.target, *rows.numeric.values(), *rows.dates.values(), *rows.codes.values()])
    _, firsts, originals = np.unique(cells, axis=0, return_index=True, return_inverse=True)
    if (rows.target == rows.target.round()).all() or len(firsts) < 3:  # Equal outcomes of chance are no copies.
        firsts = originals = np.arange(n_rows)
    count = min(folds or DEFAULT_FOLDS * (2 if len(firsts) < _FEW_ROWS else 1), len(firsts))
    order = np.random.default_rng(seed).permutation(len(firsts))
    if by is not None:
        order = order[np.argsort(rows.codes[by][firsts[order]], kind="stable")]
    labels = (np.argsort(order) % count)[originals.ravel()]
    blocks = np.arange(count)
    starts = np.cumsum([0, *np.bincount(labels)])
    return Folds(np.argsort(labels, kind="stable"), starts, np.column_stack([blocks, blocks, np.full(count, -1)]))


def run_fold(task: Task, rows: Dataset, folds: Folds, fold: int) -> FoldOutcome | None:
    """None if the time ran out, since a search that is cut short is not the one to be scored."""
    test = folds.block(folds.table[fold, 0])
    known, unknown = rows.take(folds.training(fold, len(rows.target))), rows.take(test)
    found = task.search(known)
    if found.stopped_early:
        return None
    form, predictions = None, np.full(len(test), math.nan)
    if found.models:
        form = task.formula(found.models[0], found.levels)
        predictions = expected_targets(form, unknown)
    rate = np.average(known.target, weights=known.weights)
    rate /= 1 if known.exposure is None else np.average(known.exposure, weights=known.weights)
    usual = rate * (np.ones(len(test)) if unknown.exposure is None else unknown.exposure)
    return FoldOutcome(form, test, predictions, usual, known.target.min(), known.target.max())


def scored(rows: Dataset, outcomes: Sequence[FoldOutcome], loss: str) -> CrossValidation:
    """The folds' predictions, pooled."""
    if not outcomes:
        return CrossValidation(HeldOut.without_folds(rows), np.full(1, math.nan))
    forms, tests, predictions, usual, lowest, highest = zip(*outcomes)
    tested, values = rows.take(np.concatenate(tests)), np.concatenate(predictions)
    numbers = np.repeat(np.arange(len(tests)), list(map(len, tests)))
    weights = np.ones(len(values)) if tested.weights is None else tested.weights
    held_out = HeldOut(rows, Entries(np.concatenate(tests), numbers, weights, np.array(lowest), np.array(highest)))
    level = np.full(len(values), np.average(tested.target, weights=weights))
    left, whole = (
        _deviance(tested, means, loss)
        for means in (held_out.scored(values), level if loss == "squared" else np.concatenate(usual))
    )
    terms = [[] if form is None else list(addends_of(form)) for form in forms]
    return CrossValidation(held_out, values, terms, 1 - left / whole if whole > 0 else float(left == 0))


def _deviance(rows: Dataset, means: Floats, loss: str) -> float:
    """As the core counts it, for a form that is just these means."""
    plain = replace(rows, numeric={"mean": means}, codes={}, dates={}, levels={}, groups=(), exposure=None)
    form = Form(tree.free("one") * tree.column("mean"), "")
    return Problem(form.numbered, plain, [(1.0, -math.inf, math.inf)], loss).solve(tune=False).deviance
