"""Reading a term from text."""

from __future__ import annotations

import math
import re
import sys
from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple

from . import tree
from .leaves import Level, day_number
from .operators import OPERATORS
from .rendering import ESCAPES, NAME
from .tree import Term

MAX_LENGTH = 10_000  # not counting the entries of lookups, which are quick to read and cannot nest
MAX_LENGTH_WITH_LOOKUPS = 4_000_000
MAX_DEPTH = 32

_TOKEN = rf"""(?sx)
    (?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?)
  | (?P<name>{NAME})
  | (?P<quoted>`(?:[^`\\]|\\.)*`)
  | (?P<level>"(?:[^"\\]|\\.)*")
  | (?P<symbol>\*\*|\S)
"""
_UNESCAPES = {"`": "`", '"': '"', **{letter: character for character, letter in ESCAPES.items()}}
_FUNCTIONS = {
    "sqrt": "sqrt",
    **{entry.spelling[0]: key for key, entry in OPERATORS.items() if entry.spelling[0] and not entry.spelling[1]},
}
# Names that people write for what the other functions can express.
_SHORTHANDS: dict[str, Callable[[Term], Term]] = {
    "ln": lambda u: tree.apply("log", u),
    "log10": lambda u: tree.apply("log", u) / math.log(10),
    "log2": lambda u: tree.apply("log", u) / math.log(2),
    "tan": lambda u: tree.apply("sin", u) / tree.apply("cos", u),
    "sinh": lambda u: (tree.apply("exp", u) - tree.apply("exp", -u)) / 2,
    "cosh": lambda u: (tree.apply("exp", u) + tree.apply("exp", -u)) / 2,
}
_BUILT_IN = {*_FUNCTIONS, *_SHORTHANDS, "days", "lookup"}


Macros = Mapping[str, Callable[[list[Term]], Term]]
"""For the name of a further function, or for "?", what makes a term of a call's arguments."""


def parse_term(text: str) -> Term:
    """Read a term such as ``log(a)/`Model Capability` ``. `parse_term(str(term))` equals `term`.

    Raises:
        ValueError: If the text is not a term (the message gives the position, counting from 1), is longer than
            `MAX_LENGTH` characters, or nests deeper than `MAX_DEPTH`.
    """
    return _parsed(text)[0]


def parse_with_macros(text: str, macros: Macros) -> Term:
    """As `parse_term`, with further functions, which are written out. They cannot replace a built-in one."""
    return _parsed(text, macros)[0]


def is_built_in(name: str) -> bool:
    """Whether the syntax has a function of this name."""
    return _usual_name(name) in _BUILT_IN


def _usual_name(name: str) -> str:
    """`asin` for `arcsin`, and so on."""
    return f"a{name[3:]}" if name.startswith("arc") and f"a{name[3:]}" in _FUNCTIONS else name


def parse_terms(texts: Iterable[str], limit: int) -> list[Term]:
    """Read terms that may have `limit` characters in all, the entries of lookups aside."""
    terms, length = [], 0
    for term, more in map(_parsed, texts):
        terms.append(term)
        length += more
        if length > limit:
            raise ValueError(f"its terms exceed the limit of {limit:,} characters in all")
    return terms


