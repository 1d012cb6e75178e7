"""What a cell of text means: a number, a missing value, a date or a label."""

from __future__ import annotations

import math
import re
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..support.arrays import Floats, Indices

# Among labels, "None", "Na" and "-" can be real categories, so fewer spellings mean a missing value there.
_MISSING_LABELS = frozenset({"", "NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NaT", "NULL", "null", "\\N", "?"})
_MISSING_NUMBERS = frozenset(label.lower() for label in _MISSING_LABELS) | frozenset(
    {"none", "nil", "missing", "(blank)", "(null)", "n.a.", "n.a", "#na", "-nan", ".", "..", "-", "--", "---", "–", "—"}
)
_WORDS = {"true": 1.0, "false": 0.0}

_SPACES = "[ \u00a0\u202f\u2009]"
_CURRENCY = f"(?:{_SPACES}*[$€£¥₹]{_SPACES}*)?"
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_TIME = r"\d{1,2}:\d\d(?::\d\d(?:[.,]\d+)?)?(?: ?[ap]m)?(?: ?(?:z|utc|[+-]\d\d:?\d\d))?"
_DATE = (
    rf"(?:\d{{4}}([-/.])\d\d?\1\d\d?|\d\d?([-/.])\d\d?\2(?:\d{{4}}|\d\d)|\d{{4}}-[01]\d"
    rf"|\d\d?\.?[- ]{_MONTH}[- ,]+\d{{2,4}}|{_MONTH} \d\d?,? \d{{4}})(?:[t ,]+{_TIME})?|{_TIME}"
)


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
    """
    if "_" not in text and (decimal == "." or "." not in text):
        try:
            return float(text.replace(decimal, "."))
        except ValueError:
            pass
    text = text.strip().lower()
    if text in _MISSING_NUMBERS:
        return math.nan
    match = re.fullmatch(_NUMBER[decimal], text)
    if match is None:
        return _WORDS.get(text)
    whole = "".join(filter(str.isdigit, match["whole"] or "0"))
    exponent = int(match["exponent"] or 0) - (2 if match["percent"] else 0)
    value = float(f"{whole}.{match['fraction'] or 0}e{exponent}")
    return -value if match["open"] or match["inner_sign"] or match["sign"] in ("-", "−") else value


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


def is_date(text: str) -> bool:
    """Whether `text` is a date or a time of day."""
    return re.fullmatch(_DATE, text.lower()) is not None


def is_quantity(text: str) -> bool:
    """Whether `text` is a number with something that `read_number` does not take, such as `12 kg`, `<0.5` or `1,5`."""
    return re.fullmatch(r"[<>~≤≥]? ?[-+−]?\d[\d.,]*(?: ?[^\d\s]{1,8}\d?)?", text) is not None


def spelling(value: Any) -> str:
    """A value as text. Equal numbers have one spelling, whatever their type."""
    if value is None:
        return ""
    if isinstance(value, bytes):
        value = value.decode(errors="replace")
    if isinstance(value, (float, np.floating)) and value.is_integer() and abs(float(value)) < 1e15:
        value = int(value)
    return str(value)


class Cells:
    """A column as its distinct spellings and a code for each row, so that each spelling is interpreted once."""

    def __init__(self, values: NDArray[Any], name: str) -> None:
        items = values.tolist() if values.dtype.kind in "OUS" else list(values)
        try:
            distinct = {item: code for code, item in enumerate(dict.fromkeys(items))}
        except TypeError as error:
            raise ValueError(f"{name} holds values that are neither numbers nor text ({error})") from None
        self.spellings = [spelling(item) for item in distinct]
        self.codes: Indices = np.fromiter(map(distinct.__getitem__, items), np.int64, len(items))

    def labels(self) -> NDArray[np.object_]:
        """Each row's text, with None for a missing value."""
        labels = [None if text.strip() in _MISSING_LABELS else text for text in self.spellings]
        return np.array(labels, object)[self.codes]

    def numbers(self) -> tuple[Floats, NDArray[np.bool_]]:
        """Each row's number, NaN where it has none, and a mask of the rows that hold a word instead."""
        numbers, words = read_numbers(self.spellings)
        return numbers[self.codes], np.isin(self.codes, words)

    def share(self, test: Callable[[str], bool]) -> float:
        """The share of the rows with a value that pass `test`, judged on about a thousand evenly spaced ones."""
        present = self.codes[np.array([not is_missing(text) for text in self.spellings])[self.codes]]
        sample = Counter(present[:: len(present) // 1000 + 1].tolist())
        passed = sum(count for code, count in sample.items() if test(self.spellings[code].strip()))
        return passed / max(sample.total(), 1)
