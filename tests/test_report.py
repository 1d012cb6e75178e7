import base64
import dataclasses
import itertools
import json
import re
from html.parser import HTMLParser
from xml.etree import ElementTree

import matplotlib
import numpy as np
import pytest
from matplotlib import pyplot
from sklearn import metrics

import termwise as tw
from termwise.reporting.profiles import Profiler
from termwise.reporting.scales import Scale

matplotlib.use("agg")
HOSTILE = "<script>$\\x$ & \x1b[31m"
LEVELS = {"_low $\\x$": 3.0, "middle, with a very long name indeed": 5.0, "high": 8.0}


def fit_given(table, target, terms, **settings):
    """A fit with just these terms, so that a test does not depend on what the search finds."""
    return tw.fit(table, target, include=terms, n_terms=len(terms), **settings)


@pytest.fixture(scope="module")
def result():
    random = np.random.default_rng(0)
    a, b, c = random.uniform(1, 5, (3, 150))
    y = 3 * a / b + c + random.normal(0, 0.05, 150)
    y[0] = np.nan
    table = {HOSTILE: a, "b": b, "c": c, "<i>k": np.ones(150), f"{HOSTILE}!": y}
    return tw.fit(table, f"{HOSTILE}!", max_terms=4, loss="squared")


@pytest.fixture(scope="module")
def slipped():
    """A line for each level, with a slipped decimal point in row 7. Row 2 has no target."""
    random = np.random.default_rng(1)
    x, state = random.uniform(1, 10, 90), random.choice(list(LEVELS), 90)
    y = np.array([LEVELS[level] for level in state]) + x + random.normal(0, 0.2, 90)
    y[7], y[2] = 1234.5, np.nan
    return tw.fit({"x": x, "state": state, "y": y}, "y")


@pytest.fixture(scope="module")
def outcomes():
    random = np.random.default_rng(2)
    age = random.integers(2, 9, 600) * 10.0
    ill = np.where(random.uniform(size=600) < 1 / (1 + np.exp(4 - 0.08 * age)), "yes", "no")
    return fit_given({"age": age, "ill": ill}, "ill", ["age"])


@pytest.fixture(scope="module")
def decades():
    random = np.random.default_rng(3)
    x = 10 ** random.uniform(-3, 3, 80)
    y = 2 * x**1.5 * np.exp(random.normal(0, 0.2, 80))
    return fit_given({"x": x, "y": y}, "y", ["x^1.5"], loss="relative", intercept=False)


@pytest.fixture(scope="module")
def counts():
    random = np.random.default_rng(4)
    x, years = random.uniform(0, 2, 200), random.uniform(20, 200, 200)
    table = {"x": x, "years": years, "claims": random.poisson(years * np.exp(x - 1))}
    return fit_given(table, "claims", ["x"], exposure="years")


@pytest.fixture(scope="module")
def dated():
    random = np.random.default_rng(5)
    day, shop, heat = np.arange(400), random.integers(0, 20, 400), random.normal(0, 1, 400)
    y = 0.05 * day + 3 * (shop % 4) + 2 * heat + random.normal(0, 0.5, 400)
    heat[::9] = np.nan
    names = np.array([f"the shop on corner {number}" for number in shop])
    return tw.fit({"day": np.datetime64("2022-01-01") + day, "shop": names, "heat": heat, "y": y}, "y", max_terms=5)


@pytest.fixture(scope="module")
def form():
    random = np.random.default_rng(6)
    conc, state = np.tile(np.geomspace(0.02, 20, 12), 2), np.repeat(["treated", "<b>"], 12)
    rate = random.normal(200 * conc / (np.where(state == "treated", 0.2, 1) + conc), 3)
    table = {"conc": conc, "state": state, "rate": rate}
    return tw.fit_form("{Vmax}*conc/({K:state} + conc)", table, "rate", sigma=3)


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


def changed(result, **fields):
    return str(dataclasses.replace(result, **fields))


def test_summary_text(result):
    text = str(result)
    assert all(line.isprintable() for line in text.split("\n"))
    assert "The loss is squared" in text
    assert "1 row: no target value" in text
    assert "column `<i>k`: constant" in text
    for term, share in zip(result.equation.terms, result.stability):
        assert f"{share:.0%}  {term}\n" in text


