"""A system of differential equations."""

from __future__ import annotations

import json
import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from ..equations.equation import Equation
from ..support.arrays import Floats
from ..support.files import write_atomically
from ..terms.factors import Product
from ..terms.parsing import as_term
from ..terms.sums import split_sum
from ..terms.tree import Term
from .simulation import solve
from .variables import Variables


@dataclass(frozen=True, eq=False, repr=False)
class System:
    """Ordinary differential equations, to solve, save and export.

    Attributes:
        equations: For each state, its rate; at order 2, its second derivative.
        variables: The names of the states, the inputs and the time, and the order.
        defaults: The initial values that `simulate` takes for hidden states and velocities unless it is given others.
    """

    equations: Mapping[str, Equation]
    variables: Variables
    defaults: Mapping[str, float]

    @staticmethod
    def of(rates: Mapping[str, str | Term], time: str = "t", inputs: Iterable[str] = (), order: int = 1) -> System:
        """The system in which each state has this rate, or at order 2 this second derivative."""
        variables = Variables(tuple(rates), tuple(inputs), time, order, is_dated=False)
        return System(equations_of(variables, map(as_term, rates.values())), variables, variables.at_rest)

    def __post_init__(self) -> None:
        for state, equation in self.equations.items():
            for name in {name for term in equation.terms for name in term.features} - set(self.variables.names):
                raise ValueError(f"the equation of {state!r} reads {name!r}, which is no state, input or time")

    def simulate(self, initial: Mapping[str, float], times: Any, inputs: Any = None) -> dict[str, Floats]:
        """Each state at each of the times, and at order 2 each velocity. Stiff systems need no setting.

        If the solution runs away or becomes undefined, a warning says where, and the later values are NaN.

        Args:
            initial: The states at the first of the times. At order 2 the velocity of `x` is `x_dot`, and is 0 unless
                given. A hidden state that is not given starts where it did in the first run.
            times: Ascending numbers, or dates if the system was fitted to dates.
            inputs: For each input, a number, a value for each of the times, or a function of time.
        """
        if not hasattr(initial, "keys"):
            raise TypeError(f"initial must map the names of states to values, not be a {type(initial).__name__}")
        return solve(self.variables, self._core_rates, {**self.defaults, **initial}, times, inputs)

    @cached_property
    def _core_rates(self) -> list[Product]:
        return self.variables.core_rates(equation.formula for equation in self.equations.values())

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the system as JSON. If that fails, an earlier file at `path` is left intact."""
        from .system_file import encode

        write_atomically(path, json.dumps(encode(self), indent=2, allow_nan=False) + "\n")

    @staticmethod
    def load(path: str | os.PathLike[str]) -> System:
        """Read a saved system. Nothing in the file is run, and a faulty file raises ValueError."""
        from ..equations.model_file import loading
        from .system_file import decode

        with loading(path, "system") as document:
            return System(*decode(document))

    def to_sympy(self) -> list[Any]:
        """An `Eq` for each state, in which states and inputs are functions of the time, as `dsolve` takes them."""
        from .exports import to_sympy

        return to_sympy(self)

    def to_latex(self, unicode: bool = False) -> str:
        """LaTeX for math mode, with amsmath. `unicode` is as for `Equation.to_latex`."""
        from .exports import to_latex

        return to_latex(self, unicode)

    def to_python(self) -> str:
        """Source that defines `rates(t, y)` for SciPy's `solve_ivp`. Each input follows, as a function of time."""
        from .exports import to_python

        return to_python(self)

    def to_text(self) -> str:
        """The equations, one to a line."""
        from .exports import to_text

        return to_text(self)

    def _repr_latex_(self) -> str:
        return rf"$\displaystyle {self.to_latex(unicode=True)}$"

    def __str__(self) -> str:
        return self.to_text()

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.to_text()!r})"


def equations_of(variables: Variables, rates: Iterable[Term]) -> dict[str, Equation]:
    """Each state's rate as an equation, with a term for each addend."""
    suffix = "_dot" if variables.order == 1 else "_ddot"
    return {state: Equation(*split_sum(rate), name=state + suffix) for state, rate in zip(variables.states, rates)}
