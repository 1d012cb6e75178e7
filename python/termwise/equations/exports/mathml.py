"""An equation as MathML Core, which browsers set without scripts."""

from collections.abc import Sequence
from html import escape

from ...terms.operators import OPERATORS
from ...terms.rendering import ATOM, POWER, PRODUCT, Piece
from ..equation import Equation
from .typeset import Typeset

_LONGEST_UNBROKEN = 3
# Chromium ignores `columnalign`, and aligns mathematics only by these prefixed values.
_LEFT, _RIGHT = (f'<mtd columnalign="{side}" style="text-align: -webkit-{side}">%s</mtd>' for side in ("left", "right"))


class _MathMl(Typeset):
    pi = "<mi>&#960;</mi>"
    plus, minus = '<mo form="infix">+</mo>', '<mo form="infix">&#8722;</mo>'
    negation, times = '<mo form="prefix">&#8722;</mo>', "<mo>&#8901;</mo>"
    equals = "<mo>=</mo>"

    def symbol(self, letter: str, subscript: str) -> str:
        if not subscript:
            return f"<mi>{letter}</mi>"
        tag = "mn" if subscript.isdigit() else "mi"
        return f"<msub><mi>{letter}</mi><{tag}>{subscript}</{tag}></msub>"

    def words(self, text: str) -> str:
        return f"<mtext>{escape(text).replace(' ', '&#160;')}</mtext>"

    def digits(self, text: str) -> str:
        return f"<mn>{text}</mn>"

    def scientific(self, mantissa: str, exponent: int) -> str:
        power = self.signed(float(exponent))[0]
        return f"{self.digits(mantissa)}<mo>&#215;</mo><msup><mn>10</mn><mrow>{power}</mrow></msup>"

    def group(self, inner: str) -> str:
        return f"<mrow><mo>(</mo>{inner}<mo>)</mo></mrow>"

    def brackets(self, inner: str) -> str:
        return f"<mrow><mo>[</mo>{inner}<mo>]</mo></mrow>"

    def superscript(self, base: str, exponent: str) -> str:
        return f"<msup><mrow>{base}</mrow><mrow>{exponent}</mrow></msup>"

    def divide(self, above: Piece, below: Piece) -> Piece:
        return f"<mfrac><mrow>{above[0]}</mrow><mrow>{below[0]}</mrow></mfrac>", PRODUCT

    def root(self, inner: str) -> Piece:
        return f"<msqrt>{inner}</msqrt>", POWER

    def power(self, base: Piece, exponent: float) -> Piece:
        return self.superscript(self.bound(base, ATOM), self.signed(exponent)[0]), POWER

    def call(self, function: str, arguments: Sequence[str]) -> str:
        operator = OPERATORS[function]
        if operator.mathml is not None:
            return operator.mathml.format(*arguments)
        name, leading = operator.spelling
        return f"<mi>{name}</mi>" + self.group((leading and self.words(leading)) + "<mo>,</mo>".join(arguments))


def to_mathml(equation: Equation) -> str:
    notation, lines = _MathMl(equation), []
    for left, (first, *others) in notation.statements(_LONGEST_UNBROKEN):
        parts = [f"{left}<mo>=</mo>{first}", *others]
        lines.append("<wbr/>".join(f'<math displaystyle="true"><mrow>{part}</mrow></math>' for part in parts))
    for table in notation.tables():
        rows = "".join(f"<mtr>{_LEFT % levels}{''.join(_RIGHT % v for v in values)}</mtr>" for levels, *values in table)
        lines.append(f"<math><mtable>{rows}</mtable></math>")
    return "<br/>".join(lines)
