"""What each command does: read the files, call the library, and write the answer."""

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
from ..support.extras import require
from ..support.files import write_atomically
from ..tables.reading.table import ReadOptions, TableFile, open_table
from .dynamics import dynamics_arguments, write_dynamics
from .guided import path_for
from .inference import Answer, Questions, interval_columns
from .settings import given_settings, needed_columns
from .terminal import progress_bar, tell

_EVERY_CORE = -1


def fit(arguments: Namespace) -> None:
    given = arguments.target
    paths = {
        (option, name): path_for(getattr(arguments, option), name, given)
        for option in ("save", "report")
        for name in given
    }
    _check_outputs(
        [arguments.data],
        {f"--{option}" + f" for {name!r}" * (len(given) > 1): path for (option, name), path in paths.items()},
    )
    if arguments.report:
        require("matplotlib", "plot")
    if arguments.form is not None and len(given) > 1:
        raise ValueError("--form takes one target")
    found: Any
    with _open(arguments) as file:
        targets = list(map(file.find, given))
        settings = {"n_jobs": _EVERY_CORE, **given_settings(arguments, file)}
        columns, questions = needed_columns(arguments, file, targets, settings), Questions(arguments, file)
        _tell_notes(file)
        if arguments.form is not None:
            found = termwise.fit_form(arguments.form, columns, targets[0], **settings)
        else:
            with progress_bar() as progress:
                found = termwise.fit(
                    columns, targets if len(targets) > 1 else targets[0], progress=progress, **settings
                )
    results = [
        dataclasses.replace(result, left_out_rows={**file.left_out_rows, **result.left_out_rows})
        for result in (found.values() if len(targets) > 1 else [found])
    ]
    answers: list[list[Answer]] = [[] for _ in results]
    try:
        for name, result, own in zip(given, results, answers):
            if arguments.save:
                result.save(paths["save", name])
            if arguments.report:
                result.save_report(paths["report", name])
            own += questions.answers(result, columns, settings)
    finally:
        if arguments.json:
            documents = {
                name: result.to_dict() | {answer.key: answer.data for answer in own}
                for name, result, own in zip(targets, results, answers)
            }
            print(json.dumps(documents if len(targets) > 1 else documents[targets[0]], indent=2))
        else:
            texts = ([str(result), *(answer.text for answer in own)] for result, own in zip(results, answers))
            print(*map("\n\n".join, texts), sep="\n\n\n")


def dynamics(arguments: Namespace) -> None:
    _check_outputs([arguments.data], {"--save": arguments.save, "--report": arguments.report})
    if arguments.report:
        require("matplotlib", "plot")
    with _open(arguments) as file:
        columns, settings = dynamics_arguments(arguments, file)
        _tell_notes(file)
    with progress_bar() as progress:
        result = termwise.fit_dynamics(columns, progress=progress, **{"n_jobs": _EVERY_CORE, **settings})
    write_dynamics(arguments, result)


def curves(_: Namespace) -> None:
    print(*termwise.curves().values(), sep="\n")


def predict(arguments: Namespace) -> None:
    from ..discovery.saved import SavedResult
    from ..equations.file_predictions import predict_blocks
    from ..tables.reading.annotate import with_columns

    output = None if arguments.output == "-" else arguments.output
    _check_outputs([arguments.data, arguments.model], {"--output": output})
    saved = SavedResult(arguments.model)
    equation, (names, intervals) = saved.equation, interval_columns(arguments, saved)
    with _open(arguments) as file:
        blocks = predict_blocks(equation, file, intervals, saved.other_forms if intervals else ())
        content = with_columns(file, names, blocks, output or "")
        if output is None:
            _write_bytes(content)
        else:
            write_atomically(output, content)
    _tell_notes(file)
    if equation.classes is not None:
        tell("note", f"the predictions are probabilities of {equation.classes[1]!r}")
    for reason, count in file.left_out_rows.items():
        tell("note", f"no prediction for {count} of the rows: {reason}")


def export(arguments: Namespace) -> None:
    from ..discovery.saved import SavedResult

    saved = SavedResult(arguments.model)
    equation = saved.rounded_equation if arguments.format == "latex" else saved.equation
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


COMMANDS = {"fit": fit, "predict": predict, "export": export, "dynamics": dynamics, "curves": curves}
