"""How many known laws the fit recovers, by suite. A suite's name may end in `:noise`, as in `feynman:0.01`."""

import time

import common  # isort: skip
import law_cases
import numpy as np
import textbook_laws
from random_formulas import random_formula

from termwise.discovery.fit import fit_rows
from termwise.discovery.settings import FitSettings
from termwise.equations.text import one_line
from termwise.tables.dataset import prepare

RANDOM_FORMULAS = 100


def problems(suite, noise, options):
    """For each problem of a suite, a function that gives its cases, all of which must be recovered."""
    seed = options.seed
    if suite == "odes":
        systems = law_cases.read_suite(options.data / "laws/odes.json")
        return [lambda system=system: law_cases.rate_cases(system, seed) for system in systems]
    if suite == "curves":
        curves = textbook_laws.CURVES.items()
        return [lambda curve=curve, span=span: [law_cases.curve_case(curve, *span, seed)] for curve, span in curves]
    if suite == "random":
        laws = [random_formula([seed, number]) for number in range(RANDOM_FORMULAS)]
    elif suite == "textbook":
        laws = [(law, ranges | {"u": textbook_laws.USUAL}) for law, ranges in textbook_laws.LAWS.items()]
    else:
        path = options.data / ("feynman.json" if suite == "feynman" else f"laws/{suite}.json")
        laws = [(law["formula"], law["ranges"]) for law in law_cases.read_suite(path)]
    make = law_cases.form_case if suite in ("feynman", "textbook") else law_cases.formula_case
    return [lambda law=law: [make(*law, noise, seed)] for law in laws]


def attempt(number, case, options):
    """Whether the law was recovered, and the processor time of the fit."""
    settings = FitSettings(validate=not options.no_validation, effort=options.effort, ablate=options.ablate.split())
    start = time.process_time()
    try:
        equation = fit_rows(prepare(case.table, case.target, keep_gaps=True), settings).equation
    except ValueError as refusal:
        print(f"  {number} refused: {refusal}")
        return False, time.process_time() - start
    seconds = time.process_time() - start
    found = case.is_recovered(equation)
    if options.verbose and not found:
        print(f"  {number} missed {case.formula[:100]} in {seconds:.2f} s\n      {one_line(equation)[:170]}")
    return found, seconds


def chosen_numbers(text, size):
    """Positions given as a slice, such as `1::2`, or as a list, such as `3,8`."""
    if ":" in text:
        return range(size)[slice(*(int(part) if part else None for part in text.split(":")))]
    return [int(part) for part in text.split(",")]


def main():
    options = common.arguments(
        __doc__, suites="wide_range", part=":", seed=0, effort=1.0, ablate="", no_validation=False, verbose=False
    )
    for name in options.suites.split():
        suite, _, noise = name.partition(":")
        makers = problems(suite, float(noise or 0), options)
        runs = {
            number: [attempt(number, case, options) for case in makers[number]()]
            for number in chosen_numbers(options.part, len(makers))
        }
        missed = [number for number, fits in runs.items() if not all(found for found, _ in fits)]
        seconds = [seconds for fits in runs.values() for _, seconds in fits]
        print(
            f"{name}: {len(runs) - len(missed)} of {len(runs)}; median {np.median(seconds):.2f} s, "
            f"mean {np.mean(seconds):.2f} s, most {max(seconds):.2f} s; missed {','.join(map(str, missed))}",
            flush=True,
        )


if __name__ == "__main__":
    main()
