"""Numbers that are labels or dates. It takes both the name and the values to tell, never the target."""

from __future__ import annotations

import re
from typing import Literal

import numpy as np

from ..support.arrays import Column

# Where more of the rows than this have a value of their own, a label says nothing about any other row.
IDENTIFIER_SHARE = 0.8
_JUDGED_ROWS = 100_000
# The order of a reaction or a spectral line never runs this high.
_LONG_ORDER = 100
_YEARS = (1600, 2200)  # of records and forecasts

_SERIAL = r"(no|nr|num|number)"
_ENDS_IN_ID_BY_CHANCE = r"(ac|a|b|flu|gr|br|lip|liqu|m|sol|val|o|rap|cov|k|rig|chlor|sulf|\bl|w|\bres)id$"
# Things that a study numbers. Words that as often head a count, such as "school" or "doctor", are not among them.
_THING = (
    r"(subject|subj|patient|participant|respondent|customer|employee|animal|site|station|store|shop|firm|company"
    r"|country|county|district|region|parcel|account)"
)
_LABEL_NAME = rf"(.* )?(id|uuid|code|zip|zipcode|postcode|fips|sku)|id .*|{_THING}( ?({_SERIAL}|code))?"
# What pandas and R call a saved index. Its values repeat where tables were joined.
_INDEX_NAME = r"unnamed 0( \d+)?|index level \d+"
_COUNTER_NAME = (
    rf"level 0|index|idx|(row|record|obs|case|serial|sample|s|sl|sr)? ?{_SERIAL}"
    r"|row|rownames?|record|obs|serial"
)


def _words(name: str) -> str:
    """A name as lower-case words with one space between them: `PassengerId` is "passenger id"."""
    return " ".join(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name))).lower()


def _are_years(values: Column) -> bool:
    if values[0] <= _YEARS[0] or values[0] >= _YEARS[1]:
        return False
    return bool(_YEARS[0] < np.fmin.reduce(values) and np.fmax.reduce(values) < _YEARS[1])


def counts_years(values: Column) -> bool:
    """Whether numbers may be dates written as years with a fraction, such as 1949.25."""
    return values.dtype.kind == "f" and _are_years(values) and bool(np.nanmax(values % 1) > 0)


def is_calendar(name: str, values: Column) -> bool:
    """Whether a column of numbers dates the rows of a time series.

    It is named like a date, and holds years with a fraction or whole years with one row each. Whole years that repeat,
    such as those in which cars were made, are an attribute of the rows.
    """
    if not re.fullmatch(r"(decimal |calendar |fiscal )?(time|date|years?|yr)", _words(name)) or not _are_years(values):
        return False
    known = values[~np.isnan(values)]
    return counts_years(values) or len(np.unique(known)) == len(known)


def is_label_name(name: str) -> bool:
    """Whether a column is named like a code for something."""
    words = _words(name)
    if re.fullmatch(_LABEL_NAME, words):
        return not re.fullmatch(r"lines? of code", words)
    return words.endswith("id") and not re.search(_ENDS_IN_ID_BY_CHANCE, words)


def judge_numbers(name: str, values: Column) -> Literal["identifier", "label", "quantity"]:
    """Whether a column of numbers tells its rows apart, labels groups of them, or measures something."""
    words, label = _words(name), is_label_name(name)
    is_index = re.fullmatch(_INDEX_NAME, words) or name in ("", "...1")
    unnamed = is_index or name == "#" or words.startswith("unnamed")
    if not (label or unnamed or words == "order" or re.fullmatch(_COUNTER_NAME, words)):
        return "quantity"
    sample = values[:_JUDGED_ROWS].astype(np.float64)
    sample = sample[np.isfinite(sample)]
    distinct = np.unique(sample)
    if len(distinct) <= 2 or (distinct != np.round(distinct)).any():
        return "quantity"
    if len(distinct) <= IDENTIFIER_SHARE * len(sample) and not (is_index and distinct[0] in (0, 1)):
        return "label" if label else "quantity"
    counts_up = np.median(np.diff(distinct)) == 1 and (words != "order" or len(distinct) >= _LONG_ORDER)
    return "identifier" if label or unnamed or counts_up else "quantity"
