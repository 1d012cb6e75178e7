"""Choosing a vocabulary, a length and a penalty from out-of-fold errors."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..scoring.scores import HeldOut
from ..support.arrays import Floats
from .growth import DEEP, LINEAR, PERIODIC, PLAIN, TRANSFORMED, Ladder

# Errors below this share of the target's variance are all equally exact.
_EXACT = 1e-14
# A rival is clearly worse when it trails by more than these standard errors, or by this share of the error.
_TOLERANCE = 0.2
_MOST_LOSS = 0.1
# Below this share it never is.
_LEAST_LOSS = 0.002
# To be considered, a vocabulary must beat the simpler ones by these standard errors and by this share of the error.
_MARGINS = {PLAIN: (0.5, 0.0), DEEP: (1.0, 0.01), PERIODIC: (2.0, 0.1), TRANSFORMED: (1.0, 0.0)}
# The same for having any terms at all.
_FIRST_TERM = 1.0
# With an error below these shares of the variance, it is enough to be shorter and about as good, or much shorter and
# better at all.
_LAWLIKE, _CLOSE = 0.03, 0.15
_MUCH_SHORTER = 0.85


class Choice(NamedTuple):
    ladder: Ladder
    length: int
    shrinkage: int


class Judge:
    """Compares every vocabulary, length and shrinkage on the same held-out rows."""

    def __init__(self, held_out: HeldOut, ladders: Sequence[Ladder], n_terms: int | None) -> None:
        self._held_out = held_out
        self._floor = _EXACT * held_out.variance
        self._n_terms = n_terms
        self._errors: dict[int, dict[tuple[int, int], float]] = {}
        self._costs = {ladder.vocabulary: ladder.costs() for ladder in ladders}
        self._ladders = ladders
        for ladder in ladders:
            with np.errstate(over="ignore"):
                errors = (held_out.actual - held_out.scored(ladder.predicted)) ** 2 @ held_out.shares
            lengths = range(len(errors)) if n_terms is None else [min(n_terms, len(errors) - 1)]
            self._errors[ladder.vocabulary] = {
                (length, shrinkage): max(error, self._floor)
                for length in lengths
                for shrinkage, error in enumerate(errors[length].tolist())
            }

    def choose(self) -> Choice:
        """The cheapest equation to state that is not clearly worse than the best."""
        # A fixed length is met by whichever vocabularies come closest to it.
        reach = [min(len(ladder.predicted) - 1, self._n_terms or 0) for ladder in self._ladders]
        first, *richer = (ladder for ladder, length in zip(self._ladders, reach) if length == max(reach))
        admitted = self._options(first)
        for ladder in richer:
            options = self._options(ladder)
            if self._is_preferred(min(options, key=self._error), min(admitted, key=self._error)):
                admitted += options
        best, empty = min(admitted, key=self._error), admitted[0]
        if self._n_terms is None and self._lead(best, empty) <= _FIRST_TERM * self._noise(best, empty):
            return empty
        by_cost = sorted(admitted, key=lambda choice: (round(self._cost(choice), 6), choice.shrinkage))
        return next(choice for choice in by_cost if not self._is_clearly_worse(choice, best))

    def best_linear(self) -> Choice:
        """The linear model of least error."""
        return min(self._options(self._ladders[LINEAR]), key=self._error)

    def _options(self, ladder: Ladder) -> list[Choice]:
        return [Choice(ladder, *key) for key in self._errors[ladder.vocabulary]]

    def _error(self, choice: Choice) -> float:
        return self._errors[choice.ladder.vocabulary][choice.length, choice.shrinkage]

    def _cost(self, choice: Choice) -> float:
        return float(self._costs[choice.ladder.vocabulary][choice.length])

    def _losses(self, choice: Choice) -> Floats:
        predicted = choice.ladder.predicted[choice.length, choice.shrinkage]
        return (self._held_out.actual - self._held_out.scored(predicted)) ** 2

    def _lead(self, choice: Choice, rival: Choice) -> float:
        return self._error(rival) - self._error(choice)

    def _noise(self, choice: Choice, rival: Choice) -> float:
        """The standard error of the lead."""
        with np.errstate(over="ignore", invalid="ignore"):
            return self._held_out.standard_error(self._losses(rival) - self._losses(choice))

    def _is_clearly_worse(self, choice: Choice, best: Choice) -> bool:
        loss = self._lead(best, choice)
        if loss <= _LEAST_LOSS * self._error(best):
            return False
        return loss > _MOST_LOSS * self._error(best) or loss > _TOLERANCE * self._noise(best, choice)

    def _is_preferred(self, choice: Choice, simpler: Choice) -> bool:
        """Whether a richer vocabulary has earned its place: by a clear lead, or by a shorter law that is no worse."""
        errors, share = _MARGINS[choice.ladder.vocabulary]
        lead, error = self._lead(choice, simpler), self._error(simpler)
        lawlike = error < _LAWLIKE * self._held_out.variance and lead > -_MOST_LOSS * error
        if lawlike and (self._cost(choice) < self._cost(simpler) or lead > 0.5 * error):
            return True
        if error < _CLOSE * self._held_out.variance and self._cost(choice) < _MUCH_SHORTER * self._cost(simpler):
            return lead > 0
        return lead > share * error and lead > errors * self._noise(choice, simpler)
