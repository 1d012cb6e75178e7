"""The options of `termwise dynamics`, and the way from them to `fit_dynamics` and back."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ..dynamics.result import DynamicsResult
    from ..tables.reading.table import TableFile

# Options are passed on under their own names, and only when given, so that the defaults live in the library alone.
_PLAIN = ("order", "polynomial", "max_degree", "cv", "effort", "n_jobs", "initial_time")


def add_options(parser: ArgumentParser, pair: Callable[[Callable[[str], Any], str], dict[str, Any]]) -> None:
    """Add the options. `pair` gives the settings of one that takes NAME=VALUE pairs."""
    parser.usage = "%(prog)s DATA [--time COLUMN] [options]"
    names: dict[str, Any] = {"nargs": "+", "action": "extend", "metavar": "COLUMN"}

    add = parser.add_argument_group("columns").add_argument
    add("--time", default="t", metavar="COLUMN", help="times or dates (default: t)")
    add("--states", **names, help="what the equations describe (default: every other column of numbers)")
    add("--inputs", **names, default=[], help="what drives the system from outside")
    add("--runs", metavar="COLUMN", help="what tells separate runs of the system apart")

    add = parser.add_argument_group("output").add_argument
    add("--save", metavar="SYSTEM.json", help="save the system, for termwise.System.load")
    add("--report", metavar="FILE.html", help="write a page with the equations and plots")
    add = parser.add_mutually_exclusive_group().add_argument
    add("--json", action="store_true", help="print the result as JSON")
    add("-f", "--format", type=str.lower, choices=("text", "latex", "python"), help="print only the equations")

    add = parser.add_argument_group("equations").add_argument
    add("--order", type=int, choices=(1, 2), help="2 for second derivatives, from positions alone (default: 1)")
    add("--polynomial", action="store_const", const=True, help="try only polynomial terms")
    add("--max-degree", type=int, metavar="N", help="of a polynomial term (default: 4)")

    add = parser.add_argument_group("a system of your own", "With --forms, only its constants are fitted.").add_argument
    add("--forms", **{**names, "metavar": "STATE=RATE"}, help="such as 'gut=-{ka}*gut' 'conc={ka}*gut - {ke}*conc'")
    add("--initial", **pair(str, "STATE=X|COLUMN"), help="initial values that are known (default: fitted)")
    add("--initial-time", metavar="TIME", help="of the initial values, if that is before the first row")
    add("--start", **pair(float, "NAME=X"), help="starting values of constants (default: found)")

    add = parser.add_argument_group("running").add_argument
    add(
        "--cv", "--folds", type=int, metavar="N", help="the number of folds; 0 for none (default: 3, or 6 for few rows)"
    )
    add("--n-jobs", "--jobs", type=int, metavar="N", help="threads (default: every core); the result is the same")
    add("--effort", type=float, metavar="N", help="search about N times as long (default: 1)")


def dynamics_arguments(arguments: Namespace, file: TableFile) -> tuple[dict[str, Any], dict[str, Any]]:
    """The file's columns, and the settings that were given, with each column under its name in the file."""
    from ..tables.cells import read_number

    settings = {option: value for option in _PLAIN if (value := getattr(arguments, option)) is not None}
    settings |= {"time": file.find(arguments.time), "inputs": list(map(file.find, arguments.inputs))}
    if arguments.states:
        settings["states"] = list(map(file.find, arguments.states))
    if arguments.runs is not None:
        settings["runs"] = file.find(arguments.runs)
    if arguments.forms:
        settings["forms"] = dict(map(_state_and_rate, arguments.forms))
    if arguments.start:
        settings["start"] = dict(arguments.start)
    if arguments.initial:
        numbers = {state: None if text in file.names else read_number(text) for state, text in arguments.initial}
        settings["initial"] = {
            state: file.find(text) if numbers[state] is None else numbers[state] for state, text in arguments.initial
        }
    named = {settings["time"], settings.get("runs"), *settings["inputs"], *settings.get("states", ())}
    read = [name for name in file.names if name in named or name not in file.source.row_labels]
    return file.read(read, {settings["runs"]} if "runs" in settings else set()), settings


def _state_and_rate(text: str) -> tuple[str, str]:
    state, equals, rate = text.partition("=")
    if not equals:
        raise ValueError(f"--forms takes STATE=RATE, not {text!r}")
    return state.strip().rstrip("'"), rate


def write_dynamics(arguments: Namespace, result: DynamicsResult) -> None:
    """Write the files that were asked for, and print the result even if that fails."""
    import json

    try:
        if arguments.save:
            result.save(arguments.save)
        if arguments.report:
            result.save_report(arguments.report)
    finally:
        if arguments.format:
            print(getattr(result, f"to_{arguments.format}")().rstrip())
        else:
            print(json.dumps(result.to_dict(), indent=2) if arguments.json else result)
