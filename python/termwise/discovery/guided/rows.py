"""The rows and columns of a guided search."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ...support.arrays import Mask
from ...tables.columns import list_names
from ...tables.dataset import MIN_ROWS, Dataset
from ...tables.features import too_gappy
from ...terms import tree
from ...terms.constants import free_constants
from ...terms.values import defined_values
from ..given import require_feature
from .template import Template, open_template


def guided_rows(
    rows: Dataset, template: Template | None, by: str | None, is_probability: bool
) -> tuple[Dataset, Template]:
    """The complete rows, with only the columns that the search reads, and the template if there was none."""
    levels = set()
    if by is not None:
        require_feature(rows, by, "by")
        levels.add(by)
    reasons: dict[str, str] = {}
    if template is None:
        assert by is not None
        reasons = _unusable(rows, by)
        columns = {name: None for name in sorted(rows.columns) if name != by and name not in reasons}
        if not columns:
            why = "".join(f"; {name!r} is {reason}" for name, reason in list(reasons.items())[:8])
            raise ValueError(f"by={by!r} finds a form in columns that change within a level, and there is none{why}")
        template = open_template(columns, is_probability)
    for name in sorted(template.columns):
        require_feature(rows, name, "the template")
    rows = _complete(rows.with_features(template.columns | levels))
    _require_defined(template, rows)
    return replace(rows, left_out_columns={**rows.left_out_columns, **reasons}), template


def _gaps(rows: Dataset) -> dict[str, Mask]:
    masks = {name: np.isnan(cells) for name, cells in {**rows.numeric, **rows.dates}.items()}
    masks |= {name: codes < 0 for name, codes in rows.codes.items()}
    return {name: mask for name, mask in masks.items() if mask.any()}


def _unusable(rows: Dataset, by: str) -> dict[str, str]:
    """The columns that say no more than the level does, and those that would cost too many rows."""
    gaps, reasons = _gaps(rows), {}
    for name, cells in {**rows.numeric, **rows.dates, **rows.codes}.items():
        known = np.flatnonzero((rows.codes[by] >= 0) & ~gaps.get(name, np.zeros(len(cells), bool)))
        _, firsts, codes = np.unique(rows.codes[by][known], return_index=True, return_inverse=True)
        if name != by and np.array_equal(cells[known], cells[known][firsts][codes]):
            reasons[name] = f"constant within each level of {by!r}"
    gaps = {name: mask for name, mask in gaps.items() if name != by and name not in reasons}
    return reasons | too_gappy(gaps, len(rows.columns) - 1 - len(reasons), np.ones(len(rows.target), bool))


def _complete(rows: Dataset) -> Dataset:
    gaps = _gaps(rows)
    if not gaps:
        return rows
    kept, reason = (
        np.flatnonzero(~np.logical_or.reduce(list(gaps.values()))),
        f"a missing value in {list_names(sorted(gaps))}",
    )
    if len(kept) < MIN_ROWS:
        raise ValueError(f"too few rows: a fit needs at least {MIN_ROWS}, and all but {len(kept)} have {reason}")
    return replace(rows.take(kept), left_out_rows={**rows.left_out_rows, reason: len(rows.target) - len(kept)})


def _require_defined(template: Template, rows: Dataset) -> None:
    """Of each piece of the template that has nothing to find."""
    labels = {unknown.label for unknown in template.unknowns}
    pieces = [node for node in tree.nodes(template.term) if node.features and not node.features & labels]
    pieces += [argument for unknown in template.unknowns for argument in unknown.arguments if argument.op != "column"]
    fixed = sorted({piece for piece in pieces if not free_constants([piece])}, key=lambda piece: (piece.size, piece))
    for name in sorted(
        {node.value for piece in fixed for node in tree.nodes(piece) if node.op == "column"} - rows.numeric.keys()
    ):
        raise ValueError(
            f"the template reads {name!r} as a number, but it holds {'dates' if name in rows.dates else 'labels'}"
        )
    defined_values([piece for piece in fixed if piece.args], rows.columns, len(rows.target))
