"""The one walk that writes a term out in any notation, and the plain text notation."""

from __future__ import annotations

import math
import re
from collections.abc import Sequence
from typing import TYPE_CHECKING

from .layout import Power, as_fraction, as_product, as_ratio, decimal
from .leaves import Free, Level, Lookup, date_text
from .operators import OPERATORS

if TYPE_CHECKING:
    from .tree import Term

# How tightly a piece of output binds. A piece with a leading minus binds like a sum.
SUM, PRODUCT, POWER, ATOM = range(4)
Piece = tuple[str, int]

NAME = r"[^\W\d]\w*"
ESCAPES = {"\n": "n", "\r": "r", "\t": "t", "\\": "\\"}


class Notation:
    """Plain text, which `parse_term` reads back. Other notations override how the leaves and joints are written.

    Beside a term's nodes it knows those that `formula.py` adds: "series", "quantity", "table" and "clip".
    """

    pi = "pi"
    plus, minus, negation, times, over = " + ", " - ", "-", "*", "/"
    line_break = ""  # What separates an equation's addends.
    spells_ratios = True

    def render(self, term: Term) -> str:
        return self.piece(term)[0]

    def piece(self, term: Term) -> Piece:
        op = term.op
        if op == "column":
            return self.column(term.value), ATOM
        if op in ("indicator", "match", "missing", "days", "quantity", "table"):
            return getattr(self, op)(*term.value), ATOM
        if op in ("lookup", "free"):
            return getattr(self, op)(term.value), ATOM
        if op == "series" and len(term.args) == 1:
            return self.piece(term.args[0])
        if op in ("add", "series"):
            return (self.line_break if op == "series" else "").join(self.addends(term)), SUM
        if op in ("constant", "mul", "pow"):
            piece = self._magnitude(*as_fraction(term))
            return self._negated(piece) if as_product(term)[0] < 0 else piece
        if op == "clip":
            return self.clip(self.render(term.args[0]), *term.value), ATOM
        return self.function(term)

    def function(self, term: Term) -> Piece:
        """A node whose `op` is a key of `OPERATORS`."""
        if term.op == "power":
            base, exponent = map(self.piece, term.args)
            return self.call("power", [self.bound(base, ATOM), self.exponent(exponent)]), POWER
        return self.call(term.op, list(map(self.render, term.args))), ATOM

    def addends(self, term: Term) -> list[str]:
        """The addends of a sum, each after the first with its sign."""
        return [self.render(term.args[0]), *map(self.addend, term.args[1:])]

    def addend(self, term: Term) -> str:
        sign = self.minus if as_product(term)[0] < 0 else self.plus
        return sign + self.bound(self._magnitude(*as_fraction(term)), PRODUCT)

    def signed(self, value: float) -> Piece:
        """Any constant."""
        piece = self._magnitude(value, [], [[]])
        return self._negated(piece) if value < 0 else piece

    def bound(self, piece: Piece, tightness: int) -> str:
        """The piece, in parentheses if it binds less tightly than asked."""
        return piece[0] if piece[1] >= tightness else self.group(piece[0])

    def _negated(self, piece: Piece) -> Piece:
        return self.negation + self.bound(piece, PRODUCT), SUM

    def _magnitude(self, coefficient: float, numerator: list[Power], divisors: list[list[Power]]) -> Piece:
        above, *below = ([self.factor(*power) for power in powers] for powers in (numerator, *divisors))
        size = abs(coefficient)
        ratio = as_ratio(size) if self.spells_ratios else None
        if ratio is not None:
            if ratio.pi:
                (above if ratio.pi > 0 else below[0]).insert(0, (self.pi, ATOM))
            if ratio.below != 1:
                below[0].insert(0, self.number(float(ratio.below)))
            size = float(ratio.above)
        if size != 1 or not above:
            above.insert(0, self.number(size))
        piece = self._product(above)
        for factors in filter(None, below):
            piece = self.divide(piece, self._product(factors))
        return piece

    def factor(self, base: Term, exponent: float) -> Piece:
        """A term to a positive power."""
        piece = self.piece(base)
        if exponent == 1:
            return piece
        return self.root(piece[0]) if exponent == 0.5 else self.power(piece, exponent)

    def _product(self, factors: list[Piece]) -> Piece:
        if len(factors) == 1:
            return factors[0]
        return self.times.join(self.bound(factor, PRODUCT) for factor in factors), PRODUCT

    def group(self, inner: str) -> str:
        return f"({inner})"

    def number(self, value: float) -> Piece:
        """A constant that is not negative."""
        return decimal(value), ATOM

    def column(self, name: str) -> str:
        return name if is_plain(name) else quote(name, "`")

    def level(self, level: Level) -> str:
        return quote(level, '"') if isinstance(level, str) else self.signed(level)[0]

    def condition(self, name: str, relation: str, subject: str) -> str:
        """1 where a column stands in a relation, "=" or "is", to a subject that is already written out."""
        return f"[{self.column(name)} {relation} {subject}]"

    def indicator(self, name: str, level: Level) -> str:
        return self.condition(name, "=", self.level(level))

    def match(self, name: str, level: Level) -> str:
        return self.condition(name, "is", self.level(level))

    def missing(self, name: str) -> str:
        return self.condition(name, "is", self.words("missing"))

    def days(self, name: str, origin: int) -> str:
        since = self.words(f', "{date_text(origin)}"') if origin else ""
        return self.words("days") + self.group(self.column(name) + since)

    def lookup(self, table: Lookup) -> str:
        entries = [(" | ".join(map(level_text, levels)), value) for levels, value in table.groups]
        if table.missing is not None:
            entries.append(("missing", table.missing))
        entries.append(("other", table.other))
        return f"lookup({self.column(table.column)}, {', '.join(f'{key}: {decimal(value)}' for key, value in entries)})"

    def table(self, name: str, letter: str) -> str:
        """A lookup on a column, by the short name under which its values are listed elsewhere."""
        return f"{letter}[{self.column(name)}]"

    def free(self, constant: Free) -> str:
        by = "" if constant.by is None else f":{self.column(constant.by)}"
        start = "" if constant.start is None else f"={decimal(constant.start)}"
        return f"{{{self.column(constant.name)}{by}{start}}}"

    def words(self, text: str) -> str:
        """Upright text, whatever it holds."""
        return text

    def quantity(self, value: float, unit: str) -> str:
        """A constant that is not negative, with its unit."""
        return f"{self.signed(value)[0]} [{printable(unit)}]"

    def divide(self, above: Piece, below: Piece) -> Piece:
        return self.bound(above, PRODUCT) + self.over + self.bound(below, POWER), PRODUCT

    def root(self, inner: str) -> Piece:
        return f"sqrt({inner})", ATOM

    def power(self, base: Piece, exponent: float) -> Piece:
        """A positive power other than 1 and 1/2."""
        return f"{self.bound(base, ATOM)}^{self.exponent(self.signed(exponent))}", POWER

    def exponent(self, piece: Piece) -> str:
        return self.bound(piece, ATOM)

    def call(self, function: str, arguments: Sequence[str]) -> str:
        return OPERATORS[function].text.format(*arguments)

    def clip(self, inner: str, low: float, high: float) -> str:
        """A value held between two bounds, of which one may be infinite."""
        for name, limit in (("maximum", low), ("minimum", high)):
            if math.isfinite(limit):
                inner = self.call(name, [inner, self.signed(limit)[0]])
        return inner


def is_plain(name: str) -> bool:
    """Whether a name can stand without quotes."""
    return bool(re.fullmatch(NAME, name)) and name.isidentifier() and name.isprintable() and name not in _RESERVED


def printable(text: str) -> str:
    """The text with backslashes doubled and every character that does not print written as an escape."""
    return text if text.isprintable() and "\\" not in text else "".join(map(_escape, text))


def quote(text: str, mark: str) -> str:
    """The text between two marks, on one line."""
    return mark + printable(text).replace(mark, "\\" + mark) + mark


def level_text(level: Level) -> str:
    """A level as a table lists it."""
    return quote(level, '"') if isinstance(level, str) else decimal(level)


def _escape(character: str) -> str:
    if character in ESCAPES:
        return "\\" + ESCAPES[character]
    return character if character.isprintable() else f"\\u{{{ord(character):x}}}"


# A column named like a mathematical function would be misread by a person, though not by the parser. These
# are ordinary words and symbols too.
_USUAL_NAMES = {"fill", "gamma", "step", "sign"}
_RESERVED = {"pi", "sqrt", *(operator.spelling[0] for operator in OPERATORS.values())} - _USUAL_NAMES
TEXT = Notation()
