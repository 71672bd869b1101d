import io
import json
import zipfile

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse
from sklearn.base import clone
from sklearn.cluster import KMeans
from sklearn.exceptions import NotFittedError
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import kernelclust as kc
from kernelclust.io import _limits as limits
from kernelclust.model import Model, load, save
from kernelclust.selection import all_methods
from kernelclust.selection._fit_method import fit_method
from tests.inputs import BLOBS, normal

NEW_ROWS = 5 + 4 * normal(50, 2, seed=1)
KERNELS = ["rbf", "laplacian", "polynomial", "linear", "cosine", "graph"]
ESTIMATORS = [
    kc.FuzzyCMeans(2),
    kc.FuzzyCMeans(2, membership="entropy"),
    kc.KernelFuzzyCMeans(2, sigma=3.0),
    kc.KernelFuzzyCMeans(2, sigma=3.0, space="metric"),
    kc.KernelFuzzyCMeans(2, sigma=3.0, rank=10),
    *(kc.KernelKMeans(2, kernel=kernel) for kernel in KERNELS),
    kc.SupportVectorClustering(sigma=2.0, C=0.05, outliers="mark"),
    kc.KMedoids(2),
    kc.KMedoids(2, metric="minkowski", metric_params={"p": 3}),
    kc.KMedoids(2, metric="mahalanobis"),
    kc.CURE(2),
    kc.ConsensusClustering(n_clusters=2),
    kc.AutoCluster(2),
]


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.kcm"


@pytest.mark.parametrize("estimator", ESTIMATORS, ids=repr)
def test_an_estimator_predicts_the_same_after_loading(estimator, path):
    fitted = clone(estimator).set_params(random_state=0).fit(BLOBS)
    save(fitted, path)
    model = load(path)
    np.testing.assert_array_equal(model.predict(BLOBS), fitted.labels_)
    np.testing.assert_array_equal(model.predict(NEW_ROWS), fitted.predict(NEW_ROWS))
    if hasattr(fitted, "predict_proba"):
        np.testing.assert_array_equal(model.predict_proba(NEW_ROWS), fitted.predict_proba(NEW_ROWS))


@pytest.mark.parametrize("method", all_methods(), ids=lambda method: method.name)
def test_a_catalogue_method_assigns_the_same_after_loading(method, path):
    fit = fit_method(method, BLOBS, 2)
    model = save(Model.build(fit.predictor, BLOBS, fit.labels), path)
    loaded = load(path)
    np.testing.assert_array_equal(loaded.assign(BLOBS).table["cluster"], fit.labels)
    pd.testing.assert_frame_equal(loaded.assign(NEW_ROWS).table, model.assign(NEW_ROWS).table)


@pytest.mark.parametrize("form", [sparse.csr_array, np.float32])
def test_sparse_and_single_precision_models(form, path):
    fitted = kc.KernelKMeans(2, sigma=3.0, random_state=0).fit(form(BLOBS))
    save(fitted, path)
    np.testing.assert_array_equal(
        load(path).predict(form(NEW_ROWS)), fitted.predict(form(NEW_ROWS))
    )


def test_a_precomputed_kernel(path):
    fitted = kc.KernelKMeans(2, kernel="precomputed", random_state=0).fit(BLOBS @ BLOBS.T)
    save(fitted, path)
    new = NEW_ROWS @ BLOBS.T
    np.testing.assert_array_equal(load(path).predict(new), fitted.predict(new))


@settings(max_examples=20, deadline=None, derandomize=True)
@given(
    seed=st.integers(0, 1000),
    unit=st.sampled_from([1e-8, 1, 1e8]),
    words=st.lists(st.text(min_size=1), min_size=2, max_size=4),
    scale=st.sampled_from(["standard", "robust", "range", "none"]),
    estimator=st.sampled_from(ESTIMATORS[:5]),
)
def test_saving_and_loading_a_pipeline_changes_no_prediction(
    tmp_path_factory, seed, unit, words, scale, estimator
):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(unit * (BLOBS + rng.normal(size=BLOBS.shape)), columns=["x", "y"])
    table["kind"] = [f"k{words[at]}" for at in rng.integers(len(words), size=len(table))]
    table = table.mask(rng.random(table.shape) < 0.05)
    last = clone(estimator).set_params(random_state=seed)
    if "sigma" in last.get_params():
        last.set_params(sigma=3.0 * unit if scale == "none" else 1.0)
    pipeline = make_pipeline(kc.TablePreparer(scale=scale), last).fit(table[::2])
    path = tmp_path_factory.mktemp("model") / "model.kcm"
    save(pipeline, path)
    np.testing.assert_array_equal(load(path).predict_proba(table), pipeline.predict_proba(table))


