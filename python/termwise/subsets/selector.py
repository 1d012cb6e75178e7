"""Subset search on a matrix of numbers."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import starmap
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .. import _core
from ..support.arrays import Floats
from ..support.control import Progress, control, whole_number

MEMORY_BYTES = 256 << 20
MAX_CORRELATION = 0.95
_STRATEGIES = _core.Strategy.__members__


@dataclass(frozen=True, eq=False, init=False)
class Subset:
    """Columns in ascending order, their standardised ridge weights, and the residual sum of squares at those."""

    indices: tuple[int, ...]
    weights: Floats
    rss: float

    def __init__(self, indices: tuple[int, ...], weights: Floats, rss: float) -> None:
        fields = self.__dict__  # twice as quick as a frozen dataclass's own way, which shows in a small search
        fields["indices"], fields["weights"], fields["rss"] = indices, weights, rss


class Subsets(dict[int, Subset]):
    """The best subset of each size.

    Attributes:
        runners_up: For each size, the next best subsets that were asked for.
        stopped_early: Whether the time limit ended the search.
    """

    runners_up: dict[int, list[Subset]]
    stopped_early: bool


class Selector:
    """Ridge fits and subset searches over the columns of one design. Threads may share it, and it can be pickled.

    Args:
        design: Rows by terms. The columns are standardised, if they are not already.
        target: One value per row.
        penalty: The ridge penalty on the standardised weights.
        groups: An id per column. Columns that share an id of 0 or more never stand in one subset.
        sample_weight: One weight per row; 2 acts as a repeated row.
        max_correlation: Columns more alike than this never stand in one subset; 1 allows any.
        memory_bytes: The bound on memoised Gram columns and fits.
    """

    def __init__(
        self,
        design: ArrayLike,
        target: ArrayLike,
        penalty: float,
        groups: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
        *,
        max_correlation: float = MAX_CORRELATION,
        memory_bytes: int = MEMORY_BYTES,
    ) -> None:
        if memory_bytes < 0:
            raise ValueError(f"memory_bytes must not be negative, not {memory_bytes}")
        values = _reals("the matrix", design)
        data = core_data(values, target, sample_weight, groups)
        self._columns: int = values.shape[1]
        self._core = _core.Selector(data, _core.SelectorOptions(penalty, max_correlation, memory_bytes))

    def evaluate(self, indices: Iterable[int]) -> Subset:
        """The ridge fit of these columns; the minimum-norm fit if they are singular."""
        return Subset(*self._core.evaluate(_integers("indices", indices)))

    def search(
        self,
        pool: Iterable[int],
        max_terms: int,
        strategy: str = "thorough",
        beam_width: int = 6,
        candidates: int = 24,
        refine_rounds: int = 2,
        *,
        required: Iterable[int] = (),
        costs: ArrayLike | None = None,
        signs: ArrayLike | None = None,
        runners_up: int = 0,
        n_jobs: int | None = 1,
        time_limit: float | None = None,
        progress: Progress | None = None,
    ) -> Subsets:
        """The best subset of `pool` at each size up to `max_terms`.

        Args:
            strategy: "thorough" prices every move exactly; "classic" is the ml-meta-perf study's beam search, which
                alone uses `candidates` and `refine_rounds`.
            required: Columns that every subset holds.
            costs: One per column of the design. Subsets of one size are compared by rss * exp(sum of costs).
            signs: One per column of the design, or one for all: 1 for a weight that must be positive, -1 for
                negative, 0 for either. A size at which no subset is found with these signs is left out.
            runners_up: How many further subsets to keep at each size.
            time_limit: Seconds, after which the best subsets so far are returned.
            progress: Called with the steps done and their total.
        """
        wanted = sign_list(signs, self._columns)
        options = search_options(
            strategy, max_terms, beam_width, candidates, refine_rounds, runners_up, required, costs, wanted
        )
        found = self._core.search(_integers("pool", pool), options, control(n_jobs, time_limit, progress))
        require_signs_met(found, wanted)
        result = Subsets({len(fields[0]): Subset(*fields) for fields in found.best})
        result.runners_up = {
            size: list(starmap(Subset, others)) if others else [] for size, others in zip(result, found.runners_up)
        }
        result.stopped_early = found.stopped_early
        return result


def core_data(
    values: ArrayLike, target: ArrayLike, weights: ArrayLike | None = None, groups: ArrayLike | None = None
) -> _core.Data:
    """The core's view of a matrix and what belongs with it."""
    return _core.Data(
        _reals("the matrix", values),
        _reals("target", target),
        None if weights is None else _reals("sample_weight", weights),
        None if groups is None else _integer_array("groups", groups),
    )


def search_options(
    strategy: str,
    max_terms: int,
    beam_width: int,
    candidates: int,
    refine_rounds: int,
    runners_up: int,
    required: Iterable[int],
    costs: ArrayLike | None,
    signs: list[int],
) -> _core.SearchOptions:
    """The core's form of a search's settings."""
    if strategy not in _STRATEGIES:
        raise ValueError(f"strategy must be 'classic' or 'thorough', not {strategy!r}")
    return _core.SearchOptions(
        _STRATEGIES[strategy],
        whole_number("max_terms", max_terms, 1),
        whole_number("beam_width", beam_width, 1),
        whole_number("candidates", candidates, 1),
        whole_number("refine_rounds", refine_rounds, 0),
        whole_number("runners_up", runners_up, 0),
        _integers("required", required),
        [] if costs is None else _reals("costs", costs).ravel().tolist(),
        signs,
    )


def sign_list(signs: ArrayLike | None, size: int) -> list[int]:
    """The sign of each of `size` weights, from that many signs or from one for all; empty for None."""
    if signs is None:
        return []
    array = np.asarray(signs)
    if array.dtype.kind not in "iuf" or not np.isin(array, (-1, 0, 1)).all():
        raise ValueError("signs must be 1 for a positive weight, -1 for a negative one, or 0 for either")
    if array.shape not in ((), (size,)):
        raise ValueError(f"signs has length {array.size}, but there are {size} terms")
    return list(np.broadcast_to(array, size).astype(int).tolist())


def require_signs_met(found: _core.SearchResult, signs: list[int]) -> None:
    """Raise an error if the signs left a whole search with nothing."""
    if any(signs) and not found.stopped_early and not found.best:
        raise ValueError(
            "no subset was found whose weights have the given signs: the data pull them the other way; "
            "relax signs, or require fewer terms"
        )


def _reals(name: str, values: ArrayLike) -> Floats:
    try:
        return np.asarray(values).astype(np.float64, casting="same_kind", copy=False)
    except (TypeError, ValueError):
        raise ValueError(f"{name} must be an array of real numbers") from None


def _integer_array(name: str, values: ArrayLike) -> Any:
    array = np.asarray(values)
    if array.size and array.dtype.kind not in "iu":
        raise TypeError(f"{name} must hold integers, not {array.dtype}")
    narrow = array.astype(np.int32)
    if np.count_nonzero(narrow != array):
        raise IndexError(f"{name}: index {array[narrow != array][0]} is out of range")
    return narrow


def _integers(name: str, values: Iterable[int]) -> list[int]:
    listed = values if isinstance(values, np.ndarray) else list(values)
    return _integer_array(name, listed).ravel().tolist() if len(listed) else []
