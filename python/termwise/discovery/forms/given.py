"""A user's form, read and checked, with the starts and bounds of its constants."""

from __future__ import annotations

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

from ... import _core
from ...tables.columns import list_names, nearest_name
from ...terms import tree
from ...terms.constants import free_constants
from ...terms.core import Coded, Layout
from ...terms.leaves import Free, Level
from ...terms.parsing import MAX_LENGTH, parse_term
from ...terms.tree import Term
from .catalogue import NamedCurve, curve_named, curves

Limit = tuple[float | None, float, float]
"""A constant's start, if it has one, and its lowest and highest value."""
Bounds = Mapping[str, Sequence[float | None]]

_KEPT_FORMS = 256
_VARIABLE = tree.column("x")


@dataclass(frozen=True, eq=False)
class Form:
    """A term with free constants. `text` is how to show it. If it is a named `curve`, `variable` is its x."""

    term: Term
    text: str
    curve: NamedCurve | None = None
    variable: Term | None = None

    @cached_property
    def constants(self) -> tuple[Free, ...]:
        """In the order in which the text first names them."""
        named = [name.strip("`") for name in re.findall(r"\{\s*(`[^`]*`|[^\s:=}]+)", self.text)]
        places = {name: place for place, name in enumerate(dict.fromkeys(named))}
        return tuple(
            sorted(free_constants([self.term]), key=lambda free: (places.get(free.name, len(places)), free.name))
        )

    @cached_property
    def leaves(self) -> list[Term]:
        """The parts that read a column, other than constants by level."""
        found = (node for node in tree.nodes(self.term) if node.features and not node.args and node.op != "free")
        return list(dict.fromkeys(found))

    @cached_property
    def by_columns(self) -> list[str]:
        """The columns by whose levels some constant varies."""
        return sorted({free.by for free in self.constants if free.by is not None})

    @cached_property
    def plain_columns(self) -> list[str] | None:
        """The columns that the form reads, if it reads only plain numbers."""
        is_plain = not self.by_columns and all(leaf.op == "column" for leaf in self.leaves)
        return [leaf.value for leaf in self.leaves] if is_plain else None

    @cached_property
    def numbered(self) -> NumberedForm:
        """For data without levels."""
        return NumberedForm(self, {})


class NumberedForm:
    """A form as the core knows it, given the levels of the categorical columns.

    Attributes:
        plain_sources: The name of each of the core's columns, if the form has `plain_columns`.
        entries: Each of the core's constants, with its level if it varies by one.
        labels: For each, a name such as "K" or "K[treated]".
        limits: For each, what the form itself says of its start and bounds.
    """

    def __init__(self, form: Form, levels: Mapping[str, Sequence[Level]]) -> None:
        self.form, self.levels = form, dict(levels)
        self.layout = Layout(Layout.for_terms([form.term], levels).sources, form.constants)
        self.plain_sources = [source.value for source in self.layout.sources if isinstance(source, Term)]
        self.core = _core.Form(self.layout.to_core(form.term))
        coded = {source.column: source.levels for source in self.layout.sources if isinstance(source, Coded)}
        self.entries: list[tuple[Free, Level | None]] = [
            (free, level) for free in form.constants for level in ((None,) if free.by is None else coded[free.by])
        ]
        self.labels = [free.name if level is None else label_of(free.name, level) for free, level in self.entries]
        positive = form.curve.positive if form.curve else ()
        self.limits: list[Limit] = [
            (free.start, 0.0 if free.name in positive else -math.inf, math.inf) for free, _ in self.entries
        ]
        self._places: dict[str, list[int]] = {}
        for index, ((free, _), label) in enumerate(zip(self.entries, self.labels)):
            for key in {free.name, label}:
                self._places.setdefault(key, []).append(index)

    def __reduce__(self) -> tuple[Any, ...]:
        return NumberedForm, (Form(self.form.term, self.form.text, self.form.curve, self.form.variable), self.levels)

    def limits_with(self, start: Mapping[str, float] | None, bounds: Bounds | None) -> list[Limit]:
        """The limits, with these starts and bounds. An entry for one level overrides one for all."""
        limits = list(self.limits)
        for index, name, pair in self._entries_for("bounds", bounds) if bounds else ():
            limits[index] = (limits[index][0], *_checked_bounds(name, pair))
        for index, name, value in self._entries_for("start", start) if start else ():
            own, number = self.limits[index][0], _number(value, "the start", name)
            if own not in (None, number) and name == self.entries[index][0].name:
                raise ValueError(f"the constant {name!r} has two different starts, {own} and {number}")
            if not math.isfinite(number):
                raise ValueError(f"the start of {name!r} must be finite, not {number}")
            limits[index] = (number, *limits[index][1:])
        for label, (first, low, high) in zip(self.labels, limits):
            if first is not None and not low <= first <= high:
                raise ValueError(f"the start of {label!r}, {first:g}, lies outside its bounds, {low:g} to {high:g}")
        return limits

    def _entries_for(self, setting: str, given: Mapping[str, Any]) -> list[tuple[int, str, Any]]:
        if not hasattr(given, "items"):
            raise TypeError(f"{setting} must map the names of constants to values, not be a {type(given).__name__}")
        for name in given.keys() - self._places.keys():
            known = list_names(list(self._places))
            raise ValueError(f"{setting} names {name!r}, which is no constant of the form; those are {known}")
        names = sorted(given, key=lambda name: -len(self._places[name])) if self.form.by_columns else given
        return [(index, name, given[name]) for name in names for index in self._places[name]]

    def values_by_name(self, values: Sequence[float]) -> dict[str, Any]:
        """The core's constants, as `bind` takes them."""
        named: dict[str, Any] = {}
        for (free, level), value in zip(self.entries, values):
            if level is None:
                named[free.name] = value
            else:
                named.setdefault(free.name, {})[level] = value
        return named