def _parsed(text: str, macros: Macros | None = None) -> tuple[Term, int]:
    """The term, and the length of its text without the entries of lookups."""
    if not isinstance(text, str):
        raise TypeError(f"a term must be given as a string, not {type(text).__name__}")
    limit = MAX_LENGTH_WITH_LOOKUPS if "lookup" in text else MAX_LENGTH
    if len(text) > limit:
        raise ValueError(f"the term is {len(text):,} characters long; the limit is {limit:,}")
    parser = _Parser(text, macros or {})
    try:
        return parser.whole(), len(text) - parser.listed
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
    """Recursive descent.

    Attributes:
        blamed: The token at which an error is reported.
        listed: How many characters so far do not count toward the length.
    """

    def __init__(self, text: str, macros: Macros) -> None:
        self._macros = macros
        self._tokens = (_Token(match.lastgroup or "", match[0], match.start()) for match in re.finditer(_TOKEN, text))
        self._end = _Token("end", "", len(text))
        self.blamed = self._next = next(self._tokens, self._end)
        self._after = next(self._tokens, self._end)
        self.listed = 0

    def whole(self) -> Term:
        term = self._sum(0)
        if self._next.kind != "end":
            raise self._unexpected("an operator (a name with spaces or punctuation goes between backticks)")
        return term

    def _sum(self, depth: int) -> Term:
        addends = [self._product(depth)]
        while sign := self._accept("+", "-"):
            addend = self._product(depth)
            addends.append(-addend if sign == "-" else addend)
        return tree.total(addends)

    def _product(self, depth: int) -> Term:
        factors, divisors = [self._factor(depth)], list[Term]()
        while joint := self._accept("*", "/"):
            (factors if joint == "*" else divisors).append(self._factor(depth))
        return tree.product(factors, divisors)

    def _factor(self, depth: int) -> Term:
        if depth > MAX_DEPTH:
            raise ValueError(f"it nests more than {MAX_DEPTH} levels deep")
        negative = False
        while sign := self._accept("+", "-"):
            negative ^= sign == "-"
        term = self._atom(depth)
        if self._next.position - self.listed > MAX_LENGTH:
            raise ValueError(f"it is too long; apart from the entries of lookups, the limit is {MAX_LENGTH:,}")
        if self._accept("^", "**"):
            term = tree.power(term, self._factor(depth + 1))
        return -term if negative else term

    def _atom(self, depth: int) -> Term:
        if self._accept("("):
            return self._closed(depth)
        if self._accept("["):
            return self._condition(depth)
        if self._accept("{"):
            return self._free(depth)
        if self._next.kind == "number":
            return tree.constant(float(self._take()))
        if (self._next.kind == "name" or self._next.text in self._macros) and self._after.text == "(":
            return self._call(depth)
        if self._accept("pi"):
            return tree.constant(math.pi)
        return tree.column(self._name("a number, a name or '('"))

    def _closed(self, depth: int) -> Term:
        term = self._sum(depth + 1)
        self._expect(")")
        return term

    def _call(self, depth: int) -> Term:
        special = {"days": self._days, "lookup": self._lookup}
        name = _usual_name(self._take())
        if name not in _BUILT_IN:
            if name in self._macros:
                return self._macro(name, depth)
            raise ValueError(
                f"unknown function {name!r}; the functions are {', '.join(sorted({*_BUILT_IN, *self._macros}))}"
            )
        self._expect("(")
        if name in special:
            return special[name](self._name("a column's name"))
        if name in _SHORTHANDS:
            argument = self._closed(depth)
            self.listed -= argument.size  # It may be written out twice, which counts toward the length.
            return _SHORTHANDS[name](argument)
        key, arguments = _FUNCTIONS[name], []
        if key in OPERATORS and OPERATORS[key].arity == 2:
            arguments.append(self._sum(depth + 1))
            self._expect(",")
        return tree.apply(key, *arguments, self._closed(depth))

    def _macro(self, name: str, depth: int) -> Term:
        self._expect("(")
        arguments = [] if self._next.text == ")" else [self._sum(depth + 1)]
        while self._accept(","):
            arguments.append(self._sum(depth + 1))
        self._expect(")")
        term = self._macros[name](arguments)
        self.listed -= term.size  # It is written out, which counts toward the length.
        return term

    def _days(self, name: str) -> Term:
        origin = 0
        if self._accept(","):
            if self._next.kind != "level":
                raise self._unexpected('a date such as "2020-01-01"')
            origin = day_number(_unquote(self._take()))
        self._expect(")")
        return tree.days(name, origin)

    def _lookup(self, name: str) -> Term:
        start = self._next.position
        values: dict[Level, float] = {}
        defaults: dict[str, float] = {}
        while self._accept(","):
            if default := self._accept("other", "missing"):
                self._expect(":")
                self._enter(defaults, default, self._number())
                continue
            levels = [self._listed_level()]
            while self._accept("|"):
                levels.append(self._listed_level())
            self._expect(":")
            value = self._number()
            for level in levels:
                self._enter(values, level, value)
        self.listed += self._next.position - start
        self._expect(")")
        return tree.lookup(name, values, **defaults)

    def _enter(self, entries: dict[Any, float], key: Level, value: float) -> None:
        if key in entries:
            raise ValueError(f"the lookup lists {key!r:.40} twice")
        entries[key] = value

    def _listed_level(self) -> Level:
        return _unquote(self._take()) if self._next.kind == "level" else self._number()

    def _number(self) -> float:
        sign = self._accept("+", "-")
        if self._next.kind != "number":
            raise self._unexpected("a number")
        return float(sign + self._take())

    def _free(self, depth: int) -> Term:
        name = self._name("a constant's name")
        by = self._name("a column's name") if self._accept(":") else None
        start = self._value(self._sum(depth + 1), "a starting value") if self._accept("=") else None
        self._expect("}")
        return tree.free(name, start, by)

    def _condition(self, depth: int) -> Term:
        name = self._name("a column's name")
        relation = self._accept("=", "is")
        if not relation:
            raise self._unexpected("'=' or 'is'")
        build = tree.indicator if relation == "=" else tree.match
        if relation == "is" and self._accept("missing"):
            term = tree.missing(name)
        elif self._next.kind == "level":
            term = build(name, _unquote(self._take()))
        else:
            term = build(name, self._value(self._sum(depth + 1), "a level that is not in double quotes"))
        self._expect("]")
        return term

    def _name(self, expected: str) -> str:
        if self._next.kind == "name":
            return self._take()
        if self._next.kind == "quoted":
            return _unquote(self._take())
        raise self._unexpected(expected)

    def _value(self, term: Term, role: str) -> float:
        if term.op != "constant":
            raise ValueError(f"{role} must be a number")
        return float(term.value)

    def _take(self) -> str:
        self.blamed, self._next, self._after = self._next, self._after, next(self._tokens, self._end)
        return self.blamed.text

    def _accept(self, *texts: str) -> str:
        return self._take() if self._next.text in texts else ""

    def _expect(self, text: str) -> None:
        if not self._accept(text):
            raise self._unexpected(repr(text))

    def _unexpected(self, expected: str) -> ValueError:
        self.blamed = token = self._next
        if token.text in ("`", '"'):
            return ValueError(f"the quote {token.text} is never closed")
        return ValueError(f"expected {expected}, found {repr(token.text[:40]) if token.text else 'the end'}")


def _unquote(quoted: str) -> str:
    def character(match: re.Match[str]) -> str:
        if match[1] and int(match[1], 16) <= sys.maxunicode:
            return chr(int(match[1], 16))
        return _UNESCAPES.get(match[0][1:], match[0])

    return re.sub(r"(?s)\\(?:u\{([0-9a-fA-F]{1,6})\}|.)", character, quoted[1:-1])
