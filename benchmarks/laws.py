"""How many laws the default fit recovers: Feynman and textbook formulas, and random sums of two power laws."""

import json
import warnings
from itertools import combinations

import common  # isort: skip
import numpy as np
import textbook

import termwise as tw

ROWS = 2000
FUNCTIONS = {name: getattr(np, name) for name in ["sqrt", "exp", "sin", "cos", "tanh", "arcsin", "arccos", "pi", "log"]}
FUNCTIONS |= {"ln": np.log, "asin": np.arcsin, "acos": np.arccos}
# The target's unit is under "y".
UNITS = {
    "feynman_I_10_7": {"m_0": "kg", "v": "m/s", "c": "m/s", "y": "kg"},
    "feynman_I_13_4": {"m": "kg", "v": "m/s", "u": "m/s", "w": "m/s", "y": "J"},
    "feynman_I_15_3t": {"t": "s", "u": "m/s", "x": "m", "c": "m/s", "y": "s"},
    "feynman_I_16_6": {"u": "m/s", "v": "m/s", "c": "m/s", "y": "m/s"},
    "feynman_I_18_14": {"m": "kg", "r": "m", "v": "m/s", "theta": "radian", "y": "J*s"},
    "feynman_I_44_4": {"n": "", "kb": "J/K", "T": "K", "V1": "m^3", "V2": "m^3", "y": "J"},
    "feynman_I_48_2": {"m": "kg", "v": "m/s", "c": "m/s", "y": "J"},
    "feynman_II_24_17": {"omega": "1/s", "c": "m/s", "d": "m", "y": "1/m"},
    "feynman_II_35_21": {"n_rho": "1/m^3", "mom": "J/T", "B": "T", "kb": "J/K", "T": "K", "y": "A/m"},
    "feynman_test_5": {"d": "m", "G": "m^3/kg/s^2", "m1": "kg", "m2": "kg", "y": "s"},
}


def draw(formula, ranges, rng):
    table = {}
    for name, (*below, low, high) in ranges.items():
        table[name] = rng.uniform(low, high, ROWS) + sum(table[other] for other in below)
    return table, eval(formula, dict(FUNCTIONS), table)


def is_recovered(equation, table, target):
    """Whether new weights alone make the equation exact, with no idle term."""
    try:
        refitted = equation.refit(table, target, penalty=0)
    except ValueError:
        return False
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        error = np.sqrt(np.mean((refitted.predict(table) - target) ** 2))
    weights = np.abs(refitted.standardized_weights)
    return bool(error < 1e-7 * target.std() and (weights > 1e-6 * weights.max()).all())


def attempt(formula, ranges, noise, seed, units=None):
    """Whether the law was recovered, the seconds that the fit took, and its equation."""
    rng = np.random.default_rng(seed)
    table, target = draw(formula, ranges, rng)
    noisy = target + rng.normal(0, noise * np.sqrt(np.mean(target**2)), ROWS)
    seconds, result = common.timed(lambda: tw.fit(table, noisy, units=units))
    return is_recovered(result.equation, *draw(formula, ranges, rng)), seconds, result.equation


def two_power_laws(rng):
    """Each is over a different three of five variables; the sixth column is unrelated."""
    triples = list(combinations("abcde", 3))
    laws = []
    for index in rng.choice(len(triples), 2, replace=False):
        powers = rng.choice([-2, -1.5, -1, -0.5, 0.5, 1, 1.5, 2], 3)
        weight = rng.choice([-1, 1]) * rng.uniform(0.5, 3)
        laws.append(f"{weight}*" + "*".join(f"{name}**{power}" for name, power in zip(triples[index], powers)))
    return " + ".join(laws), dict.fromkeys("abcdef", (1, 5))


def main():
    options = common.arguments(__doc__, operon_sets=5, seed=0, verbose=False)
    laws = json.loads((options.data / "feynman.json").read_text())
    for noise in (0, 0.01):
        runs = {law["name"]: attempt(law["formula"], law["ranges"], noise, options.seed) for law in laws}
        for law in laws:
            found, seconds, equation = runs[law["name"]]
            if options.verbose and not found:
                print(f"  missed {law['formula']} in {seconds:.2f} s: {str(equation)[:150]}")
        found, seconds, _ = zip(*runs.values())
        print(
            f"noise {noise}: {sum(found)} of {len(laws)}; median {np.median(seconds):.3f} s, most {max(seconds):.2f} s"
        )
        known = [law for law in laws if law["name"] in UNITS]
        given = [attempt(law["formula"], law["ranges"], noise, options.seed, UNITS[law["name"]])[0] for law in known]
        print(f"  of {len(known)} with units: {sum(given)}; without them: {sum(runs[law['name']][0] for law in known)}")

        if options.operon_sets:
            ratios = []
            for law in laws[:: len(laws) // options.operon_sets][: options.operon_sets]:
                rng = np.random.default_rng(options.seed)
                table, target = draw(law["formula"], law["ranges"], rng)
                target = target + rng.normal(0, noise * np.sqrt(np.mean(target**2)), ROWS)
                ratios.append(
                    common.operon_seconds(np.column_stack(list(table.values())), target) / runs[law["name"]][1]
                )
            print(
                f"  pyoperon's time over ours on {len(ratios)}: median {np.median(ratios):.0f}, least {min(ratios):.0f}"
            )

        unrelated = {"u": textbook.USUAL}
        found = [attempt(law, ranges | unrelated, noise, options.seed)[0] for law, ranges in textbook.LAWS.items()]
        print(f"  textbook formulas: {sum(found)} of {len(found)}")

        rng = np.random.default_rng(options.seed)
        found = [attempt(*two_power_laws(rng), noise, seed)[0] for seed in range(100)]
        print(f"  sums of two power laws: {sum(found)} of {len(found)}")


if __name__ == "__main__":
    main()
