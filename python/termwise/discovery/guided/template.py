"""A template: a form in which each `?(a, b)` stands for an unknown function of those columns."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from ...terms import tree
from ...terms.constants import free_constants
from ...terms.leaves import Free
from ...terms.parsing import Macros, parse_with_macros
from ...terms.tree import Term
from ..functions import substituted

MAX_UNKNOWNS = 8
MAX_CONSTANTS = 60


class Unknown(NamedTuple):
    """An unknown function. In the template's term, a column with the name `label` stands in its place."""

    label: str
    arguments: tuple[Term, ...]

    @property
    def symbol(self) -> Term:
        return tree.column(self.label)


@dataclass(frozen=True)
class Template:
    """`text` is as the user wrote it, and None where the whole form is unknown."""

    term: Term
    unknowns: tuple[Unknown, ...]
    text: str | None = None

    @cached_property
    def constants(self) -> list[Free]:
        return free_constants([self.term])

    @property
    def columns(self) -> set[str]:
        """Those that the template or its unknown functions read."""
        inner = {name for unknown in self.unknowns for argument in unknown.arguments for name in argument.features}
        return inner | self.term.features - {unknown.label for unknown in self.unknowns}

    def filled(self, parts: Sequence[Term]) -> Term:
        """The form, given a term for each unknown function."""
        return substituted(self.term, {unknown.symbol: part for unknown, part in zip(self.unknowns, parts)})


def read_template(text: str, functions: Macros) -> Template:
    """The template that a text spells, with the user's functions written out."""
    if not isinstance(text, str):
        raise TypeError(f"the template must be text, such as '?(a)*exp(-{{k}}*t)', not a {type(text).__name__}")
    unknowns: dict[str, Unknown] = {}

    def unknown(arguments: list[Term]) -> Term:
        if not arguments or not all(argument.features for argument in arguments):
            raise ValueError("an unknown function reads columns, as in ?(a, b); an unknown number is written {k}")
        if free_constants(arguments) or any(argument.features & unknowns.keys() for argument in arguments):
            raise ValueError("the arguments of an unknown function cannot hold a constant to fit, or another unknown")
        if len(unknowns) == MAX_UNKNOWNS:
            raise ValueError(f"a template may have at most {MAX_UNKNOWNS} unknown functions")
        distinct = tuple(dict.fromkeys(arguments))
        label = f"?({', '.join(map(str, distinct))})"
        while label in unknowns:
            label += "'"
        unknowns[label] = Unknown(label, distinct)
        return unknowns[label].symbol

    macros: Macros = {**functions, "?": unknown}
    term = parse_with_macros(text, macros)
    template = Template(term, tuple(one for one in unknowns.values() if one.label in term.features), text.strip())
    if not template.unknowns and not template.constants:
        raise ValueError(f"the template {text!r:.80} has nothing to find; write an unknown function as ?(a, b)")
    for constant in template.constants:
        if constant.by is not None:
            raise ValueError(
                f"the template has {{{constant.name}:{constant.by}}}; write {{{constant.name}}} and pass "
                f"by={constant.by!r}, which finds the constants that differ by level"
            )
    if len(template.constants) > MAX_CONSTANTS:
        raise ValueError(f"the template has {len(template.constants)} constants, past the limit of {MAX_CONSTANTS}")
    return template


def open_template(columns: Mapping[str, object], is_probability: bool) -> Template:
    """One unknown function of all these columns; for a probability, it is the log odds."""
    unknown = Unknown(f"?({', '.join(columns)})", tuple(map(tree.column, columns)))
    return Template(1 / (1 + tree.apply("exp", -unknown.symbol)) if is_probability else unknown.symbol, (unknown,))
