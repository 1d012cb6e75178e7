"""Finding the column names below titles and above rows of units."""

from __future__ import annotations

import re
import unicodedata
from dataclasses import dataclass
from itertools import dropwhile

from ..cells import is_missing, spelling
from .decimals import is_number
from .parts import Comment, Record, Source

_SEARCHED_ROWS = 150
# A wide table is judged on fewer rows.
_FEWEST_ROWS = 30
_SEARCHED_CELLS = 20_000
_MARK = r"#+(?=[^#\s])"


@dataclass(frozen=True)
class Header:
    """The column names, and where they stand.

    Attributes:
        index: That of their record, or -1 for none.
        start: That of the first record which may be data.
        cells: Their record as it is written.
        is_text: Whether the file is text, and so may have comments.
        starts_with_number: Whether the first column holds numbers.
    """

    names: list[str]
    index: int
    start: int
    cells: list[str]
    is_text: bool = False
    starts_with_number: bool = False

    def is_comment(self, record: Record) -> bool:
        """Whether a record starts with `#` and is no row of data, as `#N/A,2` or `#ff0000,2` may be."""
        if isinstance(record, Comment) or not (self.is_text and record[0].startswith("#")):
            return isinstance(record, Comment)
        return len(record) != len(self.names) or (self.starts_with_number and is_number(record[0][1:]))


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
        if len(head) > skipped and is_filled(record) and not isinstance(record, Comment):
            n_rows, n_cells = n_rows + 1, n_cells + len(record)
        if n_rows >= (_FEWEST_ROWS if n_cells > _SEARCHED_CELLS else _SEARCHED_ROWS):
            break
    return head


def find_header(head: list[Record], stated_row: int | None, is_text: bool) -> Header:
    """The header among a file's first records, or at `stated_row`, which counts from 1 and is 0 for none."""
    filled = {index: list(map(spelling, record)) for index, record in enumerate(head) if is_filled(record)}
    if not filled:
        raise ValueError("the file is empty")
    plain = {index: record for index, record in filled.items() if not isinstance(head[index], Comment)} or filled
    # Lines such as #t,y,z that open the file are comments too, unless every line is like that.
    rows = dict(dropwhile(lambda row: is_text and re.match(_MARK, row[1][0]), plain.items())) or plain
    if stated_row == 0:
        return Header([f"x{column}" for column in range(max(map(len, rows.values())))], -1, 0, [], is_text)
    if stated_row is not None and stated_row - 1 not in filled:
        raise ValueError(f"--header-row is {stated_row}, but that row is empty or too far down")

    data = _Data(list(rows.values()))
    comments = {index: _unmarked(record) for index, record in filled.items() if index not in rows}
    index = _locate(rows, comments, data) if stated_row is None else stated_row - 1
    start = index + 1
    for below in [other for other in plain if other > index][:3]:
        numbers, words = data.count(plain[below])
        if numbers or not words or below not in rows:
            break
        start = below + 1
    cells = comments.get(index) or filled[index]
    if is_text and cells[0] == "#" and _width(cells) == data.width + 1:  # a mark before a tab
        cells = cells[1:]
    names = [clean(cell) or f"Unnamed: {column}" for column, cell in enumerate(cells)]
    return Header(names, index, start, filled[index], is_text, 0 in data.numeric)


class _Data:
    """What the later of a file's first rows show of its data.

    Attributes:
        used: The columns that are mostly filled.
        numeric: Those of them that hold numbers.
        width: The most cells in a row of numbers.
    """

    def __init__(self, rows: list[list[str]]) -> None:
        body = rows[len(rows) // 2 :][-20:]
        columns = [[_cell(record, column) for record in body] for column in range(max(map(len, body)))]
        self.used = [column for column, cells in enumerate(columns) if 2 * sum(map(bool, cells)) >= len(body)]
        self.numeric = [column for column in self.used if _is_numeric(columns[column])]
        self.width = len(columns)
        self.width = max(map(len, filter(self._is_row, rows)), default=self.width)

    def count(self, record: Record) -> tuple[int, int]:
        """How many numbers and how many words a record has in the columns of numbers."""
        present = [cell for column in self.numeric if not is_missing(cell := _cell(record, column))]
        numbers = sum(map(is_number, present))
        return numbers, len(present) - numbers

    def _is_row(self, record: Record) -> bool:
        numbers, words = self.count(record)
        return numbers > words


def _locate(rows: dict[int, list[str]], comments: dict[int, list[str]], data: _Data) -> int:
    """The row with the most distinct names above the first row of numbers, and no wider than the data.

    Of adjacent equals the first wins, since the next holds units. Of others the last wins, since the first is a title.
    Where there is none, the last comment holds the names if it has the width of the data.
    """
    used = data.used
    best, most, last_equal, too_wide = None, (0, False), -1, None
    for index, record in rows.items():
        if _width(record) - (record[0] == "#") > data.width:
            too_wide = index
            continue
        n_filled = sum(bool(_cell(record, column)) for column in used)
        if 2 * n_filled <= len(used) and n_filled < len(used) - 1:
            continue
        numbers, words = data.count(record)
        has_names = 2 * most[0] > len(used) or most[0] >= max(len(used) - 1, 1)
        if numbers and not words and (has_names or n_filled >= len(used)):
            if best is not None:
                break
            last = max((other for other in comments if other < index), default=None)
            if last is not None and too_wide is None:
                cells = comments[last]
                if used[-1] < _width(cells) <= data.width and data.count(cells)[1] > data.count(cells)[0]:
                    return last
            raise _no_header(index, too_wide if too_wide is not None else last, data.width)
        # A spreadsheet pads every row to the longest, so there a wider line shows by its cells above empty columns.
        rank = len({_cell(record, column) for column in used} - {""}), 2 * n_filled > sum(map(bool, record))
        if (words or not data.numeric) and rank >= most and not (numbers and has_names):
            if rank > most or (data.numeric and index > last_equal + 1):
                best, most = index, rank
            last_equal = index
    return next(iter(rows)) if best is None else best


def _no_header(first: int, above: int | None, width: int) -> ValueError:
    unnamed = "or --header-row 0 to call the columns x0, x1, ..."
    if above is None:
        return ValueError(
            f"row {first + 1} holds numbers where column names should be; give --header-row {first + 1} if they "
            f"are names, {unnamed}"
        )
    return ValueError(
        f"the data from row {first + 1} on have {width} columns, but row {above + 1} does not hold {width} names; "
        f"give the --header-row that has the names, {unnamed}"
    )


def _unmarked(record: list[str]) -> list[str]:
    return [re.sub(_MARK, "", record[0]), *record[1:]]


def _width(record: list[str]) -> int:
    """The number of cells up to the last filled one."""
    return next((count for count in range(len(record), 0, -1) if record[count - 1].strip()), 0)


def _cell(record: Record, column: int) -> str:
    return str(record[column]).strip() if column < len(record) else ""


def _is_numeric(cells: list[str]) -> bool:
    """Whether at least half of the cells that have a value are numbers, with either decimal mark."""
    present = [cell for cell in cells if not is_missing(cell)]
    return 2 * sum(map(is_number, present)) >= len(present) > 0
