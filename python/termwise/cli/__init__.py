"""The `termwise` command."""

from __future__ import annotations

import io
import os
import sys
import warnings
from collections.abc import Sequence

from .arguments import build_parser
from .terminal import tell


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command and return its exit status. A failure is one line on standard error."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        arguments = build_parser().parse_args(argv)
        from .commands import COMMANDS

        with warnings.catch_warnings():
            warnings.simplefilter("ignore", DeprecationWarning)  # those are between libraries
            warnings.showwarning = lambda message, *_, **__: tell("warning", str(message))
            COMMANDS[arguments.command](arguments)
        sys.stdout.flush()
    except KeyboardInterrupt:
        tell("error", "interrupted")
        return 130
    except BrokenPipeError:
        # Python flushes standard output again at exit, and would complain of the closed pipe.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except Exception as error:
        if os.environ.get("TERMWISE_TRACEBACK"):
            raise
        tell("error", _explain(error))
        return 1
    return 0


def _explain(error: Exception) -> str:
    if isinstance(error, OSError) and error.filename is not None:
        return f"{error.filename!r}: {error.strerror}"
    if isinstance(error, (ValueError, OSError, ImportError)):
        return str(error)
    if isinstance(error, MemoryError):
        return "out of memory; try fewer rows or columns"
    return f"unexpected {type(error).__name__}: {error} (set TERMWISE_TRACEBACK=1 to see where)"
