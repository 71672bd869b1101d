import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.pipeline import make_pipeline

from kernelclust import FuzzyCMeans, TablePreparer, read_table
from kernelclust._numerics.predictors import NeighbourVote
from kernelclust.model import Model, load, save
from tests.inputs import RINGS, groups, normal, rings


def month(seed, n_rows=120):
    rng = np.random.default_rng(seed)
    kind = rng.integers(3, size=n_rows)
    return pd.DataFrame(
        {
            "id": [f"m{seed}-{number}" for number in range(n_rows)],
            "mass": rng.normal(3000 + 1500 * kind, 200).round(),
            "length": rng.normal(40 + 8 * kind, 1.2).round(1),
            "income": rng.lognormal(3, 0.5, n_rows).round(2),
            "island": np.array(["Dream", "Biscoe", "Anvers"])[kind],
        }
    )


TRAINING, NEXT = month(0), month(1)


def fitted_model(frame, dialect=None, **options):
    preparer = TablePreparer(**options).fit(frame)
    X = preparer.prepare(frame).X
    fitted = FuzzyCMeans(3, random_state=0).fit(X)
    return Model.build(fitted.predictor_, X, fitted.labels_, preparer=preparer, dialect=dialect)


@pytest.fixture(scope="module")
def model():
    return fitted_model(TRAINING)


def flagged(assignment):
    return [(flag.column, flag.kind) for flag in assignment.flags]


def test_the_training_rows_get_their_labels_again():
    pipeline = make_pipeline(TablePreparer(), FuzzyCMeans(3, random_state=0)).fit(TRAINING)
    result = Model.of(pipeline, TRAINING).assign(TRAINING)
    memberships = ["membership_0", "membership_1", "membership_2"]
    assert list(result.table) == ["id", "cluster", *memberships, "confidence", "unlike_any_cluster"]
    np.testing.assert_array_equal(result.table["cluster"], pipeline[-1].labels_)
    np.testing.assert_allclose(result.table[memberships], pipeline[-1].memberships_, atol=1e-6)
    assert result.flags == ()


@pytest.mark.parametrize("n_rows", [10, 120, 5000])
def test_rows_like_the_training_rows_raise_no_alarm(model, n_rows):
    results = [model.assign(month(seed, n_rows)) for seed in range(1, 11)]
    assert sum(bool(result.flags) for result in results) <= 1
    assert np.mean([result.table["unlike_any_cluster"].mean() for result in results]) < 0.02


def test_column_order_spelling_extra_columns_and_frame_library_do_not_matter(model):
    other = NEXT.assign(island=NEXT["island"].str.upper() + " ", extra=1).iloc[:, ::-1]
    result = model.assign(pl.from_pandas(other.rename(columns=str.title)))
    assert result.table.to_dict() == model.assign(NEXT).table.to_dict()
    assert result.flags == ()


@pytest.mark.parametrize("n_rows", [1, 120])
def test_kilograms_for_grams_are_flagged(model, n_rows):
    result = model.assign(NEXT.assign(mass=NEXT["mass"] / 1000)[:n_rows])
    assert flagged(result) == [("mass", "drift")]
    assert "unit" in result.flags[0].message
    assert result.table["unlike_any_cluster"].mean() > 0.6


@pytest.mark.parametrize(
    ("change", "flag"),
    [
        ({"income": NEXT["income"] + 12}, ("income", "drift")),
        ({"island": "Dream"}, ("island", "drift")),
        ({"island": ["Ross", *NEXT["island"][1:]]}, ("island", "unseen categories")),
        ({"length": None}, ("length", "gaps")),
    ],
)
def test_a_change_is_flagged_by_column(model, change, flag):
    assert flagged(model.assign(NEXT.assign(**change))) == [flag]


def test_a_missing_column_is_flagged_and_too_many_are_refused(model):
    result = model.assign(NEXT.drop(columns="mass"))
    assert flagged(result) == [("mass", "missing column")]
    assert list(result.table["cluster"]) == list(model.assign(NEXT).table["cluster"])
    with pytest.raises(ValueError, match=r"lacks 3 of the 4 columns.*'mass'"):
        model.assign(NEXT[["id", "income"]])
    with pytest.raises(ValueError, match="'mass'"):
        model.predict(NEXT.drop(columns="mass"))


