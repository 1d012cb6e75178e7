"""Which columns can serve as features, and why the others cannot."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable, Hashable

import numpy as np
from numpy.typing import NDArray

from ..support.arrays import Indices
from .cells import Cells, is_date, is_quantity, read_number
from .columns import NUMERIC_KINDS, Column, as_numbers, require_finite

Mask = NDArray[np.bool_]

MAX_MISSING_SHARE = 0.25
MIN_COMPLETE_SHARE = 0.5
IDENTIFIER_SHARE = 0.8
_MAX_QUANTITY_LEVELS = 12
_BLOCK_ROWS = 16384

_DATES = "dates or times; to use them, add a numeric column such as days since the start"
_IDENTIFIER = "an identifier: nearly every row has its own value"
_ID_NAME = r"(?i:(.*[\W_])?(id|uid|uuid)|id[\W_].*)|.*[a-z](Id|ID)"
_COUNTER_NAME = (
    r"(?i)|#|unnamed.*|\.\.\.1|level_0|__index_level_\d+__|index|idx"
    r"|(row|record|obs|case|serial|sample|s|sl|sr)?[\W_]*(no|nr|num|number)\.?|row|rownames?|record|obs|serial"
)


def interpret(name: str, values: Column, categorical: bool, rows: Indices | None) -> Column | str:
    """A column as numbers or as an object array of labels, or else the reason why it is no feature."""
    what = f"column {name!r}"
    if values.dtype.kind in "mM":
        return _DATES
    if categorical or values.dtype.kind not in NUMERIC_KINDS + "c":
        cells = Cells(values, what)
        if categorical or cells.share(lambda text: read_number(text) is not None) < 0.5:
            labels = cells.labels()
            if not categorical and cells.share(is_date) >= 0.5:
                return _DATES
            n_levels = len(set(labels) - {None})
            if categorical or n_levels <= _MAX_QUANTITY_LEVELS or cells.share(is_quantity) < 0.9:
                distinct = n_levels > max(IDENTIFIER_SHARE * (len(labels) - missing_rows(labels).sum()), 2)
                return _IDENTIFIER if distinct else labels
        if re.fullmatch(_ID_NAME, name) and len(cells.spellings) > IDENTIFIER_SHARE * len(values):
            return _IDENTIFIER
    numbers = as_numbers(values, what, rows, "; correct or empty such cells, ignore the column, or mark it categorical")
    return _IDENTIFIER if _numbers_the_rows(name, numbers) else numbers


def _numbers_the_rows(name: str, values: Column) -> bool:
    """Whether a column is both named like an identifier and filled like one."""
    named_id = re.fullmatch(_ID_NAME, name)
    if not named_id and not re.fullmatch(_COUNTER_NAME, name):
        return False
    sample = values[:100_000].astype(np.float64)
    sample = sample[np.isfinite(sample)]
    distinct = np.unique(sample)
    if len(distinct) <= max(IDENTIFIER_SHARE * len(sample), 2) or (distinct != np.round(distinct)).any():
        return False
    unnamed = re.fullmatch(r"(?i)|unnamed.*", name)
    return bool(named_id or unnamed or np.median(np.diff(distinct)) == 1)


def missing_rows(values: Column) -> Mask:
    """Where a column of numbers or labels has no value."""
    mask: Mask = np.equal(values, np.array(None)) if values.dtype == object else np.isnan(values)
    return mask


def find_gaps(columns: dict[str, Column], n_rows: int, rows: Indices | None) -> dict[str, Mask]:
    """The missing rows of each column that has any. An infinite value is an error."""
    clean = {name: values for name, values in columns.items() if values.dtype.kind == "f"}
    floats = list(clean)
    # Going block by block reads a row-major matrix from memory once, not once per column.
    for start in range(0, n_rows, _BLOCK_ROWS):
        block = slice(start, start + _BLOCK_ROWS)
        clean = {name: values for name, values in clean.items() if np.isfinite(values[block]).all()}
    gaps = {name: missing_rows(values) for name, values in columns.items() if values.dtype == object}
    for name in floats:
        if name not in clean:
            require_finite(columns[name], f"column {name!r}", rows, allow_missing=True)
            gaps[name] = missing_rows(columns[name])
    return {name: mask for name, mask in gaps.items() if mask.any()}


def too_gappy(gaps: dict[str, Mask], n_columns: int, usable: Mask) -> dict[str, str]:
    """The columns to give up, gappiest first, so that enough of the `usable` rows stay complete."""
    if not gaps:
        return {}
    n_missing = np.zeros(len(usable), np.int32)
    for mask in gaps.values():
        n_missing += mask
    # Rows that lack every feature are lost whichever columns stay.
    usable = usable & (n_missing < n_columns)
    n_usable = np.count_nonzero(usable)
    counts = {name: np.count_nonzero(mask & usable) for name, mask in gaps.items()}
    reasons = {}
    for name in sorted(gaps, key=lambda name: (-counts[name], name))[: n_columns - 1]:
        complete = np.count_nonzero(usable & (n_missing == 0))
        if counts[name] <= MAX_MISSING_SHARE * n_usable and complete >= MIN_COMPLETE_SHARE * n_usable:
            break
        reasons[name] = f"missing in {np.count_nonzero(gaps[name]):,} of {len(usable):,} rows"
        n_missing -= gaps[name]
    return reasons


def _sample(values: Column) -> Column:
    return values[:: len(values) // 32 + 1]


def is_constant(values: Column) -> bool:
    """Whether a column without gaps has one value throughout."""
    first = values[0]
    return bool(first == values[-1] and (_sample(values) == first).all() and (values == first).all())


def _fingerprint(values: Column) -> int:
    # Adding zero turns -0.0 into 0.0.
    return hash(tuple(values) if values.dtype == object else np.add(values, 0.0, dtype=np.float64).tobytes())


def _collisions(names: list[str], key: Callable[[str], Hashable]) -> list[list[str]]:
    groups = defaultdict(list)
    for name in names:
        groups[key(name)].append(name)
    return [group for group in groups.values() if len(group) > 1]


def find_copies(columns: dict[str, Column]) -> dict[str, str]:
    """The original of each column that repeats another.

    The original is the first in the table, except that `a` wins over a name that contains it, such as `a_copy`.
    """
    originals = {}
    for alike in _collisions(list(columns), lambda name: _fingerprint(_sample(columns[name]))):
        for same in _collisions(alike, lambda name: _fingerprint(columns[name])):
            kept = next(name for name in same if not any(other != name and other in name for other in same))
            originals.update(
                {name: kept for name in same if name != kept and np.array_equal(columns[name], columns[kept])}
            )
    return originals
