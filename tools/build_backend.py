"""scikit-build-core's backend, with two defaults that depend on how it is called.

A wheel holds the core three times, so that it runs well on any x86-64 processor. One that is built only to be installed
on this machine needs a single copy, and compiles in a third of the time. PEP 517 does not tell a backend which of the
two is wanted, so this one reads the front end's command line, and in any doubt builds all three.
"""

import os
from collections.abc import Sequence
from typing import Any

import psutil
from scikit_build_core import build as _backend
from scikit_build_core.build import *  # noqa: F403

# With these options, an installer fills a folder that is usually shipped elsewhere.
_ELSEWHERE = ("--target", "-t", "--prefix", "--root", "--platform", "--python-platform")


def installs_here(command: Sequence[str]) -> bool:
    """Whether this command line of pip or uv installs into an environment of this machine."""
    words = [word.partition("=")[0] for word in command]
    action = next((word for word in words if word in ("install", "wheel", "build", "download")), None)
    return action == "install" and not any(option in words for option in _ELSEWHERE)


def _front_end() -> list[str]:
    try:
        own = psutil.Process()
        # On Windows, a virtual environment's Python is a launcher that repeats the arguments of its child.
        return next(line for line in (parent.cmdline() for parent in own.parents()) if line[1:] != own.cmdline()[1:])
    except (psutil.Error, StopIteration):
        return []


def _set_defaults(native: bool) -> None:
    os.environ.setdefault("TERMWISE_NATIVE", "ON" if native else "OFF")
    if os.access(".", os.W_OK):  # the next install then compiles only what has changed
        os.environ.setdefault("SKBUILD_BUILD_DIR", "build/{wheel_tag}")


def build_wheel(*args: Any, **kwargs: Any) -> str:
    _set_defaults(
        installs_here(_front_end()) and "CONDA_BUILD" not in os.environ
    )  # conda-build ships what pip installs
    return _backend.build_wheel(*args, **kwargs)


def build_editable(*args: Any, **kwargs: Any) -> str:
    _set_defaults(native=True)
    return _backend.build_editable(*args, **kwargs)
