"""What the notations that run as code have in common."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from datetime import datetime, timedelta

from ...tables.cells import MISSING_LABELS, date_levels
from ...terms.leaves import Level, Lookup
from ...terms.operators import OPERATORS
from ...terms.rendering import ATOM, Notation, Piece
from ...terms.tree import Term
from ..equation import Equation
from .limits import with_limits

_BOOLEAN_SPELLINGS: dict[Level, tuple[str, ...]] = {"True": ("true", "TRUE", "1"), "False": ("false", "FALSE", "0")}
MILLISECONDS_PER_DAY = 86_400_000


class Code(Notation, ABC):
    """A notation in which every constant is a floating-point literal."""

    language: str
    max_length = 10_000_000  # A guard repeats its argument, so the length can double with each nested function.
    spells_ratios = False
    times, over = " * ", " / "

    def piece(self, term: Term) -> Piece:
        piece = super().piece(term)
        self.check_length(piece[0])
        return piece

    def check_length(self, source: str) -> None:
        if len(source) > self.max_length:
            raise ValueError(f"the equation is too long for {self.language}: over {self.max_length:,} characters")

    def number(self, value: float) -> Piece:
        return repr(value), ATOM

    def source(self, equation: Equation) -> str:
        """The right-hand side."""
        return self.render(with_limits(equation.formula))

    def function(self, term: Term) -> Piece:
        arguments = list(map(self.render, term.args))
        if term.op == "when":
            return self.when(arguments[0], term.value, arguments[1]), ATOM
        return self.call(term.op, arguments), ATOM

    @abstractmethod
    def when(self, subject: str, relation: str, result: str) -> str:
        """The result where the subject is "<", "=" or ">" zero, and undefined elsewhere."""

    def indicator(self, name: str, level: Level) -> str:
        return self.lookup(Lookup(name, (((level,), 1.0),), 0.0, None))

    def match(self, name: str, level: Level) -> str:
        return self.lookup(Lookup(name, (((level,), 1.0),), 0.0, 0.0))

    def days(self, name: str, origin: int) -> str:
        since_1970 = self.date(name)
        return (
            self.group(since_1970 + self.minus + self.bound(self.signed(float(origin)), ATOM)) if origin else since_1970
        )

    @abstractmethod
    def date(self, name: str) -> str:
        """A column of dates as days since 1970."""

    def without_nul(self, text: str) -> str:
        if "\0" in text:
            raise ValueError(f"{self.language} cannot hold the NUL character in {text!r}")
        return text


class Procedure(Code):
    """A function body that follows IEEE arithmetic, with a variable for each column.

    As in `predict`, an infinity becomes NaN on the way in, before whatever could absorb it, and on the way out.
    """

    finite = "finite"  # The helper that does so.
    line_break = "\n       "

    def __init__(self, features: Iterable[str]) -> None:
        self.variables: dict[str, str] = {}
        taken = set()
        for name in features:
            stem = variable = "x_" + re.sub(r"[^A-Za-z0-9]+", "_", name).strip("_")[:40]
            copy = 1
            while variable in taken:
                copy += 1
                variable = f"{stem}_{copy}"
            taken.add(variable)
            self.variables[name] = variable

    def column(self, name: str) -> str:
        return self.variables[name]

    def date(self, name: str) -> str:
        return self.variables[name]

    def call(self, function: str, arguments: Sequence[str]) -> str:
        if OPERATORS[function].absorbs_infinity:
            arguments = list(map(self.guarded, arguments))
        template = self.template(function)
        if template.count("{0}") == 1:
            return template.format(*arguments)
        parameters = "uv"[: len(arguments)]
        return f"{self.helper(function, parameters, template.format(*parameters))}({', '.join(arguments)})"

    @abstractmethod
    def template(self, function: str) -> str:
        """The function's source in this language."""

    @abstractmethod
    def helper(self, name: str, parameters: Iterable[str], value: str) -> str:
        """Define a function of numbers, and give the name by which to call it."""

    def comparison(self, subject: str, relation: str) -> str:
        return f"{self.guarded(subject)} {'==' if relation == '=' else relation} 0.0"

    def guarded(self, source: str) -> str:
        return source if re.fullmatch(r"-?[\w.]+", source) else f"{self.finite}({source})"

    def divide(self, above: Piece, below: Piece) -> Piece:
        return super().divide(above, (self.guarded(below[0]), ATOM))


def may_be_boolean(equation: Equation, name: str) -> bool:
    """Whether a numeric feature could be stored as true and false, for all that is known of its values."""
    values = (equation.ranges or {}).get(name) or (equation.levels or {}).get(name, ())
    return set(values) <= {0, 1}


def is_exponential(term: Term) -> bool:
    """Whether ordinary cells can make the term small enough to underflow."""
    return term.op in ("exp", "power") or (term.op in ("add", "mul", "pow") and any(map(is_exponential, term.args)))


def text_levels(equation: Equation, name: str) -> tuple[Level, ...]:
    """A column's levels in training and in the terms, if it is read as text."""
    return equation._plan.text_levels.get(name, ())


def gap_spellings(equation: Equation, name: str) -> list[str]:
    """The texts, such as "NA", that `predict` takes for a missing cell in a column of labels. No level is one."""
    return sorted(MISSING_LABELS.difference(text_levels(equation, name)))


def values_by_time(equation: Equation, table: Lookup) -> dict[float, float]:
    """If the column's levels are dates, the value at each one's milliseconds since 1970; otherwise nothing."""
    times = date_levels(text_levels(equation, table.column))
    return {
        float(round((times[str(level)] - datetime(1970, 1, 1)) / timedelta(milliseconds=1))): value
        for level, value in (table.values.items() if times else ())
    }


def stored_values(equation: Equation, table: Lookup) -> dict[Level, float]:
    """The value of each level. Text levels that all spell numbers or booleans also appear as a host may spell those."""
    values = table.values
    levels = {*values, *(equation.levels or {}).get(table.column, ())}
    if levels <= _BOOLEAN_SPELLINGS.keys():
        return values | {other: value for level, value in values.items() for other in _BOOLEAN_SPELLINGS[level]}
    if all(isinstance(level, str) and re.fullmatch(r"-?[0-9]+(\.[0-9]*[1-9])?", level) for level in levels):
        return values | {f"{level}.0": value for level, value in values.items() if "." not in str(level)}
    return values
