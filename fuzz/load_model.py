"""Fuzz model loading: any file gives a ValueError, or an equation that renders, predicts and saves unchanged.

mkdir corpus && python fuzz/load_model.py -max_total_time=600 -dict=fuzz/tokens.dict corpus tests/data
"""

import sys
import tempfile
import warnings
from contextlib import suppress
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["termwise"]):
    from termwise.equations.equation import Equation


def check(path: Path, data: bytes) -> None:
    path.write_bytes(data)
    try:
        equation = Equation.load(path)
    except ValueError:
        return
    assert Equation.from_dict(equation.to_dict()) == equation
    for render in (equation.__str__, equation.to_latex, equation.to_mathml, equation.to_python):
        render().encode()
    for export in (equation.to_c, equation.to_sql, equation.to_excel):
        with suppress(ValueError):  # These have limits of their own.
            export()
    assert equation.predict({name: [-1.0, 0.0, 2.0] for name in ("a", *equation.features)}).shape == (3,)


if __name__ == "__main__":
    warnings.simplefilter("ignore", UserWarning)
    with tempfile.TemporaryDirectory() as folder:
        atheris.Setup(sys.argv, lambda data: check(Path(folder, "model.json"), data))
        atheris.Fuzz()
