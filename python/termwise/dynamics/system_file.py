"""The JSON document of a saved system."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any

from ..equations.equation import Equation
from .variables import Variables

if TYPE_CHECKING:
    from .system import System

FORMAT, VERSION = "termwise-system", 1
_FIELDS = {"time": str, "dates": bool, "order": int, "inputs": list, "equations": dict, "defaults": dict}


def encode(system: System) -> dict[str, Any]:
    """The system as plain JSON types."""
    variables = system.variables
    return {
        "format": FORMAT,
        "version": VERSION,
        "time": variables.time,
        "dates": variables.is_dated,
        "order": variables.order,
        "inputs": list(variables.inputs),
        "equations": {state: equation.to_dict() for state, equation in system.equations.items()},
        "defaults": dict(system.defaults),
    }


def decode(document: Any) -> tuple[dict[str, Equation], Variables, dict[str, float]]:
    """A system's fields from a document, each checked."""
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise ValueError(f'it is not a termwise system, which has "format": "{FORMAT}"')
    if document.get("version") != VERSION:
        raise ValueError(f"its version is not {VERSION}, the one that this termwise reads; upgrade termwise")
    for key, kind in _FIELDS.items():
        if type(document.get(key)) is not kind:
            raise ValueError(f'its field "{key}" is missing or of the wrong type')
    if not all(isinstance(name, str) for name in document["inputs"]):
        raise ValueError('"inputs" must be a list of names')
    if not all(type(value) is float and math.isfinite(value) for value in document["defaults"].values()):
        raise ValueError('"defaults" must hold finite decimal numbers')
    states, inputs = tuple(document["equations"]), tuple(document["inputs"])
    variables = Variables(states, inputs, document["time"], document["order"], document["dates"])
    variables.require_solved(document["defaults"], '"defaults"')
    equations = {state: Equation.from_dict(equation) for state, equation in document["equations"].items()}
    return equations, variables, document["defaults"]