@pytest.mark.parametrize(
    "fields, words",
    [
        ({"stopped_early": True}, "time limit"),
        ({"penalty": 2.5}, "ridge penalty of 2.5"),
        ({"is_law": True}, "looks like a law"),
        ({"is_exact": True}, "exact law"),
        ({"stability": (0.2, 0.4)}, "one of many"),
        ({"cv_score": 0.3, "cv_score_error": 0.4}, "not clearly better than the mean"),
    ],
)
def test_a_remark_is_made_only_when_it_holds(result, fields, words):
    plain = dataclasses.replace(result, penalty=0.0, is_law=False, is_exact=False, stability=(1.0, 1.0))
    assert "an approximation" in str(plain)
    assert words not in str(plain)
    assert words in changed(plain, **fields)


@pytest.mark.parametrize(
    "settings, words",
    [
        ({"cv": 4}, "24 rows, in 4 folds;"),
        ({"cv": "loo"}, "24 rows, each held out in turn;"),
        ({"groups": np.arange(24) % 3}, "in 3 folds that hold out whole groups"),
        ({"time": "x", "cv": 3}, "in 3 folds in time order"),
        ({"time": "x", "cv": [(range(12, 24), range(6)), (range(6), range(6, 9))]}, "in the 2 folds that you gave"),
    ],
)
def test_folds_are_described_truly(settings, words):
    x = np.arange(24.0)
    assert words in str(fit_given({"x": x}, x + np.sin(9 * x), ["x"], **settings))


def test_a_much_shorter_equation_is_shown_only_if_nearly_as_good():
    random = np.random.default_rng(0)
    table = dict(zip("abcdef", random.normal(size=(6, 300))))
    noise = random.normal(size=300)
    settings = {"n_terms": 5, "operators": [], "max_term_size": 1, "loss": "squared"}
    padded = tw.fit(table, 3 * table["a"] + 0.1 * sum(table.values()) + noise, **settings)
    assert padded.to_dict()["shorter_equation"] == str(padded.equations[1])
    assert f"(R² {padded.curve[1].r2:.4f})\n  {padded.equations[1]}\n" in str(padded)
    assert "nearly as good" in padded._repr_html_()
    assert "nearly as good" not in str(tw.fit(table, 3 * sum(table.values()) + noise, **settings))


def test_discounted_rows_are_named_with_both_scores(slipped):
    actual, predicted = slipped.validation.actual, slipped.validation.predictions
    with_it, without = (metrics.r2_score(np.delete(actual, out), np.delete(predicted, out)) for out in ([2], [2, 7]))
    assert f"R² is {without:.4f} without it, and {with_it:.4f} with it" in str(slipped)
    assert re.search(r"^ +7 +1234\.5 ", str(slipped), re.MULTILINE)
    assert "not clearly better" not in str(slipped)
    document = slipped.to_dict()
    assert (document["outliers"], document["cv_r2_without_outliers"]) == ([7], pytest.approx(without))


def test_a_logistic_summary(outcomes):
    def figures(scores):
        actual, chance = scores.actual, scores.predictions
        accuracy = metrics.accuracy_score(actual, chance > 0.5)
        return metrics.log_loss(actual, chance), metrics.roc_auc_score(actual, chance), accuracy

    own, plain = figures(outcomes.validation), figures(outcomes.linear_validation)
    assert "log loss {:.4f}, AUC {:.4f}, accuracy {:.1%}".format(*own) in str(outcomes)
    assert "(a plain logistic model: {:.4f}, {:.4f}, {:.1%})".format(*plain) in str(outcomes)
    assert 'probability that ill is "yes"' in str(outcomes)
    assert outcomes.to_dict()["linear_validation"]["auc"] == pytest.approx(plain[1])


def test_other_losses_show_their_own_score(decades, counts):
    assert f"R² {decades.cv_r2:.4f} ± {decades.cv_r2_error:.4f}" in str(decades)
    assert "The loss is relative" in str(decades)
    assert "counts in proportion to years" in str(counts)
    assert f"beyond a constant rate: {counts.cv_score:.4f} ± {counts.cv_score_error:.4f}" in str(counts)


