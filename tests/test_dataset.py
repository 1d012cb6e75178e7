import datetime
import tracemalloc

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import termwise as tw
from termwise.tables.columns import select_columns
from termwise.tables.dataset import prepare

N = 200


@pytest.fixture
def table():
    b, a, c = np.random.default_rng(0).uniform(1, 5, (3, N))
    return {"b": b, "a": a, "c": c, "y": 2 + 3 * a / b}


def with_cells(values, cells):
    values = values.astype(object if any(isinstance(cell, str) for cell in cells.values()) else float)
    for row, cell in cells.items():
        values[row] = cell
    return values


@pytest.mark.parametrize("make", [dict, pd.DataFrame, pl.DataFrame])
def test_features_are_sorted_and_text_is_apart(table, make):
    data = prepare(make({**table, "kind": ["v", "u"] * 100, "stored": list(map(str, table["a"] + 1))}), "y")
    assert list(data.numeric) == ["a", "b", "c", "stored"]
    assert (data.levels, data.target_name, data.rows, data.groups) == ({"kind": ("u", "v")}, "y", None, ())
    np.testing.assert_array_equal(data.columns["stored"], table["a"] + 1)
    np.testing.assert_array_equal(data.target, table["y"])


def test_a_matrix_is_neither_copied_nor_changed():
    matrix = np.random.default_rng(0).random((200_000, 20), np.float32)
    matrix.flags.writeable = False
    tracemalloc.start()
    data = prepare(matrix, matrix[:, 0])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < matrix.nbytes / 4
    assert len(data.numeric) == 20
    assert all(values.dtype == np.float32 and np.shares_memory(values, matrix) for values in data.numeric.values())


def test_a_series_of_the_table_is_not_its_own_feature(table):
    frame = pd.DataFrame(table).rename(columns={"y": "price"})
    data = prepare(frame, frame["price"], ignore="c")
    assert (list(data.numeric), data.target_name) == (["a", "b"], "price")


def test_rows_of_weight_zero_may_hold_anything(table):
    wild = {**table, "a": with_cells(table["a"], {0: "oops"}), "y": with_cells(table["y"], {1: np.inf})}
    wild["w"] = np.r_[0, 0, np.full(N - 2, 2)]
    wild["k"] = np.r_[5, 6, np.ones(N - 2)]
    data = prepare(wild, "y", sample_weight="w")
    assert (data.left_out_rows, data.left_out_columns) == ({"weight 0": 2}, {"k": "constant"})
    assert data.rows.tolist() == list(range(2, N))
    assert data.weights.tolist() == [2] * (N - 2)
    np.testing.assert_array_equal(data.numeric["a"], table["a"][2:])


def test_incomplete_rows_are_counted_and_gappy_columns_named(table):
    gappy = {
        "a": with_cells(table["a"], {3: np.nan, 4: "n/a"}),
        "c": with_cells(table["c"], dict.fromkeys(range(80), np.nan)),
        "y": with_cells(table["y"], {4: np.nan, 9: np.nan}),
        "flag": with_cells(np.ones(N), {20: np.nan}),
        "blank": [None] * N,
    }
    data = prepare({**table, **gappy}, "y", groups=[None, *"pq" * 99, "r"])
    assert data.left_out_rows == {"no target value": 2, "no group": 1, "a missing value in 'a'": 1}
    assert list(data.left_out_columns) == ["c", "flag", "blank"]
    assert "80 of 200" in data.left_out_columns["c"]
    assert sorted(set(range(N)) - set(data.rows)) == [0, 3, 4, 9]
    np.testing.assert_array_equal(data.numeric["b"], table["b"][data.rows])
    assert np.bincount(data.groups[0]).tolist() == [97, 98, 1]


def test_many_small_gaps_do_not_cost_most_rows():
    random = np.random.default_rng(1)
    matrix = np.where(random.random((N, 30)) < 0.1, np.nan, random.random((N, 30)))
    data = prepare(matrix, random.random(N))
    assert len(data.target) >= N / 2
    assert len(data.numeric) >= 5


def test_rows_without_any_feature_cost_no_column(table):
    holes = dict.fromkeys(range(80), np.nan)
    data = prepare({"k": np.ones(N), **{name: with_cells(table[name], holes) for name in "ab"}}, table["y"])
    assert (list(data.numeric), len(data.target)) == (["a", "b"], 120)


