"""What fit, predict and export do: read the files, call the library, and write the answer."""

from __future__ import annotations

import dataclasses
import json
import os
import sys
from argparse import Namespace
from collections.abc import Collection, Mapping

import numpy as np

import termwise

from ..equations.equation import Equation
from ..reporting.summary import summary_dict, summary_text
from ..support.extras import require
from ..support.files import write_atomically
from ..tables.reading.sources import ReadOptions
from ..tables.reading.table import Body, TableFile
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
    file = _open(arguments)
    target = file.find(arguments.target)
    groups = list(map(file.find, arguments.groups))
    settings = {name: value for name in _FIT_SETTINGS if (value := getattr(arguments, name)) is not None}
    if groups:
        settings["groups"] = groups[0] if len(groups) == 1 else groups
    if arguments.sample_weight is not None:
        settings["sample_weight"] = file.find(arguments.sample_weight)
    if arguments.units:
        settings["units"] = {file.find(name): unit for name, unit in arguments.units}
    ignored = set(map(file.find, arguments.ignore)) - {target, settings.get("sample_weight"), *groups}
    text = dict.fromkeys(map(file.find, arguments.categorical), ())
    body = _read(file, [name for name in file.names if name not in ignored], text)

    with progress_bar() as progress:
        result = termwise.fit(body.columns, target, progress=progress, **settings)
    result = dataclasses.replace(result, left_out_rows={**body.left_out_rows, **result.left_out_rows})
    try:
        if arguments.save:
            result.equation.save(arguments.save)
        if arguments.report:
            from ..reporting.report import write_report

            write_report(result, arguments.report)
    finally:
        print(json.dumps(summary_dict(result), indent=2) if arguments.json else summary_text(result))


def predict(arguments: Namespace) -> None:
    from ..tables.reading.annotate import with_column

    output = None if arguments.output == "-" else arguments.output
    _check_outputs([arguments.data, arguments.model], {"--output": output})
    equation = Equation.load(arguments.model)
    file = _open(arguments)
    names = {feature: file.find(feature) for feature in equation.features}
    text = {names[feature]: (equation.levels or {}).get(feature, ()) for feature in equation.text_features}
    body = _read(file, names.values(), text)
    for reason, count in body.left_out_rows.items():
        tell("note", f"no prediction for {count} of the rows: {reason}")
    table = {feature: body.columns[name] for feature, name in names.items()}
    predictions = equation.predict(table or np.empty((len(body.records), 0)))
    content = with_column(file, body, f"predicted_{equation.name}", predictions, output or "")
    if output is None:
        _write_bytes(content)
    else:
        write_atomically(output, content)


def export(arguments: Namespace) -> None:
    equation = Equation.load(arguments.model)
    if arguments.format == "excel":
        text = _excel_formula(equation, arguments)
    elif arguments.data is not None:
        raise ValueError("--data places the cells of --format excel, and has no use with other formats")
    else:
        text = str(equation) if arguments.format == "text" else getattr(equation, f"to_{arguments.format}")()
    _write_bytes(f"{text.rstrip()}\n".encode())


def _excel_formula(equation: Equation, arguments: Namespace) -> str:
    if arguments.data is None:
        if equation.features:
            order = ", ".join(map(repr, equation.features))
            tell("note", f"the formula reads row 2 from column A on: {order}; --data FILE fits it to your sheet")
        return equation.to_excel()
    file = _open(arguments)
    features = {file.find(feature): feature for feature in equation.features}
    return equation.to_excel([features.get(name, name) for name in file.names])


def _open(arguments: Namespace) -> TableFile:
    if arguments.data == "-" and sys.stdin.isatty():
        raise ValueError("DATA is -, but nothing is piped to standard input")
    decimal = {"point": ".", "comma": ","}.get(arguments.decimal)
    options = ReadOptions(arguments.encoding, arguments.separator, decimal, arguments.header_row, arguments.sheet)
    return TableFile(arguments.data, options)


def _read(file: TableFile, needed: Collection[str], text: Mapping[str, Collection[str]]) -> Body:
    body = file.read(needed, text)
    for note in body.notes:
        tell("note", note)
    return body


def _write_bytes(content: bytes) -> None:
    sys.stdout.flush()
    sys.stdout.buffer.write(content)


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
