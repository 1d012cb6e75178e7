"""Dividing rows into folds."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from numbers import Integral
from typing import Any

import numpy as np

from .. import _core
from ..support.arrays import Indices
from ..tables.dataset import Dataset

DEFAULT_FOLDS = 5
_MOST_GROUP_FOLDS = 20
_TIME_FOLDS = 5


@dataclass(frozen=True, eq=False)
class Folds:
    """Folds as blocks of rows: block b is `rows[starts[b]:starts[b + 1]]`.

    Each row of `table` is a fold: the block that it tests, the block that it leaves out of training, and a second
    such block or -1.
    """

    rows: Indices
    starts: Indices
    table: Indices

    def __len__(self) -> int:
        return len(self.table)

    def block(self, index: int) -> Indices:
        return self.rows[self.starts[index] : self.starts[index + 1]]

    @cached_property
    def entry_folds(self) -> Indices:
        """The fold of each prediction, in the order in which the core makes them."""
        return np.repeat(np.arange(len(self)), np.diff(self.starts)[self.table[:, 0]])

    @cached_property
    def entry_rows(self) -> Indices:
        """The row of each prediction."""
        first = np.searchsorted(self.entry_folds, self.entry_folds)
        return np.asarray(self.rows[self.starts[self.table[self.entry_folds, 0]] + np.arange(len(first)) - first])

    def training(self, fold: int, n_rows: int) -> Indices:
        """The rows on which a fold trains."""
        keep = np.ones(n_rows, bool)
        for block in self.table[fold, 1:]:
            if block >= 0:
                keep[self.block(block)] = False
        return np.flatnonzero(keep)

    def for_core(self) -> _core.Folds:
        return _core.Folds(self.rows, self.starts, self.table)


def make_folds(rows: Dataset, cv: Any, random_state: Any = 0) -> Folds:
    """The folds that `cv` asks for, over the rows that `rows` kept.

    `cv` is None (five folds, or one per group), a number of folds, "loo", a scikit-learn splitter, or (train, test)
    pairs of positions in the input table.
    """
    n_rows = len(rows.target)
    if isinstance(cv, str):
        if cv != "loo":
            raise ValueError(f"the only cv given as text is 'loo', not {cv!r}")
        cv = None if rows.groups else n_rows
    if cv is not None and not isinstance(cv, Integral):
        return _explicit(_splits(rows, cv), rows)
    if cv is not None and int(cv) < 2:
        raise ValueError(f"cv must be at least 2 folds, not {cv}")
    if not rows.groups:
        count = DEFAULT_FOLDS if cv is None else int(cv)
        _require_enough(n_rows, max(count, 3), count, "rows")
        return _partitions([np.random.default_rng(random_state).permutation(n_rows) % count])
    return _grouped([_group_folds(codes, None if cv is None else int(cv)) for codes in rows.groups])


def search_folds(rows: Dataset, cv: Any) -> Folds | int | None:
    """As `make_folds`, with defaults that suit a search in every fold.

    Where the rows may be dealt freely, that is left to the core, and the result is how many folds it should make, or
    None for its own choice.
    """
    n_rows = len(rows.target)
    is_count = cv is None or isinstance(cv, Integral)
    if is_count and cv is not None and int(cv) < 2:
        raise ValueError(f"cv must be at least 2 folds, not {cv}")
    if is_count and rows.time is not None:
        return _forward(rows, _TIME_FOLDS if cv is None else int(cv))
    if not rows.groups and isinstance(cv, str) and cv == "loo":
        # The core's own folds would keep each stretch of time whole.
        return n_rows if rows.time is None else make_folds(rows, cv)
    if not rows.groups and is_count:
        if cv is not None and not rows.has_whole_weights():
            _require_enough(n_rows, int(cv), int(cv), "rows")
        return None if cv is None else min(int(cv), 2**30)
    if cv is not None:
        return make_folds(rows, cv)
    most, otherwise = (_MOST_GROUP_FOLDS, 2 * DEFAULT_FOLDS) if len(rows.groups) == 1 else (DEFAULT_FOLDS,) * 2
    return _grouped([_group_folds(codes, otherwise if codes.max() >= most else None) for codes in rows.groups])


def fold_scheme(rows: Dataset, cv: Any) -> str:
    """How `search_folds` divides the rows: "given", "time", "groups" or "shuffled"."""
    if not (cv is None or isinstance(cv, (Integral, str))):
        return "given"
    if rows.time is not None and not isinstance(cv, str):
        return "time"
    return "groups" if rows.groups else "shuffled"


def time_blocks(rows: Dataset, count: int) -> Indices:
    """Each row's stretch of time, from 0, among at most `count` of about equal size. No moment is split.

    Rows whose time is unknown go with the earliest.
    """
    assert rows.time is not None
    moments = np.nan_to_num(rows.time, nan=-np.inf)
    places = np.searchsorted(np.sort(moments), moments) * count // len(moments)
    return np.asarray(np.unique(places, return_inverse=True)[1])


def _forward(rows: Dataset, count: int) -> Folds:
    """Folds that test the later half of the rows, a stretch at a time, each training on all that came before."""
    stretch = time_blocks(rows, 2 * count)
    blocks = []
    for first in range(max(stretch.max() + 1 - count, (stretch.max() + 1) // 2, 1), stretch.max() + 1):
        test, left_out = stretch == first, stretch >= first
        for codes in rows.groups:
            left_out |= np.isin(codes, codes[test])
        if np.count_nonzero(~left_out) >= 2:
            blocks += [np.flatnonzero(test), np.flatnonzero(left_out)]
    if not blocks:
        reason = "every group spans the whole time" if rows.groups else "the rows have too few different times"
        raise ValueError(f"no fold can train on the past and test on what follows: {reason}; pass time=False")
    return _paired(blocks)


def _grouped(labels: Sequence[Indices]) -> Folds:
    return _partitions(labels) if len(labels) == 1 else _doubly_held_out(*labels)


def _require_enough(have: int, need: int, folds: int, what: str) -> None:
    if have < need:
        raise ValueError(f"{folds} folds need at least {need} {what}, but the table has {have}")


def _group_folds(codes: Indices, count: int | None) -> Indices:
    """A fold label for each row, such that no group is split and the folds are of similar size."""
    sizes = np.bincount(codes)
    _require_enough(len(sizes), count or 2, count or 2, "groups")
    if count is None or count == len(sizes):
        return codes
    turn = np.empty(len(sizes), np.int64)
    turn[np.argsort(-sizes, kind="stable")] = np.arange(len(sizes)) % (2 * count)
    return np.minimum(turn, 2 * count - 1 - turn)[codes]  # largest first, dealt back and forth


def _blocks(labelings: Sequence[Indices]) -> tuple[Indices, Indices]:
    rows = np.concatenate([np.argsort(labels, kind="stable") for labels in labelings])
    return rows, np.cumsum(np.concatenate([[0], *map(np.bincount, labelings)]))


def _partitions(labelings: Sequence[Indices]) -> Folds:
    rows, starts = _blocks(labelings)
    blocks = np.arange(len(starts) - 1)
    return Folds(rows, starts, np.column_stack([blocks, blocks, np.full(len(blocks), -1)]))


def _doubly_held_out(first: Indices, second: Indices) -> Folds:
    n_first, n_second = int(first.max()) + 1, int(second.max()) + 1
    pairs, cells = np.unique(first * n_second + second, return_inverse=True)
    table = np.column_stack([n_first + n_second + np.arange(len(pairs)), pairs // n_second, n_first + pairs % n_second])
    return Folds(*_blocks([first, second, cells]), table)


def _splits(rows: Dataset, cv: Any) -> Iterable[Any]:
    if not hasattr(cv, "split"):
        if not isinstance(cv, Iterable):
            raise TypeError(f"cv must be a number of folds, a splitter or (train, test) pairs, not {cv!r}")
        return cv
    if len(rows.groups) > 1:
        raise ValueError("a splitter takes one grouping; with two, give cv as a number of folds or leave it out")
    groups = rows.on_input_rows(rows.groups[0], 0) if rows.groups else None
    splits: Iterable[Any] = cv.split(np.empty((rows.n_input_rows, 1)), rows.on_input_rows(rows.target, 0), groups)
    return splits


def _explicit(splits: Iterable[Any], rows: Dataset) -> Folds:
    n_rows = len(rows.target)
    position = rows.on_input_rows(np.arange(n_rows), -1)
    blocks = []
    for number, split in enumerate(splits):
        train, test = (_positions(side, position, number) for side in split)
        if len(test) == 0:
            continue
        left_out = np.bincount(train, minlength=n_rows)
        if left_out.max() > 1:
            raise ValueError(f"split {number} repeats a training row; use sample_weight to count a row twice")
        if left_out[test].any():
            raise ValueError(f"split {number} trains on a row that it tests")
        if len(train) < 2:
            raise ValueError(f"split {number} needs at least 2 training rows, but has {len(train)}")
        for codes in rows.groups:
            if np.isin(codes[test], codes[train]).any():
                raise ValueError(f"split {number} has a group on both sides; use a splitter for groups, or no groups")
        blocks += [test, np.flatnonzero(left_out == 0)]
    if not blocks:
        raise ValueError("cv gave no splits; a generator can be used only once")
    return _paired(blocks)


def _paired(blocks: Sequence[Indices]) -> Folds:
    """Folds from each one's test rows and then the rows that it leaves out."""
    tests = np.arange(0, len(blocks), 2)
    starts = np.cumsum([0, *map(len, blocks)])
    return Folds(np.concatenate(blocks), starts, np.column_stack([tests, tests + 1, np.full(len(tests), -1)]))


def _positions(side: Any, position: Indices, number: int) -> Indices:
    """One side of a split, as positions among the kept rows."""
    indices = np.asarray(side)
    try:
        found: Indices = position[indices] if indices.size else position[:0]
    except IndexError as error:
        raise IndexError(f"split {number} does not index the table's {len(position)} rows: {error}") from None
    return found[found >= 0]
