"""`fit` for a list of targets."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from ..support.control import thread_count
from ..support.tasks import run_all
from .reading import Reader


def fit_targets(reader: Reader, names: Sequence[str], search: Callable[..., Any], started: float) -> dict[str, Any]:
    """Each target's result, which is the one that it gets alone with the others ignored.

    `search` is called as `fit_rows` is. Threads take whole targets, and the targets share the time limit.
    """
    given, each = reader.settings, reader.rows_of_each(names)
    threads = thread_count(-1 if given.n_jobs is None else given.n_jobs)
    workers = min(threads, len(names))
    cv = list(given.cv) if isinstance(given.cv, Iterator) else given.cv
    state = given.random_state
    seed = int(state.randint(2**31)) if hasattr(state, "randint") else state  # Threads would draw in any order.
    settings = replace(given, cv=cv, random_state=seed, n_jobs=-(-threads // workers), progress=None)

    def fit_one(index: int) -> Any:
        now, own = time.monotonic(), settings
        if given.time_limit is not None and given.time_limit > 0:
            turns = -(-(len(names) - index) // workers)
            own = replace(settings, time_limit=max(started + given.time_limit - now, 0) / turns)
        return search(each[index], own, reader.units(each[index]), now)

    return dict(zip(names, run_all([partial(fit_one, index) for index in range(len(names))], workers, given.progress)))
