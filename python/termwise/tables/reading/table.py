"""A file's records as named columns."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, islice
from typing import Any

import numpy as np

from ...support.arrays import Column, Floats, Indices
from ..cells import Cells
from ..columns import as_cells, fold, read_column, repeated_names, unknown_column
from ..dates import read_days, shows_order
from .decimals import decimal_marks, holds_numbers, is_plain
from .header import Header, find_header, first_records
from .labels import match_numbers, respell
from .parts import Part, Source
from .rows import data_rows
from .text import Text
from .totals import Totals
from .unpacking import ZIP, open_bytes, opening, unpack
from .values import cleaned, joined, numbers_as_labels, with_numbers

_PARQUET = b"PAR1"
_OLD_EXCEL = b"\xd0\xcf\x11\xe0"
_NAMED_ROWS = 5


@dataclass(frozen=True)
class ReadOptions:
    """What the user states about a file. Whatever is None is detected. `header_row` counts from 1, with 0 for none."""

    encoding: str | None = None
    separator: str | None = None
    decimal: str | None = None
    header_row: int | None = None
    sheet: str | None = None


@dataclass(frozen=True)
class Block:
    """The rows of data in a part of a file: the index of each one's record, and their values by column."""

    part: Part
    records: Indices
    columns: dict[str, Any]


