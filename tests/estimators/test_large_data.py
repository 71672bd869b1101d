"""Low rank, tiles, batches and memory maps."""

import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import make_moons
from sklearn.metrics import adjusted_rand_score

from kernelclust import FuzzyCMeans, KernelFuzzyCMeans, KernelKMeans
from kernelclust._numerics.neighbours import nearest_neighbours
from kernelclust.cmeans import _spaces as spaces
from tests import oracles
from tests.estimators.methods import every_method, feature_methods, kernel_methods
from tests.inputs import groups, normal, rings, same_partition

pytestmark = pytest.mark.filterwarnings("error")
TRUTH = groups(4, 7500)
PLANTED = normal(30_000, 6) + 6 * normal(4, 6, seed=1)[TRUTH]


@kernel_methods
def test_two_hundred_thousand_rows(method):
    X = normal(200_000, 2) + 10 * groups(2, 100_000)[:, None]
    assert same_partition(groups(2, 100_000), method(2, random_state=0).fit_predict(X))


@feature_methods
def test_exact_kernel_is_refused_past_the_limit(method):
    with pytest.raises(ValueError, match="100,000 rows"):
        method(2, rank=None).fit(normal(200_000, 2))


@feature_methods
def test_two_hundred_thousand_rows_of_rings(method):
    labels = method(2, random_state=0).fit_predict(rings(200_000))
    assert_array_equal(labels, groups(2, 100_000))


@feature_methods
@pytest.mark.parametrize("sigma", [0.1, 0.02])
def test_narrow_kernel_still_finds_the_clusters(method, sigma):
    X, truth = make_moons(20_000, noise=0.05, random_state=0)
    model = method(2, sigma=sigma, random_state=0).fit(X)
    # A row that the kernel relates to no other joins whichever cluster is more diffuse.
    in_reach = nearest_neighbours(model._stream.X, X, 1)[0][:, 0] < 1.5 * sigma
    assert in_reach.mean() > 0.9
    assert adjusted_rand_score(truth[in_reach], model.labels_[in_reach]) > 0.99
    assert (model.rank_ > 1000) == (sigma == 0.02)


@feature_methods
def test_real_gaps_overrule_a_narrow_kernels_lowest_objective(method):
    labels = method(2, sigma=0.3, random_state=0).fit_predict(rings(2000))
    assert adjusted_rand_score(groups(2, 1000), labels) > 0.99


@every_method
def test_small_far_cluster_that_a_uniform_sample_would_miss(method):
    X = np.r_[PLANTED, normal(3, 6) + 1e4]
    model = method(5, random_state=0)
    if "sigma" in model.get_params():
        model.set_params(sigma=1e4)  # a bounded kernel rightly cares little for three far rows
    assert same_partition(np.r_[TRUTH, 4, 4, 4], model.fit_predict(X))


def test_low_rank_reports_what_it_leaves_out():
    X = PLANTED[::30]
    model = KernelKMeans(4, sigma=4, rank=12, random_state=0).fit(X)
    spectrum = np.linalg.eigvalsh(oracles.gaussian(X, X, 4))
    least_possible = 1 - spectrum[-12:].sum() / len(X)
    assert model.rank_ == 12
    assert least_possible <= model.trace_left_out_ < 1.15 * least_possible


def test_low_rank_memberships_are_close_to_exact():
    X, options = PLANTED[::6], {"sigma": 8, "m": 1.8, "random_state": 0}
    low = KernelFuzzyCMeans(4, **options).fit(X)
    exact = KernelFuzzyCMeans(4, rank=None, **options).fit(X)
    assert low.rank_ < 100 < exact.rank_ == len(X)
    assert_allclose(low.memberships_, exact.memberships_, atol=0.01)


