"""Separated text. Arrow parses the regular stretches of a large file in bulk, and the csv module all the rest."""

from __future__ import annotations

import csv
import io
import re
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from functools import partial
from typing import IO, Any

import numpy as np

from ...support.arrays import Column
from ..cells import Cells
from .parts import Comment, Part, Record, Source
from .unpacking import spool

_SEPARATORS = [",", ";", "\t", "|"]
# Other one-byte encodings cannot be told from these in a file that is mostly digits.
_ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"]
_SAMPLE_LINES = 60
_SAMPLE_BYTES = 20_000
_FIRST_BYTES = 1 << 15
_PART_BYTES = 1 << 20
_MAX_RECORD_BYTES = 32 << 20
_BULK_MISSING = ["", "NA", "N/A", "n/a", "#N/A", "NULL", "null", "?"]
# Names and labels start with # too, as in "# of rooms" and "#N/A". Those lines are judged by their width.
_COMMENT = r" *#+(?: (?!of )|\r?$)"


class Text(Source):
    """A text table in any encoding."""

    def __init__(self, file: IO[bytes], encoding: str | None, separator: str | None, stack: ExitStack) -> None:
        self.encoding = encoding or _encoding(file)
        file.seek(0)
        self._file = file
        try:
            if self.encoding != "utf-8":
                with io.TextIOWrapper(file, self.encoding, newline="") as text:
                    self._file = stack.enter_context(spool(text))
        except (UnicodeError, LookupError) as error:
            raise self._undecodable(error) from None
        self._size = self._file.seek(0, io.SEEK_END)
        self.separator = separator or _separator(self._lines(0, _PART_BYTES))

    def parts(self, marks: Sequence[str | None] = (), holding: str = "") -> Iterator[Part]:
        large = self._size > _PART_BYTES
        offset = start = 0
        size = _PART_BYTES if marks and not large else _FIRST_BYTES
        while offset < self._size:
            lines = self._lines(offset, size)
            if holding and not any(self._may_hold(lines, sign) for sign in holding):
                count, length = lines.count(b"\n") or lines.count(b"\r"), len(lines)
            elif marks and large and offset and (columns := self._in_bulk(lines, marks)):
                yield Part(start, partial(self._records, lines, start), columns, lines)
                count, length = len(columns[0]), len(lines)
            else:
                records = self._records(lines, start, unfinished=offset + len(lines) < self._size)
                yield Part(start, records.copy)
                count, length = len(records), len("".join(text for _, text in records).encode())
            offset, start, size = offset + length, start + count, _PART_BYTES if count else 2 * size

    def _may_hold(self, lines: bytes, sign: str) -> bool:
        """Whether some cell may have the character `sign`, or the lines may end within a cell."""
        pieces = lines.split(b'"') if b'"' in lines else [lines]
        return len(pieces) % 2 == 0 or sign.encode() in (b"".join(pieces[1::2]) if sign == self.separator else lines)

    def _lines(self, offset: int, size: int) -> bytes:
        """About `size` bytes of whole lines."""
        while size <= _MAX_RECORD_BYTES:
            self._file.seek(offset)
            data = self._file.read(size)
            end = len(data) if offset + size >= self._size else (data.rfind(b"\n") + 1 or data.rfind(b"\r", 0, -1) + 1)
            if end or not data:
                return data[:end]
            size *= 2
        raise ValueError(f"the file has a row of over {_MAX_RECORD_BYTES >> 20} MiB, which is the limit")

    def _records(self, data: bytes, start: int, unfinished: bool = False) -> list[tuple[Record, str]]:
        """The records with their text. If the file is `unfinished`, so may the last be, and it is left for later."""
        try:
            lines = io.StringIO(data.decode(), newline="").readlines()
        except UnicodeError as error:
            raise self._undecodable(error) from None
        split = partial(csv.reader, delimiter=self.separator or ",", skipinitialspace=True)
        records: list[tuple[Record, str]] = []
        done = 0
        # A comment may hold any quotes, so the reader is shown an empty line. Within a quoted cell it is no comment.
        marks = {
            at: mark for at, line in enumerate(lines if b"#" in data else ()) if (mark := re.match(_COMMENT, line))
        }
        shown = ("" if at == done and at in marks else line.replace("\0", "") for at, line in enumerate(lines))
        reader = split(shown, strict=True)
        try:
            for record in reader:
                if done in marks:
                    record = Comment(next(split([lines[done][marks[done].end() :].strip(" \r\n")])))
                records.append((record, "".join(lines[done : reader.line_num])))
                done = reader.line_num
        except csv.Error as error:
            if not unfinished or reader.line_num < len(lines):
                row = start + len(records) + 1
                raise ValueError(f"row {row} has a misplaced or unclosed quote ({error})") from None
        return records

    def _in_bulk(self, data: bytes, marks: Sequence[str | None]) -> list[Column | Cells] | None:
        """The columns, or None unless every record has a cell for each, and a plain number where one is expected."""
        import pyarrow as arrow
        from pyarrow import csv as reader

        # Arrow does not skip the spaces before a cell, nor notice a quote left open at the end.
        odd_quotes = b'"' in data and (data.count(b'"') % 2 or f'{self.separator} "'.encode() in data)
        has_comment = b"#" in data and re.search(f"(?m)^{_COMMENT}".encode(), data)
        if odd_quotes or has_comment or b"\0" in data or (self.separator == " " and b"  " in data):
            return None
        mark = next(filter(None, marks), ".")
        text = arrow.dictionary(arrow.int32(), arrow.string())
        types = {str(number): arrow.float64() if own == mark else text for number, own in enumerate(marks)}
        try:
            table = reader.read_csv(
                arrow.BufferReader(data),
                reader.ReadOptions(use_threads=False, block_size=len(data) + 1, column_names=list(types)),
                reader.ParseOptions(
                    delimiter=self.separator, newlines_in_values=b'"' in data, ignore_empty_lines=False
                ),
                reader.ConvertOptions(column_types=types, null_values=_BULK_MISSING, decimal_point=mark),
            )
        except ValueError:
            return None
        return [_from_arrow(column) for column in table.to_batches()[0].columns]

    def _undecodable(self, error: Exception) -> ValueError:
        return ValueError(f"cannot read the file as {self.encoding} text ({error}); give its --encoding")


