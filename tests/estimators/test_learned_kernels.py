"""The default kernel: learned for wide rows, and Gaussian wherever that serves better."""

import dask.array as da
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.datasets import load_digits
from sklearn.metrics import adjusted_rand_score

from kernelclust import KernelFuzzyCMeans, KernelKMeans, load, save
from kernelclust.cmeans._auto_kernel import kernel_for_shape
from tests.estimators.test_contract import assert_refit_is_the_same
from tests.inputs import RINGS, groups, normal

pytestmark = pytest.mark.filterwarnings("error")
_PIXELS, DIGITS = load_digits(return_X_y=True)
IMAGES = np.pad(_PIXELS.reshape(-1, 8, 8), [(0, 0), (1, 1), (1, 1)]).reshape(-1, 100)


@pytest.mark.parametrize("method", [KernelKMeans, KernelFuzzyCMeans])
def test_the_default_beats_the_gaussian_kernel_on_images_old_and_new(method, tmp_path):
    old, new = IMAGES[::2], IMAGES[1::2]
    model = method(10, random_state=0).fit(old)
    gaussian = method(10, kernel="rbf", random_state=0).fit(old)
    assert (model.kernel_, model.sigma_) == ("diffusion", None)
    ours, theirs = (adjusted_rand_score(DIGITS[1::2], m.predict(new)) for m in (model, gaussian))
    assert ours > theirs + 0.05
    assert_array_equal(model.predict(old), model.labels_)
    assert_refit_is_the_same(model, old)
    save(model, tmp_path / "model.kcm")
    assert_array_equal(load(tmp_path / "model.kcm").predictor.labels(new), model.predict(new))


@pytest.mark.parametrize("kernel", ["locality", "diffusion"])
def test_a_learned_kernel_takes_rows_in_any_form(kernel):
    X = np.tile(IMAGES, (2, 1)) + normal(2 * len(IMAGES), 100)
    model = KernelKMeans(10, kernel=kernel, random_state=0)
    labels = model.fit(X).labels_
    assert_allclose(model.transform(X[:1]), model.transform(X[:50])[:1])
    assert_array_equal(model.predict(sparse.csr_array(X)), labels)
    assert_array_equal(model.fit(da.from_array(X, chunks=(1000, -1))).labels_.compute(), labels)


@pytest.mark.parametrize("kernel", ["auto", "locality"])
def test_sparse_rows_and_a_row_at_the_mean(kernel):
    X = np.r_[IMAGES[:150], -IMAGES[:150], np.zeros((1, 100))].astype(np.float32)
    for rows in (X, sparse.csr_array(X)):
        model = KernelKMeans(10, kernel=kernel, random_state=0).fit(rows)
        assert np.isfinite(model.transform(rows)).all()


@pytest.mark.parametrize("options", [{"sigma": 40.0}, {"rank": 30}, {"init": IMAGES[:10]}])
def test_parameters_of_the_gaussian_kernel_select_it(options):
    assert KernelKMeans(10, **options).fit(IMAGES[:300]).kernel_ == "rbf"


def test_large_data_gets_a_kernel_without_a_search_for_neighbours():
    assert kernel_for_shape(70_000, 784, 10) == "locality"
    assert kernel_for_shape(200_000, 384, 150) == "linear"
    assert kernel_for_shape(200_000, 64, 10) == "rbf"


@pytest.mark.parametrize(
    ("X", "truth"),
    [
        (RINGS @ normal(2, 100), groups(2, 200)),
        (normal(900, 100) + 0.5 * groups(3, 300)[:, None], groups(3, 300)),
    ],
    ids=["rings", "a group at the mean"],
)
def test_wide_rows_that_plain_distances_part_keep_the_gaussian_kernel(X, truth):
    model = KernelKMeans(truth.max() + 1, random_state=0).fit(X)
    assert model.kernel_ == "rbf"
    assert adjusted_rand_score(truth, model.labels_) > 0.9


@pytest.mark.parametrize("kernel", ["locality", "diffusion"])
def test_a_learned_kernel_refuses_a_noise_cluster(kernel):
    with pytest.raises(ValueError, match="cannot tell outliers"):
        KernelFuzzyCMeans(2, kernel=kernel, noise=True).check_params()
