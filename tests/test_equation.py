import dataclasses
import math
import pickle
import warnings

import numpy as np
import pytest
from samples import hostile_case

from termwise.discovery.units import Units
from termwise.equations.equation import Equation
from termwise.equations.transforms import TRANSFORMS
from termwise.terms.evaluation import evaluate_terms
from termwise.terms.parsing import parse_term
from termwise.terms.tree import column, lookup

TABLE = {"a": np.array([1.0, 2.0, 4.0]), "b": np.array([2, 4, 1])}
SIMPLE = Equation(2, ["a/b"], [3])


@pytest.mark.parametrize(
    ("equation", "text"),
    [
        (SIMPLE, "y = 2 + 3*a/b"),
        (Equation(0, ["b", "a", "a + b", "1/b"], [1, -1, -1, 2.5]), "y = b - a - (a + b) + 2.5/b"),
        (Equation(0, [], [], name="flow rate"), "`flow rate` = 0"),
        (Equation(0, ["a^3"], [1], transform="square"), "y = sqrt(a^3)"),
        (Equation(1, ["a"], [2], transform="log", sign=-1), "y = -exp(1 + 2*a)"),
        (Equation(0, ["a/b"], [2], transform="inverse"), "y = 1/(2*a/b)"),
        (Equation(1, ["a"], [2], sign=-1), "y = -1 - 2*a"),
        (Equation(0, ["a/b"], [1 / (4 * math.pi)], scale=1, magnitudes=[1]), "y = a/(4*pi*b)"),
        (Equation(1, ["a"], [2], bounds=(-1, 5)), "y = 1 + 2*a, but at least -1 and at most 5"),
        (Equation(1, ["a"], [2], bounds=(0, math.inf)), "y = 1 + 2*a, but at least 0"),
        (Equation(1, ["a"], [2], bounds=(-math.inf, 3), exposure="t"), "y = t*(1 + 2*a), but at most 3*t"),
        (Equation(1, ["a", "b"], [-9.8, 2], units=["m", "m/s", ""]), "y = 1 [m] - 9.8 [m/s]*a + 2*b"),
        (Equation(2 + 1e-13, ["a"], [3e-12 - 1e-25], scale=1e-3, magnitudes=[1e9]), "y = 2 + 3e-12*a"),
        (Equation(1.23456789, ["a"], [1e-9 / 7], scale=1e3, magnitudes=[1]), "y = 1.235 + 1.429e-10*a"),
        (Equation(0, ["-2*a", "1e300*b"], [3, 1e300]), "y = -6*a + 1e+300*1e+300*b"),
        (Equation(1, ["a"], [2], transform="logit"), "y = 1/(1 + exp(-(1 + 2*a)))"),
        (Equation(1, ["a"], [2], transform="log", exposure="years"), "y = years*exp(1 + 2*a)"),
        (Equation(1.23456789, [], []), "y = 1.23456789"),
    ],
)
def test_text(equation, text):
    assert str(equation) == text


def test_a_long_equation_has_a_term_on_each_line():
    equation = Equation(1, [f"a_rather_long_name_{j}" for j in range(5)], [2, -3, 4, 5, 6])
    lines = str(equation).splitlines()
    assert lines[:3] == ["y = 1", "  + 2*a_rather_long_name_0", "  - 3*a_rather_long_name_1"]
    assert len(lines) == 6 and "\\n" not in repr(equation)


def test_bounds_are_a_clause_in_every_notation_for_people():
    equation = Equation(1, [f"a_rather_long_name_{j}" for j in range(5)], [2] * 5, bounds=(0, 9))
    assert str(equation).splitlines()[-2:] == ["  + 2*a_rather_long_name_4,", "  but at least 0 and at most 9"]
    assert equation.to_latex().endswith(r"\mathrm{but\ at\ least\ }0\mathrm{\ and\ at\ most\ }9")
    assert "least" in equation.to_mathml() and "max" not in equation.to_latex() + equation.to_mathml()
    rows = dict.fromkeys(equation.features, [-1, 0.5, 3])
    assert parse_term(str(equation.formula)).evaluate(rows).tolist() == equation.predict(rows).tolist() == [0, 6, 9]


def test_the_guard_against_overflow_is_only_in_code():
    pytest.importorskip("sympy")
    equation = Equation(1, ["a"], [2], transform="logit")
    assert "700" not in f"{equation} {equation!r} {equation.to_latex()} {equation.to_mathml()} {equation.to_sympy()}"


