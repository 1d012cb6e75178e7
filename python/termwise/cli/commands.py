"""What fit, predict and export do: read the files, call the library, and write the answer."""

from __future__ import annotations

import dataclasses
import json
import os
import sys
from argparse import Namespace
from collections.abc import Iterable
from contextlib import AbstractContextManager
from typing import Any

import termwise

from ..equations.equation import Equation
from ..reporting.summary import summary_dict, summary_text
from ..support.extras import require
from ..support.files import write_atomically
from ..tables.reading.table import ReadOptions, TableFile, open_table
from .terminal import progress_bar, tell

# Options that reach `termwise.fit` under their own names when they are given, so that the defaults live there alone.
_FIT_SETTINGS = (
    *("n_terms", "max_terms", "max_term_size", "vocabulary", "operators", "include", "extra_terms", "transform"),
    *("penalty", "cv", "n_jobs", "random_state", "time_limit"),
)


def fit(arguments: Namespace) -> None:
    _check_outputs([arguments.data], {"--save": arguments.save, "--report": arguments.report})
    if arguments.report:
        require("matplotlib", "plot")
    with _open(arguments) as file:
        target = file.find(arguments.target)
        settings = _settings(arguments, file)
        columns = _columns(arguments, file, target, settings)
        _tell_notes(file)
        with progress_bar() as progress:
            result = termwise.fit(columns, target, progress=progress, **settings)
    result = dataclasses.replace(result, left_out_rows={**file.left_out_rows, **result.left_out_rows})
    try:
        if arguments.save:
            result.equation.save(arguments.save)
        if arguments.report:
            from ..reporting.report import write_report

            write_report(result, arguments.report)
    finally:
        print(json.dumps(summary_dict(result), indent=2) if arguments.json else summary_text(result))


def _settings(arguments: Namespace, file: TableFile) -> dict[str, Any]:
    """The options that were given, with each column under its name in the file."""
    settings = {name: value for name in _FIT_SETTINGS if (value := getattr(arguments, name)) is not None}
    if groups := list(map(file.find, arguments.groups)):
        settings["groups"] = groups[0] if len(groups) == 1 else groups
    if arguments.sample_weight is not None:
        settings["sample_weight"] = file.find(arguments.sample_weight)
    if arguments.units:
        settings["units"] = {file.find(name): unit for name, unit in arguments.units}
    return settings


def _columns(arguments: Namespace, file: TableFile, target: str, settings: dict[str, Any]) -> dict[str, Any]:
    """The columns that the fit may need."""
    categorical = set(map(file.find, arguments.categorical))
    named = {target, settings.get("sample_weight"), *map(file.find, arguments.groups)}
    ignored = set(map(file.find, arguments.ignore)) - named
    for name in set(file.source.row_labels) - named - categorical - ignored:
        file.notes.append(f"left out {name!r}, the index of the frame that was saved")
        ignored.add(name)
    return file.read([name for name in file.names if name not in ignored], categorical)


def predict(arguments: Namespace) -> None:
    from ..equations.file_predictions import predict_blocks
    from ..tables.reading.annotate import with_column

    output = None if arguments.output == "-" else arguments.output
    _check_outputs([arguments.data, arguments.model], {"--output": output})
    equation = Equation.load(arguments.model)
    with _open(arguments) as file:
        content = with_column(file, f"predicted_{equation.name}", predict_blocks(equation, file), output or "")
        if output is None:
            _write_bytes(content)
        else:
            write_atomically(output, content)
    _tell_notes(file)
    for reason, count in file.left_out_rows.items():
        tell("note", f"no prediction for {count} of the rows: {reason}")


def export(arguments: Namespace) -> None:
    equation = Equation.load(arguments.model)
    if arguments.format == "excel":
        text = _excel_formula(equation, arguments)
    elif arguments.data is not None:
        raise ValueError("--data places the cells of --format excel, and has no use with other formats")
    else:
        text = str(equation) if arguments.format == "text" else getattr(equation, f"to_{arguments.format}")()
    _write_bytes([f"{text.rstrip()}\n".encode()])


def _excel_formula(equation: Equation, arguments: Namespace) -> str:
    if arguments.data is None:
        if equation.features:
            order = ", ".join(map(repr, equation.features))
            tell("note", f"the formula reads row 2 from column A on: {order}; --data FILE fits it to your sheet")
        return equation.to_excel()
    with _open(arguments) as file:
        features = {file.find(feature): feature for feature in equation.features}
    return equation.to_excel([features.get(name, name) for name in file.names])


def _open(arguments: Namespace) -> AbstractContextManager[TableFile]:
    if arguments.data == "-" and sys.stdin.isatty():
        raise ValueError("DATA is -, but nothing is piped to standard input")
    decimal = {"point": ".", "comma": ","}.get(arguments.decimal)
    options = ReadOptions(arguments.encoding, arguments.separator, decimal, arguments.header_row, arguments.sheet)
    return open_table(arguments.data, options)


def _tell_notes(file: TableFile) -> None:
    for note in file.notes:
        tell("note", note)


def _write_bytes(content: Iterable[bytes]) -> None:
    sys.stdout.flush()
    sys.stdout.buffer.writelines(content)


def _check_outputs(inputs: list[str], outputs: dict[str, str | None]) -> None:
    """Refuse, before any work is done, an output that would replace an input or cannot be written."""
    taken = {_identity(path): "the input" for path in inputs}
    for option, path in outputs.items():
        if path is None:
            continue
        if os.path.isdir(path) or not path:
            raise ValueError(f"{option} needs the name of a file, not the folder {path!r}")
        if not os.path.isdir(os.path.dirname(path) or "."):
            raise ValueError(f"{option} {path!r}: there is no folder {os.path.dirname(path)!r}")
        if (other := taken.setdefault(_identity(path), option)) != option:
            raise ValueError(f"{option} {path!r} would overwrite {other}; choose another name")


def _identity(path: str) -> object:
    """A value that is equal for all names of one file, links and redirected standard input included."""
    try:
        status = os.fstat(sys.stdin.fileno()) if path == "-" else os.stat(path)
    except OSError:
        return os.path.realpath(path)
    return status.st_dev, status.st_ino


COMMANDS = {"fit": fit, "predict": predict, "export": export}