class TableFile:
    """A table in a file: its column names at once, and its rows on request.

    Attributes:
        decimal: The file's decimal mark, once rows have been read.
        notes: Choices that the user should hear of.
    """

    def __init__(self, source: Source, options: ReadOptions) -> None:
        self.source, self._options = source, options
        self.notes = list(self.source.notes)
        self.decimal = options.decimal or "."
        self._skipped: dict[str, list[int]] = defaultdict(list)
        self._counts: Counter[str] = Counter()
        self._clear_dates: dict[str, list[str]] = {}
        if self.source.names is None:
            self._head = first_records(source, options.header_row or 0)
            self.header = find_header(self._head, options.header_row, source.separator is not None)
            if self.header.index > 0 and options.header_row is None:
                self.notes.append(f"took the column names from row {self.header.index + 1}; --header-row picks another")
        else:
            self.header = Header(self.source.names, 0, 1, [])
        self.names = self.header.names
        if len(set(self.names)) < len(self.names):
            raise repeated_names(self.names)

    @property
    def left_out_rows(self) -> dict[str, int]:
        """How many of the records read below the header were no data, by reason. Empty ones are not counted."""
        return {
            f"{reason} (row{'s' * (count > 1)} {', '.join(str(index + 1) for index in self._skipped[reason])}"
            f"{', ...' * (count > _NAMED_ROWS)} of the file)": count
            for reason, count in self._counts.items()
        }

    def find(self, name: str) -> str:
        """The column that `name` means: the one so named, or else the only one that differs in case or spacing."""
        matches = [name] if name in self.names else [other for other in self.names if fold(other) == fold(name)]
        if not matches and name.startswith("#") and fold(name.lstrip("#")) == fold(self.names[0]):
            return self.names[0]  # The mark of a comment is no part of the name.
        if len(matches) != 1:
            raise unknown_column(name, self.names)
        return matches[0]

    def read(self, needed: Collection[str] | None = None, categorical: Collection[str] = ()) -> dict[str, Any]:
        """The `needed` columns, or all, as numbers or `Cells`. Those in `categorical` are labels, as spelled."""
        sections = set() if self.source.names else self._possible_sections()
        passed = self.blocks(self.names if needed is None else needed, categorical, sections)
        blocks = [block.columns for block in passed if len(block.records)]
        columns: dict[str, Any] = {}
        for name in list(blocks[-1]):
            column = joined([block.pop(name) for block in blocks], name)
            if name in sections and name not in categorical and not as_cells(column, name).are_sections():
                column = with_numbers(column, ".")[1]
            written = isinstance(column, Cells) and self.source.names is None
            if name in categorical:
                cells = as_cells(column, name)
                column = replace(numbers_as_labels(cells, self.decimal) if written else cells, declared=True)
            elif written:
                column = self.respelled(name, as_cells(column, name))
            spacer = name.startswith("Unnamed: ") and not isinstance(column, Cells) and np.isnan(column).all()
            if not spacer:
                columns[name] = column
        return columns

    def _possible_sections(self) -> set[str]:
        """The columns whose numbers stay text until all are read, in case 1.1 and 1.10 both occur."""
        return {
            name
            for name, cells in self._first_rows.items()
            if self._options.decimal != "," and cells.share(lambda text: "." in text) > 0 and cells.may_be_sections()
        }

    @cached_property
    def _first_rows(self) -> dict[str, Cells]:
        return data_rows(Part(0, lambda: [(record, "") for record in self._head]), self.header).columns

    def respelled(self, name: str, cells: Cells, known: Collection[str] = ()) -> Cells:
        """A column with its typos of letter case put right, and noted."""
        cells, remarks = respell(match_numbers(cells, known, self.decimal), known)
        note = f"in column {name!r}, {', '.join(remarks[:3])}" + f" and {len(remarks) - 3} more" * (len(remarks) > 3)
        if remarks and not any(other.startswith(f"in column {name!r}") for other in self.notes):
            self.notes.append(note)
        return cells

    def days(self, name: str, column: Column | Cells) -> Floats:
        """One block's dates. Whether the day or the month comes first may show only elsewhere in the file."""
        if not isinstance(column, Cells) and column.dtype.kind != "M" and not np.isnan(column).all():
            raise ValueError(f"column {name!r} should hold dates, but has numbers; format them as dates and save again")
        if isinstance(column, Cells) and not any(map(shows_order, column.spellings)) and self.source.names is None:
            if name not in self._clear_dates:
                texts = (text for cells in self._samples() for text in cells[name].spellings)
                self._clear_dates[name] = list(islice(filter(shows_order, texts), 1))
            column = replace(column, values=column.values + self._clear_dates[name])
        return read_days(column, f"column {name!r}")

    def blocks(
        self, needed: Collection[str], text: Collection[str] = (), spelled: Collection[str] = ()
    ) -> Iterator[Block]:
        """A pass over the file's `needed` columns. A block may have no rows.

        Those in `text` are labels. Those in `spelled` may be numbers, but stay as written if their mark is a point.
        """
        n_rows = 0
        for block in self._typed_blocks(needed) if self.source.names else self._written_blocks(needed, text, spelled):
            n_rows += len(block.records)
            yield block
        if not n_rows:
            raise ValueError("the file has column names but no rows of data")

    def _typed_blocks(self, needed: Collection[str]) -> Iterator[Block]:
        for part in self.source.parts():
            arrays = dict(zip(self.names, part.columns or ()))
            columns = {name: read_column(arrays[name], f"column {name!r}") for name in needed if arrays}
            yield Block(part, part.start + np.arange(len(part.columns[0]) if part.columns else 0), columns)

    def _written_blocks(
        self, needed: Collection[str], text: Collection[str], spelled: Collection[str]
    ) -> Iterator[Block]:
        """Blocks of a text file or a sheet, in which numbers may be text and rows may be no data."""
        head = self._first_rows
        marks = dict.fromkeys(self.names, self.decimal)
        if self._options.decimal is None:
            doubtful = ".," if self.source.separator == ";" else ","
            passed = chain([head], self._samples(doubtful))
            samples = ({name: sample[name] for name in self.names if name not in text} for sample in passed)
            own, self.decimal = decimal_marks(samples, needed, doubtful)
            marks = dict.fromkeys(self.names, self.decimal) | own
        numeric = [name for name in self.names if name not in text and holds_numbers(head[name])]
        spelled = {name for name in spelled if marks[name] == "."}
        plain = {name: marks[name] for name in numeric if is_plain(head[name]) and name not in spelled}

        totals = Totals(len(numeric))
        parts = self.source.parts(list(map(plain.get, self.names)))
        following = next(parts, None)
        while part := following:
            following = next(parts, None)
            records, columns, skipped = data_rows(part, self.header)
            for reason, indices in skipped.items():
                self._skip(reason, indices)
            self._require_calculated(needed, {index for indices in skipped.values() for index in indices})
            numbers = {name: with_numbers(columns[name], marks[name]) for name in numeric}
            labels = [numbers[name][1] if name in numbers else column for name, column in columns.items()]
            if len(records) and (found := totals.find([pair[0] for pair in numbers.values()], labels, not following)):
                self._skip("a total or an average", records[found].tolist())
                rows = np.delete(np.arange(len(records)), found)
                records, columns = records[rows], {name: column[rows] for name, column in columns.items()}
                numbers = {name: with_numbers(columns[name], marks[name]) for name in numeric}
            columns |= {name: column for name, (_, column) in numbers.items() if name not in spelled}
            yield Block(part, records, {name: cleaned(columns[name]) for name in needed})

    def _require_calculated(self, needed: Collection[str], skipped: set[int]) -> None:
        for record, column in self.source.uncalculated:
            name = self.names[column] if column < len(self.names) else None
            if record >= self.header.start and record not in skipped and name in needed:
                raise ValueError(
                    f"column {name!r} has a formula that was never calculated, in row {record + 1}; "
                    "open the workbook in a spreadsheet program and save it"
                )

    def _samples(self, holding: str = "") -> Iterator[dict[str, Cells]]:
        """A pass over the cells as they are written."""
        return (data_rows(part, self.header).columns for part in self.source.parts([None] * len(self.names), holding))

    def _skip(self, reason: str, indices: list[int]) -> None:
        self._counts[reason] += len(indices)
        self._skipped[reason] = (self._skipped[reason] + indices)[:_NAMED_ROWS]


@contextmanager
def open_table(path: str, options: ReadOptions | None = None) -> Iterator[TableFile]:
    """A text table, a workbook or a Parquet file, compressed or not. The path "-" is standard input."""
    options = options or ReadOptions()
    with ExitStack() as stack:
        source = _open(path, options, stack)
        try:
            yield TableFile(source, options)
        except ValueError as error:
            if source.sheet is None:
                raise
            raise ValueError(f"{error} (in sheet {source.sheet!r})") from error


def _open(path: str, options: ReadOptions, stack: ExitStack) -> Source:
    file = stack.enter_context(open_bytes(path))
    try:
        file = stack.enter_context(unpack(file))
        start = opening(file)
        if start.startswith((_PARQUET, ZIP, _OLD_EXCEL)):
            from .typed import Parquet, Workbook

            return Parquet(file) if start.startswith(_PARQUET) else Workbook(file, options.sheet)
    except (ImportError, MemoryError):
        raise
    except Exception as error:  # Each library has its own exception types for a damaged file.
        raise ValueError(f"cannot read {path!r}: {error}") from None
    return Text(file, options.encoding, options.separator, stack)
