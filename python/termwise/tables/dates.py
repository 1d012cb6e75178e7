"""Dates as days since 1970-01-01. A time with a zone is taken in UTC, and one without as it stands."""

from __future__ import annotations

import datetime
import math
import re
from contextlib import suppress

import numpy as np

from ..support.arrays import Column, Floats
from .cells import SECONDS_PER_DAY, Cells, is_missing

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH = (
    r"(?P<month>jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t|tember)?"
    r"|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)\.?"
)
_TIME = (
    r"(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d(?:[.,]\d+)?))?(?: ?(?P<half>[ap])m)?"
    r"(?: ?(?:z|utc|gmt|(?P<zone_hours>[+-]\d\d)(?::?(?P<zone_minutes>\d\d))?))?"
)
_FORMS = [
    rf"{date}(?:[t ,]+{_TIME})?"
    for date in (
        r"(?P<year>\d{4})(?P<mark>[-/.])(?P<month>\d\d?)(?P=mark)(?P<day>\d\d?)",
        r"(?P<day>\d\d?)\.(?P<month>\d\d?)\.(?P<year>\d{4}|\d\d)",
        r"(?P<first>\d\d?)/(?P<other>\d\d?)/(?P<year>\d{4}|\d\d)",
        r"(?P<first>\d\d?)-(?P<other>\d\d?)-(?P<year>\d{4})",
        r"(?P<year>\d{4})[-/m](?P<month>0\d|1[0-2])",
        r"(?P<year>\d{4})[- ]?q(?P<quarter>[1-4])",
        rf"(?P<day>\d\d?)\.?[- ]?{_MONTH}[- ,]*(?P<year>\d{{4}}|\d\d)",
        rf"{_MONTH} (?P<day>\d\d?),? (?P<year>\d{{4}})",
        rf"{_MONTH}[- ](?P<year>\d{{4}})",
        rf"(?P<year>\d{{4}})[- ]{_MONTH}",
    )
]
_ISO = r"\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d(?::\d\d(?:\.\d{1,6})?)?)?"
_EPOCH = datetime.date(1970, 1, 1).toordinal()
# Two-digit years below these are in this century, and those above in the last. These could be in either.
_DOUBTFUL_YEARS = range(40, 69)
_ADVICE = "write the dates as 2024-01-31"


def _match(text: str) -> re.Match[str] | None:
    text = text.strip().lower()
    return next((match for form in _FORMS if (match := re.fullmatch(form, text))), None)


def is_date(text: str) -> bool:
    """Whether `text` is written like a date."""
    return any(map(str.isdigit, text)) and _match(text) is not None


def shows_order(text: str) -> bool:
    """Whether `text` is a date that leaves no doubt which number is the day and which the month."""
    match = _match(text)
    parts = {} if match is None else match.groupdict()
    return bool(parts) and ("first" not in parts or max(int(parts["first"]), int(parts["other"])) > 12)


def read_days(column: Column | Cells, what: str) -> Floats:
    """A column of dates as days, with NaN for a missing value. Numbers are days already.

    Raises:
        ValueError: A cell is no date, or the column can be read in two ways.
    """
    if isinstance(column, Cells):
        return _read_texts(column.spellings, what)[column.codes]
    if column.dtype.kind in "cm":
        raise ValueError(f"{what} should hold dates, not values of type {column.dtype}")
    if column.dtype.kind != "M":
        return column.astype(np.float64, copy=False)
    days: Floats = (column.astype("datetime64[us]") - np.datetime64(0, "us")) / np.timedelta64(1, "D")
    return days


def _read_texts(texts: list[str], what: str) -> Floats:
    iso = re.compile(_ISO).fullmatch
    if all(iso(text) or not text for text in texts):
        with suppress(ValueError):
            return read_days(np.array(texts, "datetime64[us]"), what)
    parts: list[dict[str, str] | None] = []
    for text in texts:
        match = _match(text)
        if match is None and not is_missing(text):
            raise ValueError(f"{what} should hold dates, but has {text!r}")
        if match and len(match["year"]) == 2 and int(match["year"]) in _DOUBTFUL_YEARS:
            raise ValueError(f"{what} has {text!r}, which could be in either century; {_ADVICE}")
        parts.append(None if match is None else match.groupdict(""))

    readings = [np.array([_days(part, day_first) for part in parts]) for day_first in (True, False)]
    valid = [days for days in readings if not np.isinf(days).any()]
    if not valid:
        impossible = min((np.isinf(days) for days in readings), key=np.count_nonzero)
        raise ValueError(f"{what} has {texts[impossible.argmax()]!r}, which is no date as the others are written")
    differs = np.abs(valid[0] - valid[-1]) > 0
    if differs.any():
        raise ValueError(f"{what} has {texts[differs.argmax()]!r}, with either the day or the month first; {_ADVICE}")
    return valid[0]


def _days(part: dict[str, str] | None, day_first: bool) -> float:
    """The days for the parts of a date: NaN if there is none, and infinite if there is no such date."""
    if part is None:
        return math.nan
    year = int(part["year"])
    if len(part["year"]) == 2:
        year += 2000 if year < _DOUBTFUL_YEARS.start else 1900
    if "first" in part:
        day, month = (part["first"], part["other"]) if day_first else (part["other"], part["first"])
    else:
        day, month = part.get("day", "1"), part.get("month") or str(3 * int(part["quarter"]) - 2)
    try:
        date = datetime.date(year, int(month) if month.isdigit() else _MONTHS.index(month[:3]) + 1, int(day))
    except ValueError:
        return math.inf
    hour, minute = int(part["hour"] or 0), int(part["minute"] or 0)
    if hour > 24 or minute > 59:
        return math.inf
    if part["half"]:
        hour = hour % 12 + 12 * (part["half"] == "p")
    if zone := part["zone_hours"]:
        hour, minute = hour - int(zone), minute - int(zone[0] + (part["zone_minutes"] or "0"))
    seconds = 3600 * hour + 60 * minute + float(part["second"].replace(",", ".") or 0)
    return ((date.toordinal() - _EPOCH) * SECONDS_PER_DAY + seconds) / SECONDS_PER_DAY
