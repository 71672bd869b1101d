import datetime
import json
import shlex

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score
from sklearn.metrics.pairwise import euclidean_distances, haversine_distances

import kernelclust as kc
from kernelclust import TablePreparer
from kernelclust._utils.parameters import parameters_spelt
from kernelclust.cli._arguments import as_flag
from kernelclust.cli._options import Preparing, Reading, table_options
from tests.inputs import groups, normal

N = 240
TRUTH = groups(3, 80)
NUMBERS = pd.DataFrame(normal(N, 3) + 8 * np.eye(3)[TRUTH], columns=["x", "y", "z"])
TOPICS = [
    ["card", "stolen", "wallet", "lost", "blocked", "replace"],
    ["transfer", "abroad", "exchange", "currency", "rate", "euros"],
    ["password", "login", "forgot", "reset", "locked", "screen"],
]


def draw(values, seed=0):
    return np.random.default_rng(seed).choice(values, N)


def texts(topics):
    rng = np.random.default_rng(0)
    return [" ".join(["please help with my", *rng.choice(TOPICS[at], 4)]) for at in topics]


HOURS = (np.array([0, 8, 16])[TRUTH] + normal(N)) % 24
VECTORS = (normal(N, 16) + 3 * normal(3, 16, seed=1)[TRUTH]).round(3)
PLACES = np.array([[-17, 180], [-17, 170], [-30, 180]])[TRUTH] + normal(N, 2)
TIMES = [datetime.time(int(hour), int(hour % 1 * 60)) for hour in HOURS]
KINDS = {
    "place": {"Latitude": PLACES[:, 0], "Longitude": (PLACES[:, 1] + 180) % 360 - 180},
    "hour": {"pickup_hour": HOURS.astype(int)},
    "direction": {"Wind direction (deg)": 15 * HOURS},
    "clock": {"start": [f"{time:%H:%M}" for time in TIMES]},
    "clock with pm": {"start": [f"{time:%I:%M:%S %p}" for time in TIMES]},
    "time objects": {"start": TIMES},
    "arrays": {"embedding": list(VECTORS)},
    "lists": {"embedding": VECTORS.tolist()},
    "JSON": {"embedding": list(map(json.dumps, VECTORS.tolist()))},
    "printed arrays": {"embedding": list(map(str, VECTORS))},
    "text": {"message": texts(TRUTH)},
}


def found(X, k=3, truth=TRUTH):
    return adjusted_rand_score(truth, KMeans(k, n_init=5, random_state=0).fit_predict(X))


def column(table, name, **options):
    return next(each for each in TablePreparer(**options).fit(table).columns_ if each.name == name)


@pytest.mark.parametrize("kind", KINDS)
def test_each_kind_is_clustered_saved_and_assigned(kind, tmp_path):
    table = pd.DataFrame(KINDS[kind])
    table.iloc[5] = None
    result = kc.cluster(table, 3, method="K-means")
    labels = result.labels["cluster"]
    assert list(np.flatnonzero(labels.isna())) == [5]
    assert adjusted_rand_score(np.delete(TRUTH, 5), labels.dropna()) > 0.98
    result.save(tmp_path / "result")
    model = kc.load(tmp_path / "result/model.kcm")
    table.to_csv(tmp_path / "table.csv", na_rep="NA", index=False)
    table.to_parquet(tmp_path / "table.parquet")
    for again in (table, tmp_path / "table.csv", tmp_path / "table.parquet"):
        assigned = model.assign(again)
        pd.testing.assert_series_equal(assigned.table["cluster"], labels)
        assert not assigned.flags
    assert model.assign(table.iloc[[7]]).table["cluster"].item() == labels[7]
    assert "drift" in {flag.kind for flag in model.assign(table.iloc[160:]).flags}


@pytest.mark.parametrize("kind", KINDS)
def test_each_kind_stands_beside_other_columns_and_may_be_missing(kind):
    table = pd.DataFrame(KINDS[kind])
    table.iloc[::20] = None
    table = table.assign(x=NUMBERS["x"], group=np.array(list("abc"))[TRUTH])
    preparer = TablePreparer().fit(table)
    assert all(each.used for each in preparer.columns_)
    X = preparer.transform(table)
    assert X.shape[1] == len(preparer.get_feature_names_out())
    assert found(X) > 0.9


def test_distances_between_places_are_those_on_the_globe():
    rng = np.random.default_rng(0)
    degrees = np.c_[rng.uniform(-90, 90, N), rng.uniform(-180, 180, N)]
    X = TablePreparer().fit_transform(pd.DataFrame(degrees, columns=["lat", "lng"]))
    chords = 2 * np.sin(haversine_distances(np.radians(degrees)) / 2)
    distances = euclidean_distances(X)
    np.testing.assert_allclose(distances / distances.max(), chords / chords.max(), atol=1e-6)