def test_copies_give_way_to_the_original(table):
    nearly = with_cells(table["c"], {101: 0.0})
    data = prepare({"a_copy": table["a"], **table, "A": table["b"], "nearly": nearly}, "y")
    assert data.left_out_columns == {"a_copy": "a copy of 'a'", "A": "a copy of 'b'"}


@pytest.mark.parametrize("name", ["id", "ID", "Unnamed: 0", "", "index", "No.", "patient_id", "PassengerId"])
def test_row_counters_are_left_out(table, name):
    assert "identifier" in prepare({**table, name: np.arange(N)}, "y").left_out_columns[name]


@pytest.mark.parametrize("name", ["year", "x", "n", "t", "acid", "GRID", "price_index"])
def test_real_variables_that_count_up_are_kept(table, name):
    assert name in prepare({**table, name: np.arange(N)}, "y").numeric


def test_names_and_dates_are_left_out(table):
    days = [datetime.date(2020, 1, 1) + datetime.timedelta(day % 7) for day in range(N)]
    dates = {"day": days, "stamp": pd.to_datetime(days), "zoned": pd.to_datetime(days, utc=True)}
    dates["typed"] = [day.strftime("%d/%m/%Y") for day in days]
    reasons = prepare(pd.DataFrame({**table, **dates, "name": [f"p{row}" for row in range(N)]}), "y").left_out_columns
    assert "identifier" in reasons.pop("name")
    assert list(reasons) == list(dates)
    assert all("add a numeric column" in reason for reason in reasons.values())


def test_categories_of_numbers_are_text(table):
    frame = pd.DataFrame({**table, "doors": pd.Categorical([2, 4] * 100), "term": ["36 months", "60 months"] * 100})
    assert prepare(frame, "y").levels == {"doors": ("2", "4"), "term": ("36 months", "60 months")}


