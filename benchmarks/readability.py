"""How long the printed equation is, over the real tables.

Run `python benchmarks/readability.py DATA`, where DATA holds tables.csv. It uses only `fit` and `str`, so it also runs
on an earlier release.
"""

import sys
from pathlib import Path

import numpy as np
from real_tables import listing, load

import termwise as tw


def main() -> None:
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
