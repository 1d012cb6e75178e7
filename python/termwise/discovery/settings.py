"""The settings of `fit`, checked."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from numbers import Real

from ..equations.transforms import TRANSFORMS
from ..support.control import whole_number
from ..terms.tree import Term
from ..terms.values import as_terms

OPERATORS = ("product", "power", "log", "exp", "hinge", "sin", "tanh")
VOCABULARIES = ("grown", "classic")
MAX_LENGTH = 200


@dataclass(frozen=True)
class FitSettings:
    """What shapes the search; `fit` documents each field."""

    n_terms: int | None
    max_terms: int | None
    penalty: float | None
    vocabulary: str
    operators: frozenset[str]
    max_term_size: int | None
    extra_terms: tuple[Term, ...]
    include: tuple[Term, ...]
    transform: str
    units: Mapping[str, str]
    one_term_per_combination: bool


def checked_settings(
    n_terms: int | None,
    max_terms: int | None,
    penalty: float | None,
    vocabulary: str,
    operators: Iterable[str] | None,
    max_term_size: int | None,
    extra_terms: Iterable[Term | str],
    include: Iterable[Term | str],
    transform: str,
    units: Mapping[str, str] | None,
    one_term_per_combination: bool,
) -> FitSettings:
    """The settings in their plain form, or an error that names the faulty one."""
    required = tuple(dict.fromkeys(as_terms(include)))
    for name, length in (("n_terms", n_terms), ("max_terms", max_terms)):
        if length is not None and whole_number(name, length, 0) > MAX_LENGTH:
            raise ValueError(f"{name} is {length}, past the limit of {MAX_LENGTH} terms")
        if length is not None and length < len(required):
            raise ValueError(f"{name} is {length}, but include has {len(required)} terms")
    if n_terms is not None and max_terms is not None and n_terms > max_terms:
        raise ValueError(f"n_terms is {n_terms}, more than max_terms, {max_terms}")
    if penalty is not None and not (isinstance(penalty, Real) and 0 <= penalty < math.inf):
        raise ValueError(f"penalty must be a finite number, not negative, but is {penalty!r}")
    chosen = OPERATORS if operators is None else [operators] if isinstance(operators, str) else list(operators)
    for operator in chosen:
        _require_among("each operator", operator, OPERATORS)
    _require_among("vocabulary", vocabulary, VOCABULARIES)
    _require_among("transform", transform, ("auto", *TRANSFORMS))
    if vocabulary == "classic" and operators is not None:
        raise ValueError("operators shape the grown vocabulary; the classic one is fixed")
    return FitSettings(
        n_terms,
        max_terms,
        penalty,
        vocabulary,
        frozenset(chosen),
        None if max_term_size is None else whole_number("max_term_size", max_term_size, 1),
        tuple(term for term in dict.fromkeys(as_terms(extra_terms)) if term not in required),
        required,
        transform,
        dict(units or {}),
        bool(one_term_per_combination),
    )


def _require_among(name: str, value: str, choices: tuple[str, ...]) -> None:
    if value not in choices:
        raise ValueError(f"{name} must be one of {', '.join(choices)}, not {value!r}")
