"""How long the printed equation is, over the real tables.

Run `python benchmarks/readability.py DATA`, where DATA holds tables.csv. That uses only `fit` and `str`, so it also
runs on an earlier release. Add `--as-found` to leave out the rewriting and the rounding.
"""

import sys
from pathlib import Path
from unittest import mock

import numpy as np
from real_tables import listing, load

import termwise as tw


def main() -> None:
    if "--as-found" in sys.argv:
        for step in ("as_written", "rounded"):
            mock.patch(f"termwise.discovery.finishing.{step}", lambda equation, *_: equation).start()
    sizes = []
    for entry in listing(Path(sys.argv[1])).itertuples():
        equation = tw.fit(*load(entry)).equation
        text = str(equation)
        formula = " ".join(text.partition("\n\n")[0].split())
        sizes.append((equation.n_terms, len(formula), len(text)))
    terms, formula, whole = np.median(sizes, axis=0)
    print(f"Medians over {len(sizes)} tables: {terms:g} terms; {formula:g} characters, or {whole:g} with any tables")


if __name__ == "__main__":
    main()
