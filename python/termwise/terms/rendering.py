"""The one walk that writes a term out in any notation, and the plain text notation."""

from __future__ import annotations

import math
import re
from typing import TYPE_CHECKING

from .layout import Power, as_fraction, as_product, as_ratio, decimal
from .operators import OPERATORS, Operator

if TYPE_CHECKING:
    from .tree import Term

# How tightly a piece of output binds. A piece with a leading minus binds like a sum.
SUM, PRODUCT, POWER, ATOM = range(4)
Piece = tuple[str, int]

NAME = r"[^\W\d]\w*"
ESCAPES = {"\n": "n", "\r": "r", "\t": "t", "\\": "\\"}


class Notation:
    """Plain text, which `parse_term` reads back. Other notations override how the leaves and joints are written.

    Beside a term's nodes it knows the three that `formula.py` adds: "series", "quantity" and "clip".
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
        if op == "indicator":
            return self.indicator(*term.value), ATOM
        if op == "quantity":
            return self.quantity(*term.value), ATOM
        if op == "series" and len(term.args) == 1:
            return self.piece(term.args[0])
        if op in ("add", "series"):
            return (self.line_break if op == "series" else "").join(self.addends(term)), SUM
        if op in ("constant", "mul", "pow"):
            piece = self._magnitude(*as_fraction(term))
            return self._negated(piece) if as_product(term)[0] < 0 else piece
        if op == "clip":
            return self.clip(self.render(term.args[0]), *term.value), ATOM
        return self.call(OPERATORS[op], self.render(term.args[0])), ATOM

    def addends(self, term: Term) -> list[str]:
        """The addends of a sum, each after the first with its sign."""
        return [self.render(term.args[0])] + [
            (self.minus if as_product(addend)[0] < 0 else self.plus)
            + self.bound(self._magnitude(*as_fraction(addend)), PRODUCT)
            for addend in term.args[1:]
        ]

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
        above, *below = ([self._factor(*power) for power in powers] for powers in (numerator, *divisors))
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

    def _factor(self, base: Term, exponent: float) -> Piece:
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

    def indicator(self, name: str, level: str | float) -> str:
        shown = quote(level, '"') if isinstance(level, str) else self.signed(level)[0]
        return f"[{self.column(name)} = {shown}]"

    def quantity(self, value: float, unit: str) -> str:
        """A constant that is not negative, with its unit."""
        return f"{self.signed(value)[0]} [{printable(unit)}]"

    def divide(self, above: Piece, below: Piece) -> Piece:
        return self.bound(above, PRODUCT) + self.over + self.bound(below, POWER), PRODUCT

    def root(self, inner: str) -> Piece:
        return f"sqrt({inner})", ATOM

    def power(self, base: Piece, exponent: float) -> Piece:
        """A positive power other than 1 and 1/2."""
        return f"{self.bound(base, ATOM)}^{self.bound(self.signed(exponent), ATOM)}", POWER

    def call(self, operator: Operator, argument: str) -> str:
        return operator.text.format(argument)

    def clip(self, inner: str, low: float, high: float) -> str:
        """A value held between two bounds, of which one may be infinite."""
        for name, limit in (("max", low), ("min", high)):
            if math.isfinite(limit):
                inner = self.extreme(name, inner, self.signed(limit)[0])
        return inner

    def extreme(self, name: str, inner: str, limit: str) -> str:
        """The "max" or "min" of a value and a bound."""
        return f"{name}({inner}, {limit})"


def is_plain(name: str) -> bool:
    """Whether a name can stand without quotes."""
    return bool(re.fullmatch(NAME, name)) and name.isidentifier() and name.isprintable() and name not in _RESERVED


def printable(text: str) -> str:
    """The text with backslashes doubled and every character that does not print written as an escape."""
    return "".join(map(_escape, text))


def quote(text: str, mark: str) -> str:
    """The text between two marks, on one line."""
    return mark + printable(text).replace(mark, "\\" + mark) + mark


def _escape(character: str) -> str:
    if character in ESCAPES:
        return "\\" + ESCAPES[character]
    return character if character.isprintable() else f"\\u{{{ord(character):x}}}"


_RESERVED = {"pi", "sqrt", "min", *(operator.spelling[0] for operator in OPERATORS.values())}
TEXT = Notation()
