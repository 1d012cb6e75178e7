"""Reading a term from text."""

from __future__ import annotations

import math
import re
import sys
from typing import NamedTuple

from .operators import OPERATORS
from .rendering import ESCAPES, NAME
from .tree import Term, apply, column, constant, indicator, power, product, total

MAX_LENGTH = 10_000
MAX_DEPTH = 32

_TOKEN = rf"""(?sx)
    (?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?)
  | (?P<name>{NAME})
  | (?P<quoted>`(?:[^`\\]|\\.)*`)
  | (?P<level>"(?:[^"\\]|\\.)*")
  | (?P<symbol>\*\*|\S)
"""
_UNESCAPES = {"`": "`", '"': '"', **{letter: character for character, letter in ESCAPES.items()}}


def parse_term(text: str) -> Term:
    """Read a term such as ``log(a)/`Model Capability` ``. `parse_term(str(term))` equals `term`.

    Raises:
        ValueError: If the text is not a term (the message gives the position, counting from 1), is longer than
            `MAX_LENGTH` characters, or nests deeper than `MAX_DEPTH`.
    """
    if not isinstance(text, str):
        raise TypeError(f"a term must be given as a string, not {type(text).__name__}")
    if len(text) > MAX_LENGTH:
        raise ValueError(f"the term is {len(text):,} characters long; the limit is {MAX_LENGTH:,}")
    parser = _Parser(text)
    try:
        return parser.whole()
    except ValueError as error:
        position = parser.blamed.position
        start = max(0, position - 40)
        excerpt = ("..." if start else "") + text[start : position + 40] + ("..." if text[position + 40 :] else "")
        raise ValueError(f"cannot read the term {excerpt!r} at position {position + 1}: {error}") from None


def as_term(term: Term | str) -> Term:
    """The term itself, or the one that the text spells."""
    return term if isinstance(term, Term) else parse_term(term)


class _Token(NamedTuple):
    kind: str
    text: str
    position: int


class _Parser:
    """Recursive descent. `blamed` is the token at which an error is reported."""

    def __init__(self, text: str) -> None:
        tokens = [_Token(match.lastgroup or "", match[0], match.start()) for match in re.finditer(_TOKEN, text)]
        self._ahead = [_Token("end", "", len(text)), *reversed(tokens)]
        self.blamed = self._ahead[-1]

    def whole(self) -> Term:
        term = self._sum(0)
        if self._ahead[-1].kind != "end":
            raise self._unexpected("an operator (a name with spaces or punctuation goes between backticks)")
        return term

    def _sum(self, depth: int) -> Term:
        addends = [self._product(depth)]
        while sign := self._accept("+", "-"):
            addend = self._product(depth)
            addends.append(-addend if sign == "-" else addend)
        return total(addends)

    def _product(self, depth: int) -> Term:
        factors, divisors = [self._factor(depth)], list[Term]()
        while joint := self._accept("*", "/"):
            (factors if joint == "*" else divisors).append(self._factor(depth))
        return product(factors, divisors)

    def _factor(self, depth: int) -> Term:
        if depth > MAX_DEPTH:
            raise ValueError(f"it nests more than {MAX_DEPTH} levels deep")
        negative = False
        while sign := self._accept("+", "-"):
            negative ^= sign == "-"
        term = self._atom(depth)
        if self._accept("^", "**"):
            term = power(term, self._value(self._factor(depth + 1), "an exponent"))
        return -term if negative else term

    def _atom(self, depth: int) -> Term:
        if self._accept("("):
            return self._closed(depth)
        if self._accept("["):
            return self._indicator(depth)
        if self._ahead[-1].kind == "number":
            return constant(float(self._take()))
        if self._ahead[-1].kind == "name" and self._ahead[-2].text == "(":
            return self._call(depth)
        if self._accept("pi"):
            return constant(math.pi)
        return column(self._name("a number, a name or '('"))

    def _closed(self, depth: int) -> Term:
        term = self._sum(depth + 1)
        self._expect(")")
        return term

    def _call(self, depth: int) -> Term:
        functions = {operator.spelling[0]: (key, operator.spelling[1]) for key, operator in OPERATORS.items()}
        functions["sqrt"] = ("sqrt", "")
        name = self._take()
        if name not in functions:
            raise ValueError(f"unknown function {name!r}; the functions are {', '.join(sorted(functions))}")
        key, leading = functions[name]
        for match in re.finditer(_TOKEN, "(" + leading):
            self._expect(match[0])
        return apply(key, self._closed(depth))

    def _indicator(self, depth: int) -> Term:
        name = self._name("a column's name")
        self._expect("=")
        level: str | float
        if self._ahead[-1].kind == "level":
            level = _unquote(self._take())
        else:
            level = self._value(self._sum(depth + 1), "a level that is not in double quotes")
        self._expect("]")
        return indicator(name, level)

    def _name(self, expected: str) -> str:
        if self._ahead[-1].kind == "name":
            return self._take()
        if self._ahead[-1].kind == "quoted":
            return _unquote(self._take())
        raise self._unexpected(expected)

    def _value(self, term: Term, role: str) -> float:
        if term.op != "constant":
            raise ValueError(f"{role} must be a number")
        return float(term.value)

    def _take(self) -> str:
        self.blamed = self._ahead.pop()
        return self.blamed.text

    def _accept(self, *texts: str) -> str:
        return self._take() if self._ahead[-1].text in texts else ""

    def _expect(self, text: str) -> None:
        if not self._accept(text):
            raise self._unexpected(repr(text))

    def _unexpected(self, expected: str) -> ValueError:
        self.blamed = token = self._ahead[-1]
        if token.text in ("`", '"'):
            return ValueError(f"the quote {token.text} is never closed")
        return ValueError(f"expected {expected}, found {repr(token.text[:40]) if token.text else 'the end'}")


def _unquote(quoted: str) -> str:
    def character(match: re.Match[str]) -> str:
        if match[1] and int(match[1], 16) <= sys.maxunicode:
            return chr(int(match[1], 16))
        return _UNESCAPES.get(match[0][1:], match[0])

    return re.sub(r"(?s)\\(?:u\{([0-9a-fA-F]{1,6})\}|.)", character, quoted[1:-1])
