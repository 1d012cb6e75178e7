"""The command's options and help."""

from __future__ import annotations

import argparse
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import Any, NoReturn

import termwise

from ..tables.dates import is_date
from . import dynamics
from .guided import add_guiding_options
from .inference import add_inference_options, add_interval_options
from .terminal import tell

FORMATS = ("text", "latex", "python", "c", "sql", "excel")
_DATA_HELP = "a CSV, TSV, Excel or Parquet file, compressed or not; - for standard input"
_MODEL_HELP = "a model saved by termwise fit --save"
_EXAMPLES = """examples:
  termwise fit pumps.csv --target power --save model.json --report report.html
  termwise fit enzyme.csv --target rate --form '{Vmax}*conc/({K} + conc)'
  termwise predict model.json new_pumps.csv --output predicted.csv
  termwise export model.json --format excel

Each command has its own --help."""


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        tell("error", f"{message}; see {self.prog} --help")
        sys.exit(2)


class _Version(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: Any, **__: Any) -> NoReturn:
        print(f"termwise {termwise.__version__} ({termwise.instruction_set()})")
        parser.exit()


def _pair(read: Callable[[str], Any], form: str) -> dict[str, Any]:
    """The settings of an option that takes NAME=VALUE pairs, whose values `read` converts."""

    def pair(text: str) -> tuple[str, Any]:
        name, equals, value = text.rpartition("=")
        with suppress(ValueError, KeyError):
            if equals:
                return name, read(value)
        raise argparse.ArgumentTypeError(f"expected {form}, not {text!r}")

    return {"nargs": "+", "action": "extend", "metavar": form, "type": pair}


def _direction(text: str) -> int:
    return {"up": 1, "1": 1, "+1": 1, "down": -1, "-1": -1}[text.lower()]


def _span(text: str) -> tuple[float | str | None, ...]:
    """LOW:HIGH or LOW,HIGH, each a number, a date, or nothing for an open end."""
    low, high = text.split("," if "," in text else ":")
    return tuple(None if not end else end if is_date(end) else float(end) for end in (low, high))


def _separator(text: str) -> str:
    separator = {"tab": "\t", "\\t": "\t", "space": " "}.get(text.lower(), text)
    if len(separator) != 1 or separator in '"\r\n':
        raise argparse.ArgumentTypeError(f"expected one character, tab or space, not {text!r}")
    return separator


def build_parser() -> argparse.ArgumentParser:
    """The parser of every command."""
    parser = _Parser(
        prog="termwise",
        description="Find a short, readable equation for one column of a table.",
        epilog=_EXAMPLES,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action=_Version, nargs=0, help="show the version and the instruction set in use")
    commands = parser.add_subparsers(dest="command", required=True, metavar="{fit,predict,export,dynamics,curves}")
    for name, purpose, add_options in (
        ("fit", "find an equation, and say how well it predicts", _fit_options),
        ("predict", "add a column of predictions to a table", _predict_options),
        ("export", "print a saved equation in another language", _export_options),
        ("dynamics", "find differential equations from trajectories", _dynamics_options),
    ):
        command = commands.add_parser(name, help=purpose, description=f"{purpose.capitalize()}.")
        add_options(command)
        _reading_options(command)
    purpose = "list the named curves that fit --form takes"
    commands.add_parser("curves", help=purpose, description=f"{purpose.capitalize()}.")
    return parser


