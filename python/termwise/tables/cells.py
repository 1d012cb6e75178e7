"""What a cell means: a number, a missing value or a label."""

from __future__ import annotations

import datetime
import math
import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ..support.arrays import Codes, Column, Floats, Indices, Mask

Levels = tuple[str, ...] | tuple[float, ...]
SECONDS_PER_DAY = 86_400

# Among labels, "None", "Na" and "-" can be real categories, so fewer spellings mean a missing value there.
MISSING_LABELS = frozenset({"", "NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NaT", "NULL", "null", "\\N", "?"})
_MISSING_NUMBERS = frozenset(label.lower() for label in MISSING_LABELS) | frozenset(
    {"none", "nil", "missing", "(blank)", "(null)", "n.a.", "n.a", "#na", "-nan", ".", "..", "-", "--", "---", "–", "—"}
)
_WORDS = {"true": 1.0, "false": 0.0}

_SPACES = "[ \u00a0\u202f\u2009]"
_CURRENCY = f"(?:{_SPACES}*[$€£¥₹]{_SPACES}*)?"
_DURATION = r"(-?)(?:(\d{1,6}) days?,? )?(\d{1,6}):([0-5]\d):([0-5]\d(?:\.\d+)?)"
_FORTRAN_EXPONENT = r"(\.\d*)d(?=[-+]?\d)|(\d)d(?=[-+]\d)"  # Not 3d4, which is more often a code.
_WITH_UNCERTAINTY = r"\(?[-+−]?[\d.,]*\d(?:[eE][-+]?\d+)?(?:\s*(?:±|\+/?-)\s*[\d.,]*\d.{0,16}|(?<=\d)\(\d+\))"
_SECTION_NUMBER = r"\d+\.(?:0|[1-9]\d*)"
_ISO_DATE = r"(\d{4}-\d\d-\d\d)(?:[T ](\d\d):(\d\d)(?::(\d\d(?:\.\d+)?))?(?: ?(?:Z|([-+])(\d\d)(?::?(\d\d))?))?)?"
# Values recur, as levels do, if there are at least this many rows for each.
ROWS_PER_LEVEL = 4
_JUDGED_ROWS = 1000
_COMMON_SHARE = 0.1
_LARGEST_EXACT_INTEGER = 2**53


def _number_pattern(decimal: str) -> str:
    group = f"(?:{_SPACES}|['’{',' if decimal == '.' else '.'}])"
    whole = rf"[1-9]\d{{0,2}}(?:{group}\d{{3}})+|[1-9]\d?(?:,\d\d)+,\d{{3}}|\d+"
    return (
        rf"(?P<open>\()?(?P<sign>[-+−]?){_CURRENCY}(?P<inner_sign>-?)(?=[{decimal}]?\d)(?P<whole>{whole})?"
        rf"(?:[{decimal}](?P<fraction>\d*))?(?:e(?P<exponent>[-+]?\d{{1,4}}))?"
        rf"(?P<percent>{_SPACES}*%)?{_CURRENCY}(?(open)\))"
    )


_NUMBER = {mark: _number_pattern(mark) for mark in ".,"}


def read_number(text: str, decimal: str = ".") -> float | None:
    """The number that `text` spells, NaN for a spelling of a missing value, and None for anything else.

    Thousands separators, currency signs, per cent (12% is 0.12) and accountants' parentheses are understood.
    So is Fortran's 1.0D+03. A duration, h:mm:ss, is its seconds.
    """
    if "_" not in text and (decimal == "." or "." not in text):
        try:
            return float(text.replace(decimal, "."))
        except ValueError:
            pass
    text = text.strip().lower()
    if text in _MISSING_NUMBERS:
        return math.nan
    match = re.fullmatch(_NUMBER[decimal], re.sub(_FORTRAN_EXPONENT, r"\1\2e", text) if "d" in text else text)
    if match is None:
        return _WORDS.get(text) if ":" not in text else _read_duration(text.replace(decimal, "."))
    whole = "".join(filter(str.isdigit, match["whole"] or "0"))
    exponent = int(match["exponent"] or 0) - (2 if match["percent"] else 0)
    value = float(f"{whole}.{match['fraction'] or 0}e{exponent}")
    return -value if match["open"] or match["inner_sign"] or match["sign"] in ("-", "−") else value