def test_a_lookup_goes_by_its_short_name(dated):
    assert "A[shop]" in str(dated).split("Terms (")[1]
    assert "lookup(" not in str(dated) + dated._repr_html_()
    assert {tw.parse_term(entry["term"]) for entry in dated.to_dict()["terms"]} == set(dated.equation.terms)


def cells(text, name):
    """The figures in the row of a table that ends in `name`."""
    [line] = [line for line in text.splitlines() if line.endswith(f"  {name}")]
    return [float(cell.rstrip("%")) for cell in line.removesuffix(name).split() if cell != "to"]


def test_the_errors_of_weights_are_those_of_least_squares():
    random = np.random.default_rng(0)
    x = random.uniform(0, 5, 40)
    y = 7 + 2 * x + random.normal(size=40)
    text = str(fit_given({"x": x}, y, ["x"], penalty=0, loss="squared"))
    errors = np.sqrt(np.diag(np.polyfit(x, y, 1, cov=True)[1]))
    np.testing.assert_allclose([cells(text, "x")[1], cells(text, "(intercept)")[1]], errors, rtol=0.05)
    assert "form as given" in text


def test_the_users_constants_and_the_name_of_the_curve():
    random = np.random.default_rng(0)
    x = random.uniform(0, 20, 60)
    found = fit_given({"x": x}, random.normal(9 * x / (2 + x), 0.05), ["x/({K} + x)"], intercept=False)
    value, error, low, high = cells(str(found), "K")
    assert abs(value - found.constants["K"]) < 0.1 * error
    assert low < value < high
    assert "The curve is michaelis_menten" in str(found)


def test_the_constants_inside_a_law_have_errors():
    x = np.linspace(0.1, 8, 80)
    found = tw.fit({"x": x}, np.random.default_rng(0).normal(5 * np.exp(-0.637 * x), 0.005))
    [label] = [label for label in found.estimates if " in exp(" in label]
    value, error, _, _ = cells(str(found), label)
    assert abs(value - 0.637) < 3 * error < 0.01


def test_the_summary_of_a_form(form, tmp_path):
    text = str(form)
    assert tw.parse_term(text.splitlines()[0].removeprefix("rate = ")) == tw.parse_term(form.form)
    assert f"χ² is {form.chi_squared:.4g} with 21 degrees of freedom" in text
    assert "in keeping with sigma" in text
    assert "search" not in text
    for name, value in form.constants.items():
        error = form.standard_errors[name]
        expected = [value, error, *form.confidence_intervals()[name]]
        np.testing.assert_allclose(cells(text, name), expected, atol=0.06 * error)
    document = json.loads(json.dumps(form.to_dict(), allow_nan=False))
    assert (document["constants"], document["standard_errors"]) == (form.constants, form.standard_errors)
    form.save_report(tmp_path / "report.html")
    for html in (tmp_path / "report.html").read_text(encoding="utf-8"), form._repr_html_():
        assert "K[<b>]" in Page(html).text


def test_doubts_about_a_form_are_named():
    x = np.arange(1.0, 21)
    table = {"x": x, "y": 3 * x + np.sin(9 * x)}
    spare = tw.fit_form("{a}*{b}*x + {c}", table, "y", sigma=0.05, bounds={"c": (5, None)})
    assert "cannot determine 'a', 'b'" in str(spare)
    assert "c (at a bound)" in str(spare)
    assert "larger than sigma" in str(spare)
    assert spare.to_dict()["standard_errors"]["a"] is None


def test_the_plot_of_a_form_has_its_confidence_band_and_error_bars(form):
    for trace in Profiler(form).profile("conc").traces:
        table = {"conc": trace.x[trace.inside], "state": [trace.label] * trace.inside.sum()}
        np.testing.assert_allclose(np.array(trace.band)[:, trace.inside], form.confidence_band(table))
        assert trace.points.errors.tolist() == [3] * 12
    assert [axes.get_xlabel() for axes in form.plot().axes] == ["conc", "actual rate", "predicted rate"]
    with pytest.raises(ValueError, match="a given form has none"):
        form.plot("stability")


