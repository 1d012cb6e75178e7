"""Threads, time limit and progress for a call into the core."""

from __future__ import annotations

import math
import os
from collections.abc import Callable
from operator import index

from .. import _core

Progress = Callable[[int, int], object]


def whole_number(name: str, value: int, least: int) -> int:
    """`value`, checked to be an integer of at least `least`, and capped at what the core's integers hold."""
    try:
        number = index(value)
    except TypeError:
        raise TypeError(f"{name} must be a whole number, not {value!r}") from None
    if number < least:
        raise ValueError(f"{name} must be at least {least}, not {number}")
    return min(number, 2**30)


def thread_count(n_jobs: int | None) -> int:
    """The number of threads for `n_jobs`: None is 1, -1 is every processor, -2 all but one."""
    if n_jobs is None:
        return 1
    if n_jobs >= 0:
        return min(whole_number("n_jobs", n_jobs, 1), 1024)
    processors = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return max(1, processors + 1 + index(n_jobs))


def control(n_jobs: int | None = 1, time_limit: float | None = None, progress: Progress | None = None) -> _core.Control:
    """The core's settings for one call."""
    return _core.Control(thread_count(n_jobs), math.inf if time_limit is None else time_limit, progress)
