"""Physical units of columns, terms and weights, through Pint."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import Any

from ..equations.transforms import EQUATION_TRANSFORMS
from ..support.extras import require
from ..tables.columns import unknown_column
from ..terms.layout import as_product
from ..terms.operators import OPERATORS
from ..terms.tree import Term

_MAX_CHARACTERS = 200
_KEEP_UNITS = {"add", *(name for name, operator in OPERATORS.items() if operator.homogeneous)}


class Units:
    """The units that a user gave. A feature without one is dimensionless; a target without one is unknown."""

    def __init__(self, units: Mapping[str, str], names: Sequence[str], target: str) -> None:
        self._registry = require("pint", "units").get_application_registry()
        self._units = {}
        for name, text in units.items():
            if name != target and name not in names:
                raise unknown_column(name, [*names, target])
            self._units[name] = self._parse(name, str(text))
        self._target = self._units.get(target)
        self._bases = sorted({base for unit in self._units.values() for base in unit.dimensionality}) or [""]

    def _parse(self, name: str, text: str) -> Any:
        try:
            if len(text) > _MAX_CHARACTERS or text.count("**") + text.count("^") > sum(map(str.isalpha, text)):
                raise ValueError("it is too intricate")
            return self._registry.parse_units(text)
        except Exception as error:  # Pint passes on whatever its tokeniser and evaluator raise.
            raise ValueError(f"column {name!r} has the unknown unit {text[:_MAX_CHARACTERS]!r}: {error}") from None

    def dimension(self, term: Term) -> list[float]:
        """The exponent of each base dimension."""
        return self._exponents(self._unit(term))

    def no_dimension(self) -> list[float]:
        """The same for a pure number."""
        return [0.0] * len(self._bases)

    def target_dimension(self) -> list[float]:
        """The same for the target; empty if its unit is unknown."""
        return [] if self._target is None else self._exponents(self._target)

    def of_weights(self, terms: Sequence[Term], transform: str) -> tuple[str, ...] | None:
        """The units of the intercept and of each term's weight."""
        if self._target is None:
            return None
        exponent = EQUATION_TRANSFORMS[transform].exponent
        step = self._difference(self._target) ** exponent
        units = (self._target if exponent == 1 else step, *(step / self._unit(term) for term in terms))
        return tuple(f"{unit:~C}".replace("**", "^") for unit in units)

    def _difference(self, unit: Any) -> Any:
        """The unit of a difference between two values: Δ°C for °C, and otherwise the unit itself."""
        return (self._registry.Quantity(1, unit) - self._registry.Quantity(0, unit)).units

    def _exponents(self, unit: Any) -> list[float]:
        return [float(unit.dimensionality.get(base, 0)) for base in self._bases]

    def _unit(self, term: Term) -> Any:
        none = self._registry.dimensionless
        if term.op == "column":
            return self._difference(self._units.get(term.value, none))
        if term.op == "days":
            return self._registry.day
        if term.op == "pow":
            return self._unit(term.args[0]) ** term.value
        if term.op == "mul":
            return math.prod(map(self._unit, term.args), start=none)
        if term.op in _KEEP_UNITS:  # The constants of a sum take the unit of its plain addend.
            return self._unit(min(term.args, key=lambda arg: (not arg.features, abs(as_product(arg)[0]) != 1)))
        return none
