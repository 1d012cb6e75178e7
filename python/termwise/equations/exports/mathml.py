"""An equation as MathML Core, which browsers set without scripts."""

from html import escape

from ...terms.operators import Operator
from ...terms.rendering import ATOM, POWER, PRODUCT, Piece, printable
from ..equation import Equation
from .typeset import Typeset

_LONGEST_UNBROKEN = 3


class _MathMl(Typeset):
    pi = "<mi>&#960;</mi>"
    plus, minus = '<mo form="infix">+</mo>', '<mo form="infix">&#8722;</mo>'
    negation, times = '<mo form="prefix">&#8722;</mo>', "<mo>&#8901;</mo>"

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

    def indicator(self, name: str, level: str | float) -> str:
        return f"<mrow><mo>[</mo>{self.column(name)}<mo>=</mo>{self.level(level)}<mo>]</mo></mrow>"

    def quantity(self, value: float, unit: str) -> str:
        return self.signed(value)[0] + self.words(f" [{printable(unit)}]")

    def divide(self, above: Piece, below: Piece) -> Piece:
        return f"<mfrac><mrow>{above[0]}</mrow><mrow>{below[0]}</mrow></mfrac>", PRODUCT

    def root(self, inner: str) -> Piece:
        return f"<msqrt>{inner}</msqrt>", POWER

    def power(self, base: Piece, exponent: float) -> Piece:
        return f"<msup><mrow>{self.bound(base, ATOM)}</mrow><mrow>{self.signed(exponent)[0]}</mrow></msup>", POWER

    def call(self, operator: Operator, argument: str) -> str:
        if operator.mathml is not None:
            return operator.mathml.format(argument)
        name, leading = operator.spelling
        return f"<mi>{name}</mi>{self.group(self.words(leading) + argument if leading else argument)}"

    def extreme(self, name: str, inner: str, limit: str) -> str:
        return f"<mi>{name}</mi>{self.group(f'{inner}<mo>,</mo>{limit}')}"


def to_mathml(equation: Equation) -> str:
    lines = []
    for left, (first, *others) in _MathMl(equation).statements(_LONGEST_UNBROKEN):
        parts = [f"{left}<mo>=</mo>{first}", *others]
        lines.append("<wbr/>".join(f'<math displaystyle="true"><mrow>{part}</mrow></math>' for part in parts))
    return "<br/>".join(lines)