def test_lookups_are_shown_by_name_above_a_table():
    levels, slopes = {"a": 1.5, "b": 1.5, "c": -2}, {"a": 3, "b": 3, "c": 4}
    equation = Equation(1, [lookup("diet", levels, 0, 0.5), lookup("diet", slopes, 3.5) * column("A")], [1, 1])
    assert str(equation).splitlines() == [
        "y = 1 + B[diet] + C[diet]*A",
        "",
        "    B    C  diet",
        '   -2    4  "c"',
        '  1.5    3  "a", "b"',
        "  0.5       missing",
        "    0  3.5  other",
    ]
    assert equation.tables["C"].values == slopes
    assert len(str(Equation(0, [lookup("k", {k: k // 3 for k in range(3000)})], [1])).splitlines()) < 35


def test_a_probability_is_defined_at_any_odds():
    predictions = Equation(0, ["a"], [1], transform="logit").predict({"a": [-1e6, 0, math.log(3), 1e6]})
    np.testing.assert_allclose(predictions, [0, 0.5, 0.75, 1], atol=1e-15)


def test_the_prediction_is_proportional_to_the_exposure():
    equation = Equation(0, ["a"], [1], exposure="b", bounds=(0, 3))
    assert (equation.predict(TABLE).tolist(), equation.features, equation.loss) == ([2, 8, 3], ("a", "b"), "poisson")


def test_rows_far_outside_the_training_ranges_get_one_warning():
    equation = dataclasses.replace(SIMPLE, ranges={"a": (1, 5), "b": (1, 5)})
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        equation.predict({"a": [-2, 8.9], "b": [1, 5]})
    with pytest.warns(UserWarning, match="^2 of 3 rows lie far outside the training range of 'a', 'b'$") as caught:
        predictions = equation.predict({"a": [10, 2, -10], "b": [1, 1, 10]})
    assert (predictions.tolist(), len(caught)) == ([32, 8, -1], 1)


def test_a_lookup_of_numbers_gives_an_unseen_level_the_default():
    equation = Equation(0, [lookup("k", {2: 1, 7: 5}, 3, -1)], [1], levels={"k": [2, 7]})
    with pytest.warns(UserWarning, match="unseen in training.*: 4.0$"):
        assert equation.predict({"k": [7, 2.0, 4, None]}).tolist() == [5, 1, 3, -1]


@pytest.mark.parametrize("cells", [[1.5, None], ["red", None], np.array(["2020-01-01", "NaT"], "datetime64[D]")])
def test_a_gap_is_seen_in_any_type_of_column(cells):
    assert Equation(0, ["[c is missing]"], [1]).predict({"c": cells}).tolist() == [0, 1]


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize("transform", TRANSFORMS)
def test_predictions_are_the_target_itself(transform, sign):
    predictions = Equation(2, ["a/b"], [3], transform=transform, sign=sign).predict(TABLE)
    np.testing.assert_allclose(TRANSFORMS[transform].forward(sign * predictions), [3.5, 3.5, 14], rtol=1e-14)


@pytest.mark.parametrize("knows_amplification", [True, False])
@pytest.mark.parametrize("transform", TRANSFORMS)
def test_text_is_right_as_printed_when_weights_nearly_cancel(transform, knows_amplification):
    table = {"year": np.linspace(1990, 2020, 200)}
    terms = [parse_term("year"), parse_term("year^2")]
    k, centre = 0.0123456789123, 2001.23456789
    fields = {
        "intercept": k * centre**2 + 0.01,
        "terms": terms,
        "weights": [-2 * k * centre, k],
        "transform": transform,
    }
    y = Equation(**fields).predict(table)
    equation = Equation(
        **fields,
        scale=TRANSFORMS[transform].forward(y).std(),
        magnitudes=np.abs(evaluate_terms(terms, table)).max(axis=0),
        amplification=TRANSFORMS[transform].amplification(y) if knows_amplification else None,
    )
    printed = parse_term(str(equation).removeprefix("y = ")).evaluate(table)
    assert np.abs(printed - y).max() < 5e-5 * y.std()
    assert len(str(equation)) < len(str(Equation(**fields)))


def test_text_with_hostile_names_reads_back():
    equation, table = hostile_case()
    printed = parse_term(str(equation).partition("` = ")[2])
    np.testing.assert_allclose(printed.evaluate(table), equation.predict(table))


def test_predict_takes_any_table():
    pandas, polars = pytest.importorskip("pandas"), pytest.importorskip("polars")
    for table in (
        TABLE,
        {"extra": ["x"] * 3, **dict(reversed(TABLE.items()))},
        pandas.DataFrame(TABLE),
        polars.DataFrame(TABLE),
    ):
        assert SIMPLE.predict(table).tolist() == [3.5, 3.5, 14]
    assert Equation(2, ["x1"], [3]).predict(np.eye(2)).tolist() == [2, 5]
    assert Equation(2, [], []).predict(TABLE).tolist() == [2, 2, 2]
    assert SIMPLE.predict({"a": [], "b": []}).shape == (0,)
    with pytest.raises(ValueError, match="no column 'b'"):
        SIMPLE.predict({"a": [1]})


def test_undefined_rows_are_nan_with_one_warning():
    equation = Equation(1, ["log(a)", "1/b", "a"], [1, 0, 1], bounds=(0, 100))
    with pytest.warns(UserWarning) as caught:
        predictions = equation.predict({"a": [1, -1, 0, 1], "b": [1, 1, 1, 0]})
    np.testing.assert_array_equal(predictions, [2, np.nan, np.nan, np.nan])
    assert [str(warning.message) for warning in caught] == [
        "3 of 4 predictions are NaN: log(a) is undefined on 2, 1/b is undefined on 1"
    ]


def test_a_transform_can_be_undefined_where_no_term_is():
    with pytest.warns(UserWarning, match="formula for y is undefined or overflows on 1"):
        predictions = Equation(0, ["a"], [1], transform="square").predict({"a": [4, -4]})
    np.testing.assert_array_equal(predictions, [2, np.nan])


def test_an_unseen_level_matches_none_and_a_missing_one_is_nan():
    equation = Equation(1, ['[c = "red"]'], [2], levels={"c": ["red", "blue"]})
    with pytest.warns(UserWarning, match="1 of 4 predictions.*unseen in training.*: 'green'$") as caught:
        predictions = equation.predict({"c": ["red", "blue", "green", None]})
    np.testing.assert_array_equal(predictions, [3, 1, 1, np.nan])
    assert len(caught) == 1


def test_only_explicit_bounds_clip():
    assert SIMPLE.predict({"a": [1e9], "b": [1]})[0] == 3e9 + 2
    assert dataclasses.replace(SIMPLE, bounds=(4, 10)).predict(TABLE).tolist() == [4, 4, 10]


def test_the_weights_of_a_temperature_are_differences():
    pytest.importorskip("pint")
    units = Units({"y": "degC", "t": "s", "air": "degC"}, ["t", "air", "d"], "y")
    terms = list(map(parse_term, ["t^2", "air", "days(d)", "fill(t, 3)", "[t is missing]"]))
    assert units.of_weights(terms, "identity") == ("°C", "Δ°C/s^2", "", "Δ°C/d", "Δ°C/s", "Δ°C")


def test_is_an_immutable_value():
    weights = np.array([1.0, 2.0])
    equation = Equation(1, ["b", '[a = "x"]'], weights, [0.1, -0.5], levels={"a": ["x"]})
    weights[0] = 9
    assert (equation.n_terms, equation.features) == (2, ("a", "b"))
    assert equation.ranked_terms() == [(parse_term('[a = "x"]'), 2), (parse_term("b"), 1)]
    copy = pickle.loads(pickle.dumps(equation))
    assert len({equation, copy, dataclasses.replace(equation, sign=-1)}) == 2
    with pytest.raises(dataclasses.FrozenInstanceError):
        equation.intercept = 0
    with pytest.raises(ValueError, match="read-only"):
        copy.weights[0] = 0


@pytest.mark.parametrize(
    ("field", "value"),
    [
        ("intercept", math.nan),
        ("terms", "a/b"),
        ("weights", [1, 2]),
        ("weights", [math.inf]),
        ("standardized_weights", []),
        ("name", 3),
        ("transform", "cube"),
        ("sign", 0),
        ("bounds", (2, 1)),
        ("bounds", (math.nan, 1)),
        ("levels", {"c": "red"}),
        ("units", ["m"]),
        ("scale", -1),
        ("magnitudes", [1, 2]),
        ("terms", ["a/{K}"]),
        ("classes", ["yes", "yes"]),
        ("exposure", 3),
        ("loss", "cubic"),
        ("ranges", {"a": (2, 1)}),
    ],
)
def test_a_bad_field_is_named(field, value):
    with pytest.raises((ValueError, TypeError), match=field):
        dataclasses.replace(SIMPLE, **{field: value})
