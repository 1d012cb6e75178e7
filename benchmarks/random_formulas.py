"""A seeded generator of random nested formulas."""

import numpy as np
from law_cases import draw_finite, evaluate

UNARY = ["sin({})", "cos({})", "exp({})", "log({})", "sqrt({})", "tanh({})", "({})**2", "({})**3", "1/({})"]
BINARY = ["({} + {})", "({} - {})", "({}*{})", "({}*{})", "({}/{})"]
RANGES = [(1, 5), (0.2, 3), (-3, 3)]


def random_tree(rng, operators, names):
    """An expression with so many operators, in which about a quarter of the parts have a constant factor or shift."""
    if operators == 0:
        text = str(rng.choice(names))
    elif rng.random() < 0.35:
        text = str(rng.choice(UNARY)).format(random_tree(rng, operators - 1, names))
    else:
        left = int(rng.integers(operators))
        parts = random_tree(rng, left, names), random_tree(rng, operators - 1 - left, names)
        text = str(rng.choice(BINARY)).format(*parts)
    constant = round(rng.uniform(0.3, 3), 2)
    return str(rng.choice([text, f"({constant}*{text})", f"({text} + {constant})"], p=[0.75, 0.15, 0.1]))


def random_formula(seed):
    """A formula of 3 to 8 operators in 1 to 4 variables that is mostly defined and moderate in size, and its ranges."""
    rng = np.random.default_rng(seed)
    while True:
        names = [f"x{j + 1}" for j in range(rng.integers(1, 5))]
        ranges = dict.fromkeys(names, RANGES[rng.integers(len(RANGES))])
        formula = random_tree(rng, int(rng.integers(3, 9)), names)
        values = evaluate(formula, {name: rng.uniform(*span, 500) for name, span in ranges.items()})
        if np.isfinite(values).mean() > 0.5:
            values = draw_finite(formula, ranges, 500, rng)[1]
            if np.abs(values).max() < 1e6 and values.std() > 1e-3 * np.abs(values).mean():
                return formula, ranges