@feature_methods
def test_exact_kernel_in_tiles_equals_the_stored_one(method, monkeypatch):
    X = normal(4000, 3) + 1.5 * normal(3, 3, seed=1)[np.arange(4000) % 3]
    stored = method(3, sigma=2, rank=None, random_state=0).fit(X)
    monkeypatch.setattr(spaces, "_KERNEL_BYTES", 4 * 3900**2)
    tiled = method(3, sigma=2, rank=None, random_state=0).fit(X)
    assert tiled.objective_ == pytest.approx(stored.objective_, rel=1e-6)
    assert_array_equal(tiled.labels_, stored.labels_)
    assert_array_equal(stored.predict(X), stored.labels_)


def test_features_too_many_to_keep(monkeypatch):
    kept = KernelKMeans(4, sigma=8, random_state=0).fit(PLANTED)
    monkeypatch.setattr(spaces, "STORE_BYTES", 2**22)
    thinned = KernelKMeans(4, sigma=8, random_state=0).fit(PLANTED)
    assert_array_equal(thinned.labels_, TRUTH)
    assert thinned.objective_ == pytest.approx(kept.objective_, rel=0.05)


def test_memory_map_is_not_copied(tmp_path):
    np.save(tmp_path / "rows.npy", np.tile(PLANTED, (4, 10)))
    X = np.load(tmp_path / "rows.npy", mmap_mode="r")
    FuzzyCMeans(4).fit(X[:4000])  # so that compiling is not counted
    tracemalloc.start()
    labels = FuzzyCMeans(4, random_state=0).fit_predict(X)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert same_partition(np.tile(TRUTH, 4), labels)
    assert peak < X.nbytes / 2


@every_method
@pytest.mark.parametrize("order", ["shuffled", "sorted"])
def test_partial_fit_finds_the_groups_in_any_order(method, order):
    rows = np.random.default_rng(0).permutation(PLANTED) if order == "shuffled" else PLANTED
    model = method(4, random_state=0)
    for batch in np.array_split(rows, 8):
        model.partial_fit(batch)
    assert_array_equal(model.labels_, model.predict(batch))
    assert adjusted_rand_score(TRUTH, model.predict(PLANTED)) > 0.99


@pytest.mark.parametrize(("method", "n_batches"), [(FuzzyCMeans, 200), (KernelKMeans, 40)])
def test_small_sorted_batches_share_refits_and_the_last_gets_its_cluster(
    method, n_batches, monkeypatch
):
    X = np.random.default_rng(0).normal(size=(50 * n_batches, 4))
    truth = np.minimum(np.arange(len(X)) // (len(X) // 3), 2)
    truth[-50:] = 3
    X += 12 * np.eye(4)[truth]
    fits, fit = [], method._fit
    monkeypatch.setattr(method, "_fit", lambda *a, **k: fits.append(1) or fit(*a, **k))
    model = method(4, random_state=0)
    for batch in np.split(X, n_batches):
        model.partial_fit(batch)
    assert adjusted_rand_score(truth, model.predict(X)) > 0.99
    assert len(fits) < 25


def test_partial_fit_keeps_cluster_numbers_and_nears_the_full_fit():
    batches = np.array_split(np.random.default_rng(0).permutation(PLANTED), 30)
    model = FuzzyCMeans(4, m=1.5, random_state=0).partial_fit(batches[0])
    first = model.predict(PLANTED)
    for batch in batches[1:]:
        model.partial_fit(batch)
    assert_array_equal(model.predict(PLANTED), first)
    full = FuzzyCMeans(4, m=1.5, init=model.cluster_centers_).fit(PLANTED)
    assert_allclose(model.cluster_centers_, full.cluster_centers_, atol=0.03)


def test_partial_fit_keeps_no_view_of_a_reused_buffer_and_heeds_new_parameters():
    buffer = PLANTED[:500].copy()
    model = FuzzyCMeans(1, random_state=0).fit(buffer)
    buffer[:] = PLANTED[-500:]
    model.set_params(n_clusters=2).partial_fit(buffer)
    assert same_partition([0, 0, 1, 1], model.predict(PLANTED[[0, 1, -2, -1]]))
    with pytest.raises(ValueError, match="m must be"):
        model.set_params(m=0.5).partial_fit(buffer)
