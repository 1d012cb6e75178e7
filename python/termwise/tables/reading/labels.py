"""One spelling for each label of a text column that was typed by hand."""

from __future__ import annotations

from collections.abc import Collection

import numpy as np

from ..cells import Cells
from ..columns import fold

# A spelling is a slip if it is this rare beside the usual one, or if it occurs once beside a few.
_RARE = 0.1
_FEW = 3


def respell(cells: Cells, known: Collection[str] = ()) -> tuple[Cells, list[str]]:
    """The cells with each rare slip of letter case put right, and a remark on every label that looks like a slip.

    The usual spelling is the `known` one, else the commonest.
    """
    labels = cells.spellings
    counts = dict(zip(labels, np.bincount(cells.codes, minlength=len(labels)).tolist()))
    if not known and max(counts.values(), default=0) < _FEW:
        return cells, []
    usual = {fold(label): label for label in known}
    changes, remarks = {}, []
    for label in sorted(counts.keys() - set(known), key=lambda label: (-counts[label], label)):
        first = usual.setdefault(fold(label), label)
        common = counts.get(first, 0)
        rare = not common or counts[label] <= max(_RARE * common, common >= _FEW)
        if rare and first != label and fold(label):
            if first.casefold() == label.casefold():
                changes[label] = first
            remarks.append(
                f"read {label!r} as {first!r}" if label in changes else f"kept {label!r} apart from {first!r}"
            )
    return Cells([changes.get(label, label) for label in labels], cells.codes) if changes else cells, remarks
