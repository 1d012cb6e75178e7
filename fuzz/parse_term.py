"""Fuzz the parser: any text gives a ValueError, or a term that prints back to itself and simplifies.

python fuzz/parse_term.py -max_total_time=600 -dict=fuzz/tokens.dict
"""

import sys

import atheris
import numpy as np

with atheris.instrument_imports(include=["termwise"]):
    from termwise.terms.constants import bind
    from termwise.terms.parsing import parse_term
    from termwise.terms.simplify import simplify
    from termwise.terms.tree import nodes

ROWS = np.array([-2.0, 0.0, 0.5, 3.0, np.nan])


def check(data: bytes) -> None:
    try:
        term = parse_term(data.decode(errors="surrogateescape"))
    except ValueError:
        return
    for form in (term, simplify(term)):
        try:
            assert parse_term(str(form)) == form
        except ValueError as error:  # The canonical spelling can be longer or deeper than the text was.
            assert "the limit is" in str(error) or "levels deep" in str(error)
        names = [node.value.name for node in nodes(form) if node.op == "free"]
        try:
            bound = bind(form, dict.fromkeys(names, 0.5))
        except ValueError:  # It folds to an undefined constant.
            continue
        assert not np.isinf(bound.evaluate(dict.fromkeys(form.features, ROWS))).any()


if __name__ == "__main__":
    atheris.Setup(sys.argv, check)
    atheris.Fuzz()
