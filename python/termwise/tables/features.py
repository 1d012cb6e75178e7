"""Which columns can serve as features, and why the others cannot."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Hashable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..support.arrays import Column, Floats, Indices, Mask
from .cells import ROWS_PER_LEVEL, Cells, Levels, decode, has_uncertainty, read_number, renumber, unit_of
from .columns import Table, as_cells, as_numbers, require_finite
from .dates import is_date, read_days
from .identifiers import IDENTIFIER_SHARE, is_label_name, judge_numbers

MAX_MISSING_SHARE = 0.25
MIN_COMPLETE_SHARE = 0.5
# A few recurring values such as "36 months", or 4, 6 and "rotary", are levels. More are measurements with faults.
_MAX_QUANTITY_LEVELS = 12
# Numbers with more endings than this, such as the seats 12A to 12F, are codes and not measurements.
_MAX_UNITS = 3
# Among this many distinct values, the spellings of a missing value are too few to count.
_MANY_VALUES = 10_000
_BLOCK_ROWS = 16384

IDENTIFIER = "an identifier: nearly every row has its own value"
_DATES = "dates or times; to use them, add a numeric column such as days since the start"
_STRAY_TEXT = "; correct or empty such cells, ignore the column, or mark it categorical"


@dataclass(frozen=True, eq=False)
class Feature:
    """A column that a fit can read.

    Attributes:
        values: Numbers; days for a date; for a categorical, positions in `levels` with -1 for a missing value.
        levels: The sorted levels of a categorical; None for other columns.
        is_date: Whether the values are days since 1970-01-01.
        doubt: Why the column is probably no feature, if its name and values suggest so.
    """

    values: Column
    levels: Levels | None = None
    is_date: bool = False
    doubt: str | None = None

    def missing(self) -> Mask:
        mask: Mask = np.isnan(self.values) if self.levels is None else self.values < 0
        return mask

    def take(self, rows: Indices) -> Feature:
        """Some of the rows, with only the levels that occur in them."""
        if self.levels is None:
            return replace(self, values=self.values[rows])
        codes, used = renumber(self.values[rows], len(self.levels))
        levels: tuple[Any, ...] = tuple(self.levels[code] for code in used)
        return replace(self, values=codes, levels=levels)


def interpret(
    name: str,
    column: Column | Cells,
    rows: Indices | None,
    typed: bool = False,
    categorical: bool = False,
    guess: bool = True,
) -> Feature | str:
    """A column as a feature, or else the reason why it is none.

    Only with `typed` are there dates, and levels that are numbers. `categorical` is the user's word for this column.
    Without `guess`, numbers are quantities whatever the column's name.
    """
    what = f"column {name!r}"
    if categorical:
        return Feature(*replace(as_cells(column, what), declared=True).levels(typed))
    if isinstance(column, Cells):
        if not column.declared and column.share(is_date) >= 0.5:
            return _dates(column, typed)
        if column.declared or _holds_labels(column) or (guess and column.are_sections()):
            if len(column.values) > max(IDENTIFIER_SHARE * len(column), _MANY_VALUES):
                return IDENTIFIER
            codes, levels = column.levels(typed)
            distinct = len(levels) > max(IDENTIFIER_SHARE * int(np.count_nonzero(codes >= 0)), 2)
            return IDENTIFIER if distinct else Feature(codes, levels)
        if is_label_name(name) and any(read_number(text) is None for text in column.spellings):
            return IDENTIFIER if len(column.values) > IDENTIFIER_SHARE * len(column) else Feature(*column.levels())
    elif column.dtype.kind == "M":
        return _dates(column, typed)
    numbers = as_numbers(column, what, rows, _STRAY_TEXT)
    kind = judge_numbers(name, numbers) if guess else "quantity"
    if kind == "label" and typed:
        return Feature(*Cells.of(numbers, what).levels(typed))
    return Feature(numbers, doubt=IDENTIFIER if kind == "identifier" else None)


def _holds_labels(cells: Cells) -> bool:
    if cells.share(_is_quantity) >= 0.5 and cells.share(has_uncertainty) > 0:
        return False
    if cells.share(lambda text: read_number(text) is not None) >= 0.5:
        few = len(cells.values) <= min(_MAX_QUANTITY_LEVELS, len(cells) / ROWS_PER_LEVEL)
        return few and bool(cells.value_numbers()[1])
    if len(cells.values) <= _MAX_QUANTITY_LEVELS or cells.share(lambda text: unit_of(text) is not None) < 0.9:
        return True
    return len({unit_of(text) for text in cells.spellings[:_BLOCK_ROWS]} - {None, ""}) > _MAX_UNITS


def _is_quantity(text: str) -> bool:
    return read_number(text) is not None or has_uncertainty(text)


def _dates(column: Column | Cells, wanted: bool) -> Feature | str:
    if not wanted:
        return _DATES
    try:
        return Feature(read_days(column, "a column of dates that"), is_date=True)
    except ValueError as error:
        return str(error)


def finite_columns(table: Any) -> tuple[dict[str, Column], int]:
    """Every column of finite numbers or of text that can be a feature, and the number of rows."""
    view = Table(table)
    n_rows = view.n_rows()
    found = {
        name: feature
        for name, source in view.sources().items()
        if isinstance(feature := interpret(name, view.read(source, f"column {name!r}", n_rows), None), Feature)
    }
    columns = {}
    for name, feature in ({name: feature for name, feature in found.items() if not feature.doubt} or found).items():
        if feature.levels is None:
            require_finite(feature.values, f"column {name!r}")
        columns[name] = feature.values if feature.levels is None else decode(feature.values, feature.levels)
    return columns, n_rows


def find_gaps(features: dict[str, Feature], n_rows: int, rows: Indices | None) -> dict[str, Mask]:
    """The missing rows of each feature that has any. An infinite value is an error."""
    clean = {name: feature.values for name, feature in features.items() if feature.values.dtype.kind == "f"}
    floats = list(clean)
    # Going block by block reads a row-major matrix from memory once, not once per column.
    for start in range(0, n_rows, _BLOCK_ROWS):
        block = slice(start, start + _BLOCK_ROWS)
        clean = {name: values for name, values in clean.items() if np.isfinite(values[block]).all()}
    gaps = {name: feature.missing() for name, feature in features.items() if feature.levels is not None}
    for name in floats:
        if name not in clean:
            require_finite(features[name].values, f"column {name!r}", rows, allow_missing=True)
            gaps[name] = features[name].missing()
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


def determines(feature: Feature, target: Floats) -> bool:
    """Whether the target has one value for each of a feature's, and only rises or only falls with a numeric one."""
    rows = np.flatnonzero(~feature.missing() & ~np.isnan(target))[:_BLOCK_ROWS]
    rows = rows[np.argsort(feature.values[rows])]
    values, steps = feature.values[rows], np.diff(target[rows])
    if steps[values[1:] == values[:-1]].any():
        return False
    return feature.levels is not None or bool((steps >= 0).all() or (steps <= 0).all())


