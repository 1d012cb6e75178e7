"""The options of `termwise fit` that guide the search, and the names of the files for several targets."""

from __future__ import annotations

import argparse
import os
import re
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ..tables.reading.table import TableFile


def add_guiding_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("guiding the search").add_argument
    add("--by", metavar="COLUMN", help="find one form for all its levels, and the constants that differ between them")
    add("--template", metavar="FORMULA", help="a form with unknown functions, such as '?(a, b)*exp(-{k}*t) + ?(c)'")
    add(
        "--functions",
        nargs="+",
        action="extend",
        type=_definition,
        metavar="CALL=TERM",
        help="functions of your own, such as 'soft(u) = log(1 + exp(u))'",
    )


def guiding_settings(arguments: argparse.Namespace, file: TableFile) -> dict[str, Any]:
    """The arguments of `fit` for those of these options that were given."""
    given = {
        "by": None if arguments.by is None else file.find(arguments.by),
        "template": arguments.template,
        "functions": None if arguments.functions is None else dict(arguments.functions),
    }
    return {name: value for name, value in given.items() if value is not None}


def path_for(path: str | None, target: str, targets: Sequence[str]) -> str | None:
    """Where one target's output goes: with several targets, model.json becomes model-TARGET.json."""
    if not path or len(targets) == 1:
        return path
    stem, ending = os.path.splitext(path)
    plain = re.sub(r"\W+", "_", target)
    return f"{stem}-{plain}{ending}"


def _definition(text: str) -> tuple[str, str]:
    call, equals, body = text.partition("=")
    if not equals:
        raise argparse.ArgumentTypeError(f"expected a definition such as 'soft(u) = log(1 + exp(u))', not {text!r}")
    return call.strip(), body.strip()
