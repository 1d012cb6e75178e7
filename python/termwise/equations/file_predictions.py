"""An equation's predictions for a file of any length, one block of rows at a time."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from ..support.arrays import Floats, Indices
from ..tables.cells import Cells
from ..tables.columns import as_numbers
from ..tables.reading.table import Block, TableFile
from .equation import Equation


def predict_blocks(
    equation: Equation,
    file: TableFile,
    intervals: Sequence[Callable[[Any, Floats], tuple[Floats, Floats]]] = (),
    others: Sequence[Equation] = (),
) -> Iterator[tuple[Block, Floats]]:
    """Each block of `file` with a column of predictions. What `predict` would warn of is one warning at the end.

    Each of `intervals` takes a table with its predictions, and gives two more columns. The table also holds the
    columns of each of `others` for which the file has them all.
    """
    names = {feature: file.find(feature) for feature in equation.features}
    readers = dict.fromkeys(equation.features, equation)
    for other in others:
        with suppress(ValueError):
            names |= {feature: file.find(feature) for feature in other.features}
            readers = dict.fromkeys(other.features, other) | readers
    text = {names[feature] for feature, reader in readers.items() if feature in reader.text_features}
    n_rows = n_undefined = n_warned = 0
    first_warning, first_rows = "", range(0)
    for block in file.blocks(set(names.values()), text):
        rows = range(n_rows, n_rows + len(block.records))
        positions = np.arange(rows.start, rows.stop)
        table = {key: _input(readers[key], key, file, name, block, positions) for key, name in names.items() if rows}
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always", UserWarning)
            predictions = equation.predict(table or np.empty((len(rows), 0))) if rows else np.empty(0)
        if caught and not n_warned:
            first_warning, first_rows = str(caught[0].message), rows
        n_rows, n_warned = rows.stop, n_warned + bool(caught)
        n_undefined += int(np.isnan(predictions).sum())
        ends = (
            [end for interval in intervals for end in interval(table or np.empty((len(rows), 0)), predictions)]
            if rows
            else [predictions] * 2 * len(intervals)
        )
        yield block, np.column_stack([predictions, *ends])
    if n_warned and len(first_rows) < n_rows:
        total = f"{n_undefined} of {n_rows} predictions are empty; " if n_undefined else ""
        more = "; later rows have such faults too" if n_warned > 1 else ""
        first_warning = f"{total}in data rows {first_rows.start + 1} to {first_rows.stop}, {first_warning}{more}"
    if n_warned:
        warnings.warn(first_warning, UserWarning, stacklevel=2)


def _input(equation: Equation, feature: str, file: TableFile, name: str, block: Block, positions: Indices) -> Any:
    """The column `name` of a block, as the equation reads its `feature`."""
    column = block.columns[name]
    if feature in equation.date_features:
        return file.days(name, column)
    if feature in equation.numeric_features:
        return as_numbers(column, f"column {name!r}", positions)
    known = {str(level) for level in (equation.levels or {}).get(feature, ())}
    return file.respelled(name, column, known) if known and isinstance(column, Cells) else column