def test_the_dict_is_strict_json_and_keeps_its_keys(result):
    document = dataclasses.replace(result, cv_score=-np.inf).to_dict()
    assert json.loads(json.dumps(document, allow_nan=False)) == document
    assert (document["cv_r2"], document["cv_score"]) == (result.cv_r2, None)
    assert [entry["rmse"] for entry in document["curve"]] == [cv.rmse for _, cv in sorted(result.curve.items())]
    assert document.keys() >= {
        *("target", "equation", "cv_r2", "linear_cv_r2", "n_terms", "intercept", "transform", "terms", "validation"),
        *("curve", "penalty", "stopped_early", "n_rows", "left_out_rows", "left_out_columns", "model"),
    }


def test_the_report_is_self_contained_and_names_stay_text(result, tmp_path):
    result.save_report(tmp_path / "report.html")
    page = Page((tmp_path / "report.html").read_text(encoding="utf-8"))
    assert "math" in page.tags
    assert not page.tags & {"script", "i", "link"}
    assert str(result.equation) in page.text
    images = [base64.b64decode(link.removeprefix("data:image/svg+xml;base64,"), validate=True) for link in page.links]
    assert len(images) == 6
    assert not any(re.search(rb'href="(?!#|data:)', image) for image in images)
    for image in images[0], images[-1]:
        assert "<script>$" in "".join(ElementTree.fromstring(image).itertext())


def test_the_notebook_fragment(result):
    page = Page(result._repr_html_())
    assert {"math", "table"} <= page.tags
    assert not page.tags & {"script", "i", "img"}


def test_plots_show_the_result(result):
    *panels, curve, predictions, residuals, effects, stability = result.plot().axes
    actual, predicted = result.validation.actual[1:], result.validation.predictions[1:]
    assert len(panels) == 3
    assert list(curve.lines[0].get_ydata()) == [cv.rmse for _, cv in sorted(result.curve.items())]
    np.testing.assert_array_equal(predictions.collections[0].get_offsets(), np.c_[actual, predicted])
    np.testing.assert_array_equal(residuals.collections[0].get_offsets()[:, 1], actual - predicted)
    assert [bar.get_width() for bar in effects.patches] == sorted(result.effects, reverse=True)
    assert sorted(bar.get_width() for bar in stability.patches) == sorted(result.stability)


def test_one_feature_is_drawn_as_the_data_with_a_curve_past_them(decades):
    x, y = decades.sample.numeric["x"], decades.sample.target
    [trace] = Profiler(decades).profile("x").traces
    np.testing.assert_allclose(np.c_[trace.points.x, trace.points.y], np.c_[x, y], rtol=1e-12)
    np.testing.assert_allclose(trace.y, decades.equation.weights[0] * trace.x**1.5, rtol=1e-12)
    assert 0 < trace.x[0] < x.min() == trace.x[trace.inside][0]
    assert trace.x[-1] > x.max() == trace.x[trace.inside][-1]
    np.testing.assert_array_equal(
        np.array(trace.band)[:, trace.inside], decades.predict_interval({"x": trace.x[trace.inside]})
    )
    [axes] = decades.plot("fit").axes
    assert (axes.get_xscale(), axes.get_yscale()) == ("log", "log")


def test_partial_residuals_keep_each_error_and_hold_the_other_features(result):
    table = result.sample.numeric
    errors = result.sample.target - result.predict(table)
    held = {name: np.full(len(errors), np.median(values)) for name, values in table.items()}
    for name in result.equation.features:
        [trace] = Profiler(result).profile(name).traces
        np.testing.assert_allclose(trace.points.y, result.predict({**held, name: table[name]}) + errors)


def test_each_level_has_a_curve_and_a_discounted_row_is_marked_at_the_edge(slipped):
    traces = Profiler(slipped).profile("x").traces
    offsets = [np.median(trace.y - trace.x) for trace in traces]
    np.testing.assert_allclose(offsets, [LEVELS[level] for level in sorted(LEVELS)], atol=0.2)
    assert sum(len(trace.points.x) for trace in traces) == 89
    [axes] = slipped.plot("fit").axes
    [marks] = [points for points in axes.collections if "discounted" in points.get_label()]
    assert marks.get_offsets().tolist() == [[slipped.sample.numeric["x"][6], axes.get_ylim()[1]]]
    assert axes.get_ylim()[1] < 30
    assert sum("state: " in text.get_text() for text in axes.figure.legends[0].get_texts()) == 3


