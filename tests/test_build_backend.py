"""Only a wheel that is known to stay on this machine may leave out the other instruction sets."""

import runpy
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest


@pytest.mark.parametrize(
    "command, stays",
    [
        ("/venv/bin/python /venv/bin/pip install .", True),
        ("python -m pip --verbose install wheel .[test]", True),
        ("uv pip install git+https://example.org/termwise", True),
        ("pip install --target=bundle .", False),
        ("pip install -t bundle .", False),
        ("pip install --root /stage .", False),
        ("pip wheel . -w install", False),
        ("python -m build --outdir install", False),
        ("uv build", False),
        ("", False),
    ],
)
def test_which_commands_install_here(command, stays, monkeypatch):
    for name in ("psutil", "scikit_build_core", "scikit_build_core.build"):
        monkeypatch.setitem(sys.modules, name, SimpleNamespace(build=None, __all__=[]))
    backend = runpy.run_path(str(Path(__file__).parents[1] / "tools" / "build_backend.py"))
    assert backend["installs_here"](command.split()) == stays
