"""The named curves, which are forms in `x` in the file curves.json."""

from __future__ import annotations

import os
from collections.abc import Mapping
from functools import cache
from types import MappingProxyType
from typing import NamedTuple

from ...tables.columns import fold


class NamedCurve(NamedTuple):
    """A form in `x`, and those of its constants that are never negative unless `bounds` says otherwise.

    Data that lie more than `origin_beyond` times their own width from zero are counted from a round value near them.
    """

    name: str
    form: str
    description: str
    positive: tuple[str, ...] = ()
    origin_beyond: float | None = None

    def __str__(self) -> str:
        return f"{self.name}: {self.form}; {self.description}"


@cache
def curves() -> Mapping[str, NamedCurve]:
    """The curves that `fit_form` knows by name."""
    import json

    # The package is never zipped, and importing importlib.resources would take longer than a small fit.
    with open(os.path.join(os.path.dirname(__file__), "curves.json"), encoding="utf-8") as file:
        entries = json.load(file)
    return MappingProxyType(
        {
            name: NamedCurve(
                name, entry["form"], entry["description"], tuple(entry.get("positive", ())), entry.get("origin_beyond")
            )
            for name, entry in entries.items()
        }
    )


def curve_named(name: str) -> NamedCurve | None:
    """The curve of this name, in any letter case and with spaces or hyphens for its underscores."""
    wanted = fold(name.replace("-", " ").replace("\N{EN DASH}", " "))
    return next((curve for curve in curves().values() if fold(curve.name) == wanted), None)
