"""Evaluation of terms: a flat list of array operations, run over cache-sized blocks of rows."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from itertools import repeat
from typing import TYPE_CHECKING, Any

import numpy as np

from .arrays import Floats
from .layout import Power, as_fraction
from .operators import OPERATORS

if TYPE_CHECKING:
    from .terms import Term

_BLOCK_ROWS = 32768
_NONE = -1

# A function that fills `out`, the slots of its one or two operands, and the slot of its result. Two steps are
# special: `_without_infinities` has no result but replaces its operand, and None copies it to an output column.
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
        self._codes = compiler.codes
        self._steps, self._scratch = _reuse_slots(compiler.steps, compiler.slots, {*compiler.inputs.values()})
        self.features = sorted({name for name, _ in self._inputs})
        self.numeric = sorted(name for name, is_text in self._inputs if not is_text)
        self.text = sorted(name for name, is_text in self._inputs if is_text)

    def run(self, columns: Mapping[str, Any], n_rows: int) -> tuple[Floats, int]:
        """The (rows, terms) values in Fortran order, and how many of them are NaN. Columns are 1-D arrays."""
        out = np.empty((n_rows, self._width), order="F")
        scratch = np.empty((len(self._scratch), min(n_rows, _BLOCK_ROWS)))
        slots = self._slots.copy()
        undefined = 0
        with np.errstate(all="ignore"):
            for start in range(0, n_rows, _BLOCK_ROWS):
                rows = slice(start, start + _BLOCK_ROWS)
                block = out[rows]
                for (name, is_text), slot in self._inputs.items():
                    cells = columns[name][rows]
                    slots[slot] = _as_codes(cells, self._codes) if is_text else _as_floats(name, cells)
                for slot, buffer in zip(self._scratch, scratch[:, : len(block)]):
                    slots[slot] = buffer
                if self._width == 1 and self._scratch:  # A lone result is built where it belongs.
                    slots[self._steps[-1][1]] = block[:, 0]
                for function, left, right, result in self._steps:
                    if right != _NONE:
                        function(slots[left], slots[right], out=slots[result])  # type: ignore[misc]
                    elif function is None:
                        block[:, result] = slots[left]
                    elif result == _NONE:
                        slots[left] = function(slots[left])
                    else:
                        function(slots[left], out=slots[result])
                if not _all_finite(block):
                    gaps = ~np.isfinite(block)
                    block[gaps] = np.nan
                    undefined += int(np.count_nonzero(gaps))
        return out, undefined


class _Compiler:
    """Gives each distinct value a slot. Constants sit in `slots` from the start; the other slots hold None."""

    def __init__(self) -> None:
        self.slots: list[Any] = []
        self.steps: list[_Step] = []
        self.inputs: dict[tuple[str, bool], int] = {}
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
                    slot = self._call(np.subtract, slot, self._fraction(1.0, numerator, divisors))
                else:
                    slot = self._call(np.add, slot, self.term(addend))
            return slot
        if op == "indicator":
            name, level = term.value
            cells = self._input(name, isinstance(level, str))
            code = self.codes.setdefault(level, float(len(self.codes))) if isinstance(level, str) else level
            gaps = self._call(np.subtract, cells, cells)  # NaN for a missing or infinite cell, else zero
            return self._call(np.add, self._call(np.equal, cells, self._constant(code)), gaps)
        argument = self.term(term.args[0])
        if op == "clip":
            low, high = map(self._constant, term.value)
            return self._call(np.minimum, self._call(np.maximum, self._guarded(argument), low), high)
        if OPERATORS[op].absorbs_infinity:
            argument = self._guarded(argument)
        return self._call(OPERATORS[op].evaluate, argument)

    def _fraction(self, coefficient: float, numerator: list[Power], divisors: list[list[Power]]) -> int:
        slot = self._product(numerator, _NONE if coefficient == 1 and numerator else self._constant(coefficient))
        for divisor in divisors:
            if divisor:
                slot = self._call(np.divide, slot, self._guarded(self._product(divisor, _NONE)))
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

    def _constant(self, value: float) -> int:
        if value not in self._known:
            self._known[value] = self._new_slot(np.array(value, np.float64))
        return self._known[value]

    def _call(self, function: Callable[..., Any], left: int, right: int = _NONE) -> int:
        key = (function, left, right)
        slot = self._known.get(key)
        if slot is None:
            slot = self._known[key] = self._new_slot(None)
            self.steps.append((function, left, right, slot))
        return slot

    def _guarded(self, slot: int) -> int:
        if (_without_infinities, slot) not in self._known:
            self._known[_without_infinities, slot] = slot
            self.steps.append((_without_infinities, slot, _NONE, _NONE))
        return slot

    def _new_slot(self, content: Any) -> int:
        self.slots.append(content)
        return len(self.slots) - 1


def _reuse_slots(steps: list[_Step], slots: list[Any], inputs: set[int]) -> tuple[list[_Step], list[int]]:
    """The steps with each result placed over a value that is no longer needed, and the slots that then hold results."""
    places = {slot: slot for slot, content in enumerate(slots) if content is not None or slot in inputs}
    places[_NONE] = _NONE
    free: list[int] = []
    placed = []
    for function, left, right, result in reversed(steps):  # Backwards, a value is first met at its last use.
        if function is not None and result != _NONE:
            result = places.pop(result)
            free.append(result)
        for operand in (left, right):
            if operand not in places:
                places[operand] = free.pop() if free else operand
        placed.append((function, places[left], places[right], result))
    return placed[::-1], free


def _as_floats(name: str, cells: Any) -> Any:
    try:
        return np.ascontiguousarray(cells, np.float64)
    except (TypeError, ValueError):
        raise ValueError(f"column {name!r} is used as a number but is not numeric") from None


def _as_codes(cells: Any, codes: Mapping[str | None, float]) -> Any:
    """Each cell's code, and zero for a level that has none."""
    return np.fromiter(map(codes.get, cells.tolist(), repeat(0.0)), np.float64, len(cells))


def _all_finite(values: Any) -> bool:
    return bool(np.count_nonzero(np.isfinite(values)) == values.size)


def _without_infinities(values: Any) -> Any:
    return values if _all_finite(values) else np.where(np.isinf(values), np.nan, values)
