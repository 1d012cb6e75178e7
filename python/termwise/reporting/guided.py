"""What the summary of a guided search adds to that of a given form."""

from __future__ import annotations

from typing import Any

from ..discovery.base import Result
from ..discovery.forms.given import label_of
from ..discovery.guided.result import GuidedResult
from ..tables.columns import list_names
from ..terms.rendering import TEXT, level_text, printable
from .wording import count, format_error, format_estimate, format_size

Cells = tuple[str, ...]
Table = tuple[str, Cells, list[Cells]]
"""A title, a header and rows."""

_MOST_LEVELS = 24


def guided_sentences(result: Result) -> list[str]:
    """Which constants differ by level, and how the search ended."""
    if not isinstance(result, GuidedResult):
        return []
    lines = []
    if result.by is not None and result.spreads:
        levels, names = count(len(result.sample.levels[result.by]), "level"), list_names(list(result.spreads))
        lines.append(
            f"{names} {'differs' if len(result.spreads) == 1 else 'differ'} between the {levels} of "
            f"{TEXT.column(result.by)}. Each level's values are shrunk toward the typical ones, which a new level gets."
        )
    elif result.by is not None:
        lines.append(f"No constant needs to differ between the levels of {TEXT.column(result.by)}.")
    if result.is_exact:
        lines.append("This is an exact law: it leaves only rounding.")
    elif result.is_law:
        lines.append("This looks like a law: it leaves only noise, and no other form that was tried is a likely rival.")
    elif len(result.rivals) > 1:
        chance = result.rivals[0].probability
        lines.append(f"Other forms fit about as well and differ beyond the data; this one is {chance:.0%} likely.")
    lines.append("The errors take the form as given.")
    if result.stopped_early:
        lines.append("The search stopped at the time limit; a longer one may find a better equation.")
    return lines


def tabulated_labels(result: Result) -> set[str]:
    """The constants that stand in the table of levels, and so in no other."""
    if not isinstance(result, GuidedResult) or not result.spreads:
        return set()
    return {label_of(name, level) for name in result.spreads for level in result.sample.levels[str(result.by)]}


def guided_tables(result: Result) -> list[Table]:
    """The parts of a template, and the constants of each level."""
    if not isinstance(result, GuidedResult):
        return []
    parts: list[Cells] = [(printable(label), str(form)) for label, form in result.part_forms.items()]
    return [(f"Parts of {printable(result.template or '')}", ("part", "form"), parts), _levels(result)]


def guided_dict(result: Result) -> dict[str, Any]:
    """The further keys of the result's JSON."""
    if not isinstance(result, GuidedResult):
        return {}
    return {
        "by": result.by,
        "template": result.template,
        "parts": {label: str(term) for label, term in result.parts.items()},
        "typical": result.typical,
        "spreads": result.spreads,
        "is_law": result.is_law,
        "is_exact": result.is_exact,
        "stopped_early": result.stopped_early,
    }


def _levels(result: GuidedResult) -> Table:
    names, values, errors = list(result.spreads), result.constants, result.standard_errors
    if not names:
        return "", (), []
    levels = result.sample.levels[str(result.by)]
    rows: list[Cells] = [
        (
            *(_cell(values[label], errors[label]) for label in (label_of(name, level) for name in names)),
            level_text(level),
        )
        for level in levels[:_MOST_LEVELS]
    ]
    if others := len(levels) - len(rows):
        rows.append((*["..."] * len(names), f"and {others:,} more"))
    rows.append((*(_cell(result.typical[name], result.typical_errors[name]) for name in names), "(typical)"))
    rows.append((*(format_size(result.spreads[name]) for name in names), "(standard deviation between levels)"))
    return "Constants by level", (*map(printable, names), TEXT.column(str(result.by))), rows


def _cell(value: float, error: float) -> str:
    return f"{format_estimate(value, error)} ± {format_error(error)}"
