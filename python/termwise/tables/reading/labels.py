"""One spelling for each label of a text column that was typed by hand."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Collection

import numpy as np

from ..cells import Cells, read_number, spelling
from ..columns import fold

# A spelling is a typo if it is this rare beside the usual one, or if it occurs once beside a few.
_RARE = 0.1
_FEW = 3


def match_numbers(cells: Cells, known: Collection[str], mark: str) -> Cells:
    """The cells with each number that is spelled otherwise among the `known` labels, such as 2,50 for 2.5, as that.

    Where a known label is more than its number, as 1.10 is, spellings matter and all stay.
    """
    labels = {number: label for label in sorted(known) if (number := read_number(label)) is not None}
    if not labels or any(spelling(number) != label for number, label in labels.items() if number == number):
        return cells
    texts = list(cells.spellings)
    for code, text in enumerate(texts):
        numbers = (number for own in (mark, ".", ",") if (number := read_number(text, own)) is not None)
        if text not in known:
            texts[code] = labels.get(next(numbers, math.nan), text)
    return Cells(texts, cells.codes)


def respell(cells: Cells, known: Collection[str] = ()) -> tuple[Cells, list[str]]:
    """The cells with each rare typo of letter case put right, and a remark on every label that looks like a typo.

    The usual spelling is the `known` one, else the commonest.
    """
    labels, sizes = cells.spellings, np.bincount(cells.codes, minlength=len(cells.values))
    if not known and sizes.max(initial=0) < _FEW:
        return cells, []
    counts: Counter[str] = Counter()
    for label, count in zip(labels, sizes.tolist()):
        counts[label] += count
    usual = {fold(label): label for label in sorted(known)}
    changes, remarks = {}, []
    for label in sorted(counts.keys() - set(known), key=lambda label: (-counts[label], label)):
        first = usual.setdefault(fold(label), label)
        common = counts[first]
        rare = not common or counts[label] <= max(_RARE * common, common >= _FEW)
        if rare and first != label and fold(label):
            if first.casefold() == label.casefold():
                changes[label] = first
            remarks.append(
                f"read {label!r} as {first!r}" if label in changes else f"kept {label!r} apart from {first!r}"
            )
    return Cells([changes.get(label, label) for label in labels], cells.codes) if changes else cells, remarks
