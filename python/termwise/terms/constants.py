"""The free constants of terms: listing them, and giving them values."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

from .leaves import Free
from .tree import Term, constant, lookup, nodes, rewritten


def free_constants(terms: Iterable[Term]) -> list[Free]:
    """Each free constant once. A start given at any of its places holds for all."""
    found: dict[str, Free] = {}
    for term in terms:
        for new in (node.value for node in nodes(term) if node.op == "free"):
            known = found.setdefault(new.name, new)
            if known.by != new.by:
                raise ValueError(f"the constant {new.name!r} must vary by the same column wherever it is named")
            if known.start is None:
                found[new.name] = new
            elif new.start not in (None, known.start):
                raise ValueError(f"the constant {new.name!r} has two different starts, {known.start} and {new.start}")
    return list(found.values())


def bind(term: Term, values: Mapping[str, Term | float | Mapping[Any, float]]) -> Term:
    """The term with these values for its free constants; any other stays free.

    A constant that varies by level takes a value for each level, and becomes a lookup in which an unseen level has
    their mean. The value of the key None, if any, is for a missing cell.
    """

    def bound(node: Term) -> Term:
        if node.op != "free" or node.value.name not in values:
            return node
        value = values[node.value.name]
        if not isinstance(value, Mapping):
            return value if isinstance(value, Term) else constant(value)
        if node.value.by is None:
            raise ValueError(f"the constant {node.value.name!r} takes one value, not one for each level")
        by_level = {level: number for level, number in value.items() if level is not None}
        return lookup(node.value.by, by_level, sum(by_level.values()) / max(len(by_level), 1), value.get(None))

    return rewritten(term, bound)
