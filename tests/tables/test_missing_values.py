import numpy as np
import pandas as pd
import pytest
from scipy.stats import ks_2samp
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score

import kernelclust as kc
from tests.inputs import groups, normal

TRUTH = groups(3, 1000)
CENTRES = np.array([[0, 0], [10, 0], [5, 9]])


def with_holes(X, share, seed=0):
    X = X.astype(float)
    X[np.random.default_rng(seed).random(len(X)) < share, 0] = np.nan
    return X


@pytest.mark.parametrize("seed", range(3))
def test_filled_rows_lie_in_the_groups_and_not_between_them(seed):
    X = with_holes(CENTRES[TRUTH] + normal(3000, 2, seed=seed), 0.1, seed)
    filled = kc.TablePreparer(scale="none").fit_transform(X)[np.isnan(X[:, 0])]
    distances = np.linalg.norm(filled[:, None] - CENTRES, axis=2)
    assert np.mean(distances.min(axis=1) > 3.5) < 0.02
    assert np.bincount(distances.argmin(axis=1)).min() > 70


def test_filled_values_are_spread_as_the_known_ones():
    X = with_holes(normal(3000, 2), 0.4)
    filled, holes = kc.TablePreparer().fit_transform(X)[:, 0], np.isnan(X[:, 0])
    assert ks_2samp(filled[holes], filled[~holes]).statistic < 0.07


def test_nearly_empty_rows_form_no_cluster_and_are_marked():
    truth = np.arange(5000) % 3
    X = normal(5000, 10) + 8 * np.c_[np.zeros(3), np.tile(np.eye(3), 3)][truth]
    X[:50, 1:] = np.nan
    rows = kc.TablePreparer().fit(X).prepare(X)
    np.testing.assert_array_equal(rows.missing, np.isnan(X))
    np.testing.assert_allclose(rows.known_share, np.where(np.arange(5000) < 50, 0.1, 1))
    fitted = KMeans(3, n_init=3, random_state=0).fit(rows.X)
    assert adjusted_rand_score(truth[50:], fitted.labels_[50:]) == 1
    distances = fitted.transform(rows.X).min(axis=1)
    assert distances[:50].mean() < 1.3 * distances[50:].mean()
    assert np.bincount(fitted.labels_[:50]).min() > 5


def test_a_row_is_filled_alike_alone_among_others_and_from_a_saved_model(tmp_path):
    table = pd.DataFrame(with_holes(CENTRES[TRUTH] + normal(3000, 2), 0.1), columns=["x", "y"])
    result = kc.cluster(table, 3, method="K-means")
    kc.save(result.model, tmp_path / "model.kcm")
    recipe = kc.load(tmp_path / "model.kcm").recipe
    X = result.model.recipe.transform(table)
    for row in np.flatnonzero(table["x"].isna())[:10]:
        np.testing.assert_allclose(recipe.transform(table.iloc[[row]]), X[[row]])
    centres = recipe.filler.mean + recipe.filler.spread * recipe.filler.centres
    assert np.abs(centres[:, None] - X).sum(axis=2).min() > 1e-6


def answers(n_columns=6):
    leaning = 2 * groups(2, 300)[:, None] + 2
    return pd.DataFrame((leaning + 0.7 * normal(600, n_columns)).round().clip(1, 5)).add_prefix("q")


@pytest.mark.parametrize("n_columns", [6, 70])
@pytest.mark.parametrize("codes", [[99], [9], [-1], [98, 99], [-9, -8], [999]])
def test_a_code_for_no_answer_is_a_missing_value(codes, n_columns):
    rng = np.random.default_rng(0)
    holes = rng.random((600, n_columns)) < 0.04
    coded = answers(n_columns).mask(holes, rng.choice(codes, holes.shape))
    preparer, blank = kc.TablePreparer().fit(coded), answers(n_columns).mask(holes)
    np.testing.assert_array_equal(
        preparer.transform(coded), kc.TablePreparer().fit_transform(blank)
    )
    assert (
        f"{codes[-1]} taken for a missing value (use='q0' keeps it)" in preparer.columns_[0].action
    )
    assert kc.TablePreparer(use="q0").fit(coded).prepare(coded).values["q0"].notna().all()


@pytest.mark.parametrize(
    "values",
    [range(10), range(-1, 4), [9, 19, 49, 99], range(18, 100), [*range(18, 80), 99], [0, 99]],
)
def test_true_values_are_not_taken_for_codes(values):
    table = answers().assign(a=np.random.default_rng(0).choice(values, 600))
    assert kc.TablePreparer().fit(table).columns_[-1].n_missing == 0