def _fit_options(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s DATA --target COLUMN [options]"
    parser.add_argument("data", metavar="DATA", help=_DATA_HELP)
    names: dict[str, Any] = {"nargs": "+", "action": "extend", "metavar": "COLUMN"}
    terms: dict[str, Any] = {**names, "metavar": "TERM"}

    add = parser.add_argument_group("columns").add_argument
    add(
        "-t",
        "--target",
        required=True,
        action="append",
        metavar="COLUMN",
        help="the column to explain; repeat it for several",
    )
    add("--ignore", **names, default=[], help="columns to keep out of the equation")
    add("--groups", **names, default=[], help="validate on groups that the fit has not seen; two columns: on both")
    add("--sample-weight", metavar="COLUMN", help="how much each row counts")
    add("--categorical", **names, default=[], help="columns that hold labels, to be taken exactly as spelled")
    add("--exposure", metavar="COLUMN", help="for counts: what the expected count is proportional to")
    add("--time", metavar="COLUMN", help="validate on later rows than were fitted (default: the only date column)")
    add("--no-time", dest="time", action="store_const", const=False, help="validate on shuffled rows, despite a date")
    add("--units", **_pair(str, "COLUMN=UNIT"), help="physical units, such as speed=m/s")

    add = parser.add_argument_group("output").add_argument
    add("--save", metavar="MODEL.json", help="save the equation, for predict and export")
    add("--report", metavar="FILE.html", help="write a page with the equation and plots")
    add("--json", action="store_true", help="print the result as JSON")

    add = parser.add_argument_group("equation").add_argument
    add("--n-terms", type=int, metavar="N", help="fix the length (default: chosen by cross-validation)")
    add("--max-terms", type=int, metavar="N", help="the longest equation to try")
    add("--max-term-size", type=int, metavar="N", help="the largest size of one term")
    add("--vocabulary", choices=("grown", "classic"), help="grow terms to fit (default), or pick from a fixed library")
    add("--operators", **{**names, "metavar": "NAME"}, help="use only these of: product power log exp hinge sin tanh")
    add("--include", **terms, help="terms that must be in the equation, such as 'flow*head'")
    add("--extra-terms", **terms, help="more terms to consider")
    add(
        "--transform",
        metavar="NAME",
        help="of the target: auto (default), identity, log, inverse, square, inverse_square",
    )
    add("--penalty", type=float, metavar="X", help="the ridge penalty (default: to suit the evidence)")
    add("--loss", metavar="NAME", help="the noise: auto (default), squared, relative, robust, logistic, poisson")
    add("--no-intercept", dest="intercept", action="store_const", const=False, help="allow no constant term")
    add("--monotone", **_pair(_direction, "COLUMN=up|down"), help="the prediction never falls, or never rises, with it")
    add("--domain", **_pair(_span, "COLUMN=LOW:HIGH"), help="a range beyond the data on which the equation must hold")

    add_guiding_options(parser)

    add = parser.add_argument_group("a form of your own", "With --form, only its constants are fitted.").add_argument
    add("--form", metavar="FORMULA", help="such as '{Vmax}*conc/({K} + conc)', or a name from termwise curves")
    add("--sigma", metavar="COLUMN|X", help="the standard deviation of each row's noise")
    add("--trials", metavar="COLUMN|N", help="how many trials the target counts the successes of")
    add("--x-sigma", **_pair(str, "COLUMN=ERRORS"), help="the standard deviations of a column: a column, or a number")
    add("--bounds", **_pair(_span, "NAME=LOW:HIGH"), help="limits on constants; an end may be left open, as in K=0:")
    add("--start", **_pair(float, "NAME=X"), help="starting values of constants (default: found)")

    add_inference_options(parser, _pair, _span)

    add = parser.add_argument_group("running").add_argument
    add("--cv", "--folds", type=int, metavar="N", help="the number of cross-validation folds")
    add("--n-jobs", "--jobs", type=int, metavar="N", help="threads (default: every core); the result is the same")
    add("--effort", type=float, metavar="N", help="search about N times as long for a law (default: 1)")
    add("--random-state", "--seed", type=int, metavar="N", help="the seed for folds and samples (default: 0)")
    add("--time-limit", type=float, metavar="SECONDS", help="then stop, with the best equation so far")


def _predict_options(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s MODEL.json DATA [--output FILE] [options]"
    parser.add_argument("model", metavar="MODEL.json", help=_MODEL_HELP)
    parser.add_argument("data", metavar="DATA", help=_DATA_HELP)
    parser.add_argument("-o", "--output", metavar="FILE", help="a CSV or TSV file to write (default: standard output)")
    add_interval_options(parser)


def _export_options(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s MODEL.json [--format FORMAT] [options]"
    parser.add_argument("model", metavar="MODEL.json", help=_MODEL_HELP)
    parser.add_argument("-f", "--format", type=str.lower, choices=FORMATS, default="text", help="default: text")
    parser.add_argument("--data", metavar="DATA", help="for excel: refer to this table's columns, in row 2")


def _dynamics_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("data", metavar="DATA", help=_DATA_HELP)
    dynamics.add_options(parser, _pair)


def _reading_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("reading DATA", "All are detected unless given.").add_argument
    add("--separator", type=_separator, metavar="CHAR", help="between cells: a character, tab or space")
    add("--decimal", choices=("point", "comma"), help="the decimal mark")
    add("--encoding", metavar="NAME", help="of the text, such as cp1251 or shift_jis")
    add("--header-row", type=int, metavar="N", help="the row of column names, from 1; 0 if there is none")
    add("--sheet", metavar="NAME", help="of a workbook (default: the fullest visible one)")
