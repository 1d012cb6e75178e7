"""Generated problems for the guided searches. Each list has a half for development, and a half to report on."""

from __future__ import annotations

import numpy as np

import termwise as tw
from termwise.terms.constants import bind

# A curve, the range of x (a third entry spaces it by ratios), and each constant's typical value. The first two or three
# constants vary by level.
CURVES = {
    "development": {
        "michaelis_menten": ("{V}*x/({K} + x)", (0.2, 30, "log"), {"V": 8, "K": 3}),
        "hill": ("{V}*x^{n}/({K}^{n} + x^{n})", (0.3, 30, "log"), {"V": 100, "K": 4, "n": 2.2}),
        "cooling": ("{c} + {a}*exp(-{k}*x)", (0, 30), {"a": 60, "k": 0.15, "c": 20}),
        "logistic": ("{A}/(1 + exp(-{r}*(x - {m})))", (0, 20), {"A": 50, "m": 9, "r": 0.6}),
        "bateman": ("{A}*(exp(-{ke}*x) - exp(-{ka}*x))", (0.2, 24, "log"), {"A": 10, "ka": 1.5, "ke": 0.12}),
        "gaussian": ("{h}*exp(-0.5*((x - {m})/{s})^2)", (0, 10), {"h": 4, "m": 5, "s": 1.6}),
        "allometry": ("{a}*x^{b}", (1, 50), {"a": 3, "b": 0.7}),
        "ricker": ("{a}*x*exp(-{b}*x)", (0.5, 20), {"a": 3, "b": 0.25}),
        "sine": ("{a}*sin({w}*x + {p}) + {c}", (0, 9), {"a": 3, "w": 1.0, "p": 0.6, "c": 5}),
        "binding": ("{B}*x/({K} + x) + {s}*x", (0.2, 40, "log"), {"B": 10, "s": 0.2, "K": 1.5}),
        "drag": ("{a}*x + {b}*x^2", (0.5, 10), {"a": 3, "b": 0.5}),
        "tanh": ("{P}*tanh({a}*x)", (0.2, 10), {"P": 12, "a": 0.35}),
        "van_deemter": ("{A} + {B}/x + {C}*x", (0.3, 10, "log"), {"B": 2, "C": 0.5, "A": 1.5}),
        "holling_iii": ("{a}*x^2/({h}^2 + x^2)", (0.5, 15), {"a": 20, "h": 4}),
        "morse": ("{D}*(1 - exp(-{a}*(x - {r})))^2", (1.2, 6), {"D": 5, "a": 1.0, "r": 2}),
        "smith": ("{P}*x/sqrt({k} + x^2)", (0.3, 15), {"P": 9, "k": 12}),
        "elovich": ("{a}*log(1 + {b}*x)", (0.2, 30, "log"), {"a": 4, "b": 1.3}),
        "maxwell": ("{a}*x^2*exp(-{b}*x^2)", (0.2, 4), {"a": 5, "b": 0.5}),
        "hall_petch": ("{s} + {k}/sqrt(x)", (0.5, 50, "log"), {"s": 20, "k": 60}),
        "planck": ("{a}*x^3/(exp({b}*x) - 1)", (0.4, 10), {"a": 4, "b": 1.1}),
        "diode": ("{I}*(exp({b}*x) - 1)", (0.2, 4), {"I": 2, "b": 0.6}),
        "low_pass": ("{G}/sqrt(1 + (x/{f})^2)", (0.3, 50, "log"), {"G": 10, "f": 4}),
        "makeham": ("{a} + {b}*exp({c}*x)", (0, 5), {"a": 8, "b": 1.5, "c": 0.6}),
        "lennard_jones": ("{A}/x^12 - {B}/x^6", (0.98, 1.8), {"A": 4, "B": 4}),
        "ratkowsky": ("{b}*(x - {T})^2", (6, 30), {"b": 0.02, "T": 4}),
        "hyperbola": ("{c} + {a}/(x + {b})", (0, 12), {"a": 20, "b": 1.5, "c": 3}),
        "half_normal": ("{a}*exp(-{b}*x^2)", (0, 4), {"a": 7, "b": 0.3}),
    },
    "report": {
        "first_order": ("{A}*exp(-{k}*x)", (0, 12), {"A": 40, "k": 0.3}),
        "charging": ("{V}*(1 - exp(-x/{tau}))", (0.3, 12), {"V": 5, "tau": 3}),
        "gompertz": ("{A}*exp(-{b}*exp(-{k}*x))", (0, 20), {"A": 30, "k": 0.3, "b": 5}),
        "von_bertalanffy": ("{L}*(1 - exp(-{k}*(x + {t})))", (0, 12), {"L": 80, "k": 0.3, "t": 0.8}),
        "biexponential": ("{A}*exp(-{a}*x) + {B}*exp(-{b}*x)", (0.1, 20, "log"), {"A": 10, "B": 4, "a": 2, "b": 0.12}),
        "haldane": ("{V}*x/({K} + x + x^2/{I})", (0.2, 80, "log"), {"V": 10, "K": 2, "I": 15}),
        "lorentzian": ("{h}/(1 + ((x - {m})/{g})^2)", (0, 10), {"h": 6, "m": 5, "g": 1.3}),
        "weibull": ("{A}*(1 - exp(-(x/{s})^{k}))", (0.5, 12), {"A": 100, "s": 5, "k": 2.3}),
        "dose_response": ("{b} + {t}/(1 + (x/{E})^{n})", (0.05, 100, "log"), {"t": 80, "E": 2, "b": 15, "n": 1.4}),
        "second_order": ("{A}/(1 + {k}*x)", (0, 15), {"A": 2, "k": 0.6}),
        "arrhenius": ("{A}*exp(-{E}/x)", (1, 6), {"A": 50, "E": 5}),
        "growth": ("{N}*exp({r}*x)", (0, 8), {"N": 3, "r": 0.3}),
        "tafel": ("{a} + {b}*log(x)", (0.1, 100, "log"), {"a": 6, "b": 1.5}),
        "projectile": ("{h} + {v}*x - {g}*x^2", (0, 4), {"h": 10, "v": 20, "g": 4.9}),
        "stretched": ("{A}*exp(-(x/{t})^{b})", (0.02, 30, "log"), {"A": 9, "t": 3, "b": 0.55}),
        "lognormal": ("{h}*exp(-0.5*(log(x/{m})/{s})^2)", (0.5, 30, "log"), {"h": 7, "m": 4, "s": 0.7}),
        "boltzmann": ("{b} + {a}/(1 + exp(({m} - x)/{w}))", (0, 20), {"a": 40, "m": 10, "b": 12, "w": 1.7}),
        "line": ("{a} + {b}*x", (0, 10), {"a": 5, "b": 2}),
        "broken_stick": ("{a} + {b}*min(x, {k})", (0, 10), {"b": 3, "k": 5.3, "a": 4}),
        "damped": ("{A}*exp(-{k}*x)*cos({w}*x)", (0, 6), {"A": 5, "k": 0.3, "w": 1.7}),
        "philip": ("{S}*sqrt(x) + {A}*x", (0.1, 20, "log"), {"S": 4, "A": 0.8}),
        "horton": ("{f} + ({g} - {f})*exp(-{k}*x)", (0, 5), {"f": 10, "g": 70, "k": 1.1}),
        "wood": ("{a}*x^{b}*exp(-{c}*x)", (0.3, 40, "log"), {"a": 15, "c": 0.07, "b": 0.45}),
        "herschel_bulkley": ("{t} + {K}*x^{n}", (0.1, 100, "log"), {"t": 8, "K": 3, "n": 0.55}),
        "chapman_richards": ("{A}*(1 - exp(-{k}*x))^{p}", (1, 40), {"A": 30, "k": 0.12, "p": 2.6}),
        "inverse_square": ("{b} + {a}/x^2", (1, 6), {"a": 50, "b": 6}),
        "critical_damping": ("({a} + {b}*x)*exp(-{k}*x)", (0, 8), {"a": 2, "b": 6, "k": 0.8}),
        "beverton_holt": ("{a}*x/(1 + {b}*x)", (1, 100), {"a": 2, "b": 0.05}),
        "langmuir_hinshelwood": ("{k}*x/(1 + {K}*x)^2", (0.1, 20, "log"), {"k": 8, "K": 0.6}),
        "cauchy": ("{A} + {B}*x^3", (0.5, 4), {"A": 10, "B": 0.8}),
    },
}

