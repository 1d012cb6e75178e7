"""Problems with a known law, and the test of whether an equation has recovered it."""

import json
import warnings
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import sympy
from scipy.integrate import solve_ivp

FUNCTIONS = {name: getattr(np, name) for name in ["sqrt", "exp", "log", "sin", "cos", "tan", "abs", "pi"]}
FUNCTIONS |= {name: getattr(np, name) for name in ["sinh", "cosh", "tanh", "arcsin", "arccos", "arctan"]}
FUNCTIONS |= {"ln": np.log, "asin": np.arcsin, "acos": np.arccos, "atan": np.arctan, "Abs": np.abs}
FUNCTIONS |= {"cot": lambda x: 1 / np.tan(x), "min": np.minimum, "max": np.maximum}


@dataclass
class Case:
    formula: str
    table: dict
    target: np.ndarray
    is_recovered: Callable


def evaluate(formula, table):
    with np.errstate(all="ignore"):
        return eval(formula, dict(FUNCTIONS), table) + np.zeros_like(next(iter(table.values())))


def predict(equation, table):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return equation.predict(table)


def parse(formula, names):
    known = {"arcsin": sympy.asin, "arccos": sympy.acos, "arctan": sympy.atan}
    return sympy.sympify(formula, locals=known | {name: sympy.Symbol(name) for name in names})


def nodes(expression):
    return sum(1 for _ in sympy.preorder_traversal(expression))


def draw_column(rng, rows, low, high, scale="uni", sign="pos"):
    if scale == "log":
        values = np.sign(low) * np.exp(rng.uniform(*sorted(np.log(np.abs([low, high]))), rows))
    else:
        values = rng.uniform(low, high, rows)
    values = np.round(values) if scale == "int" else values
    return values * rng.choice([-1, 1], rows) if sign == "pos_neg" else values


def draw_finite(formula, ranges, rows, rng):
    """So many rows on which the formula is finite, and its values there."""
    for batch in (2 * rows, 20 * rows, 500 * rows):
        table = {name: draw_column(rng, batch, *span) for name, span in ranges.items()}
        values = evaluate(formula, table)
        kept = np.flatnonzero(np.isfinite(values))[:rows]
        if len(kept) == rows:
            break
    return {name: column[kept] for name, column in table.items()}, values[kept]


def formula_case(formula, ranges, noise, seed):
    """Relative noise. The equation must be right as it stands on fresh rows, and not much longer than the law."""
    rng = np.random.default_rng(seed)
    table, target = draw_finite(formula, ranges, 1000, rng)
    fresh, truth = draw_finite(formula, ranges, 1000, rng)

    def is_recovered(equation):
        with np.errstate(divide="ignore", invalid="ignore"):  # such rows count as missed
            errors = np.abs(predict(equation, fresh) - truth) / (np.abs(truth) + 0.001 * np.median(np.abs(truth)))
        is_close = np.mean(errors < (noise / 2 or 1e-6)) >= 0.95
        return bool(is_close and nodes(equation.to_sympy()) <= 2 * nodes(parse(formula, ranges)) + 2)

    return Case(formula, table, target * (1 + noise * rng.standard_normal(len(target))), is_recovered)


def form_case(formula, ranges, noise, seed):
    """Noise of one size. New weights alone must make the equation exact, with no idle term.

    A range of three is the amount by which a variable exceeds the one named first.
    """
    rng = np.random.default_rng(seed)

    def draw():
        table = {}
        for name, (*below, low, high) in ranges.items():
            table[name] = rng.uniform(low, high, 2000) + sum(table[other] for other in below)
        return table, evaluate(formula, table)

    (table, target), (fresh, truth) = draw(), draw()

    def is_recovered(equation):
        try:
            refitted = equation.refit(fresh, truth, penalty=0)
        except ValueError:
            return False
        error = np.sqrt(np.mean((predict(refitted, fresh) - truth) ** 2))
        weights = np.abs(refitted.standardized_weights)
        return bool(error < 1e-7 * truth.std() and (weights > 1e-6 * weights.max()).all())

    return Case(formula, table, target + rng.normal(0, noise * np.sqrt(np.mean(target**2)), 2000), is_recovered)


def rate_cases(system, seed):
    """One case for each equation of a dynamical system, with slopes from finite differences of two trajectories."""
    names = [f"x{j}" for j in range(len(system["rates"]))]
    rates = [compile(rate, "rate", "eval") for rate in system["rates"]]
    times = np.linspace(0, 10, 1000)

    def slopes(_, state):
        return [eval(rate, FUNCTIONS, dict(zip(names, state))) for rate in rates]

    paths = [solve_ivp(slopes, (0, 10), start, "LSODA", times, rtol=1e-10, atol=1e-12).y for start in system["starts"]]
    table = dict(zip(names, np.hstack(paths)))
    targets = np.hstack([np.gradient(path, times, axis=1, edge_order=2) for path in paths])
    rng = np.random.default_rng(seed)
    fresh = {name: rng.uniform(values.min(), values.max(), 1000) for name, values in table.items()}

    def case(rate, target):
        def is_recovered(equation):
            truth = evaluate(rate, fresh)
            is_close = np.mean((predict(equation, fresh) - truth) ** 2) < 1e-4 * np.mean(truth**2)
            return bool(is_close and nodes(equation.to_sympy()) <= 1.5 * nodes(parse(rate, names).expand()) + 2)

        return Case(rate, table, target, is_recovered)

    return [case(rate, target) for rate, target in zip(system["rates"], targets)]


def curve_case(formula, low, high, seed):
    """60 points with 1% noise. The equation must be short, and stay right for half the range again."""
    rng = np.random.default_rng(seed)
    table, beyond = {"x": np.linspace(low, high, 60)}, {"x": np.linspace(high, high + (high - low) / 2, 30)}
    target, truth = evaluate(formula, table), evaluate(formula, beyond)
    size = np.sqrt(np.mean(target**2))

    def is_recovered(equation):
        error = np.sqrt(np.mean((predict(equation, beyond) - truth) ** 2))
        is_close = error < 0.05 * max(size, np.sqrt(np.mean(truth**2)))
        return bool(is_close and nodes(equation.to_sympy()) <= 2 * nodes(parse(formula, "x")) + 2)

    return Case(formula, table, target + rng.normal(0, 0.01 * size, 60), is_recovered)


def read_suite(path):
    return json.loads(path.read_text())