def _read_duration(text: str) -> float | None:
    match = re.fullmatch(_DURATION, text)
    if match is None:
        return None
    sign, days, hours, minutes, seconds = match.groups("")
    clock = 3600 * int(hours) + 60 * int(minutes) + float(seconds)
    # As Python prints a duration, the sign belongs to the days alone.
    return SECONDS_PER_DAY * int(sign + days) + clock if days else -clock if sign else clock


def read_numbers(texts: Sequence[str], decimal: str = ".") -> tuple[Floats, list[int]]:
    """Each text's number, NaN where it has none, and the positions of those that hold a word instead."""
    joined = "".join(texts)
    if "_" not in joined and (decimal == "." or "." not in joined):
        plain = texts if decimal == "." else (text.replace(",", ".") for text in texts)
        with suppress(ValueError):
            return np.fromiter(map(float, plain), np.float64, len(texts)), []
    numbers = [read_number(text, decimal) for text in texts]
    return np.array(numbers, np.float64), [index for index, number in enumerate(numbers) if number is None]


def is_missing(text: str) -> bool:
    """Whether `text` stands for a missing value in a column of numbers."""
    return text.strip().lower() in _MISSING_NUMBERS


def unit_of(text: str) -> str | None:
    """What follows the number in a text such as `12 kg`, `<0.5` or `1,5`, which may be nothing; None for other text."""
    match = re.fullmatch(r"[<>~≤≥]? ?[-+−]?\d[\d.,]*(?: ?([^\d\s]{1,8}\d?))?", text)
    return None if match is None else match[1] or ""


def has_uncertainty(text: str) -> bool:
    """Whether `text` is a measurement such as `10.07 ± 0.05` or `10.07(5)`, which is two numbers and no label."""
    return re.fullmatch(_WITH_UNCERTAINTY, text) is not None


def iso_instant(text: str) -> datetime.datetime | None:
    """The time in UTC that an ISO date stands for; None for other text."""
    if match := re.fullmatch(_ISO_DATE, text):
        day, hours, minutes, seconds, sign, zone_hours, zone_minutes = match.groups("0")
        clock = 60 * (int(hours) - int(sign + zone_hours)) + int(minutes) - int(sign + zone_minutes)
        with suppress(ValueError, OverflowError):
            return datetime.datetime.fromisoformat(day) + datetime.timedelta(minutes=clock, seconds=float(seconds))
    return None


def date_levels(levels: Iterable[Any]) -> dict[str, datetime.datetime]:
    """The time of each level if all are ISO dates, which then match a cell by its time; otherwise nothing."""
    times = {}
    for level in levels:
        if not isinstance(level, str) or (time := iso_instant(level)) is None:
            return {}
        times[level] = time
    return times


def _with_one_spelling_of_dates(labels: list[Any], known: Collection[Any] | None) -> list[Any]:
    """Dates as the `known` levels spell them, or else as 2020-01-31 and 2020-01-31T06:00:00."""
    if not date_levels(known or filter(None, labels)):
        return labels
    spelled = {time: level for level, time in date_levels(known or ()).items()}
    for code, label in enumerate(labels):
        if label is not None and label not in (known or ()) and (time := iso_instant(label)):
            labels[code] = spelled.get(time) or time.isoformat().removesuffix("T00:00:00")
    return labels


def spelling(value: Any) -> str:
    """A value as text. Equal numbers have one spelling, whatever their type."""
    if value is None:
        return ""
    if isinstance(value, bytes):
        value = value.decode(errors="replace")
    if isinstance(value, (float, np.floating)) and value.is_integer() and abs(float(value)) < 1e15:
        value = int(value)
    return str(value)


