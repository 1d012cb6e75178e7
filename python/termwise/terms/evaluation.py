"""Evaluation of terms: a flat list of steps, which the core runs over cache-sized blocks of rows."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from itertools import repeat
from typing import TYPE_CHECKING, Any

import numpy as np

from .. import _core
from ..support.arrays import Floats
from .layout import Power, as_fraction
from .operators import OPERATORS

if TYPE_CHECKING:
    from .tree import Term

_ADD, _SUBTRACT, _MULTIPLY, _DIVIDE, _SQRT, _MAXIMUM, _MINIMUM, _EQUAL, _FINITE, _OUTPUT, _EXTERNAL = range(11)
_NONE = -1
# Arithmetic is quickest in the innermost cache, and many columns stream best in short turns. A call back to NumPy needs
# more rows to pay for itself.
_BLOCK_ROWS, _WIDE_BLOCK_ROWS = 128, 64
_NUMPY_BLOCK_ROWS = 4096

# One of the core's operations or a function that fills `out`, the values of its operands, and that of its result.
_Operation = int | Callable[..., Any]
_Step = tuple[_Operation, int, int, int]


class Plan:
    """Terms compiled for repeated evaluation. A plan is never changed by running it, so threads can share one.

    An infinity may travel through a term as long as it cannot turn finite again. It is made NaN before each
    operation that could absorb it, and at the end.
    """

    def __init__(self, terms: Iterable[Term]) -> None:
        compiler = _Compiler()
        width = 0
        for width, term in enumerate(terms, 1):
            value = compiler.term(term)
            compiler.steps.append((_OUTPUT, value, value, width - 1))
        self._inputs, self._codes = list(compiler.inputs), compiler.codes
        self._functions = {at: step[0] for at, step in enumerate(compiler.steps) if callable(step[0])}
        steps, scratch = _placed(compiler.steps, [*compiler.inputs.values(), *compiler.constants.values()])
        self._program = _core.Program(len(self._inputs), list(compiler.constants), scratch, width, steps)
        self.features = sorted({name for name, _ in self._inputs})
        self.numeric = sorted(name for name, is_text in self._inputs if not is_text)
        self.text = sorted(name for name, is_text in self._inputs if is_text)

    def run(self, columns: Mapping[str, Any], n_rows: int) -> tuple[Floats, int]:
        """The (rows, terms) values in Fortran order, and how many of them are NaN. Columns are 1-D arrays."""
        inputs = [
            _as_codes(columns[name], self._codes) if is_text else _as_floats(name, columns[name])
            for name, is_text in self._inputs
        ]
        usual = _NUMPY_BLOCK_ROWS if self._functions else _WIDE_BLOCK_ROWS if len(inputs) > 2 else _BLOCK_ROWS
        block = max(1, min(n_rows, usual))
        with np.errstate(all="ignore"):
            return self._program.run(inputs, n_rows, block, lambda step, u: self._functions[step](u, out=u))


class _Compiler:
    """Numbers each distinct value, and lists the steps that compute them."""

    def __init__(self) -> None:
        self.steps: list[_Step] = []
        self.inputs: dict[tuple[str, bool], int] = {}
        self.constants: dict[float, int] = {}
        self.codes: dict[str | None, float] = {None: np.nan}  # Text is compared by a number for each level.
        self._known: dict[Any, int] = {}

    def term(self, term: Term) -> int:
        slot = self._known.get(term)
        if slot is None:
            slot = self._known[term] = self._compile(term)
        return slot

    def _compile(self, term: Term) -> int:
        op = term.op
        if op == "column":
            return self._input(term.value, False)
        if op == "constant":
            return self._constant(term.value)
        if op in ("mul", "pow"):
            return self._fraction(*as_fraction(term))
        if op in ("add", "series"):
            slot = self.term(term.args[0])
            for addend in term.args[1:]:
                coefficient, numerator, divisors = as_fraction(addend)
                if coefficient == -1:
                    slot = self._call(_SUBTRACT, slot, self._fraction(1.0, numerator, divisors))
                else:
                    slot = self._call(_ADD, slot, self.term(addend))
            return slot
        if op == "indicator":
            name, level = term.value
            cells = self._input(name, isinstance(level, str))
            code = self.codes.setdefault(level, float(len(self.codes))) if isinstance(level, str) else level
            return self._call(_EQUAL, cells, self._constant(code))
        argument = self.term(term.args[0])
        if op == "clip":
            low, high = map(self._constant, term.value)
            return self._call(_MINIMUM, self._call(_MAXIMUM, self._call(_FINITE, argument), low), high)
        if OPERATORS[op].absorbs_infinity:
            argument = self._call(_FINITE, argument)
        return self._call(OPERATORS[op].evaluate, argument)

    def _fraction(self, coefficient: float, numerator: list[Power], divisors: list[list[Power]]) -> int:
        slot = self._product(numerator, _NONE if coefficient == 1 and numerator else self._constant(coefficient))
        for divisor in divisors:
            if divisor:
                slot = self._call(_DIVIDE, slot, self._product(divisor, _NONE))
        return slot

    def _product(self, powers: list[Power], slot: int) -> int:
        for base, exponent in powers:
            factor = self._power(self.term(base), exponent)
            slot = factor if slot == _NONE else self._call(_MULTIPLY, slot, factor)
        return slot

    def _power(self, base: int, exponent: float) -> int:
        if exponent == 1:
            return base
        if exponent == 0.5:
            return self._call(_SQRT, base)
        if exponent in (2, 4):
            root = self._power(base, exponent / 2)
            return self._call(_MULTIPLY, root, root)
        if exponent in (1.5, 2.5, 3, 5):
            return self._call(_MULTIPLY, self._power(base, exponent - 1), base)
        return self._call(lambda u, out: np.power(u, exponent, out=out), base)

    def _next(self) -> int:
        return len(self.steps) + len(self.inputs) + len(self.constants)

    def _input(self, name: str, is_text: bool) -> int:
        return self.inputs.setdefault((name, is_text), self._next())

    def _constant(self, value: float) -> int:
        return self.constants.setdefault(value, self._next())

    def _call(self, operation: _Operation, left: int, right: int = _NONE) -> int:
        key = (operation, left, left if right == _NONE else right)
        slot = self._known.get(key)
        if slot is None:
            slot = self._known[key] = self._next()
            self.steps.append((*key, slot))
        return slot


def _placed(steps: list[_Step], fixed: list[int]) -> tuple[list[tuple[int, int, int, int]], int]:
    """The steps in the core's slots, each result over a value that is no longer needed; and the scratch slots used."""
    places = {value: slot for slot, value in enumerate(fixed)}
    free: list[int] = []
    placed = []
    for operation, left, right, result in reversed(steps):  # Backwards, a value is first met at its last use.
        if operation != _OUTPUT:
            result = places.pop(result)
            free.append(result)
        for operand in (left, right):
            if operand not in places:
                places[operand] = free.pop() if free else len(places)
        placed.append((_EXTERNAL if callable(operation) else operation, places[left], places[right], result))
    return placed[::-1], len(free)


def _as_floats(name: str, cells: Any) -> Any:
    try:
        return np.asarray(cells, np.float64)
    except (TypeError, ValueError):
        raise ValueError(f"column {name!r} is used as a number but is not numeric") from None


def _as_codes(cells: Any, codes: Mapping[str | None, float]) -> Any:
    """Each cell's code, and zero for a level that has none."""
    return np.fromiter(map(codes.get, cells.tolist(), repeat(0.0)), np.float64, len(cells))