def _from_arrow(array: Any) -> Column | Cells:
    # Arrow's own conversion would import pandas, which takes longer than the reading.
    validity, data = array.buffers()
    if hasattr(array, "dictionary"):
        return Cells(array.dictionary.to_pylist(), np.frombuffer(data, np.int32, len(array)))
    numbers = np.frombuffer(data, np.float64, len(array))
    if not array.null_count:
        return numbers
    present = np.unpackbits(np.frombuffer(validity, np.uint8), count=len(array), bitorder="little")
    return np.where(present, numbers, np.nan)


def _encoding(file: IO[bytes]) -> str:
    """The encoding, judged on the first stretch of the file that is more than plain ASCII."""
    while sample := file.read(_PART_BYTES) + file.readline(_PART_BYTES):
        if not sample.isascii() or b"\0" in sample[:4]:
            import chardet

            found: str | None = chardet.detect(sample, max_bytes=len(sample), include_encodings=_ENCODINGS)["encoding"]
            if found is None:
                raise ValueError("the file is not a text table, a workbook or Parquet; if text, give its --encoding")
            return found
    return "utf-8"


def _separator(data: bytes) -> str:
    lines = [line for line in data.splitlines() if not line.lstrip().startswith(b"#")] or data.splitlines()
    sample = [line.decode(errors="replace").replace("\0", "") for line in lines[:_SAMPLE_LINES]]
    sample = sample[: max(8, _SAMPLE_BYTES * len(sample) // max(sum(map(len, sample)), 1))]
    in_every_line = [separator for separator in _SEPARATORS if all(separator in line for line in sample if line)]
    if len(in_every_line) == 1:
        return in_every_line[0]
    # CleverCSV takes longer to import than a small table takes to fit.
    import clevercsv

    # Names and labels contain spaces too, so these separate cells only where most lines have nothing else.
    spaced = 2 * sum(" " in line and set(line).isdisjoint(_SEPARATORS) for line in sample) > len(sample)
    dialect = clevercsv.Detector().detect("\n".join(sample), _SEPARATORS + [" "] * spaced)
    return (dialect and dialect.delimiter) or ","
