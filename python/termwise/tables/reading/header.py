"""Finding the column names below titles and above rows of units."""

from __future__ import annotations

import unicodedata
from dataclasses import dataclass

from ..cells import is_missing, spelling
from .decimals import is_number
from .parts import Record, Source

_SEARCHED_ROWS = 150
# A wide table is judged on fewer rows.
_FEWEST_ROWS = 30
_SEARCHED_CELLS = 20_000


@dataclass(frozen=True)
class Header:
    """The column names, the index of their record (-1 for none), that of the first row of data, and the raw names."""

    names: list[str]
    index: int
    start: int
    cells: list[str]


def clean(text: str) -> str:
    """A cell's text without surrounding spaces, and with accents in their composed form."""
    return unicodedata.normalize("NFC", text.strip())


def is_filled(cells: Record) -> bool:
    """Whether any of the cells holds more than spaces."""
    return any(not isinstance(cell, str) or cell.strip() for cell in cells)


def first_records(source: Source, skipped: int) -> list[Record]:
    """Enough of a file's first records to find the header below the `skipped` ones, and judge the columns."""
    head: list[Record] = []
    n_rows = n_cells = 0
    for record in (record for part in source.parts() for record, _ in part.records()):
        head.append(record)
        if len(head) > skipped and is_filled(record):
            n_rows, n_cells = n_rows + 1, n_cells + len(record)
        if n_rows >= (_FEWEST_ROWS if n_cells > _SEARCHED_CELLS else _SEARCHED_ROWS):
            break
    return head


def find_header(head: list[Record], stated_row: int | None) -> Header:
    """The header among a file's first records, or at `stated_row`, which counts from 1 and is 0 for none."""
    head = [list(map(spelling, record)) for record in head]
    filled = [index for index, record in enumerate(head) if is_filled(record)]
    if not filled:
        raise ValueError("the file is empty")
    if stated_row == 0:
        return Header([f"x{column}" for column in range(max(map(len, head)))], -1, 0, [])
    if stated_row is not None and stated_row - 1 not in filled:
        raise ValueError(f"--header-row is {stated_row}, but that row is empty or too far down")

    rows = {index: head[index] for index in filled[:_SEARCHED_ROWS]}
    body = list(rows.values())[len(rows) // 2 :][-20:]
    used = [
        column
        for column in range(max(map(len, body)))
        if 2 * sum(bool(_cell(record, column)) for record in body) >= len(body)
    ]
    numeric = [column for column in used if _is_numeric([_cell(record, column) for record in body])]
    index = _locate(rows, used, numeric) if stated_row is None else stated_row - 1

    start = index + 1
    for below in [other for other in filled if other > index][:3]:
        numbers, words = _count(head[below], numeric)
        if numbers or not words:
            break
        start = below + 1
    names = [clean(cell) or f"Unnamed: {column}" for column, cell in enumerate(head[index])]
    return Header(names, index, start, list(head[index]))


def _locate(rows: dict[int, Record], used: list[int], numeric: list[int]) -> int:
    """The row with the most distinct names above the first row of numbers.

    Of adjacent equals the first wins, since the next holds units. Of others the last wins, since the first is a title.
    """
    best, most_names, last_equal = None, 0, -1
    for index, record in rows.items():
        names = {_cell(record, column) for column in used} - {""}
        n_filled = sum(bool(_cell(record, column)) for column in used)
        if 2 * n_filled <= len(used) and n_filled < len(used) - 1:
            continue
        numbers, words = _count(record, numeric)
        has_names = 2 * most_names > len(used) or most_names >= max(len(used) - 1, 1)
        if numbers and not words and (has_names or n_filled >= len(used)):
            if best is not None:
                break
            raise ValueError(
                f"row {index + 1} holds numbers where column names should be; give --header-row {index + 1} if they "
                "are names, or --header-row 0 to call the columns x0, x1, ..."
            )
        if (words or not numeric) and len(names) >= most_names and not (numbers and has_names):
            if len(names) > most_names or (numeric and index > last_equal + 1):
                best, most_names = index, len(names)
            last_equal = index
    return next(iter(rows)) if best is None else best


def _cell(record: Record, column: int) -> str:
    return str(record[column]).strip() if column < len(record) else ""


def _is_numeric(cells: list[str]) -> bool:
    """Whether at least half of the cells that have a value are numbers, with either decimal mark."""
    present = [cell for cell in cells if not is_missing(cell)]
    return 2 * sum(map(is_number, present)) >= len(present) > 0


def _count(record: Record, columns: list[int]) -> tuple[int, int]:
    """How many numbers and how many words a record has in `columns`."""
    present = [cell for column in columns if not is_missing(cell := _cell(record, column))]
    numbers = sum(map(is_number, present))
    return numbers, len(present) - numbers
