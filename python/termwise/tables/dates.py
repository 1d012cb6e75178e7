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
_FORMS = (
    r"(?P<year>\d{4})(?P<mark>[-/.])(?P<month>\d\d?)(?P=mark)(?P<day>\d\d?)",
    r"(?P<day>\d\d?)\.(?P<month>\d\d?)\.(?P<year>\d{4}|\d\d)",
    r"(?P<first>\d\d?)/(?P<other>\d\d?)/(?P<year>\d{4}|\d\d)",
    r"(?P<first>\d\d?)-(?P<other>\d\d?)-(?P<year>\d{4})",
    r"(?P<year>\d{4})[-/m](?P<month>0\d|1[0-2])",
    r"(?P<year>\d{4})[- ]?q(?P<quarter>[1-4])",
    r"(?P<year>\d{4})[- ]?w(?P<week>\d\d)",
    rf"(?P<day>\d\d?)\.?[- ]?{_MONTH}[- ,]*(?P<year>\d{{4}}|\d\d)",
    rf"{_MONTH} (?P<day>\d\d?),? (?P<year>\d{{4}})",
    rf"{_MONTH}[- ](?P<year>\d{{4}})",
    rf"(?P<year>\d{{4}})[- ]{_MONTH}",
)
_ISO = r"\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d(?::\d\d(?:\.\d{1,6})?)?)?"
_EPOCH = datetime.date(1970, 1, 1).toordinal()
# Two-digit years below these are in this century, and those above in the last. These could be in either.
_DOUBTFUL_YEARS = range(40, 69)
_ADVICE = "write the dates as 2024-01-31"


def _split(text: str) -> tuple[str, str]:
    """A text as its date and its time of day, in lower case."""
    text = text.strip().lower()
    date, colon, _ = text.partition(":")
    if not colon or not date[-1:].isdigit() or date.isdigit():
        return text, ""
    hourless = date.rstrip("0123456789")
    return hourless.removesuffix("t").rstrip(" ,"), text[len(hourless) :]


def _parts(date: str) -> dict[str, str] | None:
    matches = (re.fullmatch(form, date) for form in _FORMS) if any(map(str.isdigit, date)) else ()
    return next((match.groupdict("") for match in matches if match), None)


def is_date(text: str) -> bool:
    """Whether `text` is written like a date, with or without a time."""
    date, time = _split(text)
    return _parts(date) is not None and _seconds(time) < math.inf


def shows_order(text: str) -> bool:
    """Whether `text` is a date that leaves no doubt which number is the day and which the month."""
    parts = _parts(_split(text)[0])
    return parts is not None and ("first" not in parts or max(int(parts["first"]), int(parts["other"])) > 12)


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
    # Dates and times each repeat far more often than their pairs, so they are read apart.
    dates, times = (Cells.of_items(halves, what) for halves in zip(*map(_split, texts)))
    seconds = np.array(list(map(_seconds, times.values)))[times.codes]
    for row in np.flatnonzero(np.isinf(seconds))[:1]:
        raise ValueError(f"{what} should hold dates, but has {texts[row]!r}")
    days: Floats = (_read_dates(dates.values, what)[dates.codes] * SECONDS_PER_DAY + seconds) / SECONDS_PER_DAY
    return days


def _read_dates(dates: list[str], what: str) -> Floats:
    """Whole days, in the one order of day and month that suits all the dates."""
    parts = list(map(_parts, dates))
    for date, part in zip(dates, parts):
        if part is None and not is_missing(date):
            raise ValueError(f"{what} should hold dates, but has {date!r}")
        if part and len(part["year"]) == 2 and int(part["year"]) in _DOUBTFUL_YEARS:
            raise ValueError(f"{what} has {date!r}, which could be in either century; {_ADVICE}")
    readings = [np.array([_days(part, day_first) for part in parts], np.float64) for day_first in (True, False)]
    valid = [days for days in readings if not np.isinf(days).any()]
    if not valid:
        impossible = min((np.isinf(days) for days in readings), key=np.count_nonzero)
        raise ValueError(f"{what} has {dates[impossible.argmax()]!r}, which is no date as the others are written")
    differs = np.abs(valid[0] - valid[-1]) > 0
    if differs.any():
        raise ValueError(f"{what} has {dates[differs.argmax()]!r}, with either the day or the month first; {_ADVICE}")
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
        day, month = part.get("day", "1"), part.get("month") or str(3 * int(part.get("quarter", 1)) - 2)
    try:
        date = datetime.date(year, int(month) if month.isdigit() else _MONTHS.index(month[:3]) + 1, int(day))
        if "week" in part:
            date = datetime.date.fromisocalendar(year, int(part["week"]), 1)
    except ValueError:
        return math.inf
    return date.toordinal() - _EPOCH


def _seconds(time: str) -> float:
    """A time of day in seconds from midnight UTC: 0 for none, and infinite if there is no such time."""
    match = re.fullmatch(_TIME, time)
    if match is None:
        return math.inf if time else 0
    part = match.groupdict("")
    hour, minute = int(part["hour"]), int(part["minute"])
    if hour > 24 or minute > 59:
        return math.inf
    if part["half"]:
        hour = hour % 12 + 12 * (part["half"] == "p")
    if zone := part["zone_hours"]:
        hour, minute = hour - int(zone), minute - int(zone[0] + (part["zone_minutes"] or "0"))
    return 3600 * hour + 60 * minute + float(part["second"].replace(",", ".") or 0)
