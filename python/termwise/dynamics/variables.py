"""The variables of a system, and their places among the core's columns."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from .. import _core
from ..support.arrays import Floats
from ..tables.columns import list_names, nearest_name
from ..terms import tree
from ..terms.core import Layout
from ..terms.factors import Product
from ..terms.leaves import Free
from ..terms.tree import Term
from .rows import is_stepped

MAX_STATES = 100  # The work of a step grows with the cube of their number.


def velocity_of(state: str) -> str:
    """The name of a state's first derivative."""
    return f"{state}_dot"


@dataclass(frozen=True)
class Variables:
    """The names that a system's equations may read. `is_dated` says that the time is a date."""

    states: tuple[str, ...]
    inputs: tuple[str, ...]
    time: str
    order: int
    is_dated: bool

    def __post_init__(self) -> None:
        if self.order not in (1, 2):
            raise ValueError(f"order must be 1 or 2, not {self.order!r}")
        if not 1 <= len(self.states) <= MAX_STATES:
            raise ValueError(f"a system has from 1 to {MAX_STATES} states, not {len(self.states)}")
        for name, count in Counter(self.names).items():
            if count > 1:
                raise ValueError(f"{name!r} can only be one of: a state, a state's velocity, an input, the time")

    @property
    def solved(self) -> tuple[str, ...]:
        """The states of the first-order system: at order 2, their velocities follow them."""
        return self.states if self.order == 1 else (*self.states, *map(velocity_of, self.states))

    @property
    def names(self) -> tuple[str, ...]:
        """In the order of the core's columns."""
        return (*self.solved, *self.inputs, self.time)

    @property
    def at_rest(self) -> dict[str, float]:
        """Zero for each velocity."""
        return dict.fromkeys(self.solved[len(self.states) :], 0.0)

    def require_solved(self, names: Iterable[str], role: str) -> None:
        """Raise an error if one of the names is no state."""
        for name in names:
            if name not in self.solved:
                nearest = nearest_name(str(name), self.solved)
                hint = f"did you mean {nearest!r}?" if nearest else f"the states are {list_names(self.solved)}"
                raise ValueError(f"{role} names {name!r}, which is no state; {hint}")

    def layout(self, constants: Iterable[Free] = (), time: Term | None = None) -> Layout:
        """The core's columns. The last holds `time` if that is given."""
        if time is None:
            time = tree.days(self.time) if self.is_dated else tree.column(self.time)
        return Layout([*map(tree.column, self.names[:-1]), time], constants)

    def first_order(self, rates: Iterable[Term]) -> list[Term]:
        """The rate of each of `solved`, given each state's highest derivative."""
        return [*map(tree.column, self.solved[len(self.states) :]), *rates]

    def core_rates(self, rates: Iterable[Term], constants: Iterable[Free] = ()) -> list[Product]:
        """The same for the core."""
        return list(map(self.layout(constants).to_core, self.first_order(rates)))

    def trajectories(
        self, columns: Mapping[str, Floats], times: Floats, starts: Sequence[int], initial: Sequence[float]
    ) -> _core.Trajectories:
        """Rows for the core. A state without a column is hidden."""
        stepped = [index for index, name in enumerate(self.inputs) if is_stepped(columns[name])]
        values = [*map(columns.get, self.names[:-1]), times]
        return _core.Trajectories(values, len(self.solved), starts, stepped, initial)
