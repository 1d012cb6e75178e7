"""The core's expression tree as Python holds it: nested tuples that mirror `termwise/expression.hpp`."""

from __future__ import annotations

from typing import Any, NamedTuple

from .. import _core

Product = tuple[Any, ...]
"""Factors. The core returns plain tuples, with their fields in the order of `Factor` and `Addend`."""


class Addend(NamedTuple):
    coefficient: float
    product: Product
    free: bool = False


class Factor(NamedTuple):
    """`column^power`, or without a column `function(offset + sum of addends, second)^power`.

    `function` is a name in the core's operator table. `levels`, for a lookup, holds the values by code, the value for
    any other code, and the value for a gap or None.
    """

    column: int = -1
    power: float = 1.0
    function: str = "identity"
    offset: float = 0.0
    addends: tuple[Addend, ...] = ()
    second: Product = ()
    free_power: bool = False
    free_offset: bool = False
    name: int = -1
    levels: tuple[tuple[float, ...], float, float | None] | None = None


def value_of(function: str, first: float, second: float | None = None) -> float:
    """One of the core's functions of numbers; NaN where it is undefined or overflows."""
    factor = Factor(function=function, offset=first, second=() if second is None else (Factor(offset=second),))
    return float(_core.Evaluator([(factor,)], []).run([], 1)[0][0, 0])
