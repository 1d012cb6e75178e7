"""Differential equations from noisy trajectories: accuracy on two public suites, known systems, and speed."""

import itertools
import json
import sys
import time
import warnings

from common import arguments  # isort: skip

import numpy as np
import sympy
from scipy.integrate import solve_ivp

import termwise as tw


def cpu_timed(work):
    start = time.process_time()
    result = work()
    return time.process_time() - start, result


def symbols_of(system):
    return sympy.symbols(f"x:{len(system['rates'])}")


def true_path(system, start, times):
    rates = sympy.lambdify([symbols_of(system)], sympy.sympify(system["rates"]), "math")
    return solve_ivp(lambda _, x: rates(x), times[[0, -1]], start, "LSODA", times, rtol=1e-10, atol=1e-12).y.T


def table_of(times, values):
    return {"t": times, **{f"x{i}": column for i, column in enumerate(values.T)}}


def chaotic_table(system, seed):
    times = np.arange(5000) * system["period"] / 100
    path = true_path(system, system["start"], times).reshape(5, 1000, -1)
    size = np.sqrt(np.mean(path**2, axis=(1, 2), keepdims=True))
    noisy = path + 0.01 * size * np.random.default_rng(seed).normal(size=path.shape)
    return table_of(times, noisy.reshape(5000, -1)) | {"run": np.repeat(np.arange(5), 1000)}


def coefficient_error(system, found):
    """The relative spectral norm of the error in the coefficients, and whether the terms are exactly right."""
    true = [sympy.expand(rate).as_coefficients_dict() for rate in sympy.sympify(system["rates"])]
    fitted = [sympy.expand(equation.to_sympy()).as_coefficients_dict() for equation in found.equations.values()]
    terms = list({term for rate in true + fitted for term in rate})
    true, fitted = (
        np.array([[float(rate.get(term, 0)) for term in terms] for rate in rates]) for rates in (true, fitted)
    )
    return np.linalg.norm(fitted - true, 2) / np.linalg.norm(true, 2), np.array_equal(true != 0, fitted != 0)


def pysindy_seconds(table):
    """One weak fit of PySINDy on polynomials up to degree 4."""
    import pysindy

    runs = np.column_stack([values for name, values in table.items() if name[0] == "x"]).reshape(5, 1000, -1)
    times = table["t"][:1000]

    def fit():
        library = pysindy.WeakPDELibrary(pysindy.PolynomialLibrary(4), spatiotemporal_grid=times, K=200)
        return pysindy.SINDy(pysindy.STLSQ(threshold=0.1), library).fit(list(runs), t=[times] * 5)

    with warnings.catch_warnings(action="ignore"):
        return cpu_timed(fit)[0]


def chaotic(systems, options):
    settings = {"default": {}, "polynomials, no folds": {"polynomial": True, "cv": 0}}
    results, peer = {name: [] for name in settings}, []
    for system in systems:
        table = chaotic_table(system, options.seed)
        for name, setting in settings.items():
            seconds, found = cpu_timed(lambda: tw.fit_dynamics(table, runs="run", **setting))  # noqa: B023
            error, is_exact = coefficient_error(system, found)
            results[name].append((error < 0.01, is_exact, seconds, found.cv_r2))
            if options.verbose:
                print(f"{system['name']:20} {error:.4f} {is_exact} {seconds:.3f} s, cv {found.cv_r2:.4f}")
        if options.peers:
            peer.append(pysindy_seconds(table))
    for name, rows in results.items():
        close, exact, seconds, _ = np.array(rows).T
        print(f"chaotic, {name}: {close.sum():.0f} of {len(rows)} within 1%, {exact.sum():.0f} with the right terms,")
        ratio = f", {seconds.sum() / sum(peer):.2f} of PySINDy's {np.mean(peer):.3f} s" if peer else ""
        print(f"  mean {seconds.mean():.3f} s{ratio}")


def follows(found, system, start, times):
    true = true_path(system, start, times)
    with warnings.catch_warnings(action="ignore"):
        path = np.column_stack(list(found.simulate(dict(zip(found.equations, start)), times).values()))
    return 1 - np.sum((path - true) ** 2) / np.sum((true - true.mean(axis=0)) ** 2) > 0.9


def odes(systems, options):
    times, results = np.linspace(0, 10, 150), []
    for system, seed in itertools.product(systems, range(options.seed, options.seed + options.draws)):
        path = true_path(system, system["starts"][0], times)
        table = table_of(times, path * (1 + 0.05 * np.random.default_rng(seed).normal(size=path.shape)))
        seconds, found = cpu_timed(lambda: tw.fit_dynamics(table, cv=0))  # noqa: B023
        results.append([*(follows(found, system, start, times) for start in system["starts"]), seconds])
        if options.verbose:
            print(system["name"], *results[-1][:2], f"{seconds:.3f}", found.to_text().replace("\n", "; "))
    retraced, new, seconds = np.mean(results, axis=0)
    print(f"odes at 5% noise: {retraced:.0%} retraced, {new:.0%} from a new start, {seconds:.3f} s without folds")


