"""Which columns of a file hold numbers, and with which decimal mark."""

from __future__ import annotations

from collections.abc import Collection, Sequence

from ..cells import is_missing, read_number, read_numbers


def decimal_marks(
    sample: dict[str, Sequence[str]], needed: Collection[str], stated: str | None, separator: str | None
) -> tuple[dict[str, str], str]:
    """The decimal mark of each numeric column in a sample of a file's rows, and the mark of the file as a whole.

    A column's own cells decide, then the other columns'. Where `1,234` could still be either, that is an error.
    """
    marks: dict[str, str | None] = {}
    ambiguous: dict[str, str] = {}
    for name, cells in sample.items():
        joined = "".join(cells)
        if "," not in joined and "." not in joined:
            words = dict.fromkeys(".,", len(read_numbers(cells)[1]))
        elif "," not in joined and separator != ";" and not read_numbers(cells)[1]:
            marks[name] = "."
            continue
        else:
            words = {mark: len(read_numbers(cells, mark)[1]) for mark in ".,"}
        fewest = min(words.values())
        if fewest and 2 * fewest > sum(not is_missing(cell) for cell in cells):
            continue
        marks[name] = None if words["."] == words[","] else min(words, key=words.__getitem__)
        if marks[name] is None and name in needed and ("," in joined or "." in joined):
            differing = (cell for cell in cells if not is_missing(cell) and read_number(cell) != read_number(cell, ","))
            ambiguous[name] = next(differing, "")

    if stated is not None:
        return dict.fromkeys(marks, stated), stated
    found = {mark for mark in marks.values() if mark is not None}
    for name, cell in ambiguous.items():
        if cell and len(found) != 1:
            raise ValueError(
                f"{cell!r} in column {name!r} could have a decimal mark or a thousands separator; "
                "give --decimal point or --decimal comma"
            )
    overall = "," if found == {","} else "."
    return {name: mark or overall for name, mark in marks.items()}, overall