def test_a_region_has_axes_east_and_north_and_survives_a_failed_look_up():
    table = pd.DataFrame({"lat": 60 + NUMBERS["x"] / 100, "lon": 10 + NUMBERS["y"] / 50})
    table.iloc[0] = 0
    X = TablePreparer().set_output(transform="pandas").fit_transform(table)
    assert list(X) == ["lon", "lat"]
    assert X[1:].corrwith(table[1:]).min() > 0.99
    assert found(X) > 0.95


@pytest.mark.parametrize(
    ("name", "cells", "role"),
    [
        ("phone_minutes", draw(range(900)), "number"),
        ("lines_of_code", draw(range(50, 5000)), "number"),
        ("revenue", 10**8 + draw(range(900_000)) * 997 + np.arange(N), "number"),
        ("year", 1950 + np.arange(N) % 60, "number"),
        ("account", 10**8 + draw(range(900_000)) * 997 + np.arange(N), "id"),
        ("phone number", 5 * 10**9 + draw(range(90_000)), "id"),
        ("zip_code", 10_000 + draw(range(80_000)), "id"),
        ("Region", draw([1, 2, 3]), "category"),
        ("opens", ["10:00"] * N, "date"),
        ("note", [f"我的卡在第{at}天丢失了" for at in range(N)], "text"),
        ("hour", np.arange(N) % 24, "cycle"),
        ("month", draw(range(1, 13)), "cycle"),
        ("hours", draw(range(24)), "number"),
        ("calls per hour", draw(range(24)), "number"),
        ("month", draw(range(1, 60)), "number"),
        ("long", draw(range(60)), "number"),
        ("tags", [["a", "b"][: at % 2 + 1] for at in range(N)], "category"),
    ],
)
def test_names_and_values_together_give_the_role(name, cells, role):
    assert column(NUMBERS.assign(**{name: cells}), name).role == role


def test_a_cycle_can_be_declared_or_undone():
    table = pd.DataFrame({"phase": HOURS, "hour": HOURS})
    assert found(TablePreparer(columns="phase", cycles={"phase": 24}).fit_transform(table)) > 0.98
    assert column(table, "hour", use="hour").role == "number"


def test_vectors_from_polars_and_one_of_the_wrong_length():
    X = TablePreparer().fit_transform(pl.DataFrame({"v": VECTORS}))
    np.testing.assert_allclose(
        X * VECTORS.var(axis=0).mean() ** 0.5, VECTORS - VECTORS.mean(axis=0)
    )
    with pytest.raises(ValueError, match=r"Row 241, column 'v'.*is not 16 numbers"):
        TablePreparer().fit(pd.DataFrame({"v": [*VECTORS.tolist(), [1.0, 2.0]]}))


def test_a_remark_beside_measurements_does_not_take_over():
    table = NUMBERS.assign(remark=texts(draw(range(3))))
    assert "(use='remark' adds it)" in column(table, "remark").action
    assert column(table, "remark", use="remark").role == "text"
    assert found(TablePreparer(use="remark").fit_transform(table)) > 0.98


def test_a_model_holds_nothing_that_only_one_text_has():
    table = pd.DataFrame({"message": [*texts(TRUTH), "please help with my pin qzxjw"]})
    assert not [term for term in column(table, "message").coding.terms if "zx" in term]


@pytest.mark.parametrize(("low", "value"), [("<0.5", 0.25), ("< 0,5", 0.25), ("ND", 0)])
def test_a_value_below_a_limit_is_a_low_value(read, low, value):
    mark = "," if "," in low else "."
    measured = [f"{x:.2f}".replace(".", mark) for x in 6 * TRUTH + normal(N)]
    table = read(
        "lead;site\n"
        + "".join(f"{x if t else low};A\n" for x, t in zip(measured, TRUTH, strict=True))
    )
    preparer = TablePreparer().fit(table.frame)
    rows = preparer.prepare(table.frame)
    assert set(rows.values["lead"][:80]) == {value}
    assert "80 values past a limit" in preparer.columns_[0].action
    assert found(rows.X) > 0.95
    np.testing.assert_array_equal(preparer.transform(table.frame[:1]), rows.X[:1])


@pytest.mark.parametrize(
    "scale",
    [
        "Very Inaccurate|Moderately Inaccurate|Slightly Inaccurate|Slightly Accurate|Very Accurate",
        "Strongly disagree|Disagree|Somewhat disagree|Neither agree nor disagree|Agree",
        "Not at all important|Slightly important|Important|Extremely important",
        "not|notvery|somewhat|very",
        "1 - Very difficult|2 - Difficult|3 - Neutral|4 - Easy",
        "Never|Rarely|Sometimes|Always",
        "Under 18|18-24|25-34|35-100|100+",
    ],
)
def test_a_rating_keeps_its_order(scale):
    steps = draw(range(scale.count("|") + 1))
    X = TablePreparer().fit_transform(NUMBERS.assign(q=np.array(scale.split("|"))[steps]))
    np.testing.assert_allclose(X[:, 3], (steps - steps.mean()) / steps.std())


@pytest.mark.parametrize(
    "words", ["red|green|blue", "active|inactive|closed", "1 - North|2 - East|3 - West"]
)
def test_other_categories_have_no_order(words):
    assert column(NUMBERS.assign(q=draw(words.split("|"))), "q").n_features == 3


