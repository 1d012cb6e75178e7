"""What the leaves of a term hold, where that is more than a name or a number."""

from __future__ import annotations

from datetime import date, timedelta
from typing import NamedTuple

Level = str | float
"""A level of a categorical column: text, or a number where the column holds numbers or booleans."""

_EPOCH = date(1970, 1, 1)


class Lookup(NamedTuple):
    """A value for each level of a column.

    Attributes:
        column: The column's name.
        groups: The levels that share a value, each with that value, in rising order of it.
        other: The value for any level that is not listed.
        missing: The value for a missing cell; None where that is undefined.
    """

    column: str
    groups: tuple[tuple[tuple[Level, ...], float], ...]
    other: float
    missing: float | None

    @property
    def values(self) -> dict[Level, float]:
        """The value of each listed level."""
        return {level: value for levels, value in self.groups for level in levels}

    @property
    def is_text(self) -> bool:
        return isinstance(self.groups[0][0][0], str)


class Free(NamedTuple):
    """A constant that is yet to be fitted, with its starting value if any, and the column by whose levels it varies."""

    name: str
    start: float | None = None
    by: str | None = None


def date_text(day: int) -> str:
    """The ISO date that lies so many days after 1970-01-01."""
    return (_EPOCH + timedelta(day)).isoformat()


def day_number(text: str) -> int:
    """The days from 1970-01-01 to an ISO date."""
    try:
        return (date.fromisoformat(text) - _EPOCH).days
    except ValueError:
        raise ValueError(f'an origin must be a date such as "2020-01-01", not {text[:40]!r}') from None