# A curved part, and the range of its column.
PARTS = {
    "development": [
        ("x/(1.5 + x)", 0.1, 10),
        ("exp(-0.5*((x - 7)/1.1)^2)", 4.5, 9.5),
        ("(x - 4)^2", 8, 35),
        ("exp(-0.4*x)", 0, 5),
        ("1 + 0.6*sin(1.3*x)", 0, 6),
        ("x^0.7", 0.5, 8),
        ("1 - exp(-0.8*x)", 0.2, 5),
        ("log(1 + 2*x)", 0.2, 8),
    ],
    "report": [
        ("x/(0.8 + x + x^2/9)", 0.1, 20),
        ("(x - 4.2)*(9.6 - x)", 4.6, 9.2),
        ("exp(-900/x)", 250, 600),
        ("1/(1 + exp(-1.4*(x - 3)))", 0, 7),
        ("x*exp(-0.6*x)", 0.2, 7),
        ("1/(1 + 0.7*x)", 0, 8),
        ("tanh(0.5*x)", 0.3, 6),
        ("1/(1 + (x - 2.5)^2)", 0, 5),
        ("x^2/(6 + x^2)", 0.5, 8),
        ("sqrt(x - 0.9)", 1, 5),
        ("2 + cos(2.1*x)", 0, 4),
        ("0.5 + exp(-1.2*x)", 0, 4),
    ],
}