def test_an_order_is_declared_or_comes_with_the_column():
    sizes, steps = ["S", "M", "L", "XL"], draw(range(4))
    ordered = NUMBERS.assign(size=pd.Categorical.from_codes(steps, sizes, ordered=True))
    words = ordered.astype({"size": str})
    for X in (
        TablePreparer().fit_transform(ordered),
        TablePreparer(order={"Size": sizes}).fit_transform(words),
    ):
        np.testing.assert_allclose(X[:, 3], (steps - steps.mean()) / steps.std())
    with pytest.raises(ValueError, match="order= for 'size' lacks 'XL'"):
        TablePreparer(order={"size": sizes[:3]}).fit(words)


@pytest.mark.parametrize("in_words", [False, True])
@pytest.mark.parametrize("n_more", [1, 2])
def test_the_further_header_rows_of_a_survey_export_are_skipped(read, in_words, n_more):
    cells = ["Disagree", "Neutral", "Agree"] if in_words else [1, 2, 3]
    table = pd.DataFrame({f"Q{at}": draw(cells, at) for at in range(4)})
    table.insert(0, "ResponseId", [f"R_{at:x}q" for at in range(N)])
    more = [
        ["Response ID", *(f"How far, if at all, do you like part {at}?" for at in range(4))],
        [json.dumps({"ImportId": f"QID{at}"}) for at in range(5)],
    ]
    export = pd.concat([pd.DataFrame(more[:n_more], columns=table.columns), table])
    got = read(export.to_csv(index=False))
    pd.testing.assert_frame_equal(got.frame, read(table.to_csv(index=False)).frame)
    assert "Skipped" in got.notes[0]


def test_a_row_of_times_below_the_header_is_skipped(read):
    table = pd.DataFrame(normal(50, 12).round(2), columns=[f"t_{10 * at}" for at in range(12)])
    head, body = table.to_csv().split("\n", 1)
    times = ",".join(["TIME", *(str(10 * at) for at in range(12))])
    assert len(read(f"{head}\n{times}\n{body}").frame) == 50


def test_rows_can_be_scaled_so_that_shape_counts():
    shapes = np.sin(np.linspace(0, 6, 12) + 2 * TRUTH[:, None]) + normal(N, 12) / 5
    courses = shapes * np.exp(normal(N, 1, seed=1)) + 20 * normal(N, 1, seed=2)
    assert found(TablePreparer().fit_transform(courses)) < 0.1
    courses[0], courses[1, 3] = 0.1, np.nan
    X = TablePreparer(scale="rows").fit_transform(courses)
    assert found(X) > 0.95
    np.testing.assert_allclose(X[2:].std(axis=1), 1)
    assert not X[0].any()


def test_a_weight_multiplies_a_column_and_fixes_the_scale():
    table = NUMBERS.assign(coin=draw(["heads", "tails"]))
    plain, weighted = TablePreparer(), TablePreparer(weights={"X": 2, "coin": 3})
    factors = [2, 1, 1, 3 * 1.4 / 0.2]
    np.testing.assert_allclose(weighted.fit_transform(table), plain.fit_transform(table) * factors)
    assert [each.scale_is_fixed for each in (plain, weighted, TablePreparer(scale="range"))] == [
        False,
        True,
        True,
    ]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"weights": {"x": 0}}, "needs a positive number for 'x'"),
        ({"weights": {"x": "much"}}, "needs a positive number for 'x'"),
        ({"weights": [1, 2, 3]}, "must be a mapping"),
        ({"weights": {"xx": 2}}, "Did you mean 'x'"),
        ({"weights": {"x": 2}, "drop": "x"}, "named by drop= and weights="),
        ({"scale": "rows", "drop": "x"}, "three or more columns"),
    ],
)
def test_a_wrong_control_is_named(options, message):
    with pytest.raises(ValueError, match=message):
        TablePreparer(**options).fit(NUMBERS)


def test_flags_become_keywords():
    flags = Preparing(weights=["a=b=2", "c=0.5"], order=['pay=<5,"5,000+"'], cycles=["h=24"])
    assert table_options(Reading(), flags)[1] == {
        "weights": {"a=b": 2, "c": 0.5},
        "order": {"pay": ["<5", "5,000+"]},
        "cycles": {"h": 24},
    }


@pytest.mark.parametrize(
    "cells",
    [np.arange(N), pd.date_range("2024-01-01", periods=N).strftime("%d/%m/%Y"), texts(TRUTH)],
    ids=["counter", "dates", "text"],
)
def test_the_advice_adds_one_column_when_pasted(cells):
    name = "owner's $ note, 2"
    table = NUMBERS.assign(**{name: cells})
    with parameters_spelt(as_flag):
        advice = column(table, name).action.partition("(")[2].removesuffix(" adds it)")
    assert shlex.split(advice) == ["--use", name]
    preparer = TablePreparer(use=name).fit(table)
    assert all(each.used for each in preparer.columns_)
    np.testing.assert_allclose(preparer.transform(table[31:32]), preparer.transform(table)[31:32])
