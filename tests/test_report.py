import base64
import dataclasses
import json
import re
from html.parser import HTMLParser
from xml.etree import ElementTree

import matplotlib
import numpy as np
import pytest
from matplotlib import pyplot

import termwise as tw
from termwise.reporting import plots, report, summary

matplotlib.use("agg")
HOSTILE = "<script>$\\x$ & \x1b[31m"


@pytest.fixture(scope="module")
def result():
    random = np.random.default_rng(0)
    a, b, c = random.uniform(1, 5, (3, 150))
    y = 3 * a / b + c + random.normal(0, 0.05, 150)
    a[0] = np.nan
    return tw.fit({HOSTILE: a, "b": b, "c": c, "<i>k": np.ones(150), f"{HOSTILE}!": y}, f"{HOSTILE}!", max_terms=4)


@pytest.fixture(autouse=True)
def close_figures():
    yield
    pyplot.close("all")


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.links, self.text = set(), [], ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.links += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, data):
        self.text += data


def test_summary_text(result):
    text = summary.summary_text(result)
    assert all(line.isprintable() for line in text.split("\n"))
    assert "1 row: a missing value" in text
    assert "column `<i>k`: constant" in text
    for term, share in zip(result.equation.terms, result.stability):
        assert f"{share:.0%}  {term}\n" in text
    assert "time limit" not in text
    assert "time limit" in summary.summary_text(dataclasses.replace(result, stopped_early=True))


def test_summary_dict_is_strict_json(result):
    document = summary.summary_dict(dataclasses.replace(result, linear_cv_r2=-np.inf))
    assert json.loads(json.dumps(document, allow_nan=False)) == document
    assert (document["cv_r2"], document["linear_cv_r2"]) == (result.cv_r2, None)
    assert [entry["rmse"] for entry in document["curve"]] == [cv.rmse for _, cv in sorted(result.curve.items())]


def test_the_report_is_self_contained_and_names_stay_text(result, tmp_path):
    report.write_report(result, tmp_path / "report.html")
    page = Page((tmp_path / "report.html").read_text(encoding="utf-8"))
    assert "math" in page.tags
    assert not page.tags & {"script", "i", "link"}
    assert str(result.equation) in page.text
    assert len(page.links) == len(plots.KINDS)
    images = [base64.b64decode(link.removeprefix("data:image/svg+xml;base64,"), validate=True) for link in page.links]
    assert not any(re.search(rb'href="(?!#|data:)', image) for image in images)
    assert "<script>$" in "".join(ElementTree.fromstring(images[-1]).itertext())


def test_the_notebook_fragment(result):
    page = Page(report.summary_html(result))
    assert {"math", "table"} <= page.tags
    assert not page.tags & {"script", "i", "img"}


def test_plots_show_the_result(result):
    figure = plots.plot(result)
    figure.canvas.draw()
    curve, predictions, residuals, effects, stability = figure.axes
    actual, predicted = result.validation.actual[1:], result.validation.predictions[1:]
    assert list(curve.lines[0].get_ydata()) == [cv.rmse for _, cv in sorted(result.curve.items())]
    np.testing.assert_array_equal(predictions.collections[0].get_offsets(), np.c_[actual, predicted])
    np.testing.assert_array_equal(residuals.collections[0].get_offsets()[:, 1], actual - predicted)
    assert [bar.get_width() for bar in effects.patches] == sorted(result.effects, reverse=True)
    assert sorted(bar.get_width() for bar in stability.patches) == sorted(result.stability)


def test_one_plot_on_given_axes(result):
    figure, axes = pyplot.subplots()
    assert plots.plot(result, "effects", axes) is figure
    assert len(axes.patches) == result.equation.n_terms
    with pytest.raises(ValueError, match="unknown plot 'pie'"):
        plots.plot(result, "pie")
    with pytest.raises(ValueError, match="ax holds one plot"):
        plots.plot(result, "all", axes)


def test_a_constant_target(tmp_path):
    flat = tw.fit({"a": np.arange(30.0)}, np.full(30, 2.0))
    report.write_report(flat, tmp_path / "report.html")
    assert "has no terms" in (tmp_path / "report.html").read_text(encoding="utf-8")
    assert json.loads(json.dumps(summary.summary_dict(flat), allow_nan=False))["terms"] == []
