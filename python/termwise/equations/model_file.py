"""The model file: an equation's fields as versioned JSON. docs/model-format.md describes it."""

import json
import math
import os
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from ..support.files import write_atomically
from ..terms.parsing import parse_terms

FORMAT = "termwise-equation"
VERSION = 3
MAX_BYTES = 16 * 2**20
MAX_NESTING = 8
MAX_TERM_CHARACTERS = 200_000  # not counting the entries of lookups

_Check = Callable[[Any], bool]


def _is_number(value: Any) -> bool:
    return type(value) in (int, float) and abs(value) <= sys.float_info.max


def _is_string(value: Any) -> bool:
    return isinstance(value, str)


def _list_of(check: _Check) -> _Check:
    return lambda value: isinstance(value, list) and all(map(check, value))


def _pair_of(check: _Check) -> _Check:
    return lambda value: _list_of(check)(value) and len(value) == 2


def _object_of(check: _Check) -> _Check:
    return lambda value: isinstance(value, dict) and all(map(check, value.values()))


def _is_levels(value: Any) -> bool:
    return _list_of(_is_string)(value) or _list_of(_is_number)(value)


def _is_label(value: Any) -> bool:
    return isinstance(value, (str, bool)) or _is_number(value)


_NUMBER = ("a finite number", _is_number)
_NUMBERS = ("a list of finite numbers", _list_of(_is_number))
_STRING = ("a string", _is_string)
_STRINGS = ("a list of strings", _list_of(_is_string))
_FIELDS: dict[str, tuple[str, _Check]] = {
    "name": _STRING,
    "intercept": _NUMBER,
    "terms": _STRINGS,
    "weights": _NUMBERS,
    "standardized_weights": _NUMBERS,
    "transform": _STRING,
    "sign": _NUMBER,
    "bounds": ("a list of two numbers or nulls", _pair_of(lambda bound: bound is None or _is_number(bound))),
    "levels": ("an object of lists of strings or of numbers", _object_of(_is_levels)),
    "units": _STRINGS,
    "scale": _NUMBER,
    "magnitudes": _NUMBERS,
    "amplification": _NUMBER,
    "classes": ("a list of two labels", _pair_of(_is_label)),
    "exposure": _STRING,
    "loss": _STRING,
    "ranges": ("an object of lists of two numbers", _object_of(_pair_of(_is_number))),
}
INFERENCE = "inference"  # what a result adds about its errors; an equation passes over it
_NO_FIELDS = ("format", "version", INFERENCE)
_REQUIRED = ("intercept", "terms", "weights")


def encode(state: dict[str, Any]) -> dict[str, Any]:
    """The document for an equation's fields."""
    document = {key: list(state[key]) if isinstance(state[key], tuple) else state[key] for key in _FIELDS}
    document["terms"] = [str(term) for term in state["terms"]]
    if state["bounds"] is not None:
        document["bounds"] = [bound if math.isfinite(bound) else None for bound in state["bounds"]]
    for key in ("levels", "ranges"):
        if state[key] is not None:
            document[key] = {name: list(values) for name, values in state[key].items()}
    return {"format": FORMAT, "version": VERSION, **document}


def decode(document: Any) -> dict[str, Any]:
    """An equation's fields from a document, each checked for its type."""
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise ValueError(f'it is not a termwise model, which has "format": "{FORMAT}"')
    version = document.get("version")
    if type(version) is not int or version < 1:
        raise ValueError('"version" must be a positive integer')
    if version > VERSION:
        raise ValueError(
            f"its format version {version} is newer than this termwise reads ({VERSION}); upgrade termwise"
        )
    state = {key: value for key, value in document.items() if value is not None and key not in _NO_FIELDS}
    for key in (*_REQUIRED, *state):
        if key not in _FIELDS:
            raise ValueError(f"it has an unknown field {key!r:.60}")
        description, check = _FIELDS[key]
        if not check(state.get(key)):
            raise ValueError(f'"{key}" must be {description}')
    state["terms"] = parse_terms(state["terms"], MAX_TERM_CHARACTERS)
    if "bounds" in state:
        low, high = state["bounds"]
        state["bounds"] = (-math.inf if low is None else low, math.inf if high is None else high)
    return state


def write(path: str | os.PathLike[str], document: dict[str, Any]) -> None:
    """Save a document, unless it is beyond the limits within which it could be loaded again."""
    content = (json.dumps(document, indent=2, allow_nan=False) + "\n").encode()
    try:
        decode(_parse(content))
    except ValueError as error:
        raise ValueError(f"cannot save the model: {error}") from None
    write_atomically(path, content)


def read(path: str | os.PathLike[str]) -> Any:
    """The document in a file."""
    with open(path, "rb") as file:
        return _parse(file.read(MAX_BYTES + 1))


@contextmanager
def loading(path: str | os.PathLike[str], what: str = "model") -> Iterator[Any]:
    """The document in a file. A fault that is found in reading or decoding it is reported with the file's name."""
    try:
        yield read(path)
    except ValueError as error:
        raise ValueError(f"cannot load the {what} {os.fspath(path)!r}: {error}") from None


def _parse(content: bytes) -> Any:
    if len(content) > MAX_BYTES:
        raise ValueError(f"it is larger than the limit of {MAX_BYTES // 2**20} MiB")
    try:
        text = content.decode("utf-8-sig")
        _check_nesting(text)
        return json.loads(text)
    except (UnicodeDecodeError, json.JSONDecodeError) as error:
        raise ValueError(f"it is truncated or is not JSON in UTF-8 ({error})") from None


def _check_nesting(text: str) -> None:
    """Refuse deep nesting before the JSON parser recurses into it."""
    outside_strings = "".join(re.sub(r"(?s)\\.", "", text).split('"')[::2])
    depth = 0
    for bracket in re.findall(r"[][{}]", outside_strings):
        depth += 1 if bracket in "[{" else -1
        if depth > MAX_NESTING:
            raise ValueError(f"it is nested more than {MAX_NESTING} levels deep")
