"""The settings of `fit`, checked."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from numbers import Real
from typing import Any

from ..equations.equation import LOSSES
from ..equations.transforms import TRANSFORMS
from ..support.control import Progress, whole_number
from ..terms.tree import Term
from ..terms.values import as_terms
from .functions import Function

OPERATORS = ("product", "power", "log", "exp", "hinge", "sin", "tanh")
VOCABULARIES = ("grown", "classic")
MAX_LENGTH = 200
MAX_EFFORT = 10_000


@dataclass(kw_only=True)
class FitSettings:
    """What shapes a fit; `fit` documents each field. Making one raises an error that names any faulty setting.

    Attributes:
        validate: Whether to run the folds, without which a result has no scores. For benchmarks.
        ablate: Steps of the core's search to leave out. For benchmarks.
        sample_rows: The most rows to draw from a large table.
    """

    n_terms: int | None = None
    max_terms: int | None = None
    penalty: float | None = None
    vocabulary: str = "grown"
    operators: Iterable[str] | None = None
    max_term_size: int | None = None
    extra_terms: Sequence[Term] = ()
    include: Sequence[Term] = ()
    functions: Sequence[Function] = ()
    intercept: bool = True
    transform: str = "auto"
    loss: str = "auto"
    units: Mapping[str, str] = field(default_factory=dict)
    monotone: Mapping[str, int] = field(default_factory=dict)
    domain: Mapping[str, Sequence[Any]] = field(default_factory=dict)
    one_term_per_combination: bool = True
    effort: float = 1
    cv: Any = None
    random_state: Any = 0
    n_jobs: int | None = 1
    time_limit: float | None = None
    progress: Progress | None = None
    validate: bool = True
    ablate: Sequence[str] = ()
    sample_rows: int = 20_000

    def __post_init__(self) -> None:
        self.include = tuple(dict.fromkeys(as_terms(self.include)))
        self.extra_terms = tuple(term for term in dict.fromkeys(as_terms(self.extra_terms)) if term not in self.include)
        self._check_lengths()
        if self.penalty is not None and not (isinstance(self.penalty, Real) and 0 <= self.penalty < math.inf):
            raise ValueError(f"penalty must be a finite number, not negative, but is {self.penalty!r}")
        if not (isinstance(self.effort, Real) and 0 < self.effort <= MAX_EFFORT):
            raise ValueError(f"effort must be a number above 0 and at most {MAX_EFFORT:,}, not {self.effort!r}")
        _require_among("vocabulary", self.vocabulary, VOCABULARIES)
        _require_among("transform", self.transform, ("auto", *TRANSFORMS))
        _require_among("loss", self.loss, ("auto", *LOSSES))
        if self.operators is not None:
            self.operators = (self.operators,) if isinstance(self.operators, str) else tuple(self.operators)
            for operator in self.operators:
                _require_among("each operator", operator, OPERATORS)
            if self.vocabulary == "classic":
                raise ValueError("operators shape the grown vocabulary; the classic one is fixed")
        for name, direction in self.monotone.items():
            if direction not in (1, -1, 0):
                raise ValueError(f"monotone must be 1 (rising) or -1 (falling) for {name!r}, not {direction!r}")

    @property
    def named_columns(self) -> set[str]:
        """The columns that the settings speak of."""
        read = {name for term in (*self.include, *self.extra_terms) for name in term.features}
        return read | self.monotone.keys() | self.domain.keys()

    def _check_lengths(self) -> None:
        for name, length in (("n_terms", self.n_terms), ("max_terms", self.max_terms)):
            if length is not None and whole_number(name, length, 0) > MAX_LENGTH:
                raise ValueError(f"{name} is {length}, past the limit of {MAX_LENGTH} terms")
            if length is not None and length < len(self.include):
                raise ValueError(f"{name} is {length}, but include has {len(self.include)} terms")
        if self.n_terms is not None and self.max_terms is not None and self.n_terms > self.max_terms:
            raise ValueError(f"n_terms is {self.n_terms}, more than max_terms, {self.max_terms}")
        if self.max_term_size is not None:
            self.max_term_size = whole_number("max_term_size", self.max_term_size, 1)


def _require_among(name: str, value: str, choices: tuple[str, ...]) -> None:
    if value not in choices:
        raise ValueError(f"{name} must be one of {', '.join(choices)}, not {value!r}")
