"""Speed and quality of both searches, beside the NumPy baseline and abess.

`--against FOLDER` instead compares the thorough search with another build, installed as by `pip install --target`.
"""

import json
import os
import subprocess
import sys
from functools import partial

from common import arguments, corpus, geometric_mean, pmlb, timed  # isort: skip

import numpy as np
import numpy_baseline as baseline

import termwise as tw

TABLES = [
    "195_auto_price",
    "230_machine_cpu",
    "503_wind",
    "547_no2",
    "561_cpu",
    "665_sleuth_case2002",
    "1028_SWD",
    "218_house_8L",
    "537_houses",
    "579_fri_c0_250_5",
    "593_fri_c1_1000_10",
    "581_fri_c3_500_25",
]
PENALTY, POOL, SIZES = 0.3, 600, range(2, 21)


def problems(data):
    _, features, target = corpus(data)
    for arity in (2, 3):
        yield f"corpus, arity {arity}", tw.build_library(features, arity, 4.0), target
    for name in TABLES:
        features, target = pmlb(data, name)
        yield name, tw.build_library(features[:2000]), target[:2000]


def classic_speed(library, target):
    matrix, groups = library.matrix, library.feature_groups
    design, pool = baseline.standardize(matrix), tw.guided_screen(library, target, POOL)
    slow, expected = timed(lambda: baseline.Beam(design, target, PENALTY, groups).search(pool, 30), 3)
    fast, found = timed(lambda: tw.Selector(design, target, PENALTY, groups).search(pool, 30, "classic"), 15)
    slow_whole, _ = timed(lambda: baseline.search(matrix, target, groups, 30, PENALTY, POOL), 3)
    fast_whole, _ = timed(lambda: tw.search(library, target, "classic", 30, PENALTY, POOL), 15)
    same = np.mean([found[size].indices == fit.indices for size, fit in expected.items()])
    return {
        "ms": fast * 1e3,
        "selector x": slow / fast,
        "whole ms": fast_whole * 1e3,
        "whole x": slow_whole / fast_whole,
        "same": same,
    }


def thorough_speed(library, target):
    matrix, groups = library.matrix, library.feature_groups
    slow, classic = timed(lambda: baseline.search(matrix, target, groups, 20, PENALTY, POOL), 3)
    fast, found = timed(lambda: tw.search(library, target, max_terms=20, penalty=PENALTY), 15)
    ratios = [found.rss[size] / classic[size].rss for size in SIZES if size in classic and size in found.rss]
    return {
        "ms": fast * 1e3,
        "baseline x": slow / fast,
        "rss ratio": geometric_mean(ratios),
        "worse": np.mean(np.array(ratios) > 1.001),
    }


def against_abess(library, target):
    from abess.linear import LinearRegression

    design = baseline.standardize(library.matrix)
    masks_off = {"max_correlation": 1.0, "one_term_per_combination": False}
    sizes = [size for size in SIZES if size < len(library)]
    fast, _ = timed(lambda: tw.search(library, target, max_terms=20, penalty=PENALTY), 15)
    slow, _ = timed(lambda: LinearRegression(support_size=sizes, thread=1).fit(design, target), 3)
    found = tw.search(library, target, max_terms=20, penalty=PENALTY, **masks_off)
    selector = tw.Selector(design, target, PENALTY)
    ratios = [
        found.rss[size]
        / selector.evaluate(np.flatnonzero(LinearRegression(support_size=[size]).fit(design, target).coef_)).rss
        for size in sizes
        if size in found.rss
    ]
    return {"abess x": slow / fast, "rss ratio": geometric_mean(ratios)}


def thorough_seconds(cases):
    return [timed(partial(tw.search, *case[1:], max_terms=20, penalty=PENALTY), 40)[0] for case in cases]


def against(options, cases):
    command = [sys.executable, __file__, options.data, "--seconds-only"]
    printed = subprocess.run(command, env=os.environ | {"PYTHONPATH": options.against}, capture_output=True, check=True)
    ratios = np.divide(json.loads(printed.stdout), thorough_seconds(cases))
    print(
        f"times as fast as the other build: {geometric_mean(ratios):.2f}, from {min(ratios):.2f} to {max(ratios):.2f}"
    )


def beside_the_peers(cases, only):
    for measure in (classic_speed, thorough_speed, against_abess):
        if only not in measure.__name__:
            continue
        print(f"\n{measure.__name__}")
        rows = []
        for name, library, target in cases:
            rows.append(measure(library, target))
            print(f"  {name:22}{len(target):5} x{len(library):5}", *(f"{k} {v:7.3f} " for k, v in rows[-1].items()))
        for label, part in (("corpus", rows[:2]), ("pmlb", rows[2:]), ("all", rows)):
            means = {
                k: (np.mean if k in ("worse", "same") else geometric_mean)([row[k] for row in part]) for k in rows[0]
            }
            print(f"  {label + ' mean':34}", *(f"{k} {v:7.3f} " for k, v in means.items()))
        print(f"  {'least':34}", *(f"{k} {min(row[k] for row in rows):7.3f} " for k in rows[0] if k.endswith(" x")))


def main():
    options = arguments(__doc__, only="", against="", seconds_only=False)
    cases = list(problems(options.data))
    if options.seconds_only:
        print(thorough_seconds(cases))
    elif options.against:
        against(options, cases)
    else:
        beside_the_peers(cases, options.only)


if __name__ == "__main__":
    main()
