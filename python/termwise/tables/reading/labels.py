"""One spelling for each label of a text column that was typed by hand."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Sequence

from ..columns import fold

_RARE = 0.1


def respellings(labels: Sequence[str], known: Collection[str] = ()) -> dict[str, str]:
    """The usual spelling of each label that differs from it only in letter case, spacing or a final full stop.

    The usual spelling is the `known` one, else the commonest. Codes such as `AA` and `Aa` may well differ on purpose,
    so those of one or two letters are merged only when one spelling is rare.
    """
    counts = Counter(labels)
    usual = {fold(label): label for label in known}
    changes = {}
    for label, count in counts.most_common():
        key = fold(label)
        first = usual.setdefault(key, label)
        deliberate = label in known or (len(key) <= 2 and first not in known and count > _RARE * counts[first])
        if first != label and key and not deliberate:
            changes[label] = first
    return changes
