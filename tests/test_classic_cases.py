"""The classic method gives the recorded results."""

import json
from pathlib import Path

import numpy as np
import pytest

import termwise as tw

CASES = sorted((Path(__file__).parent / "cases").glob("classic_*.npz"))


def test_every_case_is_present():
    assert len(CASES) == 12


@pytest.mark.parametrize("path", CASES, ids=lambda path: path.stem)
def test_case(path):
    case = np.load(path)
    expected = json.loads(str(case["expected"]))
    settings = dict(expected["settings"])
    matrix, target = case["matrix"], case["target"]

    pool = tw.guided_screen(matrix, target, keep=settings.pop("pool_size"))
    assert pool == expected["pool"]

    design = (matrix - matrix.mean(axis=0)) / matrix.std(axis=0)
    selector = tw.Selector(design, target, settings.pop("penalty"), case["groups"])
    found = selector.search(pool, strategy="classic", **settings)
    assert list(found) == [int(size) for size in expected["subsets"]]
    for size, subset in expected["subsets"].items():
        assert list(found[int(size)].indices) == subset["indices"]
        np.testing.assert_allclose(found[int(size)].weights, subset["weights"], rtol=1e-7)
        assert found[int(size)].rss == pytest.approx(subset["rss"], rel=1e-7)
