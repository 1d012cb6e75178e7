"""An equation as LaTeX, in the part of it that pdfLaTeX with amsmath and MathJax both set."""

import re
import unicodedata
from collections.abc import Sequence

from ...terms.operators import OPERATORS
from ...terms.rendering import ATOM, POWER, PRODUCT, TEXT, Piece
from ..equation import Equation
from .typeset import GREEK, Typeset

_CHARACTERS = {
    **{letter: f"{{\\{name}}}" for name, letter in GREEK.items()},
    **{character: "\\" + character for character in " #$%&_{}"},
    **{character: f"{{{character}}}" for character in "()[]+*/=<>,.:;!?@|"},
    **{character: f"\\text{{{character}}}" for character in "-'`"},
    '"': r'\texttt{"}',
    "\\": r"{\backslash}",
    "^": r"{\hat{\ }}",
    "~": r"{\sim}",
    "°": r"{{}^{\circ}}",
    "²": "{{}^{2}}",
    "³": "{{}^{3}}",
}
_ACCENTS = {
    "\u0300": "grave",
    "\u0301": "acute",
    "\u0302": "hat",
    "\u0303": "tilde",
    "\u0308": "ddot",
    "\u030c": "check",
}


def upright(text: str, unicode: bool) -> str:
    """Any text as upright LaTeX."""
    return rf"\mathrm{{{''.join(_character(character, unicode) for character in text)}}}"


def _character(character: str, unicode: bool) -> str:
    if character.isascii() or character in _CHARACTERS:
        return _CHARACTERS.get(character, character)
    if unicode:
        return rf"\text{{{character}}}"
    letter, *marks = list(unicodedata.normalize("NFD", character))
    if letter.isascii() and letter.isalpha() and len(marks) == 1 and marks[0] in _ACCENTS:
        return f"\\{_ACCENTS[marks[0]]}{{{letter}}}"
    return rf"{{\backslash}}u\{{{ord(character):x}\}}"


class _Latex(Typeset):
    pi = r"\pi"
    times, equals = r" \cdot ", " = "

    def __init__(self, equation: Equation, unicode: bool) -> None:
        super().__init__(equation)
        self._unicode = unicode

    def symbol(self, letter: str, subscript: str) -> str:
        return _character(letter, self._unicode) + (f"_{{{subscript}}}" if subscript else "")

    def words(self, text: str) -> str:
        return upright(text, self._unicode)

    def digits(self, text: str) -> str:
        return text

    def scientific(self, mantissa: str, exponent: int) -> str:
        return rf"{mantissa} \times 10^{{{exponent}}}"

    def group(self, inner: str) -> str:
        return rf"\left({inner}\right)"

    def brackets(self, inner: str) -> str:
        return rf"\left[{inner}\right]"

    def superscript(self, base: str, exponent: str) -> str:
        return f"{base}^{{{exponent}}}"

    def divide(self, above: Piece, below: Piece) -> Piece:
        return rf"\frac{{{above[0]}}}{{{below[0]}}}", PRODUCT

    def root(self, inner: str) -> Piece:
        return rf"\sqrt{{{inner}}}", POWER

    def power(self, base: Piece, exponent: float) -> Piece:
        shown = TEXT.signed(exponent)[0]
        flat = set(shown) <= set("0123456789./")  # A stacked fraction is hard to read in an exponent.
        return self.superscript(self.bound(base, ATOM), shown if flat else self.signed(exponent)[0]), POWER

    def call(self, function: str, arguments: Sequence[str]) -> str:
        return re.sub("#([01])", lambda place: arguments[int(place[1])], OPERATORS[function].latex)


def to_latex(equation: Equation, terms_per_line: int | None, unicode: bool) -> str:
    if terms_per_line is not None and terms_per_line < 1:
        raise ValueError(f"terms_per_line must be at least 1, not {terms_per_line}")
    notation = _Latex(equation, unicode)
    statements = notation.statements(terms_per_line)
    lines = []
    for left, addends in statements:
        step = terms_per_line or len(addends)
        for start in range(0, len(addends), step):
            lines.append((r"&\quad" if start else f"{left} &= ") + "".join(addends[start : start + step]))
    for heading, *rows in notation.tables():
        body = r" \\ ".join(" & ".join(f"{{{cell}}}" for cell in row) for row in rows)
        columns = "l" + "r" * (len(heading) - 1)
        lines.append(rf"&\begin{{array}}{{{columns}}} {' & '.join(heading)} \\ \hline {body} \end{{array}}")
    if len(lines) == 1:
        left, addends = statements[0]
        return f"{left} = {''.join(addends)}"
    return "\\begin{aligned}\n" + " \\\\\n".join(lines) + "\n\\end{aligned}"
