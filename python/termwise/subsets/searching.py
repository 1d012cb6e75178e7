"""From a library to its best equation of each length."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .. import _core
from ..equations.equation import Equation
from ..equations.fitting import weight_vector
from ..support.arrays import Floats
from ..support.control import Progress, control, whole_number
from ..tables.columns import numeric_vector, unknown_column
from ..terms.tree import Term
from ..terms.values import as_terms
from .fitter import FormFitter, Target
from .library import Library
from .selector import MAX_CORRELATION, MEMORY_BYTES, core_data, require_signs_met, search_options, sign_list

CLASSIC_POOL = 250


@dataclass(frozen=True)
class SearchResult:
    """What `search` found.

    Attributes:
        equations: The best equation of each length.
        pool_size: How many terms were searched.
        rss: The residual sum of squares of each of `equations`.
        runners_up: For each length, the next best equations that were asked for, each with its rss.
        stopped_early: Whether the time limit ended the search.
    """

    equations: dict[int, Equation]
    pool_size: int
    rss: dict[int, float] = field(default_factory=dict)
    runners_up: dict[int, list[tuple[Equation, float]]] = field(default_factory=dict)
    stopped_early: bool = False

    def best(self, max_terms: int | None = None) -> Equation:
        """The longest equation of at most `max_terms` terms."""
        sizes = [size for size in self.equations if max_terms is None or size <= max_terms]
        if not sizes:
            raise ValueError(f"no equation has at most {max_terms} terms; the lengths are {list(self.equations)}")
        return self.equations[max(sizes)]


@dataclass(frozen=True)
class SearchSettings:
    """The settings of `search`, which documents them."""

    strategy: str = "thorough"
    max_terms: int = 12
    penalty: float = 10.0
    pool_size: int | None = None
    beam_width: int = 6
    candidates: int = 24
    refine_rounds: int = 2
    include: Iterable[Term | str] = ()
    exclude: Iterable[str] = ()
    costs: ArrayLike | None = None
    signs: Mapping[Term | str, int] | ArrayLike | None = None
    runners_up: int = 0
    max_correlation: float = MAX_CORRELATION
    one_term_per_combination: bool = True


class SearchProblem:
    """A library and settings in the core's form. The core's column j is `terms[j]`."""

    def __init__(self, library: Library, settings: SearchSettings) -> None:
        self.terms: Sequence[Term] = library.terms
        self.matrix, groups = library.matrix, library.feature_groups
        costs = None if settings.costs is None else np.asarray(settings.costs, np.float64)
        if costs is not None and costs.ndim == 0:
            costs = costs * np.array([term.size for term in self.terms])
        if costs is not None and len(costs) != len(library):
            raise ValueError(f"costs has length {len(costs)}, but there are {len(library)} terms")
        self.signs = _signs_of(library, settings.signs)
        if excluded := {settings.exclude} if isinstance(settings.exclude, str) else set(settings.exclude):
            features = sorted({name for term in self.terms for name in term.features})
            for name in excluded.difference(features):
                raise unknown_column(name, features)
            kept = [j for j, term in enumerate(self.terms) if not term.features & excluded]
            self.terms, self.matrix, groups = [self.terms[j] for j in kept], self.matrix[:, kept], groups[kept]
            costs = None if costs is None else costs[kept]
            self.signs = [self.signs[j] for j in kept] if self.signs else []
        self._groups = groups if settings.one_term_per_combination and len(groups) else None

        required = list(dict.fromkeys(map(self._position, as_terms(settings.include))))
        default_pool = CLASSIC_POOL if settings.strategy == "classic" else 0
        self.plan = _core.SearchPlan(
            default_pool if settings.pool_size is None else whole_number("pool_size", settings.pool_size, 1),
            _core.SelectorOptions(settings.penalty, settings.max_correlation, MEMORY_BYTES),
            search_options(
                settings.strategy,
                settings.max_terms,
                settings.beam_width,
                settings.candidates,
                settings.refine_rounds,
                settings.runners_up,
                required,
                costs,
                self.signs,
            ),
        )
        if required:
            require_independent([self.terms[j] for j in required], self.matrix[:, required])

    def _position(self, term: Term) -> int:
        if term not in self.terms:
            raise ValueError(
                f"the term {term} must be included, but it is excluded or not in the library; "
                "add it with Library([*library.terms, term], table)"
            )
        return self.terms.index(term)

    def data(self, target: Floats, weights: Floats | None) -> _core.Data:
        return core_data(self.matrix, target, weights, self._groups)


def _signs_of(library: Library, signs: Mapping[Term | str, int] | ArrayLike | None) -> list[int]:
    if not isinstance(signs, Mapping):
        return sign_list(signs, len(library))
    known = set(library.terms)
    by_term: dict[Term, int] = {}
    for name, sign in signs.items():
        (term,) = as_terms([name])
        if term not in known:
            raise ValueError(f"signs names the term {term}, which is not in the library")
        if by_term.setdefault(term, sign) != sign:
            raise ValueError(f"signs gives the term {term} two different signs")
    return sign_list([by_term.get(term, 0) for term in library.terms], len(library))


def require_independent(terms: Sequence[Term], values: Floats) -> None:
    """Raise an error naming the first term that is constant or a linear mix of those before it."""
    if not terms:
        return
    triangle = _core.triangle(values - values.mean(axis=0))
    sizes = np.maximum(1e-5 * np.linalg.norm(triangle, axis=0), 1e-13 * np.linalg.norm(values, axis=0))
    for j in np.flatnonzero(np.abs(triangle.diagonal()) <= sizes)[:1]:
        raise ValueError(f"the included term {terms[j]} is constant, or depends linearly on the other included terms")


def search(
    library: Library,
    target: ArrayLike,
    strategy: str = "thorough",
    max_terms: int = 12,
    penalty: float = 10.0,
    pool_size: int | None = None,
    beam_width: int = 6,
    candidates: int = 24,
    refine_rounds: int = 2,
    name: str = "equation",
    *,
    sample_weight: ArrayLike | None = None,
    n_jobs: int | None = 1,
    time_limit: float | None = None,
    progress: Progress | None = None,
    **settings: Any,
) -> SearchResult:
    """The best equation over a library's terms at each length up to `max_terms`.

    Args:
        strategy: "thorough" or "classic"; see `Selector.search`.
        penalty: The ridge penalty on standardised weights.
        pool_size: How many terms screening keeps. None is 250 for classic, and no screening for thorough.
        name: The left-hand side of the equations.
        time_limit: Seconds, after which the best equations so far are returned.
        progress: Called with the steps done and their total.
        **settings: `include`, terms of the library that every equation holds; `exclude`, features that none uses;
            `costs`, one per term, or one number that each node of a term costs, where a term of cost 0.01 must
            lower the rss by 1% more than a free one; `signs`, 1 for a weight that must be positive and -1 for
            negative, as a mapping from terms, one per term (0 for either) or one for all; `runners_up`, how many
            further equations to keep at each length; and the masks,
            `max_correlation` (0.95) and `one_term_per_combination` (True).
    """
    if not isinstance(library, Library):
        raise TypeError(f"library must be a Library, as from build_library, not {type(library).__name__}")
    problem = SearchProblem(
        library,
        SearchSettings(strategy, max_terms, penalty, pool_size, beam_width, candidates, refine_rounds, **settings),
    )
    goal = Target(
        numeric_vector(target, None, "target"), weight_vector(sample_weight, None), name, levels=library.levels
    )
    return run_search(problem, goal, penalty, control(n_jobs, time_limit, progress))


def run_search(problem: SearchProblem, target: Target, penalty: float, run: _core.Control) -> SearchResult:
    """Search, and refit every subset found on the data."""
    found, pool_size = _core.search(problem.data(target.values, target.weights), problem.plan, run)
    require_signs_met(found, problem.signs)
    n_best = len(best := found.best)
    subsets = [indices for indices, _, _ in chain(best, *found.runners_up)]
    used = sorted(set().union(*subsets))
    position = dict(zip(used, range(len(used)))).__getitem__
    forms = [tuple(map(position, indices)) for indices in subsets]
    fitter = FormFitter([problem.terms[j] for j in used], problem.matrix.T[used].T, target)
    solutions = fitter.system.solve(forms, penalty)
    equations, errors = fitter.build(forms, solutions), solutions.rss
    lengths = list(map(len, forms[:n_best]))
    runners_up: dict[int, list[tuple[Equation, float]]] = {length: [] for length in lengths}
    for equation, rss in zip(equations[n_best:], errors[n_best:]):
        runners_up[equation.n_terms].append((equation, rss))
    return SearchResult(
        dict(zip(lengths, equations)), pool_size, dict(zip(lengths, errors)), runners_up, found.stopped_early
    )
