"""What a cell of text means: a number, a missing value, a date or a label."""

from __future__ import annotations

import math
import re
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .arrays import Floats, Indices

# Among labels, "None", "Na" and "-" can be real categories, so fewer spellings mean a missing value there.
_MISSING_LABELS = frozenset({"", "NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NaT", "NULL", "null", "\\N", "?"})
_MISSING_NUMBERS = frozenset(label.lower() for label in _MISSING_LABELS) | frozenset(
    {"none", "nil", "missing", "(blank)", "(null)", "n.a.", "n.a", "#na", "-nan", ".", "..", "-", "--", "---", "–", "—"}
)
_WORDS = {"true": 1.0, "false": 0.0, "inf": math.inf, "+inf": math.inf, "-inf": -math.inf, "infinity": math.inf}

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


def is_date(text: str) -> bool:
    """Whether `text` is a date or a time of day."""
    return re.fullmatch(_DATE, text.lower()) is not None


def is_quantity(text: str) -> bool:
    """Whether `text` is a number with something that `read_number` does not take, such as `12 kg`, `<0.5` or `1,5`."""
    return re.fullmatch(r"[<>~≤≥]? ?[-+−]?\d[\d.,]*(?: ?[^\d\s]{1,8}\d?)?", text) is not None


def _spelling(value: Any) -> str:
    if value is None:
        return ""
    if isinstance(value, bytes):
        value = value.decode(errors="replace")
    if isinstance(value, (float, np.floating)) and value.is_integer() and abs(value) < 2**53:
        value = int(value)
    return str(value).strip()


class Cells:
    """A column as its distinct spellings and a code for each row, so that each spelling is interpreted once."""

    def __init__(self, values: NDArray[Any], name: str) -> None:
        items = values.tolist() if values.dtype.kind in "OUS" else list(values)
        try:
            distinct = {item: code for code, item in enumerate(dict.fromkeys(items))}
        except TypeError as error:
            raise ValueError(f"{name} holds values that are neither numbers nor text ({error})") from None
        self.spellings = [_spelling(item) for item in distinct]
        self.codes: Indices = np.fromiter(map(distinct.__getitem__, items), np.int64, len(items))

    def labels(self) -> NDArray[np.object_]:
        """Each row's text, with None for a missing value."""
        return np.array([None if text in _MISSING_LABELS else text for text in self.spellings], object)[self.codes]

    def numbers(self, decimal: str = ".") -> tuple[Floats, NDArray[np.bool_]]:
        """Each row's number, NaN where it has none, and a mask of the rows that hold a word instead."""
        numbers = [read_number(text, decimal) for text in self.spellings]
        words = np.array([number is None for number in numbers], bool)
        return np.array(numbers, np.float64)[self.codes], words[self.codes]

    def share(self, test: Callable[[str], bool]) -> float:
        """The share of the rows with a value that pass `test`, judged on about a thousand evenly spaced ones."""
        present = self.codes[np.array([text.lower() not in _MISSING_NUMBERS for text in self.spellings])[self.codes]]
        codes, counts = np.unique(present[:: len(present) // 1000 + 1], return_counts=True)
        passed = sum(count for code, count in zip(codes.tolist(), counts.tolist()) if test(self.spellings[code]))
        return float(passed / counts.sum()) if passed else 0.0
