"""Equation.predict beside the same formula written by hand in NumPy, and on one row beside scikit-learn.

Run `python benchmarks/predict.py`. Each figure is the fastest of several alternating runs, on one thread.
"""

import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from sklearn.linear_model import LinearRegression

from termwise.equations.equation import Equation

ROWS = 1_000_000
NAMES = [f"x{index}" for index in range(5)]

# Each equation, and the same formula by hand.
FORMULAS: dict[str, tuple[Equation, Callable[..., Any]]] = {
    "ratio": (Equation(2, ["x0/x1"], [3]), lambda a, b, c, d, e: 2 + 3 * a / b),
    "linear": (
        Equation(1, NAMES, [2, 3, 4, 5, 6]),
        lambda a, b, c, d, e: 1 + 2 * a + 3 * b + 4 * c + 5 * d + 6 * e,
    ),
    "friedman": (
        Equation(0, ["sin(pi*x0*x1)", "(x2 - 0.5)^2", "x3", "x4"], [10, 20, 10, 5]),
        lambda a, b, c, d, e: 10 * np.sin(np.pi * a * b) + 20 * (c - 0.5) ** 2 + 10 * d + 5 * e,
    ),
    "ten terms": (
        Equation(
            0.5,
            ["log(x0)*x1", "x2/x3", "sqrt(x4)", "max(0, x0 - 3)*x2", "exp(-0.5*x1)"]
            + ["x3^2/x4", "(x0 + x1)/x2", "log(x3)", "x1*x4", "tanh(x2 - 2)"],
            [1.5, -2, 0.3, 4, 2, -0.1, 0.7, 1.1, 0.2, 3],
        ),
        lambda a, b, c, d, e: (
            0.5 + 1.5 * np.log(a) * b - 2 * c / d + 0.3 * np.sqrt(e) + 4 * np.maximum(0, a - 3) * c
            + 2 * np.exp(-0.5 * b) - 0.1 * d**2 / e + 0.7 * (a + b) / c + 1.1 * np.log(d) + 0.2 * b * e
            + 3 * np.tanh(c - 2)
        ),
    ),
}  # fmt: skip


def fastest(ours: Callable[[], Any], theirs: Callable[[], Any], repeats: int) -> tuple[float, float]:
    """The shortest time of each call, in seconds."""
    seconds = np.empty((repeats, 2))
    for repeat in range(repeats):
        for side, call in enumerate((ours, theirs)):
            start = time.perf_counter()
            call()
            seconds[repeat, side] = time.perf_counter() - start
    return seconds[:, 0].min(), seconds[:, 1].min()


def main() -> None:
    rng = np.random.default_rng(0)
    columns = {name: rng.uniform(1, 5, ROWS) for name in NAMES}
    frame = pd.DataFrame(columns)
    matrix = np.ascontiguousarray(frame)
    print("| formula | input | termwise | other | other is | other / termwise |\n|---|---|---|---|---|---|")
    for label, (equation, by_hand) in FORMULAS.items():
        np.testing.assert_allclose(equation.predict(columns), by_hand(*columns.values()), atol=1e-12)
        checking = replace(equation, ranges=dict.fromkeys(NAMES, (1, 5)))
        for kind, model, table, arrays in (
            ("mapping", equation, columns, columns.values()),
            ("mapping, ranges checked", checking, columns, columns.values()),
            ("array", equation, matrix, matrix.T),
        ):
            ours, theirs = fastest(partial(model.predict, table), partial(by_hand, *arrays), 15)
            times = f"{ours * 1e3:.2f} ms | {theirs * 1e3:.2f} ms"
            print(f"| {label} | {ROWS:,} rows, {kind} | {times} | NumPy by hand | {theirs / ours:.2f} |")
        for kind, table in (("array", matrix), ("frame", frame)):
            linear = LinearRegression().fit(table[:100], columns["x0"][:100])
            ours, theirs = fastest(partial(equation.predict, table[:1]), partial(linear.predict, table[:1]), 300)
            times = f"{ours * 1e6:.0f} µs | {theirs * 1e6:.0f} µs"
            print(f"| {label} | one row, {kind} | {times} | LinearRegression | {theirs / ours:.2f} |")


if __name__ == "__main__":
    main()
