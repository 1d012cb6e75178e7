"""Messages and progress on standard error."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from time import monotonic

_QUIET_SECONDS = 1.0
_REDRAW_SECONDS = 0.1
_BAR_WIDTH = 30


def tell(kind: str, message: str) -> None:
    """Print a message on one line, with nothing in it that a terminal would act on."""
    line = "".join(c if c.isprintable() else " " if c == "\n" else repr(c)[1:-1] for c in message)
    print(f"termwise: {kind}: {line}", file=sys.stderr)


@contextmanager
def progress_bar() -> Iterator[Callable[[int, int], None] | None]:
    """A callback that draws a bar once the work has lasted a second, or None if standard error is no terminal."""
    start = monotonic()
    next_draw, line = start + _QUIET_SECONDS, ""

    def draw(done: int, total: int) -> None:
        nonlocal next_draw, line
        now = monotonic()
        if now >= next_draw:
            share = min(done / max(total, 1), 1.0)
            line = f"searching [{'#' * int(share * _BAR_WIDTH):-<{_BAR_WIDTH}}] {share:4.0%} {now - start:.0f} s"
            print("\r" + line, end="", file=sys.stderr, flush=True)
            next_draw = now + _REDRAW_SECONDS

    try:
        yield draw if sys.stderr.isatty() else None
    finally:
        if line:
            print("\r" + " " * len(line) + "\r", end="", file=sys.stderr, flush=True)
