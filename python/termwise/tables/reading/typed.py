"""Workbooks and Parquet files, whose cells have types of their own."""

from __future__ import annotations

import re
import warnings
from collections.abc import Iterator, Sequence
from functools import partial
from typing import IO, Any
from zipfile import ZipFile, is_zipfile

from ...support.extras import require
from ..columns import list_names
from ..frames import index_columns
from .header import is_filled
from .parts import Part, Record, Source

_BATCH_ROWS = 100_000
# calamine takes 32 bytes for every cell out to the furthest one, so a sheet that is mostly gaps is streamed instead.
_DENSE_CELLS = 1_000_000


class Workbook(Source):
    """The named sheet of a workbook, or else the visible one with the most filled cells."""

    def __init__(self, file: IO[bytes], sheet: str | None) -> None:
        sparse = _is_sparse(file)
        file.seek(0)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # Both libraries remark on features that hold no data.
            sheets = (_streamed_sheets if sparse else _dense_sheets)(file)
            if sheet is not None and sheet not in sheets:
                raise ValueError(f"it has no sheet {sheet!r}; its sheets are {list_names(list(sheets))}")
            names = [sheet] if sheet else [name for name, (visible, _) in sheets.items() if visible] or list(sheets)
            pages = ((name, sheets[name][1]()) for name in names)
            self.sheet, self._rows = max(pages, key=lambda page: sum(len(row) - row.count("") for row in page[1]))
        while self._rows and not is_filled(self._rows[-1]):
            self._rows.pop()
        if len(names) > 1:
            self.notes = [f"read sheet {self.sheet!r}, the fullest of {list_names(names)}; --sheet picks another"]

    def parts(self, marks: Sequence[str | None] = (), holding: str = "") -> Iterator[Part]:
        yield Part(0, lambda: [(row, "") for row in self._rows])


def _is_sparse(file: IO[bytes]) -> bool:
    """Whether a sheet of an xlsx file spans more cells than it has bytes."""
    if not is_zipfile(file):
        return False
    archive = ZipFile(file)
    for member in archive.infolist():
        if corner := re.search(rb'dimension ref="\w+:([A-Z]+)(\d+)"', archive.open(member).read(2000)):
            width = sum((letter - ord("A") + 1) * 26**place for place, letter in enumerate(reversed(corner[1])))
            if width * int(corner[2]) > max(_DENSE_CELLS, member.file_size):
                return True
    return False


def _dense_sheets(file: IO[bytes]) -> dict[str, tuple[bool, Any]]:
    """Whether each sheet is visible, and a function that reads its rows."""
    calamine = require("python_calamine", "excel")
    book = calamine.CalamineWorkbook.from_filelike(file)

    def rows(name: str) -> Any:
        return book.get_sheet_by_name(name).to_python(skip_empty_area=False)

    visible = calamine.SheetVisibleEnum.Visible
    return {page.name: (page.visible == visible, partial(rows, page.name)) for page in book.sheets_metadata}


def _streamed_sheets(file: IO[bytes]) -> dict[str, tuple[bool, Any]]:
    def rows(page: Any) -> list[Record]:
        page.reset_dimensions()
        return [["" if cell is None else cell for cell in row] if row else () for row in page.values]

    book = require("openpyxl", "excel").load_workbook(file, read_only=True, data_only=True)
    return {page.title: (page.sheet_state == "visible", partial(rows, page)) for page in book.worksheets}


class Parquet(Source):
    """A Parquet file. Its column names count as record 0."""

    def __init__(self, file: IO[bytes]) -> None:
        from pyarrow.parquet import ParquetFile

        try:
            self._file = ParquetFile(file)
        except (ValueError, OSError) as error:
            raise ValueError(f"it starts as a Parquet file, but is cut short or damaged ({error})") from None
        self.names = self._file.schema_arrow.names
        self.row_labels = index_columns(self._file.schema_arrow)

    def parts(self, marks: Sequence[str | None] = (), holding: str = "") -> Iterator[Part]:
        yield Part(0, lambda: [(self.names or (), "")])
        start = 1
        for batch in self._file.iter_batches(_BATCH_ROWS):
            yield Part(start, partial(_records, batch), batch.columns)
            start += batch.num_rows


def _records(batch: Any) -> list[tuple[Record, str]]:
    # Python's own types cannot hold nanoseconds.
    columns = [
        column.cast("string") if getattr(column.type, "unit", "") == "ns" else column for column in batch.columns
    ]
    return [(row, "") for row in zip(*(column.to_pylist() for column in columns))]
