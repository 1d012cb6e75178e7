"""The command's options and help."""

from __future__ import annotations

import argparse
import sys
from typing import Any, NoReturn

import termwise

from .terminal import tell

FORMATS = ("text", "latex", "python", "c", "sql", "excel")
_DATA_HELP = "a CSV, TSV, Excel or Parquet file, compressed or not; - for standard input"
_MODEL_HELP = "a model saved by termwise fit --save"
_EXAMPLES = """examples:
  termwise fit pumps.csv --target power --save model.json --report report.html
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


def _unit(text: str) -> tuple[str, str]:
    name, equals, unit = text.rpartition("=")
    if not equals:
        raise argparse.ArgumentTypeError(f"expected COLUMN=UNIT, not {text!r}")
    return name, unit


def _separator(text: str) -> str:
    separator = {"tab": "\t", "\\t": "\t", "space": " "}.get(text.lower(), text)
    if len(separator) != 1 or separator in '"\r\n':
        raise argparse.ArgumentTypeError(f"expected one character, tab or space, not {text!r}")
    return separator


def build_parser() -> argparse.ArgumentParser:
    """The parser of all three commands."""
    parser = _Parser(
        prog="termwise",
        description="Find a short, readable equation for one column of a table.",
        epilog=_EXAMPLES,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action=_Version, nargs=0, help="show the version and the instruction set in use")
    commands = parser.add_subparsers(dest="command", required=True, metavar="{fit,predict,export}")
    for name, purpose, add_options in (
        ("fit", "find an equation, and say how well it predicts", _fit_options),
        ("predict", "add a column of predictions to a table", _predict_options),
        ("export", "print a saved equation in another language", _export_options),
    ):
        command = commands.add_parser(name, help=purpose, description=f"{purpose.capitalize()}.")
        add_options(command)
        _reading_options(command)
    return parser


def _fit_options(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s DATA --target COLUMN [options]"
    parser.add_argument("data", metavar="DATA", help=_DATA_HELP)
    names: dict[str, Any] = {"nargs": "+", "action": "extend", "metavar": "COLUMN"}
    terms: dict[str, Any] = {**names, "metavar": "TERM"}

    add = parser.add_argument_group("columns").add_argument
    add("-t", "--target", required=True, metavar="COLUMN", help="the column to explain")
    add("--ignore", **names, default=[], help="columns to keep out of the equation")
    add("--groups", **names, default=[], help="validate on groups that the fit has not seen; two columns: on both")
    add("--sample-weight", metavar="COLUMN", help="how much each row counts")
    add("--categorical", **names, default=[], help="columns that hold labels, to be taken exactly as spelled")
    add("--units", **{**names, "metavar": "COLUMN=UNIT"}, type=_unit, help="physical units, such as speed=m/s")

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
    add("--penalty", type=float, metavar="X", help="the ridge penalty (default: chosen by cross-validation)")

    add = parser.add_argument_group("running").add_argument
    add("--cv", "--folds", type=int, metavar="N", help="the number of cross-validation folds")
    add("--n-jobs", "--jobs", type=int, metavar="N", help="threads (default: 1); the result does not depend on it")
    add("--random-state", "--seed", type=int, metavar="N", help="the seed for folds and samples (default: 0)")
    add("--time-limit", type=float, metavar="SECONDS", help="then stop, with the best equation so far")


def _predict_options(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s MODEL.json DATA [--output FILE] [options]"
    parser.add_argument("model", metavar="MODEL.json", help=_MODEL_HELP)
    parser.add_argument("data", metavar="DATA", help=_DATA_HELP)
    parser.add_argument("-o", "--output", metavar="FILE", help="a CSV or TSV file to write (default: standard output)")


def _export_options(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s MODEL.json [--format FORMAT] [options]"
    parser.add_argument("model", metavar="MODEL.json", help=_MODEL_HELP)
    parser.add_argument("-f", "--format", type=str.lower, choices=FORMATS, default="text", help="default: text")
    parser.add_argument("--data", metavar="DATA", help="for excel: refer to this table's columns, in row 2")


def _reading_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("reading DATA", "All are detected unless given.").add_argument
    add("--separator", type=_separator, metavar="CHAR", help="between cells: a character, tab or space")
    add("--decimal", choices=("point", "comma"), help="the decimal mark")
    add("--encoding", metavar="NAME", help="of the text, such as cp1251 or shift_jis")
    add("--header-row", type=int, metavar="N", help="the row of column names, from 1; 0 if there is none")
    add("--sheet", metavar="NAME", help="of a workbook (default: the largest)")