def curve_table(case: tuple, seed: int, levels: int = 10, rows: int = 10, noise: float = 0.02) -> tuple[dict, dict]:
    """Rows of a curve, and the constants of each level. Even seeds have noise of one size, and odd ones relative."""
    form, (low, high, *is_log), typical = case
    random = np.random.default_rng(seed)
    x = np.tile((np.geomspace if is_log else np.linspace)(low, high, rows), levels)
    codes = np.repeat(np.arange(levels), rows)
    varying = list(typical)[:3]
    constants = {name: value * random.lognormal(0, 0.2 * (name in varying), levels) for name, value in typical.items()}
    term = bind(tw.parse_term(form), {name: tw.parse_term(f"_{name}") for name in typical})
    y = term.evaluate({"x": x, **{f"_{name}": values[codes] for name, values in constants.items()}})
    y = y + noise * random.normal(size=len(y)) * (np.abs(y) if seed % 2 else y.std())
    return {"x": x, "level": np.array([f"L{code:04}" for code in codes]), "y": y}, constants


def product_problem(family: str, seed: int) -> tuple[tw.Term, dict[str, tuple[float, float]]]:
    """A product of three or four parts, and the range of each column."""
    random = np.random.default_rng(seed)
    chosen = [PARTS[family][index] for index in random.permutation(len(PARTS[family]))[: 3 + seed % 2]]
    texts = [
        "(" + text.replace("exp", "E").replace("x", name).replace("E", "exp") + ")"
        for (text, *_), name in zip(chosen, "abcd")
    ]
    return tw.parse_term("2.5*" + "*".join(texts)), {name: (low, high) for (_, low, high), name in zip(chosen, "abcd")}