def test_an_estimator_fitted_on_a_frame_finds_its_columns_by_name(path):
    frame = pd.DataFrame(BLOBS * [1, -1], columns=["x", "y"])
    fitted = kc.FuzzyCMeans(2, random_state=0).fit(frame)
    model = save(fitted, path)
    np.testing.assert_array_equal(model.predict(frame[["y", "x"]]), fitted.labels_)
    with pytest.raises(ValueError, match=r"lacks columns.*'y'"):
        model.predict(frame[["x"]])


@pytest.mark.parametrize(
    ("estimator", "holds"), [(kc.FuzzyCMeans(2), False), (kc.KernelKMeans(2, sigma=3.0), True)]
)
def test_the_file_says_whether_it_holds_training_rows(estimator, holds, path):
    save(clone(estimator).fit(BLOBS), path, data=BLOBS)
    with zipfile.ZipFile(path) as archive:
        assert json.loads(archive.read("model.json"))["holds_training_rows"] is holds
    assert load(path).holds_rows is holds
    assert any(row.tobytes() in path.read_bytes() for row in BLOBS) is holds


def my_kernel(A, B):
    return A @ B.T


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (
            lambda: kc.KernelKMeans(2, kernel=my_kernel),
            "callable 'my_kernel' in the model's kernel",
        ),
        (lambda: kc.KMedoids(2, metric=lambda a, b: abs(a - b).sum()), "callable '<lambda>'"),
        (lambda: make_pipeline(StandardScaler(), kc.FuzzyCMeans(2)), "'StandardScaler'"),
        (lambda: KMeans(2), "KMeans is not one of kernelclust's"),
    ],
)
def test_what_is_not_plain_data_is_refused_by_name(make, message, path):
    with pytest.raises(ValueError, match=message):
        save(make().fit(BLOBS), path)
    assert not any(path.parent.iterdir())


def test_an_unfitted_estimator_is_refused(path):
    with pytest.raises(NotFittedError):
        save(kc.FuzzyCMeans(2), path)


@pytest.fixture
def members(path):
    save(kc.FuzzyCMeans(2, random_state=0).fit(BLOBS), path, data=BLOBS)
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def rewrite(path, members):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (b'"format_version": ', b'"format_version": 9', r"version 9\d, from a newer release"),
        (b'"kernelclust model"', b'"other"', "not a kernelclust model"),
        (b'"n_features": 2', b'"n_features": 3', "damaged"),
        (b'"n_features": 2', b'"n_features": "2"', "damaged.*n_features"),
        (b'"type": "extent"', b'"type": "pathlib.Path"', "damaged.*unknown entry"),
        (b'"type": "extent"', b'"type": "own-rule"', "kcm uses the rule 'own'.*Import"),
        (b'"reach"', b'"range"', "damaged.*range"),
        (b', "dialect": null', b"", "damaged.*dialect"),
        (b"}", b"", "damaged"),
    ],
)
def test_an_altered_description_gets_a_clear_error(members, path, old, new, message):
    assert old in members["model.json"]
    rewrite(path, {**members, "model.json": members["model.json"].replace(old, new)})
    with pytest.raises(ValueError, match=message):
        load(path)


def test_a_pickled_array_is_not_unpickled(members, path):
    pickled = io.BytesIO()
    np.save(pickled, np.array([print]))
    rewrite(path, {**members, "0.npy": pickled.getvalue()})
    with pytest.raises(ValueError, match=r"damaged.*allow_pickle"):
        load(path)


def test_a_cut_or_flipped_file_is_damaged(members, path):
    whole = path.read_bytes()
    at = whole.index(members["0.npy"]) + len(members["0.npy"]) - 8
    for damaged in (b"", whole[:-30], whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :]):
        path.write_bytes(damaged)
        with pytest.raises(ValueError, match="damaged"):
            load(path)


def test_a_file_that_unpacks_too_far_is_refused(members, path, monkeypatch):
    monkeypatch.setattr(limits, "SMALL_BYTES", 10_000)
    rewrite(path, {**members, "0.npy": bytes(5_000_000)})
    with pytest.raises(ValueError, match="limit"):
        load(path)
