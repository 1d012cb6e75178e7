"""What a fit found, as plain text for a terminal."""

from __future__ import annotations

import textwrap
from typing import TYPE_CHECKING

from .tables import Section, constants_section, curve_section, left_out, outliers_section, terms_section
from .verdict import headline, shorter_equation, verdict

if TYPE_CHECKING:
    from ..discovery.result import FitResult


def summary_text(result: FitResult) -> str:
    """The equation, how far to trust it, its tables, and what was left out."""
    blocks = [[str(result.equation)], verdict(result)]
    if shorter := shorter_equation(result):
        score = headline(result, result.curve[shorter.n_terms])
        blocks.append([f"Much shorter and nearly as good ({score})", textwrap.indent(str(shorter), "  ")])
    sections = (make(result) for make in (constants_section, outliers_section, terms_section, curve_section))
    blocks += [_aligned(section) for section in sections if section.rows]
    if lines := left_out(result):
        blocks.append(["Left out", *(f"  {line}" for line in lines)])
    return "\n\n".join("\n".join(block) for block in blocks)


def _aligned(section: Section) -> list[str]:
    rows = [section.header, *section.rows]
    widths = [max(map(len, column)) for column in zip(*rows)]
    return [section.title] + ["  ".join(["", *map(str.rjust, row[:-1], widths), row[-1]]).rstrip() for row in rows]
