"""Callable kernels on things that are not rows, and the Tanimoto kernel."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.spatial.distance import cdist

from kernelclust import KernelFuzzyCMeans, KernelKMeans
from kernelclust._numerics.kernels import Kernel
from tests.inputs import groups, normal, same_partition
from tests.oracles import gaussian

pytestmark = pytest.mark.filterwarnings("error")


def strings(n_strings):
    """Each of three kinds is written in a part of the alphabet."""
    rng, kinds = np.random.default_rng(0), np.arange(n_strings) % 3
    codes = (97 + 8 * kind + rng.integers(10, size=rng.integers(20, 40)) for kind in kinds)
    return [bytes(each.tolist()).decode() for each in codes], kinds


class LetterKernel:
    def __init__(self, words, sigma):
        counts = (np.bincount(list(word.encode()), minlength=123)[97:] for word in words)
        self.shares = {word: each / each.sum() for word, each in zip(words, counts, strict=True)}
        self.sigma, self.n_pairs = sigma, []

    def __call__(self, some, others):
        assert isinstance(some, list)
        self.n_pairs.append(len(some) * len(others))
        A, B = ([self.shares[word] for word in words] for words in (some, others))
        return np.exp(-cdist(A, B, "sqeuclidean") / (2 * self.sigma**2))


@pytest.mark.parametrize("sigma", [0.5, 0.12], ids=["wide", "narrow"])
def test_many_strings_need_few_pairs(sigma):
    words, kinds = strings(20_000)
    kernel = LetterKernel(words, sigma)
    labels = KernelKMeans(3, kernel=kernel, random_state=0).fit_predict(words)
    assert np.mean(labels == kinds) > 0.99
    assert sum(kernel.n_pairs) < 0.1 * len(words) * (len(words) - 1) / 2


@pytest.mark.parametrize("container", [list, tuple, np.array, pd.Series])
def test_strings_give_what_their_matrix_gives(container):
    words, _ = strings(90)
    kernel, weights = LetterKernel(words, 0.5), np.arange(90) % 4
    K = kernel(words, words)
    ours, matrix = (
        KernelFuzzyCMeans(3, kernel=each, m=1.5, random_state=0).fit(X, sample_weight=weights)
        for each, X in [(kernel, container(words)), ("precomputed", K)]
    )
    assert_allclose(ours.memberships_, matrix.memberships_, atol=1e-3)
    assert_allclose(ours.predict_proba(words[:2]), ours.memberships_[:2])
    assert ours.score(words, sample_weight=weights) == pytest.approx(-ours.objective_)


def test_series_of_unequal_length_with_an_outlier():
    def kernel(some, others):
        A, B = (np.array([[each.mean(), each.std()] for each in part]) for part in (some, others))
        return gaussian(A, B, 3.0)

    series = [normal(50 + i, seed=i) + level for i, level in enumerate([0] * 20 + [5] * 20 + [40])]
    model = KernelFuzzyCMeans(2, kernel=kernel, noise=True, random_state=0).fit(series)
    assert_array_equal(model.labels_, np.r_[groups(2, 20), -1])
    assert_array_equal(model.predict([series[0], series[0] + 5]), [0, 1])


def test_graphs_as_sets_of_edges():
    def kernel(some, others):
        return [[len(a & b) / len(a | b) for b in others] for a in some]

    graphs = [{(kind, j) for j in range(10) if j != i} for kind in range(2) for i in range(10)]
    assert_array_equal(KernelKMeans(2, kernel=kernel).fit_predict(graphs), groups(2, 10))


def test_what_objects_cannot_do_is_refused():
    words, _ = strings(9)
    model = KernelKMeans(3, kernel=LetterKernel(words, 0.5))
    with pytest.raises(ValueError, match="partial_fit takes rows"):
        model.partial_fit(words)
    with pytest.raises(ValueError, match="list of one or more objects"):
        model.fit(words).predict(words[0])
    with pytest.raises(ValueError, match="no coordinates"):
        model.set_params(init=np.eye(3, 1)).fit(words)


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_tanimoto_of_fingerprints_is_the_jaccard_index(form):
    bits = (normal(3, 200)[groups(3, 30)] + 0.5 * normal(90, 200, seed=1)) > 1
    X = np.r_[bits, np.zeros((2, 200), bool)]
    rows = form(X.astype(float))
    assert_allclose(Kernel("tanimoto")(rows, rows), 1 - cdist(X, X, "jaccard"), atol=1e-12)
    assert same_partition(groups(3, 30), KernelKMeans(3, kernel="tanimoto").fit_predict(form(bits)))
