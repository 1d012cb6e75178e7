"""Which records below the header are rows of data."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ...support.arrays import Column, Indices
from ..cells import Cells, spelling
from .decimals import is_number
from .header import Header, is_filled
from .parts import Part


class Rows(NamedTuple):
    """The index of each row's record, the rows by column, and the records that are no data, by reason."""

    records: Indices
    columns: dict[str, Any]
    skipped: dict[str, list[int]]


def data_rows(part: Part, header: Header) -> Rows:
    """The records of a part that are rows of data, by column."""
    width = len(header.names)
    if part.columns and part.start >= header.start and _all_data(part.columns, header.names[0]):
        return Rows(part.start + np.arange(len(part.columns[0])), dict(zip(header.names, part.columns)), {})
    skipped: dict[str, list[int]] = defaultdict(list)
    indices, rows = [], []
    for index, (record, _) in enumerate(part.records(), part.start):
        ordinary = len(record) == width and is_filled(record[-1:])
        if index <= header.index or not (ordinary or is_filled(record)):
            continue
        if header.is_comment(record):
            reason = "a comment"
        elif index < header.start:
            reason = "units or a second header"
        elif list(record) == header.cells:
            reason = "a repeat of the header"
        elif not ordinary and not is_filled(record[1:]) and not is_number(spelling(record[0])):
            reason = "text in the first column and nothing else"
        elif is_filled(record[width:]):
            raise ValueError(
                f"row {index + 1} has {len(record)} cells, but the header in row {header.index + 1} has {width}; "
                "look for a stray separator or a missing name, or give --separator or --header-row"
            )
        else:
            indices.append(index)
            rows.append(record if ordinary else [*record, *[""] * width][:width])
            continue
        skipped[reason].append(index)
    columns = zip(header.names, zip(*rows) if rows else [()] * width)
    return Rows(np.array(indices, np.int64), {name: Cells.of_items(cells, name) for name, cells in columns}, skipped)


def _all_data(columns: Sequence[Column | Cells], first_name: str) -> bool:
    """Whether no row can be empty, a note or the header again."""
    if isinstance(columns[0], Cells) and first_name in columns[0].values:
        return False
    bare = np.ones(len(columns[0]), bool)
    for column in columns[1:] or columns:
        if isinstance(column, Cells):
            bare &= np.array([not text.strip() for text in column.values])[column.codes]
        else:
            bare &= np.isnan(column)
        if not bare.any():
            return True
    return False
