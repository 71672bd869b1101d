"""Confidence is the chance that a row belongs to its cluster, for every method."""

import numpy as np
import pytest
from sklearn.datasets import make_blobs, make_circles, make_moons

from benchmarks.confidence import PROBLEMS, groups, mean_error
from kernelclust import AutoCluster, Model, cluster, fit_method, load, metrics, save
from kernelclust.selection._posterior import Posterior

BLOBS, BLOB_LABELS = make_blobs(600, 8, centers=3, random_state=0)


@pytest.mark.parametrize("name", PROBLEMS)
def test_it_is_near_the_true_posterior_of_overlapping_groups(name):
    X, posterior = groups(name)
    fit = fit_method("K-means", X, posterior.shape[1])
    table = Model.build(fit.predictor, X, fit.labels).assign(X).table
    assert mean_error(fit.labels, table["confidence"].to_numpy(), posterior) < 0.04


def test_that_of_auto_cluster_is_too_and_holds_no_rows():
    X, posterior = groups("three, 3 apart")
    model = AutoCluster(3, methods=["K-means"]).fit(X)
    assert mean_error(model.labels_, model.confidence_, posterior) < 0.04
    assert not Model.of(model).holds_rows


@pytest.mark.parametrize(
    ("X", "labels"),
    [
        make_moons(400, noise=0.08, random_state=0),
        make_circles(400, noise=0.05, factor=0.5, random_state=0),
        make_blobs(120, 1000, centers=4, random_state=0),
        make_blobs(20_000, 10, centers=1000, center_box=(-30, 30), random_state=0),
    ],
    ids=["moons", "rings", "wide", "a thousand clusters"],
)
def test_it_is_high_in_clear_clusters_also_for_new_rows(X, labels):
    confidence = Posterior.fit(X[::2], labels[::2]).confidence(X[1::2], labels[1::2])
    assert np.mean(confidence > 0.9) > 0.97


def test_it_is_low_in_the_void_inside_a_ring():
    X, labels = make_circles(600, noise=0.03, factor=0.6, random_state=0)
    assert Posterior.fit(X, labels).confidence(np.zeros((1, 2)), np.array([1])) < 0.1


def test_it_is_zero_for_noise_and_in_a_cluster_too_small_to_describe():
    labels = np.r_[-1, 3, 3, BLOB_LABELS[3:]]
    confidence = Posterior.fit(BLOBS, labels).confidence(BLOBS, labels)
    assert not confidence[:3].any()
    assert confidence[3:].mean() > 0.99


@pytest.mark.parametrize("method", ["auto", "K-means", "FCM-I", "Ward"])
def test_far_rows_and_nearly_empty_ones_get_a_low_one_in_labels_and_in_assign(method, tmp_path):
    X = BLOBS.copy()
    X[:6, 2:] = np.nan
    result = cluster(X, 3, method=method)
    confidence = result.labels["confidence"]
    assert confidence[:6].max() < 0.5
    assert confidence[6:].mean() > 0.98
    assert result.summary["rows"]["core"] == (confidence >= 2 / 3).sum()
    assert any("most of their values missing: 6" in note for note in result.summary["notes"])

    save(result.model, tmp_path / "model.kcm")
    model = load(tmp_path / "model.kcm")
    assert np.allclose(model.assign(X).table["confidence"], confidence)
    far = BLOBS[10] + 50 * np.diag(BLOBS.std(axis=0))
    assert model.assign(far).table["confidence"].max() < 0.1


def test_a_row_far_out_in_a_column_that_the_representation_drops_gets_a_low_one():
    X = np.c_[BLOBS[:, :2], np.random.default_rng(0).normal(size=(600, 10))]
    model = AutoCluster(3, representations=["informative columns"]).fit(X)
    assert not model.predictor_.representation.axes[-1].any()
    assert model.predict_confidence(X[:5] + 50 * np.eye(12)[-1]).max() < 0.1


def test_a_row_with_most_of_its_values_missing_is_never_a_core_row():
    X, _ = make_blobs(300, 9, centers=2, random_state=0)
    X[:6, 4:] = np.nan
    assert cluster(X, 2, method="K-means").labels["confidence"][:6].max() <= 0.5


@pytest.mark.parametrize("name", ["uneven shares", "uneven shapes"])
@pytest.mark.parametrize("seed", range(3))
def test_the_default_cuts_uneven_gaussians_where_their_posteriors_meet(name, seed):
    X, posterior = groups(name, seed=seed)
    model = AutoCluster(3, random_state=0).fit(X)
    assert metrics.accuracy(posterior.argmax(axis=1), model.labels_) > 0.96
    assert mean_error(model.labels_, model.predict_confidence(X), posterior) < 0.04


@pytest.mark.parametrize("seed", range(4))
def test_clusters_of_equal_rows_are_sure(seed):
    rng = np.random.default_rng(seed)
    X = (rng.random((20_000, 2)) < [0.3, 0.6]) * rng.uniform(1, 3, 2)
    labels = np.unique(X, axis=0, return_inverse=True)[1].ravel()
    assert Posterior.fit(X, labels).confidence(X, labels).min() > 0.99
