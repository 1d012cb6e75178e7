"""From the options of `termwise fit` to the arguments of `fit` or `fit_form`."""

from __future__ import annotations

from argparse import Namespace
from inspect import signature
from typing import Any

import termwise

from ..tables.cells import read_number
from ..tables.reading.table import TableFile
from .guided import guiding_settings

# Options are passed on under their own names, and only when given, so that the defaults live in the library alone.
_PLAIN = (
    *("n_terms", "max_terms", "max_term_size", "vocabulary", "operators", "include", "extra_terms", "transform"),
    *("penalty", "cv", "n_jobs", "random_state", "time_limit", "loss", "intercept", "effort"),
)
_ONE_COLUMN = ("sample_weight", "exposure", "time", "sigma", "trials")
_BY_COLUMN = ("units", "monotone", "domain")
_BY_CONSTANT = ("bounds", "start")


def given_settings(arguments: Namespace, file: TableFile) -> dict[str, Any]:
    """The options that were given, with each column under its name in the file."""
    given = {option: value for option, value in vars(arguments).items() if value is not None}
    settings = {option: given[option] for option in _PLAIN if option in given}
    settings |= {option: dict(given[option]) for option in _BY_CONSTANT if option in given}
    settings |= {option: _column(option, given[option], file) for option in _ONE_COLUMN if option in given}
    settings |= guiding_settings(arguments, file)
    for option in given.keys() & _BY_COLUMN:
        settings[option] = {file.find(name): value for name, value in given[option]}
    if "x_sigma" in given:
        settings["x_sigma"] = {file.find(name): _column("sigma", errors, file) for name, errors in given["x_sigma"]}
    if groups := list(map(file.find, arguments.groups)):
        settings["groups"] = groups[0] if len(groups) == 1 else groups

    has_form = arguments.form is not None
    accepted = signature(termwise.fit_form if has_form else termwise.fit).parameters
    for option in sorted(settings.keys() - accepted.keys()):
        flag = f"--{'no-' if settings[option] is False else ''}{option.replace('_', '-')}"
        raise ValueError(f"{flag} has no use {'with' if has_form else 'without'} --form")
    if not has_form:
        if categorical := list(map(file.find, arguments.categorical)):
            settings["categorical"] = categorical
        # Other ignored columns are not even read.
        if ignore := set(map(file.find, arguments.ignore)) & {settings.get("time"), *categorical}:
            settings["ignore"] = sorted(ignore)
    return settings


def _column(option: str, value: str | bool, file: TableFile) -> str | float | bool:
    """The column that an option names, unless it is turned off or, for `sigma` or `trials`, is a number."""
    if isinstance(value, bool):
        return value
    number = read_number(value) if option in ("sigma", "trials") and value not in file.names else None
    return file.find(value) if number is None else number


def needed_columns(
    arguments: Namespace, file: TableFile, targets: list[str], settings: dict[str, Any]
) -> dict[str, Any]:
    """The file's columns, less those that are ignored or only label its rows."""
    categorical = set(map(file.find, arguments.categorical))
    named = {*targets, *map(settings.get, (*_ONE_COLUMN, "by")), *map(file.find, arguments.groups), *categorical}
    named |= {*settings.get("x_sigma", {}).values()}
    ignored = set(map(file.find, arguments.ignore)) - named
    for name in sorted(set(file.source.row_labels) - named - ignored) if arguments.form is None else ():
        file.notes.append(f"left out {name!r}, the index of the frame that was saved")
        ignored.add(name)
    return file.read([name for name in file.names if name not in ignored], categorical)
