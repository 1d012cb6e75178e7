"""How far a claim of a law, a rival's probability and a band can be believed beyond the data.

Half of the problems follow textbook formulas, and half special functions that termwise does not try. Columns are
uniform on 0.3 to 5, and the test rows have the first column on 5 to 7.35. `--families held_out` takes formulas that
played no part in development.
"""

import time
import warnings

import common  # isort: skip
import numpy as np
from scipy import special

import termwise as tw

NAMES = {name: getattr(np, name) for name in ("exp", "log", "sqrt", "sin", "cos", "tanh")} | vars(special)
# Each of p, q and r is drawn between 0.7 and 1.4.
FAMILIES = {
    "development": (
        """3*p*a/(2*q + a); 5*p*exp(-0.5*q*a); 2*p*a**(1.4*q); p + 2*q*log(a); 4*p*(1 - exp(-0.6*q*a)); p*a*b/(q + b);
        p*a**2 - 3*q*a; 5*p/(1 + exp(-2*q*(a - 2.5*r))); p*a*exp(-0.7*q*a); p*b*sqrt(a); 3*p*sin(1.5*q*a + r);
        p*b/(a + q); 2*p + 3*q*exp(-0.8*r*a); p*a + q*b**2; 4*p*exp(-(a - 2.5*q)**2/(2*r)); p*b*exp(-0.4*q*a)""",
        """gamma(0.8*p*a + 0.5); erf(0.5*p*a)*q; j0(p*a); i0(0.7*p*a); b*k0(0.6*p*a); expi(0.6*p*a); dawsn(0.7*p*a);
        digamma(p*a + 0.3); sici(1.3*p*a)[0]; b*j1(p*a); gammaln(p*a + q); airy(-0.8*p*a)[0]; ellipk(0.09*p*a);
        lambertw(3*p*a).real*b; gammainc(3*q, p*a); fresnel(0.4*p*a)[0]""",
    ),
    "held_out": (
        """3*p*a**2/(4*q + a**2); p*exp(0.4*q*a); 4*p/a + q; p*a + q; 6*p*exp(-2*q/a); p*a*b + q*a; 3*p*tanh(0.5*q*a);
        p*sqrt(a**2 + q*b**2); 5*p/(1 + q*(a - 2.5*r)**2); p*b*log(1 + 2*q*a); 4*p*exp(-0.3*q*a)*cos(2*r*a);
        p*b**2/a; 5*p*exp(-3*q*exp(-r*a)); p*a**3 + 5*q*a; p*a**(0.6*q)*b**r; 5*p/(1 + q*a)""",
        """y0(p*a); b*i1(0.6*p*a); erfi(0.3*p*a); exp1(0.4*p*a); struve(0, p*a); zeta(1.2 + 0.5*p*a); b*erfc(0.3*p*a);
        spence(p*a); ber(0.8*p*a); sici(1.2*p*a)[1]; b*rgamma(0.7*p*a); spherical_jn(2, 1.3*p*a); hyp1f1(0.5, 2*q, p*a);
        ellipe(0.095*p*a)*b; erfcx(p*a); airy(0.5*p*a - 2)[2]""",
    ),
}
HOLDS = 0.05  # of the target's range, which 95% of the errors must be under


def problems(families, count, seed):
    """The formula, training rows and their noisy target, test rows and their truth, and whether it is a textbook's."""
    textbook, others = ([formula.strip() for formula in text.split(";")] for text in FAMILIES[families])
    for number in range(count):
        rng = np.random.default_rng([seed, number])
        formulas = others if number % 2 else textbook
        formula, rows = formulas[number // 2 % len(formulas)], int(rng.choice([20, 40, 100, 300]))
        constants = dict(zip("pqr", rng.uniform(0.7, 1.4, 3)))
        names = "ab" if "b" in compile(formula, "formula", "eval").co_names else "a"
        table = {name: rng.uniform(0.3, 5, rows) for name in names}
        beyond = {name: rng.uniform(0.3, 5, 100) for name in names} | {"a": rng.uniform(5, 7.35, 100)}
        clean, truth = (eval(formula, NAMES | constants, columns) for columns in (table, beyond))
        target = clean + rng.choice([0.003, 0.02]) * np.ptp(clean) * rng.normal(size=rows)
        yield formula, table, target, beyond, truth, number % 2 == 0


def measure(table, target, beyond, truth):
    start = time.process_time()
    result = tw.fit(table, target)
    seconds = time.process_time() - start
    width = max(np.ptp(target), np.ptp(truth))
    holds = [np.mean(np.abs(rival.equation.predict(beyond) - truth) < HOLDS * width) >= 0.95 for rival in result.rivals]
    low, high = result.confidence_band(beyond)
    covered = np.mean((low <= truth) & (truth <= high))
    return result.is_law, holds[0], result.rivals[0].probability, covered, np.median(high - low) / width, seconds


def main():
    warnings.simplefilter("ignore")
    options = common.arguments(__doc__, families="development", count=192, seed=0)
    cases = list(problems(options.families, options.count, options.seed))
    is_textbook = np.array([case[-1] for case in cases])
    is_law, holds, probability, covered, width, seconds = np.transpose([measure(*case[1:-1]) for case in cases])
    is_law, holds = is_law > 0, holds > 0
    print(f"{(is_law & ~holds).sum()} of {is_law.sum()} laws are false; median fit {np.median(seconds):.2f} s")
    print(f"{np.mean((is_law & holds)[is_textbook]):.1%} of the true laws are kept")
    print(f"the 95% band covers {covered.mean():.1%}, at a median width of {np.nanmedian(width):.3f}")
    for low, high in ((0, 0.5), (0.5, 0.8), (0.8, 0.97), (0.97, 1)):
        if (chosen := is_textbook & (low < probability) & (probability <= high)).any():
            print(
                f"{chosen.sum()} textbook forms given {probability[chosen].mean():.0%} on average: "
                f"{holds[chosen].mean():.0%} hold"
            )


if __name__ == "__main__":
    main()
