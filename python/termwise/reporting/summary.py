"""What a fit found, as plain text for a terminal."""

from __future__ import annotations

import textwrap

from ..discovery.base import Result
from .tables import aligned, left_out, sections
from .verdict import shorter_equation, statement, verdict


def summary_text(result: Result) -> str:
    """The equation, how far to trust it, its tables, and what was left out."""
    blocks = [[statement(result)], verdict(result)]
    if shorter := shorter_equation(result):
        blocks.append([shorter.title, textwrap.indent(str(shorter.equation), "  ")])
    blocks += map(aligned, sections(result))
    if lines := left_out(result):
        blocks.append(["Left out", *(f"  {line}" for line in lines)])
    return "\n\n".join("\n".join(block) for block in blocks)