def _sample(values: Column) -> Column:
    return values[:: len(values) // 32 + 1]


def is_constant(values: Column) -> bool:
    """Whether a column has one value throughout, and no NaN."""
    first = values[0]
    return bool(first == values[-1] and (_sample(values) == first).all() and (values == first).all())


def _fingerprint(values: Column) -> int:
    # Adding zero turns -0.0 into 0.0.
    return hash(np.add(values, 0.0, dtype=np.float64).tobytes())


def _collisions(names: list[str], key: Callable[[str], Hashable]) -> list[list[str]]:
    groups = defaultdict(list)
    for name in names:
        groups[key(name)].append(name)
    return [group for group in groups.values() if len(group) > 1]


def find_copies(features: dict[str, Feature]) -> dict[str, str]:
    """The original of each feature that repeats another.

    The original is the first in the table, except that `a` wins over a name that contains it, such as `a_copy`.
    """

    def outline(name: str) -> Hashable:
        feature = features[name]
        return feature.levels, feature.is_date, _fingerprint(_sample(feature.values))

    originals = {}
    for alike in _collisions(list(features), outline):
        for same in _collisions(alike, lambda name: _fingerprint(features[name].values)):
            kept = next(name for name in same if not any(other != name and other in name for other in same))
            for name in same:
                if name != kept and np.array_equal(features[name].values, features[kept].values, equal_nan=True):
                    originals[name] = kept
    return originals
