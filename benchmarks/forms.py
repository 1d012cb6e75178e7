"""Fitting given forms: NIST's nonlinear problems, speed against SciPy, and other curves.

python benchmarks/forms.py DATA [nist] [speed] [length] [curves]
"""

import argparse
import json
import re
import time
import warnings
from pathlib import Path

import numpy as np
from scipy.optimize import curve_fit, least_squares

import termwise as tw

UNITS = [(1, 1), (1e3, 1), (1e-3, 1), (1, 1e6), (1, 1e-6), (60, 1e-3), (1e-9, 1e12), (3.7e6, 0.45)]
# The forms that hold a number with a unit, and so cannot take up a change of units in their constants.
FIXED_UNITS = {"ENSO": ("x/12", "x/(12*{x})"), "Roszman1": ("/pi", "/pi*{y}")}


def braced(form):
    return re.sub(r"\b(b\d)\b", r"{\1}", form)


def is_solved(problem, result, table, y_unit=1):
    rss = float(np.sum(((table["y"] - result.predict(table)) / y_unit) ** 2))
    return rss < 1e-20 or abs(rss - problem["rss"]) <= 1e-6 * problem["rss"]


def in_units(problem, x_unit, y_unit):
    table = {name: np.array(cells) * (y_unit if name == "y" else x_unit) for name, cells in problem["columns"].items()}
    old, new = FIXED_UNITS.get(problem["name"], ("", ""))
    return braced(problem["form"].replace(old, new.format(x=x_unit, y=y_unit))), table


def starts_of(problem, which):
    return {name: constant["starts"][which] for name, constant in problem["constants"].items()}


def as_function(problem):
    """The form as `curve_fit` takes it, with its x and y."""
    source = problem["form"].replace("^", "**").replace("x1", "x[0]").replace("x2", "x[1]")
    function = eval(f"lambda x, {', '.join(problem['constants'])}: {source}", {**vars(np), "atan": np.arctan})
    columns = {name: np.array(cells) for name, cells in problem["columns"].items()}
    return function, columns["x"] if "x" in columns else np.array([columns["x1"], columns["x2"]]), columns["y"]


def nist(problems):
    for x_unit, y_unit in UNITS:
        missed = []
        for problem in problems:
            form, table = in_units(problem, x_unit, y_unit)
            if not is_solved(problem, tw.fit_form(form, table, "y"), table, y_unit):
                missed.append(problem["name"])
        print(f"no starts, x times {x_unit:g}, y times {y_unit:g}: {len(problems) - len(missed)} solved", *missed)
    for which in (0, 1):
        missed, inexact = [], []
        for problem in problems:
            form, table = in_units(problem, 1, 1)
            result = tw.fit_form(form, table, "y", start=starts_of(problem, which))
            if not is_solved(problem, result, table):
                missed.append(problem["name"])
            certified = problem["constants"]
            gap = max(
                abs(error / certified[name]["standard_error"] - 1) for name, error in result.standard_errors.items()
            )
            if not gap < 5e-4:
                inexact.append(f"{problem['name']} ({gap:.1e})")
        print(f"start {which + 1}: {len(problems) - len(missed)} solved", *missed)
        print(f"  standard errors to three digits: {len(problems) - len(inexact)}", *inexact)
    solved = 0
    for problem in problems:
        function, x, y = as_function(problem)
        try:
            found = least_squares(lambda b, f=function, x=x, y=y: f(x, *b) - y, np.ones(len(problem["constants"])))
        except ValueError:
            continue
        solved += 2 * found.cost <= max(problem["rss"] * (1 + 1e-6), 1e-20)
    print(f"SciPy's least_squares from all ones: {solved} solved")


def seconds(call, repeats=9):
    times = []
    for _ in range(repeats):
        started = time.process_time()
        call()
        times.append(time.process_time() - started)
    return float(np.median(times))


def time_problem(problem):
    """Seconds for curve_fit from each start, for fit_form from each, and for fit_form from none."""
    function, x, y = as_function(problem)
    form, table = in_units(problem, 1, 1)
    starts = [starts_of(problem, which) for which in (0, 1)]
    return [
        *(seconds(lambda s=start: curve_fit(function, x, y, list(s.values()), maxfev=20000)) for start in starts),
        *(seconds(lambda s=start: tw.fit_form(form, table, "y", start=s).standard_errors) for start in [*starts, None]),
    ]


def speed(problems):
    times = np.array(list(map(time_problem, problems)))
    print("microseconds  curve_fit 1, 2    fit_form 1, 2   no start")
    for problem, row in zip(problems, times):
        print(f"{problem['name']:10}", *(f"{1e6 * value:8.0f}" for value in row))
    means = np.exp(np.log(times).mean(axis=0))
    print(f"{'geometric':10}", *(f"{1e6 * value:8.0f}" for value in means))
    for which in (0, 1):
        print(
            f"start {which + 1}: {means[which] / means[2 + which]:.1f} times as fast as curve_fit; "
            f"with no start, {means[4] / means[which]:.1f} times its time"
        )


def length(_):
    """Speed from a start on longer tables."""

    def decay(x, plateau, excess, rate):
        return plateau + excess * np.exp(-rate * x)

    start = {"plateau": 1, "excess": 3, "rate": 1}
    for n_rows in (1000, 30_000, 1_000_000):
        x = np.linspace(0, 10, n_rows)
        y = decay(x, 2, 5, 0.4) + 0.1 * np.random.default_rng(0).normal(size=n_rows)
        theirs = seconds(lambda x=x, y=y: curve_fit(decay, x, y, list(start.values())), 3)
        ours = [
            seconds(lambda x=x, y=y, s=given: tw.fit_form("decay_to_plateau(x)", {"x": x}, y, start=s), 3)
            for given in (start, None)
        ]
        print(f"{n_rows:9,} rows: curve_fit {theirs:.5f} s; fit_form {ours[0]:.5f}, with no start {ours[1]:.5f}")


def planted(form, values, x):
    text = tw.curves()[form].form if form in tw.curves() else form
    return tw.parse_term(text.format(**{name: f"({value!r})" for name, value in values.items()})).evaluate({"x": x})


def curves(_, draws=25, seed=0):
    """How often a search from nothing does as well as a fit that starts at the truth, on draws from forms.json."""
    random = np.random.default_rng(seed)
    total, cases = 0, json.loads(Path(__file__).with_suffix(".json").read_text())
    for case in cases:
        form, ranges = case["form"], case["constants"]
        found, started = 0, time.process_time()
        for _ in range(draws):
            (low, high), shares = case["x"], random.random(random.choice([60, 150, 1000]))
            x = low * (high / low) ** shares if case.get("spacing") == "log" else low + (high - low) * shares
            values = {name: float(random.uniform(*ends)) for name, ends in ranges.items()}
            y = planted(form, values, x)
            table = {"x": x, "y": y + random.choice([0.01, 0.1]) * y.std() * random.normal(size=len(x))}
            blind, guided = (1 - tw.fit_form(form, table, "y", start=start).r2 for start in (None, values))
            found += blind <= guided * 1.001
        total += found
        print(f"{found:3} of {draws}  {(time.process_time() - started) / draws * 1e3:5.1f} ms  {form}")
    print(f"{total} of {draws * len(cases)} in all")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (nist, speed, length, curves)}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path, help="the folder that holds nist.json")
    parser.add_argument("parts", nargs="*", help=f"some of {', '.join(parts)}")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    for name in arguments.parts or parts:
        parts[name](json.loads((arguments.data / "nist.json").read_text()))
