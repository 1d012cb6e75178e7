"""What the notations that run as code have in common."""

import re
from collections.abc import Iterable

from ...terms.rendering import ATOM, Notation, Piece
from ...terms.tree import Term


class Code(Notation):
    """A notation in which every constant is a floating-point literal."""

    language: str
    max_length = 1_000_000  # A guard repeats its argument, so the length can double with each nested function.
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

    def guarded(self, source: str) -> str:
        return source if source.isidentifier() else f"{self.finite}({source})"

    def divide(self, above: Piece, below: Piece) -> Piece:
        return super().divide(above, (self.guarded(below[0]), ATOM))

    def clip(self, inner: str, low: float, high: float) -> str:
        return super().clip(self.guarded(inner), low, high)
