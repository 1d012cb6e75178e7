"""Fewer constants for a model that has been found, and names for those that stay."""

from __future__ import annotations

import math
import re
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from itertools import count
from string import ascii_lowercase

from ...terms import tree
from ...terms.layout import as_product
from ...terms.tree import Term
from .mixed import LevelRows
from .model import Model, fit_model, prefix_of

_NEAR = 4  # standard errors; the description length would refuse a simple value that is further off
# In nats, for saying what a constant is held at. A curve then beats the same curve as a special case of another.
_PRICE_OF_ZERO, _PRICE_OF_EXPONENT = 0.5, 2.5
_STRIDES = 4, 1.25  # factors by which a redundant scale is moved at once, so that the others can follow it
_MOST_STRIDES = 30


def simplified(model: Model, rows: LevelRows) -> Model:
    """The model with constants at 0, and exponents whole or half, wherever that shortens its description."""
    model = _without_redundancy(model, rows)
    while trial := next((one for one in _snapped(model, rows) if one.length < model.length), None):
        model = trial
    return model


def _without_redundancy(model: Model, rows: LevelRows) -> Model:
    """The same curve, with each constant of a part that others can make up for set to 0 or 1, if it can be."""
    own = {name for part in model.parts for name in part.starts}
    while name := next((name for name in reversed(model.fitted.redundant) if name in own), None):
        own.remove(name)
        paths = [[0.0], *(_path_to_one(model.fitted.candidate.typical[name], stride) for stride in _STRIDES)]
        model = next(filter(None, (_equivalent(model, rows, name, path) for path in paths)), model)
    return model


def readable_names(model: Model, taken: Collection[str]) -> dict[str, str]:
    """A name for each constant: the user's own, that of a named curve, or a letter. None of the last two is `taken`."""
    names = {name: name for name in model.known.starts}
    used = {*taken, *names}
    for index, part in enumerate(model.parts):
        for name in part.starts:
            word = name.removeprefix(prefix_of(index))
            if re.fullmatch("[A-Za-z]\\w*", word):
                choices = (f"{word}{lap if lap > 1 else ''}" for lap in count(1))
            else:
                choices = (
                    f"{letter}{lap or ''}" for lap in count() for letter in ascii_lowercase if letter not in "elo"
                )
            names[name] = next(choice for choice in choices if choice not in used)
            used.add(names[name])
    return names


def _snapped(model: Model, rows: LevelRows) -> Iterator[Model]:
    fitted = model.fitted
    values, errors, spreads = fitted.candidate.typical, fitted.errors, fitted.spreads
    exponents = {
        name for node in tree.nodes(fitted.candidate.term) if node.op == "power" for name in _lone(node.args[1])
    }
    simple = {
        name: round(2 * values[name]) / 2 if name in exponents else 0.0
        for part in model.parts
        for name in part.starts
        if name not in spreads and errors[name] > 0
    }
    distances = {name: abs(values[name] - value) / errors[name] for name, value in simple.items()}
    for name in sorted(distances, key=distances.__getitem__):
        if distances[name] < _NEAR and (
            trial := _holding(model, rows, {name: simple[name]}, _PRICE_OF_EXPONENT if simple[name] else _PRICE_OF_ZERO)
        ):
            yield trial


def _lone(term: Term) -> list[str]:
    """The name of the constant that the term is, but for its sign."""
    factors = as_product(term)[1]
    return [factors[0].value.name] if [factor.op for factor in factors] == ["free"] else []


def _holding(model: Model, rows: LevelRows, values: Mapping[str, float], price: float = 0) -> Model | None:
    with suppress(ValueError):  # as where a divisor becomes 0
        parts = [part.holding(values) for part in model.parts]
        parts = [
            new if new is old else replace(new, curve=None, prior=new.prior + price)
            for new, old in zip(parts, model.parts)
        ]
        return fit_model(rows, model.template, model.known, parts, model.fitted.loss, thorough=True)
    return None


def _path_to_one(value: float, stride: float) -> list[float]:
    if not value:
        return []
    steps = min(max(math.ceil(abs(math.log(abs(value), stride))), 1), _MOST_STRIDES)
    return [math.copysign(abs(value) ** (1 - step / steps), value) for step in range(1, steps + 1)]


def _equivalent(model: Model, rows: LevelRows, name: str, path: list[float]) -> Model | None:
    """The model with one constant held at each of these values in turn, if it is no worse for that."""
    parts, known, trial = model.parts, model.known, None
    for value in path:
        trial = _holding(replace(model, parts=parts, known=known), rows, {name: value})
        if trial is None or trial.length > model.length:
            return None
        starts = {**model.fitted.candidate.starts, **trial.fitted.candidate.starts}
        parts, known = tuple(part.started(starts) for part in model.parts), trial.known
    return trial
