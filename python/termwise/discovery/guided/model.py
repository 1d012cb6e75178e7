"""A template with a form for each of its unknown functions."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from ...terms import tree
from ...terms.constants import free_constants
from ...terms.tree import Term
from ..functions import substituted
from .forms import Candidate, stacked
from .mixed import Fitted, LevelRows
from .template import Template, Unknown


@dataclass(frozen=True, eq=False)
class Model:
    """A template with a form for each unknown function, fitted. A part's columns are the function's arguments."""

    template: Template
    parts: tuple[Candidate, ...]
    known: Candidate
    fitted: Fitted

    @property
    def length(self) -> float:
        return self.fitted.length

    @property
    def is_provisional(self) -> bool:
        return any(part.is_provisional for part in self.parts)

    def with_part(self, index: int, part: Candidate) -> tuple[Candidate, ...]:
        return (*self.parts[:index], part, *self.parts[index + 1 :])


def over_table(unknown: Unknown, term: Term) -> Term:
    """A part in the table's columns, where its arguments are more than columns."""
    stand_ins = {tree.column(str(argument)): argument for argument in unknown.arguments if argument.op != "column"}
    return substituted(term, stand_ins) if stand_ins else term


def fit_model(
    rows: LevelRows, template: Template, known: Candidate, parts: Sequence[Candidate], loss: str, thorough: bool = False
) -> Model | None:
    """The template with these parts, from their starts. `known` holds the template's own constants."""
    pieces = [known, *parts]
    whole = Candidate(
        substituted(
            known.term, {one.symbol: over_table(one, part.term) for one, part in zip(template.unknowns, parts)}
        ),
        stacked(piece.starts for piece in pieces),
        sum(piece.prior for piece in pieces),
        frozenset().union(*(piece.positive for piece in pieces)),
        frozenset().union(*(piece.shared for piece in pieces)),
    )
    # A part that is 0 may leave the constants of another with nothing to do.
    is_whole = len(free_constants([whole.term])) == len(whole.starts)
    fitted = rows.fit(whole, loss, thorough) if is_whole else None
    if fitted is None:
        return None
    values = fitted.candidate.starts
    return Model(template, tuple(part.started(values) for part in parts), known.started(values), fitted)


def prefix_of(index: int) -> str:
    """What the names of the constants in one part begin with."""
    return f"?{index}."
