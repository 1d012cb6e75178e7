"""Which columns of a file hold numbers, and with which decimal mark."""

from __future__ import annotations

from collections.abc import Collection, Sequence

from ..cells import is_missing, read_number, read_numbers


def decimal_marks(
    sample: dict[str, Sequence[str]], needed: Collection[str], stated: str | None, separator: str | None
) -> tuple[dict[str, str], str]:
    """The decimal mark of each numeric column in a sample of a file's rows, and the mark of the file as a whole.

    A column's own cells decide, then the other columns'. If none does, `1.234` has a decimal point except between
    semicolons, and `1,234` is an error; if columns disagree, both are.
    `separator` is None for a workbook, whose numbers are spelled with a point.
    """
    fitting = {name: marks for name, cells in sample.items() if (marks := _fitting_marks(cells, separator is None))}
    if stated is not None:
        return dict.fromkeys(fitting, stated), stated
    found = {marks for marks in fitting.values() if len(marks) == 1}
    for name, marks in fitting.items():
        conflict = len(found) > 1 and (separator is not None or marks != ".")
        if name in needed and (conflict or not found):
            doubtful = ".," if conflict or separator == ";" else ","
            for cell in sample[name]:
                if any(mark in cell for mark in doubtful) and _reads_both_ways(cell):
                    raise ValueError(
                        f"{cell!r} in column {name!r} could have a decimal mark or a thousands separator; "
                        "give --decimal point or --decimal comma"
                    )
    overall = "," if found == {","} else "."
    return {name: marks if len(marks) == 1 else overall for name, marks in fitting.items()}, overall


def _fitting_marks(cells: Sequence[str], from_workbook: bool) -> str:
    """The marks with which most cells are numbers: ".", "," or both. None fits a column that is mostly words."""
    joined = "".join(cells)
    words = dict.fromkeys(".,", len(read_numbers(cells)[1]))
    if "," in joined:
        words[","] = len(read_numbers(cells, ",")[1])
    elif "." in joined:
        pointed = (cell for cell in cells if "." in cell and read_number(cell) is not None)
        words[","] += any(from_workbook or read_number(cell, ",") is None for cell in pointed)
    fewest = min(words.values())
    if fewest and 2 * fewest > sum(not is_missing(cell) for cell in cells):
        return ""
    return "".join(mark for mark, count in words.items() if count == fewest)


def _reads_both_ways(cell: str) -> bool:
    return not is_missing(cell) and None not in (read_number(cell), read_number(cell, ","))