def test_a_bad_cell_is_named(model):
    with pytest.raises(ValueError, match="Row 1, column 'mass': 'heavy' is not a number"):
        model.assign(NEXT[:1].assign(mass="heavy"))


@pytest.mark.parametrize("empty", [[2], range(5)])
def test_a_row_without_values_keeps_its_place_and_gets_no_cluster(model, empty):
    rows = NEXT[:5].set_axis(list("abcde"))
    expected = model.assign(rows).table["cluster"].mask(np.isin(range(5), empty))
    rows.iloc[list(empty), 1:] = None
    table = model.assign(rows).table
    pd.testing.assert_series_equal(table["cluster"], expected)
    assert list(table["id"]) == list(rows["id"])


def test_an_id_column_named_cluster_does_not_displace_the_result():
    frame = TRAINING.rename(columns={"id": "Cluster"})
    assert list(fitted_model(frame).assign(frame).table)[:2] == ["Cluster (2)", "cluster"]


def test_the_hole_in_a_ring_is_unlike_any_cluster():
    labels = groups(2, 200)
    model = Model.build(NeighbourVote(RINGS, labels), RINGS, labels)
    fresh = model.assign(rings(seed=1)).table
    assert fresh["unlike_any_cluster"].mean() < 0.01
    assert fresh["confidence"].min() > 0.9
    strays = model.assign([[0, 0], [2.5, 0], [9, 9]]).table
    assert strays["unlike_any_cluster"].all()
    assert strays["confidence"].max() < 0.1


def test_wide_rows_are_not_all_unlike():
    X, labels = normal(60, 500) + 3 * groups(2, 30)[:, None], groups(2, 30)
    model = Model.build(NeighbourVote(X, labels), X, labels)
    assert not model.assign(normal(50, 500, seed=1)).table["unlike_any_cluster"].any()


def test_a_file_is_read_like_the_training_file(tmp_path):
    TRAINING.to_csv(tmp_path / "old.csv", sep=";", decimal=",", index=False)
    old = read_table(tmp_path / "old.csv", na=["-999"])
    save(fitted_model(old.frame, old.dialect, na=["-999"]), tmp_path / "model.kcm")
    (tmp_path / "new.csv").write_text("id;mass;length;income;island\nz;3.000;40;-999;Dream\n")
    result = load(tmp_path / "model.kcm").assign(tmp_path / "new.csv")
    assert result.source.frame["mass"][0] == 3000
    assert flagged(result) == [("income", "gaps")]


def test_a_transposed_training_file_makes_later_files_transposed(tmp_path):
    TRAINING.set_index("id").T.to_csv(tmp_path / "old.csv")
    NEXT.set_index("id").T[::-1].to_csv(tmp_path / "new.csv")
    old = read_table(tmp_path / "old.csv", transpose=True)
    table = fitted_model(old.frame, old.dialect).assign(tmp_path / "new.csv").table
    assert table.to_dict() == fitted_model(TRAINING).assign(NEXT).table.to_dict()


@pytest.mark.parametrize("prepare", [[TablePreparer()], []], ids=["prepared", "as it is"])
def test_names_that_differ_only_in_case_keep_their_columns(prepare):
    frame = TRAINING[["mass", "length"]].set_axis(["t", "T"], axis="columns")
    model = Model.of(make_pipeline(*prepare, FuzzyCMeans(3, random_state=0)).fit(frame))
    np.testing.assert_allclose(model.predict_proba(frame[["T", "t"]]), model.predict_proba(frame))


def test_an_older_models_second_name_finds_its_column():
    frame = TRAINING[["mass", "length"]].set_axis(["t", "T"], axis="columns")
    model = fitted_model(frame.rename(columns={"T": "T (2)"}))
    np.testing.assert_allclose(model.predict_proba(frame[["T", "t"]]), model.predict_proba(frame))


def test_an_option_takes_the_column_of_exactly_its_name():
    frame = TRAINING[["mass", "length"]].set_axis(["t", "T"], axis="columns")
    assert [each.name for each in fitted_model(frame, drop="T").recipe.used] == ["t"]


def test_dates_that_have_drifted_are_shown_as_dates():
    days = pd.date_range("2020-01-01", periods=len(TRAINING))
    model = fitted_model(TRAINING.assign(joined=days), use=["joined"])
    (flag,) = model.assign(TRAINING.assign(joined=days + pd.Timedelta(days=366))).flags
    assert "from 2021-01-01 to 2021-04-30" in flag.message
