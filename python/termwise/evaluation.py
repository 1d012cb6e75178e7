"""Evaluation of terms: a flat list of array operations, run over cache-sized blocks of rows."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from .arrays import Floats
from .layout import Power, as_fraction
from .operators import OPERATORS

if TYPE_CHECKING:
    from .terms import Term

_BLOCK_ROWS = 16384
_NONE = -1

# A function, its one or two operands, and where the result goes. Without a function, it stores an output column.
_Step = tuple[Callable[..., Any] | None, int, int, int]


class Plan:
    """Terms compiled for repeated evaluation. A plan is never changed by running it, so threads can share one.

    An infinity may travel through a term as long as it cannot turn finite again. It is made NaN before each
    operation that could absorb it, and at the end.
    """

    def __init__(self, terms: Iterable[Term]) -> None:
        compiler = _Compiler()
        self._width = 0
        for term in terms:
            compiler.steps.append((None, compiler.term(term), _NONE, self._width))
            self._width += 1
        self._inputs = compiler.inputs
        self._slots = compiler.slots
        self._steps = _reuse_slots(compiler.steps, compiler.slots, {*compiler.inputs.values()})
        self.features = sorted({name for name, _ in self._inputs})
        self.numeric = sorted(name for name, is_text in self._inputs if not is_text)
        self.text = sorted(name for name, is_text in self._inputs if is_text)

    def run(self, columns: Mapping[str, Any], n_rows: int) -> tuple[Floats, int]:
        """The (rows, terms) values in Fortran order, and how many of them are NaN. Columns are 1-D arrays."""
        out = np.empty((n_rows, self._width), order="F")
        slots = self._slots.copy()
        undefined = 0
        with np.errstate(all="ignore"):
            for start in range(0, n_rows, _BLOCK_ROWS):
                rows = slice(start, start + _BLOCK_ROWS)
                for (name, is_text), slot in self._inputs.items():
                    cells = columns[name][rows]
                    slots[slot] = cells.astype(object, copy=False) if is_text else _as_floats(name, cells)
                block = out[rows]
                for function, left, right, result in self._steps:
                    if function is None:
                        block[:, result] = slots[left]
                    elif right == _NONE:
                        slots[result] = function(slots[left])
                    else:
                        slots[result] = function(slots[left], slots[right])
                finite = np.isfinite(block)
                if count := finite.size - np.count_nonzero(finite):
                    block[~finite] = np.nan
                    undefined += int(count)
        return out, undefined


class _Compiler:
    """Gives each distinct value a slot. Constants sit in `slots` from the start; the other slots hold None."""

    def __init__(self) -> None:
        self.slots: list[Any] = []
        self.steps: list[_Step] = []
        self.inputs: dict[tuple[str, bool], int] = {}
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
                    slot = self._call(np.subtract, slot, self._fraction(1.0, numerator, divisors))
                else:
                    slot = self._call(np.add, slot, self.term(addend))
            return slot
        if op == "indicator":
            name, level = term.value
            cells = self._input(name, isinstance(level, str))
            gaps = self._call(_text_gaps if isinstance(level, str) else _number_gaps, cells)
            return self._call(np.add, self._call(np.equal, cells, self._constant(level)), gaps)
        argument = self.term(term.args[0])
        if op == "clip":
            low, high = map(self._constant, term.value)
            return self._call(np.minimum, self._call(np.maximum, self._call(_without_infinities, argument), low), high)
        if OPERATORS[op].absorbs_infinity:
            argument = self._call(_without_infinities, argument)
        return self._call(OPERATORS[op].evaluate, argument)

    def _fraction(self, coefficient: float, numerator: list[Power], divisors: list[list[Power]]) -> int:
        slot = self._product(numerator, _NONE if coefficient == 1 and numerator else self._constant(coefficient))
        for divisor in divisors:
            if divisor:
                slot = self._call(np.divide, slot, self._call(_without_infinities, self._product(divisor, _NONE)))
        return slot

    def _product(self, powers: list[Power], slot: int) -> int:
        for base, exponent in powers:
            factor = self._power(self.term(base), exponent)
            slot = factor if slot == _NONE else self._call(np.multiply, slot, factor)
        return slot

    def _power(self, base: int, exponent: float) -> int:
        if exponent == 1:
            return base
        if exponent == 0.5:
            return self._call(np.sqrt, base)
        if exponent in (2, 4):
            return self._call(np.square, self._power(base, exponent / 2))
        if exponent in (1.5, 2.5, 3, 5):
            return self._call(np.multiply, self._power(base, exponent - 1), base)
        return self._call(np.power, base, self._constant(exponent))

    def _input(self, name: str, is_text: bool) -> int:
        if (name, is_text) not in self.inputs:
            self.inputs[name, is_text] = self._new_slot(None)
        return self.inputs[name, is_text]

    def _constant(self, value: float | str) -> int:
        if value not in self._known:
            self._known[value] = self._new_slot(np.array(value, dtype=object if isinstance(value, str) else float))
        return self._known[value]

    def _call(self, function: Callable[..., Any], left: int, right: int = _NONE) -> int:
        key = (function, left, right)
        slot = self._known.get(key)
        if slot is None:
            slot = self._known[key] = self._new_slot(None)
            self.steps.append((function, left, right, slot))
        return slot

    def _new_slot(self, content: Any) -> int:
        self.slots.append(content)
        return len(self.slots) - 1


def _reuse_slots(steps: list[_Step], slots: list[Any], inputs: set[int]) -> list[_Step]:
    """The steps with each result placed over a value that is no longer needed, so that few arrays stay alive."""
    places = {slot: slot for slot, content in enumerate(slots) if content is not None or slot in inputs}
    places[_NONE] = _NONE
    free: list[int] = []
    placed = []
    for function, left, right, result in reversed(steps):  # Backwards, a value is first met at its last use.
        if function is not None:
            result = places.pop(result)
            free.append(result)
        for operand in (left, right):
            if operand not in places:
                places[operand] = free.pop() if free else operand
        placed.append((function, places[left], places[right], result))
    return placed[::-1]


def _as_floats(name: str, cells: Any) -> Any:
    try:
        return cells.astype(np.float64, copy=False)
    except (TypeError, ValueError):
        raise ValueError(f"column {name!r} is used as a number but is not numeric") from None


def _without_infinities(values: Any) -> Any:
    infinite = np.isinf(values)
    return np.where(infinite, np.nan, values) if np.count_nonzero(infinite) else values


def _number_gaps(cells: Any) -> Any:
    """NaN where a cell is missing or infinite, and zero elsewhere."""
    return cells - cells


def _text_gaps(cells: Any) -> Any:
    """NaN where a cell is missing, and zero elsewhere."""
    return np.where(np.equal(cells, np.array(None)), np.nan, 0.0)
