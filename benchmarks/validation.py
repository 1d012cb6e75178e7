"""Cross-validation: the study's published figures, speed beside the NumPy baseline, and honesty on generated data."""

from common import arguments, corpus, timed  # isort: skip

import json

import numpy as np
import numpy_baseline as baseline

import termwise as tw

PENALTY, POOL, LENGTHS = 0.3, 600, 30
PROTOCOLS = {
    "leave_one_dataset_out": "Dataset",
    "leave_one_model_out": "Model",
    "doubly_held_out": ["Dataset", "Model"],
}


def published(data):
    table, _, target = corpus(data)
    study = json.loads((data / "meta_equation.json").read_text())
    equation = tw.fit_terms(study["weights"], table, target, study["penalty"])
    pairs = zip([equation.intercept, *equation.weights], [study["intercept"], *study["weights"].values()])
    print(f"weights equal to six figures: {sum(float(f'{ours:.6g}') == theirs for ours, theirs in pairs)} of 18")
    for protocol, groups in PROTOCOLS.items():
        scores = tw.cross_validate_fixed_form(equation, table, target, groups, penalty=study["penalty"], clip=True)
        print(f"{protocol}: {scores[equation.n_terms].r2:.4f} (published {study['r2'][protocol]})")


def speed(data):
    table, features, target = corpus(data)
    library = tw.build_library(features, 2, 4.0)
    matrix, groups = library.matrix, library.feature_groups
    sets, models = table["Dataset"].to_numpy(), table["Model"].to_numpy()
    equations = tw.search(library, target, "classic", LENGTHS, PENALTY, POOL).equations
    forms = [[library.terms.index(term) for term in equation.terms] for equation in equations.values()]
    cells = [(np.flatnonzero((sets != s) & (models != m)), [row]) for row, (s, m) in enumerate(zip(sets, models))]
    slow, _ = timed(lambda: [baseline.fixed_form_predictions(matrix[:, f], target, cells, PENALTY) for f in forms], 3)
    both = ["Dataset", "Model"]
    fast, _ = timed(lambda: tw.cross_validate_fixed_form(equations, table, target, both, penalty=PENALTY), 15)
    print(f"doubly held out, fixed forms: {fast * 1e3:.1f} ms, {slow / fast:.0f}x the baseline")

    def searched_by_baseline():
        for held in np.unique(sets):
            train, test = np.flatnonzero(sets != held), np.flatnonzero(sets == held)
            for fit in baseline.search(matrix[train], target[train], groups, LENGTHS, PENALTY, POOL).values():
                baseline.fixed_form_predictions(matrix[:, list(fit.indices)], target, [(train, test)], PENALTY)

    def searched(n_jobs):
        settings = {"strategy": "classic", "max_terms": LENGTHS, "penalty": PENALTY, "pool_size": POOL, "clip": True}
        return tw.cross_validate_search(features, target, sets, None, n_jobs, max_arity=2, max_abs_zscore=4, **settings)

    slow, _ = timed(searched_by_baseline, 2)
    (fast, curve), (two, _) = (timed(lambda n=n: searched(n), 15) for n in (1, 2))
    print(
        f"searched in every fold: {fast * 1e3:.1f} ms, {slow / fast:.0f}x the baseline; two threads {fast / two:.2f}x"
    )
    print(f"  clipped R² {curve[17].r2:.4f} at 17 terms, at best {max(scores.r2 for scores in curve.values()):.4f}")


if __name__ == "__main__":
    folder = arguments(__doc__).data
    published(folder)
    speed(folder)