def label_of(name: str, level: Level) -> str:
    """The name of one level's constant."""
    return f"{name}[{level if isinstance(level, str) else repr(level).removesuffix('.0')}]"


def _number(value: Any, role: str, name: str) -> float:
    try:
        return float(value)
    except (TypeError, ValueError):
        raise TypeError(f"{role} of {name!r} must be a number, not {value!r}") from None


def _checked_bounds(name: str, pair: Any) -> tuple[float, float]:
    if isinstance(pair, str) or not hasattr(pair, "__len__") or len(pair) != 2:
        raise ValueError(f"the bounds of {name!r} must be (low, high), with None for no bound, not {pair!r}")
    low = -math.inf if pair[0] is None else _number(pair[0], "a bound", name)
    high = math.inf if pair[1] is None else _number(pair[1], "a bound", name)
    if not low <= high or low == math.inf or high == -math.inf:
        raise ValueError(f"the bounds of {name!r} cannot be met: no number lies from {low:g} to {high:g}")
    return low, high


@lru_cache(maxsize=_KEPT_FORMS)
def read_form(given: str | Term) -> Form | NamedCurve:
    """The form that a term or a text stands for; the curve itself if the text is only its name."""
    if isinstance(given, str) and "{" not in given and len(given) <= MAX_LENGTH:
        name, bracket, rest = given.strip().partition("(")
        if curve := curve_named(name):
            return curve_in(curve, parse_term(bracket + rest)) if bracket else curve
        nearest = nearest_name(name, list(curves()))
        raise ValueError(
            f"the form {given!r:.80} has no constant to fit, such as {{K}}, and is no named curve; "
            + (f"did you mean {nearest!r}?" if nearest else "curves() lists those")
        )
    term = given if isinstance(given, Term) else parse_term(given)
    form = Form(term, str(given).strip())
    if not form.constants:
        raise ValueError(f"the form {form.text!r:.80} has no constant to fit; write one in braces, such as {{K}}")
    return form


@lru_cache(maxsize=_KEPT_FORMS)
def curve_in(curve: NamedCurve, variable: Term) -> Form:
    """A named curve, with a column or any term for its `x`."""
    plain = parse_term(curve.form)
    for name in {free.name for free in free_constants([plain])} & {free.name for free in free_constants([variable])}:
        raise ValueError(f"the curve {curve.name!r} has a constant {name!r} of its own; give yours another name")
    shown = f"({variable})" if variable.op in ("add", "mul", "pow", "power") else str(variable)
    term = tree.rewritten(plain, lambda node: variable if node == _VARIABLE else node)
    return Form(term, re.sub(r"\bx\b", lambda _: shown, curve.form), curve, variable)