def test_two_groupings(table):
    grouped = {**table, "site": ["q", "p"] * 100, "batch": np.arange(N) // 50 * 10}
    for groups in ["site", "batch"], pd.DataFrame(grouped)[["site", "batch"]]:
        sites, batches = prepare(grouped, "y", groups).groups
        assert (sites.tolist(), batches.tolist()) == ([1, 0] * 100, (np.arange(N) // 50).tolist())
    assert list(prepare(grouped, "y", ["site", "batch"]).columns) == ["a", "b", "c"]


@pytest.mark.parametrize(
    ("change", "settings", "message"),
    [
        (lambda t: {**t, "a": with_cells(t["a"], {6: "low"})}, {}, "column 'a' .* data row 7 has 'low'"),
        (lambda t: {**t, "a": [f"{v:.2f} kg" for v in t["a"]]}, {}, "column 'a' should hold numbers"),
        (lambda t: {**t, "a": with_cells(t["a"], {6: -np.inf})}, {}, "column 'a' has an infinite value in data row 7"),
        (lambda t: {**t, "y": with_cells(t["y"], {0: np.inf})}, {}, "target column 'y' has an infinite"),
        (lambda t: {**t, "y": ["yes", "no"] * 100}, {}, "target column 'y' should hold numbers"),
        (lambda t: {**t, "y": np.full(N, np.nan)}, {}, "200 left out for no target value"),
        (lambda t: {name: values[:0] for name, values in t.items()}, {}, "no rows"),
        (lambda t: {name: values[:2] for name, values in t.items()}, {}, "at least 3"),
        (lambda t: {"k": np.ones(N), "y": t["y"]}, {}, "no usable feature.*'k': constant"),
        (lambda t: {"y": t["y"]}, {}, "no usable feature.*only 'y'"),
        (lambda t: {**t, "c": t["c"][1:]}, {}, "column 'c' has 199 values"),
        (dict, {"ignore": ["C"]}, "did you mean 'c'"),
        (dict, {"groups": ["a", "b", "c"]}, "one or two columns"),
        (dict, {"sample_weight": np.r_[1, -1, np.ones(N - 2)]}, "negative in data row 2"),
        (dict, {"sample_weight": np.r_[np.nan, np.ones(N - 1)]}, "sample_weight has a missing value"),
        (dict, {"sample_weight": np.zeros(N)}, "zero in every row"),
    ],
)
def test_faults_are_named(table, change, settings, message):
    with pytest.raises(ValueError, match=message):
        prepare(change(table), "y", **settings)


def modern(table, target="y", **settings):
    return prepare(table, target, keep_gaps=True, classes=True, **settings)


@pytest.mark.parametrize("make", [dict, pd.DataFrame, pl.DataFrame, pa.table])
def test_kept_gaps_cost_no_rows(table, make):
    gappy = {
        "a": with_cells(table["a"], dict.fromkeys(range(150), np.nan)),
        "flag": with_cells(np.ones(N), {20: np.nan}),
        "kind": ["v", None, "u", "u"] * 50,
        "garage": ["yes", None] * 100,
        "stray": with_cells(np.full(N, np.nan), {3: 1.0}),
    }
    source = make({**table, **gappy})
    data = modern(source)
    assert (data.rows, data.left_out_columns) == (None, {"stray": "nearly empty"})
    assert data.levels == {"garage": ("yes",), "kind": ("u", "v")}
    assert data.codes["kind"].tolist() == [1, -1, 0, 0] * 50
    selected, _ = select_columns(source, data.numeric, data.text)
    for name, values in data.columns.items():
        np.testing.assert_array_equal(values, selected[name])


def test_levels_of_numbers_and_booleans_are_floats(table):
    frame = pd.DataFrame({**table, "doors": pd.Categorical([10, 2, None, 2] * 50), "on": [True, False] * 100})
    data = modern(frame, categorical="on")
    assert data.levels == {"doors": (2.0, 10.0), "on": (0.0, 1.0)}
    np.testing.assert_array_equal(data.columns["doors"], [10, 2, np.nan, 2] * 50)


def test_arrow_dictionaries_are_categorical_and_their_nulls_missing(table):
    coded = {"area": pa.array([98550, None, 10115, 10115] * 50), "kind": pa.array(["u", "v", None, "u"] * 50)}
    data = modern(pa.table({**table, **{name: values.dictionary_encode() for name, values in coded.items()}}))
    assert data.levels == {"area": (10115.0, 98550.0), "kind": ("u", "v")}
    assert (data.codes["area"][:3].tolist(), data.codes["kind"][:3].tolist()) == ([1, -1, 0], [0, 1, -1])


def test_na_is_a_level_of_a_declared_categorical(table):
    countries = ["NA", "ZA"] * 100
    for source, named in (countries, "country"), (pd.Categorical(countries), ()):
        data = modern({**table, "country": source}, categorical=named)
        assert data.levels == {"country": ("NA", "ZA")}
    assert select_columns({"country": countries}, [], ["country"], levels=data.levels)[0]["country"][0] == "NA"


def test_numbers_that_label_things(table):
    codes = np.arange(N) // 10 * 3 + 308
    parcels = np.random.default_rng(0).choice(10**8, N, replace=False) + 5 * 10**8
    named = {"Subject": codes, "store_id": codes + 1, "PID": parcels, "bid": parcels + 1, "age": codes + 2}
    data = modern({**table, **named})
    assert (list(data.codes), list(data.left_out_columns)) == (["Subject", "store_id"], ["PID"])
    assert {"Subject", "PID"} <= modern({**table, **named}, keep=["Subject", "PID"]).numeric.keys()


def test_a_guess_never_removes_the_only_feature():
    number = np.arange(1, 41)
    assert list(prepare({"number": number, "k": np.ones(40)}, number**2).numeric) == ["number"]
    frame = pd.DataFrame({"x": number})
    assert list(prepare(frame, frame["x"] ** 2).numeric) == ["x"]


STAMPS = pd.date_range("2020-01-01 06:00", periods=N, freq="30h")


@pytest.mark.parametrize(
    "dates",
    [
        STAMPS,
        STAMPS.to_numpy().astype("datetime64[ns]"),
        STAMPS.tz_localize("UTC").tz_convert("Asia/Kolkata"),
        list(STAMPS.tz_localize("UTC").tz_convert("America/St_Johns").to_pydatetime()),
        pl.Series(STAMPS.to_numpy()),
        pa.array(STAMPS),
        *(list(STAMPS.strftime(form)) for form in ["%Y-%m-%dT%H:%M", "%d.%m.%Y %H:%M", "%m/%d/%y %I:%M %p"]),
        *(list(STAMPS.strftime(form)) for form in ["%d/%m/%Y %H:%M:%S", "%b %d, %Y %H:%M", "%d-%b-%y %H:%M:%SZ"]),
    ],
)
def test_dates_are_days_and_the_default_time(table, dates):
    data = modern({**table, "when": dates})
    expected = 18262.25 + 1.25 * np.arange(N)
    for days in data.dates["when"], data.time, select_columns({"when": dates}, [], dates=["when"])[0]["when"]:
        np.testing.assert_array_equal(days, expected)
    assert data.time_name == "when"


def test_ambiguous_dates_are_named(table):
    dated = {**table, "when": ["01/02/2020", "01/03/2020"] * 100}
    assert "either the day or the month first" in modern(dated).left_out_columns["when"]
    with pytest.raises(ValueError, match="either the day or the month first"):
        modern(dated, time="when")


def test_time_is_chosen_or_turned_off(table):
    dated = {**table, "when": STAMPS, "index": np.arange(N)}
    assert modern(dated, time=False).time is None
    assert modern({**dated, "until": STAMPS[::-1]}).time is None
    data = modern(dated, time="index")
    assert (data.time_name, data.time.tolist()) == ("index", data.numeric["index"].tolist())


def test_durations_are_seconds(table):
    spans = [datetime.timedelta(hours=7 * row - 9) for row in range(N)]
    for source in spans, pd.to_timedelta(spans), pl.Series(spans), list(map(str, spans)):
        assert modern({**table, "span": source}).numeric["span"].tolist() == [span.total_seconds() for span in spans]


def test_exposure(table):
    counted = {**table, "y": np.arange(N), "years": np.arange(N) / 2}
    data = modern(counted, exposure="years")
    assert (data.exposure_name, data.left_out_rows) == ("years", {"an exposure of 0": 1})
    assert "years" not in data.numeric
    np.testing.assert_array_equal(data.exposure, data.target / 2)
    with pytest.raises(ValueError, match="'years' must be positive, but data row 1 has 0 and a count of 1"):
        modern({**counted, "y": np.arange(N) + 1}, exposure="years")


@pytest.mark.parametrize("labels", [(0, 1), (False, True), ("No", "Yes"), ("None", "Severe"), ("FALSE", "TRUE")])
def test_two_classes(table, labels):
    data = modern(table, [labels[1], labels[0]] * 100)
    assert (repr(data.classes), data.target.tolist()) == (repr(labels), [1, 0] * 100)


def test_other_targets_are_no_classes(table):
    assert modern(table, [1, 2] * 100).classes is None
    with pytest.raises(ValueError, match="EquationClassifier"):
        modern(table, list("pqrs") * 50)


def test_only_a_column_given_by_name_leaves_the_features(table):
    frame = pd.DataFrame(table)
    assert list(prepare(frame, "y", groups=frame["a"], sample_weight=frame["b"]).numeric) == ["a", "b", "c"]


def test_series_are_matched_by_label(table):
    frame = pd.DataFrame(table)
    shuffled = {"a": frame["a"].sort_values(), "b": frame["b"].sort_values()}
    for features in frame[["a", "b"]].sort_values("a"), shuffled:
        data = prepare(features, frame["y"])
        np.testing.assert_array_equal(data.target, 2 + 3 * data.numeric["a"] / data.numeric["b"])
    with pytest.raises(ValueError, match="row labels of the target"):
        prepare(frame, frame["y"].set_axis(frame.index + 1))


@pytest.mark.parametrize("names", [list("bacy"), range(4), pd.MultiIndex.from_product([["p", "q"], ["u", "v"]])])
def test_the_column_behind_the_target_is_no_feature(table, names):
    frame = pd.DataFrame(table).set_axis(names, axis=1)
    last = frame[names[3]]
    for target in last, frame[[names[3]]], np.log(last), last.to_numpy():
        assert set(prepare(frame, target).numeric) == set(map(str, list(names)[:3]))


def test_a_target_that_only_inherits_a_name_keeps_that_feature(table):
    frame = pd.DataFrame(table).drop(columns="y")
    assert "a" in prepare(frame, 2 * frame["a"] + table["c"]).numeric


def test_a_few_recurring_numbers_and_a_word_are_labels(table):
    cylinders = ["rotary", *["4", "6", "8"] * 66, "5"]
    assert modern({**table, "cylinders": cylinders}).levels == {"cylinders": ("4", "5", "6", "8", "rotary")}
    assert len(modern({**table, "seat": [f"{row % 5}{'ABCD'[row % 4]}" for row in range(N)]}).levels["seat"]) == 20


@pytest.mark.parametrize("name", ["year", "Year", "time"])
def test_one_row_for_each_whole_year_is_a_time_series(table, name):
    years = np.random.default_rng(0).permutation(np.arange(1700, 1700 + N))
    assert modern({**table, name: years}).time_name == name
    assert tw.fit({name: years, "y": table["y"]}, "y", n_terms=1).fold_scheme == "time"
    for other in {name: years // 2 * 2}, {name: years - 1500}, {"mass": years}:
        assert modern({**table, **other}).time is None


@pytest.mark.parametrize("form", ["{:.2f} ± 0.05", "{:.2f}+/-0.05", "{:.2f}(5)", "({:.2f} ± 0.05) kg"])
@pytest.mark.parametrize(("name", "distinct"), [("a", 2), ("a", N), ("y", 2), ("y", N)])
def test_a_number_with_its_uncertainty_is_named(table, form, name, distinct):
    with pytest.raises(ValueError, match=f"column '{name}' should hold numbers, but data row 1 has"):
        modern({**table, name: [form.format(10 + row % distinct) for row in range(N)]})


def test_labels_that_are_equal_only_as_numbers_stay_distinct(table):
    versions = ["1.1", "1.10", "1.2", "1.2"] * 50
    frame = pd.DataFrame({**table, "version": versions, "y": [1, 5, 3, 3] * 50})
    assert modern(frame).levels == {"version": ("1.1", "1.10", "1.2")}
    constants = tw.fit_form("{c:version}", frame, "y").constants
    assert constants == pytest.approx({"c[1.1]": 1, "c[1.10]": 5, "c[1.2]": 3})


def test_dates_as_labels_have_one_spelling(table):
    times = pd.to_datetime(["2020-01-01 00:00", "2020-01-02 06:30"] * 100)
    sources = [times.to_numpy().astype(f"datetime64[{unit}]") for unit in ("m", "ns")]
    sources += [
        list(times),
        list(map(str, times)),
        pl.Series(times),
        times.tz_localize("UTC").tz_convert("Asia/Kolkata"),
    ]
    levels = {"day": ("2020-01-01", "2020-01-02T06:30:00")}
    for source in sources:
        assert modern({**table, "day": source}, categorical="day").levels == levels
        assert select_columns({"day": source}, [], ["day"], levels=levels)[0]["day"][:2].tolist() == list(levels["day"])


def test_durations_as_labels_are_seconds(table):
    spans = [datetime.timedelta(seconds=90), datetime.timedelta(hours=1)] * 100
    for source in spans, pd.to_timedelta(spans), pl.Series(spans):
        data = modern({**table, "span": source}, categorical="span", groups=source)
        assert (data.levels, data.groups[0][:2].tolist()) == ({"span": (90, 3600)}, [0, 1])


def test_rare_types_of_polars_and_arrow(table):
    assert modern(pl.DataFrame(table).with_columns(n=pl.Series(range(N), dtype=pl.Int128))).numeric["n"][-1] == N - 1
    views = pa.DictionaryArray.from_arrays(pa.array([0, 1, None, 0] * 50), pa.array(["u", "v", "w"], pa.string_view()))
    data = modern(pa.table({**table, "kind": pa.chunked_array([views[:7], views[7:]])}))
    assert (data.levels, data.codes["kind"][:4].tolist()) == ({"kind": ("u", "v")}, [0, 1, -1, 0])
    for column in pa.array([[1, 2]] * N), pa.array([{"u": 1}] * N):
        with pytest.raises(ValueError, match="column 'odd'"):
            modern(pa.table({**table, "odd": column}))


def test_the_summary_says_how_to_keep_the_column_behind_the_target(table):
    frame = pd.DataFrame(table)
    assert "give the target another name" in " ".join(str(tw.fit(frame, 2 * frame["a"], n_terms=1)).split())
    assert "a" in prepare(frame, (2 * frame["a"]).rename("twice")).numeric


def test_some_features_keep_every_row_and_only_their_own_levels():
    table = {"a": np.arange(12.0) ** 2, "colour": ["red", "blue"] * 6, "shape": ["round", "flat", "long"] * 4}
    rows = prepare(table, np.arange(12.0)).with_features({"colour"})
    assert (list(rows.columns), rows.levels, len(rows.target)) == (["colour"], {"colour": ("blue", "red")}, 12)
