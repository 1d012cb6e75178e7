"""Independent jobs on threads, which run side by side while they are in the core."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TypeVar

from .control import Progress

Outcome = TypeVar("Outcome")


def run_all(jobs: Sequence[Callable[[], Outcome]], threads: int, progress: Progress | None = None) -> list[Outcome]:
    """The jobs' outcomes, in order. `progress` is called on this thread, and an error drops the jobs not yet begun."""
    from concurrent.futures import ThreadPoolExecutor

    outcomes = []
    pool = ThreadPoolExecutor(threads)  # It starts a thread only when it is given a job.
    try:
        for job in jobs if threads == 1 else [pool.submit(job).result for job in jobs]:
            outcomes.append(job())
            if progress is not None:
                progress(len(outcomes), len(jobs))
    finally:
        pool.shutdown(cancel_futures=True)
    return outcomes
