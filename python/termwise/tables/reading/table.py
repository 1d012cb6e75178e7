"""A file's records as named columns."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

import numpy as np

from ...support.arrays import Floats, Indices
from ..cells import Cells, is_missing, read_number, read_numbers
from ..columns import Column, fold, repeated_names, unknown_column
from .decimals import decimal_marks
from .header import Header, clean, find_header
from .labels import respellings
from .sources import ReadOptions, Record, open_source
from .totals import find_totals, is_summary_label

_SAMPLE_RECORDS = 2000
_BLOCK_CELLS = 10_000


@dataclass(frozen=True)
class Body:
    """The data rows of a file.

    Attributes:
        columns: Numbers as float64 and text as object arrays. Stray words stay among the numbers, as objects.
        records: The index of the record behind each row.
        decimal: The file's decimal mark.
        left_out_rows: How many records below the header are no data, by reason. Empty ones are not counted.
        notes: Choices that the user should hear of.
    """

    columns: dict[str, Any]
    records: Indices
    decimal: str = "."
    left_out_rows: dict[str, int] = field(default_factory=dict)
    notes: tuple[str, ...] = ()


class _Numbers:
    """A numeric column as it is read, with the words found in it."""

    def __init__(self, decimal: str) -> None:
        self.decimal = decimal
        self.blocks: list[Floats] = []
        self.words: dict[int, str] = {}

    def extend(self, cells: Sequence[str], offset: int) -> None:
        numbers, words = read_numbers(cells, self.decimal)
        self.blocks.append(numbers)
        self.words.update({offset + index: clean(cells[index]) for index in words})

    def numbers(self) -> Floats:
        if len(self.blocks) > 1:
            self.blocks = [np.concatenate(self.blocks)]
        return self.blocks[0]

    def summary_labels(self) -> dict[int, str]:
        return {row: word for row, word in self.words.items() if is_summary_label(word)}

    def values(self, keep: Column) -> Column:
        values: Column = self.numbers()
        words = {row: word for row, word in self.words.items() if keep[row]}
        if words:
            values = values.astype(object)
            # A number with the wrong decimal mark must stay a word, or it would be read with a point later.
            values[list(words)] = [
                word if read_number(word) is None else f"{word} (among decimal commas)" for word in words.values()
            ]
        return values if keep.all() else values[keep]


class _Labels:
    """A text column as it is read. Rows with the same text share one string."""

    def __init__(self) -> None:
        self.cleaned: dict[str, str] = {}
        self.labels: list[str] = []

    def extend(self, cells: Sequence[str], offset: int) -> None:
        self.cleaned.update({cell: clean(cell) for cell in set(cells).difference(self.cleaned)})
        self.labels.extend(map(self.cleaned.__getitem__, cells))

    def summary_labels(self) -> dict[int, str]:
        found = set(filter(is_summary_label, self.cleaned.values()))
        return {row: label for row, label in enumerate(self.labels) if label in found} if found else {}

    def values(self, keep: Column) -> Column:
        return np.array(self.labels, object)[keep]


class TableFile:
    """A table in a file: its column names at once, and its rows on request."""

    def __init__(self, path: str, options: ReadOptions | None = None) -> None:
        self.options = options or ReadOptions()
        self.source = open_source(path, self.options)
        if self.source.typed is None:
            self.header = find_header(list(islice(self.source.records(), _SAMPLE_RECORDS)), self.options.header_row)
        else:
            self.header = Header(self.source.typed.column_names, 0, 1)
        self.names = self.header.names
        if len(set(self.names)) < len(self.names):
            raise repeated_names(self.names)

    def find(self, name: str) -> str:
        """The column that `name` means: the one so named, or else the only one that differs in case or spacing."""
        matches = [name] if name in self.names else [other for other in self.names if fold(other) == fold(name)]
        if len(matches) != 1:
            raise unknown_column(name, self.names)
        return matches[0]

    def read(self, needed: Collection[str] | None = None, text: Mapping[str, Collection[str]] | None = None) -> Body:
        """The `needed` columns, or all. Those in `text` are labels, spelled as the levels given there if they match."""
        needed = dict.fromkeys(self.names if needed is None else needed)
        text = text or {}
        if self.source.typed is not None:
            return self._read_typed(needed, text)

        skipped: dict[str, list[int]] = defaultdict(list)
        builders: dict[str, _Numbers | _Labels] = {}
        indices, n_rows, decimal = [], 0, "."
        for block_indices, rows in self._blocks(skipped):
            cells: dict[str, Sequence[str]] = dict(zip(self.names, zip(*rows)))
            if not builders:
                sample = {name: column for name, column in cells.items() if name not in text}
                marks, decimal = decimal_marks(sample, needed, self.options.decimal, self.source.separator)
                builders = {name: _Numbers(marks[name]) if name in marks else _Labels() for name in self.names}
            for name, builder in builders.items():
                builder.extend(cells[name], n_rows)
            indices.append(np.array(block_indices, np.int64))
            n_rows += len(rows)
        if not n_rows:
            raise ValueError("the file has column names but no rows of data")

        records = np.concatenate(indices)
        labelled = {row: label for builder in builders.values() for row, label in builder.summary_labels().items()}
        numeric = {name: builder.numbers() for name, builder in builders.items() if isinstance(builder, _Numbers)}
        totals = find_totals(numeric.values(), labelled, n_rows)
        skipped["a total or an average"] = records[totals].tolist()
        keep = np.ones(n_rows, bool)
        keep[totals] = False

        notes = list(self.source.notes)
        if self.header.index > 0 and self.options.header_row is None:
            notes.append(f"took the column names from row {self.header.index + 1}; --header-row picks another")
        columns: dict[str, Any] = {}
        for name in needed:
            values = builders[name].values(keep)
            if name not in numeric and (name not in text or text[name]):
                values = _respell(name, values, text.get(name, ()), notes)
            spacer = name.startswith("Unnamed: ") and values.dtype != object and np.isnan(values).all()
            if not spacer:
                columns[name] = Cells.of(values, name, True) if name in text else values
        left_out = {f"{reason} ({_row_list(rows)})": len(rows) for reason, rows in skipped.items() if rows}
        return Body(columns, records[keep], decimal, left_out, tuple(notes))

    def _read_typed(self, needed: Collection[str], text: Collection[str]) -> Body:
        table = self.source.typed
        columns = {}
        for name in needed:
            categorical = name in text or hasattr(table[name].type, "index_type")
            columns[name] = (
                Cells.of(np.array(table[name].to_pylist(), object), name, True) if categorical else table[name]
            )
        return Body(columns, np.arange(1, table.num_rows + 1))

    def _blocks(self, skipped: dict[str, list[int]]) -> Iterator[tuple[list[int], list[Record]]]:
        """The data records and their indices, padded to the header's width. Other records go into `skipped`."""
        width, header_index, start = len(self.names), self.header.index, self.header.start
        header: Record = []
        indices: list[int] = []
        rows: list[Record] = []
        size = _SAMPLE_RECORDS
        for index, record in enumerate(self.source.records()):
            if index == header_index:
                header = record
            ordinary = len(record) == width and record[-1].strip()
            if index <= header_index or not (ordinary or any(map(str.strip, record))):
                continue
            if index < start:
                skipped["units or a second header"].append(index)
            elif record == header:
                skipped["a repeat of the header"].append(index)
            elif not ordinary and _is_note(record):
                skipped["text in the first column and nothing else"].append(index)
            else:
                indices.append(index)
                rows.append(record if ordinary else self._fit_to_header(record, index))
                if len(rows) == size:
                    yield indices, rows
                    indices, rows, size = [], [], max(_BLOCK_CELLS // width, 100)
        if rows:
            yield indices, rows

    def _fit_to_header(self, record: Record, index: int) -> Record:
        width = len(self.names)
        if any(map(str.strip, record[width:])):
            raise ValueError(
                f"row {index + 1} has {len(record)} cells, but the header in row {self.header.index + 1} has {width}; "
                f"look for a stray {self.source.separator!r} or a missing name, or give --separator or --header-row"
            )
        return (record + [""] * width)[:width]


def _is_note(record: Record) -> bool:
    first = record[0]
    alone = not any(map(str.strip, record[1:]))
    return alone and not is_missing(first) and read_number(first) is None and read_number(first, ",") is None


def _respell(name: str, labels: Column, known: Collection[str], notes: list[str]) -> Column:
    changes = respellings(labels.tolist(), known)
    if not changes:
        return labels
    examples = ", ".join(f"{old!r} as {new!r}" for old, new in islice(changes.items(), 3))
    notes.append(f"in column {name!r}, read {examples}" + (f" and {len(changes) - 3} more" if len(changes) > 3 else ""))
    return np.array([changes.get(label, label) for label in labels], object)


def _row_list(indices: list[int]) -> str:
    numbers = ", ".join(str(index + 1) for index in indices[:5]) + (", ..." if indices[5:] else "")
    return f"row{'s' * (len(indices) > 1)} {numbers} of the file"
