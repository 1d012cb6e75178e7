"""A fit as HTML: a fragment for notebooks, and a self-contained page with plots."""

from __future__ import annotations

import base64
import io
import os
import warnings
from collections.abc import Callable, Iterable
from functools import partial
from html import escape
from typing import TYPE_CHECKING

from .. import __version__
from ..discovery.base import Result
from ..discovery.forms.result import FormResult
from ..discovery.result import FitResult
from ..equations.equation import Equation
from ..support.extras import require
from ..support.files import write_atomically
from ..terms.rendering import printable
from . import plots
from .tables import (
    Section,
    constants_section,
    curve_section,
    guided_sections,
    left_out,
    outliers_section,
    ratios_section,
    rivals_section,
    sections,
    terms_section,
)
from .verdict import shorter_equation, statement, verdict

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MOST_RATIOS = 100
_FRAGMENT_STYLE = """
.termwise .equation { font-size: 1.25em; line-height: 2.6; overflow-x: auto; padding: .4em 0 }
.termwise .equation math { margin: .25em 0 }
.termwise p { margin: .25em 0 }
.termwise table { border-collapse: collapse; margin: .3em 0 1em; font-variant-numeric: tabular-nums }
.termwise th, .termwise td { padding: .2em .8em; text-align: right; vertical-align: top; white-space: nowrap;
  border-bottom: 1px solid #8884 }
.termwise th:last-child, .termwise td:last-child { text-align: left; white-space: normal; overflow-wrap: anywhere }
.termwise h2 { font-size: 1.05em; margin: 1.6em 0 .4em }
.termwise h2 small { font-weight: normal }
.termwise .chosen { font-weight: bold; background: #d1622b22 }
"""
_PAGE_STYLE = """
body { font: 15px/1.5 system-ui, sans-serif; color: #1d232b; background: white; max-width: 66em; margin: 2em auto;
  padding: 0 1em }
h1 { font-size: 1.5em; overflow-wrap: anywhere }
pre { white-space: pre-wrap; overflow-wrap: anywhere; background: #f3f5f7; padding: .7em 1em; font-size: .87em }
img { max-width: 100% }
.plots { display: grid; grid-template-columns: repeat(auto-fill, minmax(17em, 1fr)); gap: .5em; margin: 1.5em 0 }
.fit { margin: 1.5em 0 }
summary { cursor: pointer }
footer { color: #667; margin-top: 2em; font-size: .87em }
"""
# Keeps a notebook's MathJax from reading dollar signs in column names as mathematics.
_CLASSES = "termwise tex2jax_ignore mathjax_ignore"


def summary_html(result: Result) -> str:
    """The typeset equation, its scores and its tables, as a fragment that needs no script."""
    parts = [_statement(result), _verdict(result), _shorter(result), *map(_table, sections(result))]
    return f'<style>{_FRAGMENT_STYLE}</style><div class="{_CLASSES}">{"".join(parts)}{_left_out(result)}</div>'


def write_report(result: Result, path: str | os.PathLike[str]) -> None:
    """Write one HTML file with the summary and every plot. It loads nothing from elsewhere and runs no script."""
    parts = [
        _statement(result),
        f"<details><summary>The equation as text</summary><pre>{escape(str(result.equation))}</pre></details>",
        _verdict(result),
        f'<div class="fit">{_images(result, ["fit"])}</div>',
        _shorter(result),
        _table(rivals_section(result)),
        *map(_table, guided_sections(result)),
        _table(constants_section(result)),
        _ratios(result),
        _table(outliers_section(result)),
        _left_out(result),
        f'<div class="plots">{_images(result, plots.validation_kinds(result))}</div>',
        *(_search(result) if isinstance(result, FitResult) else []),
    ]
    write_atomically(path, html_page(f"An equation for {printable(result.equation.name)}", parts))


def html_page(title: str, parts: Iterable[str]) -> str:
    """A whole page. The title is plain text, and the parts are HTML."""
    head = [
        "<!DOCTYPE html>",
        '<html lang="en"><head><meta charset="utf-8">',
        '<meta name="viewport" content="width=device-width, initial-scale=1">',
        f"<title>{escape(title)}</title><style>{_PAGE_STYLE}{_FRAGMENT_STYLE}</style></head>",
        f'<body class="termwise"><h1>{escape(title)}</h1>',
    ]
    return "\n".join([*head, *parts, f"<footer>termwise {__version__}</footer></body></html>\n"])


def _ratios(result: Result) -> str:
    """The table of an equation in which columns act as factors, unless it would be very long."""
    equation = result.equation
    acts_by_factors = result.loss in ("logistic", "poisson") or equation.transform == "log"
    n_levels = sum(len(levels) for name, levels in result.sample.levels.items() if name in equation.features)
    return _table(ratios_section(result.ratios())) if acts_by_factors and n_levels <= _MOST_RATIOS else ""


def _search(result: FitResult) -> list[str]:
    return [
        _table(terms_section(result)),
        _images(result, plots.BAR_KINDS),
        _table(curve_section(result)),
        "<details><summary>The equation of each length</summary>",
        *(f"<pre>{size}: {escape(str(equation))}</pre>" for size, equation in sorted(result.equations.items())),
        "</details>",
    ]


def _statement(result: Result) -> str:
    form = f"<pre>{escape(statement(result))}</pre>" if isinstance(result, FormResult) else ""
    return _equation(result.rounded_equation) + form


def _equation(equation: Equation) -> str:
    return f'<div class="equation">{equation.to_mathml()}</div>'


def _shorter(result: Result) -> str:
    shorter = shorter_equation(result)
    return f"<h2>{escape(shorter.title)}</h2>{_equation(shorter.equation)}" if shorter else ""


def _verdict(result: Result) -> str:
    return _elements("p", verdict(result))


def _left_out(result: Result) -> str:
    lines = left_out(result)
    return f"<h2>Left out</h2><ul>{_elements('li', lines)}</ul>" if lines else ""


def _elements(tag: str, texts: Iterable[str]) -> str:
    return "".join(f"<{tag}>{escape(text)}</{tag}>" for text in texts)


def _table(section: Section) -> str:
    if not section.rows:
        return ""
    rows = [
        ('<tr class="chosen">' if index == section.marked else "<tr>") + _elements("td", row) + "</tr>"
        for index, row in enumerate(section.rows)
    ]
    heading, bracket, caption = section.title.partition(" (")
    title = f"<h2>{escape(heading)}{f' <small>({escape(caption)}</small>' if bracket else ''}</h2>"
    return f"{title}<table><tr>{_elements('th', section.header)}</tr>{''.join(rows)}</table>"


def _images(result: Result, kinds: Iterable[str]) -> str:
    return "".join(html_image(plots.TITLES[kind], partial(plots.draw, result, kind)) for kind in kinds)


def html_image(title: str, draw: Callable[[Callable[..., Figure]], Figure]) -> str:
    """An <img> that holds the figure which `draw` makes with the constructor that it is given."""
    output = io.BytesIO()
    # The text stays text, so the browser's fonts supply whatever characters Matplotlib's lack.
    settings = {"svg.fonttype": "none", "svg.hashsalt": "termwise"}
    with require("matplotlib", "plot").rc_context(settings), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        figure = draw(require("matplotlib.figure", "plot").Figure)
        figure.savefig(output, format="svg", dpi=160, metadata={"Date": None})
    return f'<img alt="{escape(title)}" src="data:image/svg+xml;base64,{base64.b64encode(output.getvalue()).decode()}">'