def _is_null(value: Any) -> bool:
    return value is None or (not isinstance(value, str) and str(value) in ("nan", "NaN", "NaT", "<NA>"))


def _number(value: Any, decimal: str) -> float | None:
    if isinstance(value, str):
        return read_number(value, decimal)
    if isinstance(value, datetime.timedelta):
        return value.total_seconds()
    return value if isinstance(value, float) else math.nan if _is_null(value) else read_number(spelling(value))


def _is_exact_number(value: Any) -> bool:
    if isinstance(value, (int, np.integer)):
        return abs(int(value)) <= _LARGEST_EXACT_INTEGER
    return isinstance(value, (float, np.floating, np.bool_)) and math.isfinite(value)


@dataclass(frozen=True, eq=False)
class Cells:
    """A column as its distinct values and a code for each row, so that each value is interpreted once.

    Attributes:
        values: The distinct values, of any type. None is a missing value.
        codes: Each row's position in `values`.
        declared: Whether the user or the column's type says that the values are categories.
    """

    values: list[Any]
    codes: Codes
    declared: bool = False

    @classmethod
    def of(cls, column: Column, what: str, declared: bool = False) -> Cells:
        """The cells of an array. `what` names it in an error."""
        if column.dtype.kind in "mM":
            column = column / np.timedelta64(1, "s") if column.dtype.kind == "m" else column.astype("datetime64[us]")
        if column.dtype.kind not in "OUST":
            distinct, codes = np.unique(column, return_inverse=True)
            values = list(distinct) if column.dtype.kind == "M" else distinct.tolist()
            return cls(values, codes.astype(np.int32), declared)
        return cls.of_items(column.tolist(), what, declared)

    @classmethod
    def of_items(cls, items: Sequence[Any], what: str, declared: bool = False) -> Cells:
        """The cells of a sequence of Python values."""
        try:
            distinct = list(dict.fromkeys(items))
        except TypeError as error:
            raise ValueError(f"{what} holds values that are neither numbers nor text ({error})") from None
        if len(distinct) == len(items):
            return cls(distinct, np.arange(len(items), dtype=np.int32), declared)
        positions = dict(zip(distinct, range(len(distinct))))
        return cls(distinct, np.fromiter(map(positions.__getitem__, items), np.int32, len(items)), declared)

    @classmethod
    def joined(cls, pieces: Sequence[Cells]) -> Cells:
        """The rows of all the pieces in turn, with equal values as one."""
        merged = cls.of_items([value for piece in pieces for value in piece.values], "a column")
        starts = np.cumsum([0, *(len(piece.values) for piece in pieces)])
        codes = [merged.codes[start:][piece.codes] for start, piece in zip(starts, pieces)]
        return cls(merged.values, np.concatenate(codes))

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, rows: Indices) -> Cells:
        codes, used = renumber(self.codes[rows], len(self.values))
        return Cells([self.values[code] for code in used], codes, self.declared)

    @cached_property
    def spellings(self) -> list[str]:
        """The distinct values as text. A missing value is empty."""
        if set(map(type, self.values)) <= {str}:
            return self.values
        return [value if type(value) is str else "" if _is_null(value) else spelling(value) for value in self.values]

    def array(self) -> Column:
        """Each row's value, as objects."""
        return np.fromiter(self.values, object, len(self.values))[self.codes]

    def levels(self, typed: bool = False, known: Collection[Any] | None = None) -> tuple[Codes, Levels]:
        """Each row's position among the sorted levels, -1 for a missing value, and those levels.

        Levels are text, unless `typed` is set and every value is a number. A spelling such as "NA" is a missing value
        unless it is a `known` level or, where none are known, the column is declared to hold categories.
        A duration is its seconds, and a date has one spelling whatever its type.
        """
        if any(issubclass(kind, datetime.timedelta) for kind in set(map(type, self.values))):
            seconds = [
                value.total_seconds() if isinstance(value, datetime.timedelta) else value for value in self.values
            ]
            return Cells(seconds, self.codes, self.declared).levels(typed, known)
        absent = MISSING_LABELS.difference(known) if known else {""} if self.declared else MISSING_LABELS
        labels: list[Any] = [None if text.strip() in absent else text for text in self.spellings]
        labels = _with_one_spelling_of_dates(labels, known and set(known))
        if typed and all(label is None or _is_exact_number(value) for label, value in zip(labels, self.values)):
            labels = [None if label is None else float(value) + 0.0 for label, value in zip(labels, self.values)]
        levels = sorted(set(labels) - {None})
        positions = {level: code for code, level in enumerate(levels)}
        return np.array([positions.get(label, -1) for label in labels], np.int32)[self.codes], tuple(levels)

    def may_be_sections(self) -> bool:
        """Whether the values recur, and each number among them is two integers around a point, as a version is."""
        if len(self.values) * ROWS_PER_LEVEL > len(self):
            return False
        numbers = (text for text in map(str.strip, self.spellings) if text[:1].isdigit())
        return all(re.fullmatch(_SECTION_NUMBER, text) for text in numbers)

    def are_sections(self) -> bool:
        """Whether, besides, two that each recur differ only as 1.1 and 1.10 do, so that numbers would merge them."""
        if not self.may_be_sections():
            return False
        counts = np.bincount(self.codes, minlength=len(self.values)).tolist()
        texts = {text.strip() for text, count in zip(self.spellings, counts) if count > 1}
        return any(text.endswith("0") and text.rstrip("0") in texts for text in texts if text[:1].isdigit())

    def value_numbers(self, decimal: str = ".") -> tuple[Floats, list[int]]:
        """Each distinct value's number, NaN where it has none, and the positions of the words. Only text is parsed."""
        if set(map(type, self.values)) <= {str}:
            return read_numbers(self.values, decimal)
        numbers = [_number(value, decimal) for value in self.values]
        return np.array(numbers, np.float64), [code for code, number in enumerate(numbers) if number is None]

    def numbers(self) -> tuple[Floats, Mask]:
        """Each row's number, NaN where it has none, and a mask of the rows that hold a word instead."""
        numbers, words = self.value_numbers()
        return numbers[self.codes], np.isin(self.codes, words)

    @cached_property
    def _judged(self) -> dict[str, int]:
        """How often each spelling occurs among some evenly spaced rows that have a value."""
        codes = self.codes
        # Where many rows have a value of their own, an even sample is sure to meet some.
        if len(self.values) < _COMMON_SHARE * len(codes):
            codes = codes[~np.fromiter(map(is_missing, self.spellings), bool, len(self.values))[codes]]
        counts: Counter[str] = Counter()
        for code, count in zip(*np.unique(codes[:: len(codes) // _JUDGED_ROWS + 1], return_counts=True)):
            counts[self.spellings[code].strip()] += int(count)
        return {text: count for text, count in counts.items() if not is_missing(text)}

    def share(self, test: Callable[[str], bool]) -> float:
        """The share of the rows with a value that pass `test`, judged on about a thousand evenly spaced ones."""
        return sum(count for text, count in self._judged.items() if test(text)) / max(sum(self._judged.values()), 1)


def renumber(codes: Codes, n_values: int) -> tuple[Codes, list[int]]:
    """Codes that skip no number, and the old code of each new one. A code of -1 stays."""
    used = np.flatnonzero(np.bincount(codes + 1, minlength=n_values + 1)[1:])
    if len(used) == n_values:
        return codes, used.tolist()
    new = np.full(n_values + 1, -1, np.int32)
    new[used] = np.arange(len(used))
    return new[codes], used.tolist()


def decode(codes: Codes, levels: Levels) -> Column:
    """Each row's level: floats with NaN for a missing value, or objects with None."""
    numbers = bool(levels) and isinstance(levels[0], float)
    return np.array([*levels, None], np.float64 if numbers else object)[codes]
