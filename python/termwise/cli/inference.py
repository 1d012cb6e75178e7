"""The options that ask more of a fit than its equation, and those of `termwise predict` that add intervals."""

from __future__ import annotations

import argparse
import dataclasses
import math
from collections.abc import Callable
from inspect import signature
from typing import TYPE_CHECKING, Any, NamedTuple

import termwise

if TYPE_CHECKING:
    from ..discovery.base import Result
    from ..discovery.forms.derived import Estimate
    from ..discovery.saved import Bounds, SavedResult
    from ..tables.reading.table import TableFile

_NEEDS = {
    **dict.fromkeys(("solve_for", "at", "replicates", "reading_sigma", "within"), "invert"),
    "per": "ratios",
}


class Answer(NamedTuple):
    """One block of the output, and the same under a key of the JSON."""

    key: str
    text: str
    data: Any


def add_inference_options(
    parser: argparse.ArgumentParser, pair: Callable[..., Any], span: Callable[[str], Any]
) -> None:
    """`pair` makes the settings of a NAME=VALUE option, and `span` reads LOW:HIGH."""
    add = parser.add_argument_group("from the constants to the answer").add_argument
    many: dict[str, Any] = {"nargs": "+", "action": "extend"}
    add("--derive", **many, metavar="FORMULA", help="estimate a formula of the constants, such as 'log(2)/{rate}'")
    add("--invert", **many, type=float, metavar="READING", help="find the column's value behind each new reading")
    add("--solve-for", metavar="COLUMN", help="that column, if there is a choice")
    add("--at", **pair(str, "COLUMN=VALUE"), help="the values of the other columns")
    add("--replicates", type=int, metavar="N", help="how many readings each one is the mean of (default: 1)")
    add("--reading-sigma", type=float, metavar="X", help="the noise of one reading (default: that of the rows)")
    add("--within", type=span, metavar="LOW:HIGH", help="where to look, if a reading has several solutions")
    add(
        "--ratios",
        **pair(str, "COLUMN=BASE") | {"nargs": "*"},
        help="odds ratios or relativities, with any base levels",
    )
    add("--per", **pair(float, "COLUMN=STEP"), help="the step of a column of numbers in those (default: 1)")
    add("--compare", metavar="FORMULA", help="fit this form too, and compare the two")
    add("--level", type=_level, default=0.95, metavar="P", help="of the intervals of these options (default: 0.95)")
    add("--method", choices=("profile", "wald"), default="profile", help="of the intervals of --derive")


def add_interval_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--interval", type=_level, metavar="P", help="add bounds that hold a new row's target with this probability")
    add("--band", type=_level, metavar="P", help="add bounds that hold the true curve with this probability")


def _level(text: str) -> float:
    try:
        level = float(text)
    except ValueError:
        level = math.nan
    if not 0 < level < 1:
        raise argparse.ArgumentTypeError(f"expected a probability such as 0.95, not {text!r}")
    return level


def interval_columns(arguments: argparse.Namespace, saved: SavedResult) -> tuple[list[str], list[Bounds]]:
    """The names of the columns that `predict` adds, and for each pair after the first, how to fill it."""
    target = saved.equation.name
    names, intervals = [f"predicted_{target}"], []
    for prefix, level, make in (
        ("", arguments.interval, saved.prediction_interval),
        ("band_", arguments.band, saved.confidence_band),
    ):
        if level is not None:
            names += [f"{prefix}low_{target}", f"{prefix}high_{target}"]
            intervals.append(make(level))
    return names, intervals


class Questions:
    """What the options ask of each result, with their columns under their names in the file."""

    def __init__(self, arguments: argparse.Namespace, file: TableFile) -> None:
        for option, needed in _NEEDS.items():
            if getattr(arguments, option) is not None and getattr(arguments, needed) is None:
                raise ValueError(f"--{option.replace('_', '-')} has no use without --{needed}")
        self._arguments = arguments
        self._at, self._base, self._per = (
            {file.find(name): value for name, value in pairs or ()}
            for pairs in (arguments.at, arguments.ratios, arguments.per)
        )
        self._column = None if arguments.solve_for is None else file.find(arguments.solve_for)

    def answers(self, result: Result, columns: Any, settings: dict[str, Any]) -> list[Answer]:
        """`columns` and `settings` are those of the fit."""
        arguments, found = self._arguments, []
        if arguments.derive:
            derived = [(text, result.derive(text, arguments.level, arguments.method)) for text in arguments.derive]
            found.append(_listed("derived", "Derived quantities", "formula", derived))
        if arguments.invert:
            inverted = [(reading, self._inverted(result, reading)) for reading in arguments.invert]
            found.append(_listed("inverted", f"Solutions for readings of {result.equation.name}", "reading", inverted))
        if arguments.ratios is not None:
            ratios = result.ratios(self._base, arguments.level, per=self._per)
            found.append(Answer("ratios", str(ratios), [_as_json(ratio._asdict()) for ratio in ratios]))
        if arguments.compare is not None:
            shared = signature(termwise.fit_form).parameters.keys() & settings.keys() - {"bounds", "start"}
            own: dict[str, Any] = {name: settings[name] for name in shared} | {"loss": result.loss}
            comparison = termwise.compare(
                result, termwise.fit_form(arguments.compare, columns, result.equation.name, **own)
            )
            found.append(Answer("comparison", str(comparison), comparison.to_dict()))
        return found

    def _inverted(self, result: Result, reading: float) -> Estimate | str:
        """The estimate, or why this reading has none."""
        from ..discovery.forms.inversion import NoSolution

        arguments = self._arguments
        try:
            return result.invert(
                reading,
                self._column,
                arguments.level,
                at=self._at,
                replicates=1 if arguments.replicates is None else arguments.replicates,
                sigma=arguments.reading_sigma,
                within=arguments.within,
            )
        except NoSolution as error:
            return str(error).replace("within=(low, high)", "--within LOW:HIGH")


def _listed(key: str, title: str, subject: str, estimates: list[tuple[Any, Any]]) -> Answer:
    from ..reporting.tables import aligned, estimates_section

    data = [
        {subject: name, **({"problem": own} if isinstance(own, str) else _as_json(dataclasses.asdict(own)))}
        for name, own in estimates
    ]
    return Answer(key, "\n".join(aligned(estimates_section(title, subject, estimates))), data)


def _as_json(fields: dict[str, Any]) -> dict[str, Any]:
    return {name: None if isinstance(own, float) and not math.isfinite(own) else own for name, own in fields.items()}