# Forms, true constants, initial values, those of them that are fitted, times, and the noise of each observed state.
KNOWN = {
    "epidemic": (
        {"S": "-{beta}*S*I/1000", "I": "{beta}*S*I/1000 - {gamma}*I"},
        {"beta": 0.5, "gamma": 0.12},
        {"S": 995, "I": 5},
        ["I"],
        np.arange(60.0),
        {"I": 10},
    ),
    "two compartments": (
        {"c": "-({k10} + {k12})*c + {k21}*p", "p": "{k12}*c - {k21}*p"},
        {"k10": 0.3, "k12": 0.8, "k21": 0.35},
        {"c": 10, "p": 0},
        ["c"],
        np.linspace(0, 12, 40),
        {"c": 0.08},
    ),
    "enzyme": (
        {"S": "-{V}*S/({K} + S)", "P": "{V}*S/({K} + S)"},
        {"V": 1.2, "K": 3.0},
        {"S": 10, "P": 0},
        ["S"],
        np.linspace(0, 20, 40),
        {"S": 0.15, "P": 0.15},
    ),
}


def solver_of(forms, constants, times):
    """A function from constants and initial values, by name, to the solution."""
    symbols = {name: sympy.Symbol(name) for name in (*forms, *constants)}
    rates = [sympy.sympify(form.replace("{", "").replace("}", ""), symbols) for form in forms.values()]
    function = sympy.lambdify(["t", [symbols[name] for name in forms], *map(symbols.get, constants)], rates, "math")

    def solve(values, rtol):
        start, given = [values[name] for name in forms], [values[name] for name in constants]
        path = solve_ivp(function, times[[0, -1]], start, "LSODA", times, args=given, rtol=rtol, atol=rtol / 100).y
        return dict(zip(forms, path))

    return solve


def lmfit_seconds(solve, table, truth, varied, noise):
    """From starts 20% above the truth."""
    import lmfit

    parameters = lmfit.Parameters()
    for name, value in truth.items():
        parameters.add(name, value * (1.2 if name in varied else 1), vary=name in varied)

    def residuals(values):
        path = solve(values.valuesdict(), 1e-6)
        return np.concatenate([path[state] - table[state] for state in noise])

    return cpu_timed(lambda: lmfit.minimize(residuals, parameters))[0]


def known(options):
    rng = np.random.default_rng(options.seed)
    for name, (forms, constants, initial, fitted, times, noise) in KNOWN.items():
        solve = solver_of(forms, constants, times)
        path, covered, seconds, peer = solve(constants | initial, 1e-10), [], [], []
        given = {state: value for state, value in initial.items() if state not in fitted}
        for draw in range(300):
            table = {"t": times} | {state: path[state] + rng.normal(0, noise[state], len(times)) for state in noise}
            taken, found = cpu_timed(lambda: tw.fit_dynamics(table, forms=forms, initial=given))  # noqa: B023
            seconds.append(taken)
            covered += [low <= constants[key] <= high for key, (low, high) in found.confidence_intervals().items()]
            if options.peers and draw < 10:
                peer.append(lmfit_seconds(solve, table, constants | initial, [*constants, *fitted], noise))
        ratio = f", {np.median(peer) / np.median(seconds):.1f} times as fast as lmfit" if peer else ""
        print(f"{name}: 95% intervals cover {np.mean(covered):.1%}; {1000 * np.median(seconds):.2f} ms{ratio}")


def scale(options):
    """Lorenz's system, recorded for longer and longer."""
    lorenz = {"x": "10*(y - x)", "y": "x*(28 - z) - y", "z": "x*y - 8/3*z"}
    times = np.arange(1_000_000) / 100
    path = tw.System.of(lorenz).simulate(dict.fromkeys(lorenz, 1), times)
    rng = np.random.default_rng(options.seed)
    table = {"t": times} | {state: values + rng.normal(0, 0.2, len(times)) for state, values in path.items()}
    for n_rows in (10_000, 100_000, 1_000_000):
        seconds, found = cpu_timed(lambda: tw.fit_dynamics({name: v[:n_rows] for name, v in table.items()}))  # noqa: B023
        terms = sum(equation.n_terms for equation in found.equations.values())
        error = abs(found.equations["z"].predict({"x": [0], "y": [0], "z": [30]})[0] / -80 - 1)
        print(f"{n_rows:>9,} rows: {seconds:.2f} s, {terms} terms, error {error:.0e}, peak {peak_megabytes():.0f} MB")


def peak_megabytes():
    import resource

    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)


if __name__ == "__main__":
    options = arguments(
        __doc__, parts="chaotic,odes,known,scale", first=0, step=1, seed=0, draws=1, peers=False, verbose=False
    )
    for part in options.parts.split(","):
        if part in ("chaotic", "odes"):
            suite = json.loads((options.data / "laws" / f"{part}.json").read_text())
            {"chaotic": chaotic, "odes": odes}[part](suite[options.first :: options.step], options)
        else:
            {"known": known, "scale": scale}[part](options)
