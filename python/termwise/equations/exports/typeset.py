"""What LaTeX and MathML have in common: how names are shown, and how a long equation is split."""

import itertools
import re
import unicodedata
from abc import ABC, abstractmethod
from collections import Counter

from ...terms.layout import decimal
from ...terms.leaves import Level
from ...terms.rendering import ATOM, PRODUCT, Notation, Piece, is_plain, printable, quote
from ...terms.tree import column, nodes
from ..equation import Equation
from ..formula import bounds_clause, readable_formula, replaced
from ..lookups import shown_tables

_LOWER = (
    "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi "
    "pi rho sigma tau upsilon phi chi psi omega"
)
_UPPER = "Gamma Delta Theta Lambda Xi Pi Sigma Upsilon Phi Psi Omega"
GREEK = {
    name: unicodedata.lookup(f"GREEK {case} LETTER {name.upper().replace('LAMBDA', 'LAMDA')}")
    for case, names in (("SMALL", _LOWER), ("CAPITAL", _UPPER))
    for name in names.split()
}


class Typeset(Notation, ABC):
    """Two-dimensional mathematics. A name like `x1` or `theta_0` is set as a symbol if no other would look the same."""

    equals: str

    def __init__(self, equation: Equation) -> None:
        self._equation = equation
        names = {equation.name, *equation.features}
        self._symbols = Counter(map(_as_symbol, names))
        letters = itertools.chain("uvw", (f"u{index}" for index in itertools.count()))
        self._spare = next(name for name in letters if _as_symbol(name) not in self._symbols)

    @abstractmethod
    def symbol(self, letter: str, subscript: str) -> str:
        """An italic Latin or Greek letter, with a subscript unless that is empty."""

    @abstractmethod
    def words(self, text: str) -> str:
        """Upright text, whatever it holds."""

    @abstractmethod
    def digits(self, text: str) -> str:
        """A number without sign or exponent."""

    @abstractmethod
    def scientific(self, mantissa: str, exponent: int) -> str:
        """A number times a power of ten."""

    @abstractmethod
    def superscript(self, base: str, exponent: str) -> str:
        """A base with an exponent, both already written out."""

    @abstractmethod
    def brackets(self, inner: str) -> str:
        """Square brackets."""

    def condition(self, name: str, relation: str, subject: str) -> str:
        return self.brackets(self.column(name) + (self.equals if relation == "=" else self.words(" is ")) + subject)

    def table(self, name: str, letter: str) -> str:
        return self.column(letter) + self.brackets(self.column(name))

    def quantity(self, value: float, unit: str) -> str:
        text = f" [{printable(unit).replace('*', ' ')}]"
        *powers, last = re.split(r"\^(-?[0-9]{1,9}(?:\.[0-9]+)?)", text)
        raised = map(self.superscript, map(self.words, powers[::2]), (self.signed(float(p))[0] for p in powers[1::2]))
        return self.signed(value)[0] + "".join(raised) + self.words(last)

    def exponent(self, piece: Piece) -> str:
        return piece[0]

    def column(self, name: str) -> str:
        symbol = _as_symbol(name)
        if symbol is not None and self._symbols[symbol] <= 1:
            return self.symbol(*symbol)
        plain = is_plain(name) or (re.fullmatch(r"[^\W\d]\w*( \w+)+", name) and name.isprintable())
        return self.words(name if plain and name != GREEK["pi"] else quote(name, '"'))

    def level(self, level: Level) -> str:
        return self.words(quote(level, '"')) if isinstance(level, str) else self.signed(level)[0]

    def number(self, value: float) -> Piece:
        mantissa, _, exponent = decimal(value).partition("e")
        return (self.scientific(mantissa, int(exponent)), PRODUCT) if exponent else (self.digits(mantissa), ATOM)

    def statements(self, longest_unbroken: int | None) -> list[tuple[str, list[str]]]:
        """Left-hand sides, each with the addends of its right-hand side and then any clause on its bounds.

        A sum inside a transform cannot be broken, so a long one gets a letter and a statement of its own.
        """
        name = self._equation.name
        formula = readable_formula(self._equation)
        series = next(node for node in nodes(formula) if node.op == "series")
        inner = []
        if series is not formula and longest_unbroken is not None and len(series.args) > longest_unbroken:
            formula = replaced(formula, {series: column(self._spare)})
            inner = [(self.column(self._spare), self.addends(series))]
        parts = self.addends(series) if series is formula else [self.render(formula)]
        if clause := bounds_clause(self._equation, self):
            parts[-1:] = parts[-1] + self.words(", "), clause
        return [(self.column(name), parts), *inner]

    def tables(self) -> list[list[list[str]]]:
        """The cells of each table of lookups, by row, with the heading first."""
        return [
            [
                list(map(self.column, (table.column, *table.letters))),
                *(
                    [self.words(levels), *("" if value is None else self.signed(value)[0] for value in values)]
                    for levels, values in table.rows
                ),
            ]
            for table in shown_tables(self._equation.tables)
        ]


def _as_symbol(name: str) -> tuple[str, str] | None:
    """The letter and the subscript of a name that reads as a symbol. Pi is kept for the constant."""
    match = re.fullmatch(r"([^\W\d_]+)(?:([0-9]+)|_([A-Za-z0-9]{1,3}))?", name)
    letter = GREEK.get(match[1], match[1]) if match else ""
    if match and (re.fullmatch("[A-Za-z]", letter) or letter in GREEK.values()) and letter != GREEK["pi"]:
        return letter, match[2] or match[3] or ""
    return None
