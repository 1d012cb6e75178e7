"""Imports of optional dependencies."""

from importlib import import_module
from typing import Any


def require(module: str, extra: str) -> Any:
    """Import `module`, or say which extra installs it, or why it fails although it is installed."""
    package = module.partition(".")[0]
    try:
        return import_module(module)
    except ImportError as error:
        if not isinstance(error, ModuleNotFoundError) or (error.name or package) not in (package, module):
            raise ImportError(f"{package} is installed, but cannot be imported: {error}") from error
        raise ImportError(
            f'this needs {package}: run pip install ".[{extra}]" in the termwise source folder '
            f'(the extra "termwise[{extra}]")'
        ) from error