def test_counts_are_drawn_as_rates(counts):
    [trace] = Profiler(counts).profile("x").traces
    np.testing.assert_allclose(trace.points.y, counts.sample.target / counts.sample.exposure)
    np.testing.assert_allclose(trace.y, np.exp(trace.x - 1), rtol=0.05)


def test_outcomes_are_drawn_as_shares_and_calibrated(outcomes):
    age, ill = outcomes.sample.numeric["age"], outcomes.sample.target
    [trace] = Profiler(outcomes).profile("age").traces
    np.testing.assert_allclose(trace.points.y, [ill[age == value].mean() for value in np.unique(age)])
    expected, observed = outcomes.plot("calibration").axes[0].containers[0].lines[0].get_data()
    assert np.ptp(expected) > 0.7
    assert np.abs(expected - observed).max() < 0.2


def test_dates_are_drawn_as_dates(dated):
    figure = dated.plot("fit")
    figure.draw_without_rendering()
    [axes] = [axes for axes in figure.axes if axes.get_xlabel() == "day"]
    assert "2023" in [label.get_text() for label in axes.get_xticklabels()]


def test_a_column_that_is_only_tested_for_gaps():
    random = np.random.default_rng(0)
    x = np.where(np.arange(60) % 3, random.normal(size=60), np.nan)
    profile = Profiler(fit_given({"x": x}, np.isnan(x) + random.normal(0, 0.01, 60), ["[x is missing]"])).profile("x")
    assert profile.levels == ("(present)", "(missing)")
    np.testing.assert_allclose(profile.traces[0].y, [0, 1], atol=0.02)


@pytest.mark.parametrize(
    "values, name",
    [
        (np.random.default_rng(0).uniform(0, 1, 5000), "linear"),
        (np.geomspace(0.4, 30, 8), "log"),
        (np.append(np.geomspace(1e-3, 10, 9), 0), "symlog"),
        (np.append(np.geomspace(1e-3, 10, 9), -1), "linear"),
        (np.zeros(5), "linear"),
    ],
)
def test_an_axis_is_logarithmic_where_values_span_decades(values, name):
    assert Scale.of(values).name == name


def visible_labels(figure):
    labels = [text for part in figure.subfigs for text in part.texts]
    labels += [legend for part in figure.subfigs for legend in part.legends]
    for axes in figure.axes:
        labels += [axes.xaxis.label, axes.yaxis.label, axes._left_title, *axes.texts]
        for axis in axes.xaxis, axes.yaxis:
            labels += [axis.offsetText, *(tick.label1 for tick in axis._update_ticks())]
    return [label for label in labels if label.get_visible() and getattr(label, "get_text", lambda: True)()]


@pytest.mark.parametrize("name", ["result", "slipped", "outcomes", "decades", "dated", "form"])
def test_labels_never_collide(name, request):
    figure = request.getfixturevalue(name).plot()
    figure.draw_without_rendering()
    boxes = [(label, label.get_window_extent().padded(-0.5)) for label in visible_labels(figure)]
    assert len(boxes) > 20
    assert [(a, b) for (a, one), (b, other) in itertools.combinations(boxes, 2) if one.overlaps(other)] == []
    assert [label for label, box in boxes if figure.bbox.padded(1).count_contains(box.corners()) < 4] == []


def test_one_plot_on_given_axes(result):
    figure, (bars, fit) = pyplot.subplots(2)
    assert result.plot("effects", bars) is result.plot("fit", fit) is figure
    assert len(bars.patches) == result.equation.n_terms
    assert "strongest feature of 3" in fit.get_title("left")
    with pytest.raises(ValueError, match="unknown plot 'pie'"):
        result.plot("pie")
    with pytest.raises(ValueError, match="ax holds one plot"):
        result.plot("all", bars)
    with pytest.raises(ValueError, match="needs a yes-or-no target"):
        result.plot("calibration")


def test_a_constant_target(tmp_path):
    flat = tw.fit({"a": np.arange(30.0)}, np.full(30, 2.0))
    flat.save_report(tmp_path / "report.html")
    assert "has no terms" in (tmp_path / "report.html").read_text(encoding="utf-8")
    assert json.loads(json.dumps(flat.to_dict(), allow_nan=False))["terms"] == []
