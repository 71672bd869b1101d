"""A new rule or geometry is one class, and needs no change anywhere else."""

from dataclasses import dataclass, field, replace

import dask.array as da
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from kernelclust import FuzzyCMeans, KernelFuzzyCMeans, load, save
from kernelclust._utils.arrays import Floats
from kernelclust.cmeans._geometry import Euclidean
from kernelclust.cmeans._rules import Rule
from kernelclust.cmeans._spaces import input_space
from tests.inputs import BLOBS, groups, normal, same_partition

pytestmark = pytest.mark.filterwarnings("error")


@dataclass(frozen=True)
class Softmax(Rule):
    """The entropy rule again, in plain NumPy."""

    membership = "toy-softmax"
    fuzziness = "lam"

    lam: float

    def evaluate(self, distances):
        least = distances.min(axis=1)
        odds = np.exp((least[:, None] - distances) / self.lam)
        memberships = odds / odds.sum(axis=1, keepdims=True)
        return memberships, memberships, least - self.lam * np.log(odds.sum(axis=1))


@dataclass(frozen=True, eq=False)
class Typicality(Rule):
    """Each cluster has a scale of its own, and a row far from all of them is noise."""

    membership = "toy-typicality"
    has_state = True

    scales: Floats = field(default_factory=lambda: np.empty(0))

    def calibrated(self, distances, weights):
        own = (distances == distances.min(axis=0)) * weights
        return replace(self, scales=(own * distances).sum(axis=1) / own.sum(axis=1))

    def evaluate(self, distances):
        typical = 1 / (1 + distances / self.scales[:, None])
        return typical, typical**2, (typical * distances).sum(axis=1)

    def labels(self, distances):
        typical = self.evaluate(distances)[0]
        return np.where(typical.max(axis=1) < 0.03, -1, typical.argmax(axis=1))


@dataclass(eq=False)
class Stretched(Euclidean):
    """Each centre carries its mean squares, and so a variance for each column."""

    name = "toy-stretched"

    def statistics(self, values):
        return np.hstack([values, values**2])

    def points(self, vectors):
        return np.split(vectors, 2, axis=-1)[0]

    def duals(self, centres):
        return np.concatenate([self.points(centres), 0 * self.points(centres)], axis=-1)

    def squared_distances(self, block, vectors, norms):
        means, squares = np.split(vectors[:, :, None], 2, axis=-1)
        variances = np.maximum(squares - means**2, 0) + 1e-3
        shapes = variances / np.exp(np.log(variances).mean(axis=-1, keepdims=True))
        return ((block.values - means) ** 2 / shapes).sum(axis=-1)


class StretchedCMeans(FuzzyCMeans):
    def _space(self, X, weights, cache):
        return input_space(X, weights, self._sample(X, weights, cache), Stretched())


every_geometry = pytest.mark.parametrize(
    "make",
    [
        FuzzyCMeans,
        KernelFuzzyCMeans,
        lambda k, **more: KernelFuzzyCMeans(k, space="metric", **more),
    ],
    ids=["input", "feature", "metric"],
)


def assert_saved_model_agrees(model, X, path):
    save(model, path / "model.kcm")
    predictor = load(path / "model.kcm").predictor
    assert_array_equal(predictor.labels(X), model.labels_)
    assert_allclose(predictor.memberships(X), model.memberships_)


@every_geometry
def test_a_rule_in_plain_numpy_equals_its_compiled_twin(make, tmp_path):
    X = BLOBS + normal(80, 2, seed=1) * 2
    toy, own = (
        make(2, membership=name, random_state=0).fit(X) for name in ("toy-softmax", "entropy")
    )
    assert toy.lam_ == pytest.approx(own.lam_)
    assert toy.objective_ == pytest.approx(own.objective_)
    assert_allclose(toy.memberships_, own.memberships_, atol=1e-8)
    assert_saved_model_agrees(toy, X, tmp_path)


@every_geometry
@pytest.mark.parametrize("seed", range(3))
def test_a_rule_keeps_state_for_each_cluster_and_gives_its_own_labels(make, seed, tmp_path):
    X = np.r_[0.1 * normal(60, 2), normal(60, 2, seed=1) + 10, [[1.5, 1.5]]]
    model = make(2, membership="toy-typicality", random_state=seed).fit(X)
    tight, wide = model.predictor_.rule.scales
    assert wide > 10 * tight
    assert_array_equal(model.labels_, np.r_[groups(2, 60), -1])
    assert_array_equal(model.memberships_[:-1].argmax(axis=1), model.labels_[:-1])
    assert_saved_model_agrees(model, X, tmp_path)
    assert any(same_partition(run.labels, model.labels_) for run in model.fit_runs(X, 3))


def test_a_geometry_predicts_by_its_own_distances(tmp_path):
    X = normal(8000, 2) * [3, 0.1] + np.outer(groups(2, 4000), [6, 2])
    model = StretchedCMeans(2, m=1.5, random_state=0).fit(X)
    assert_array_equal(model.labels_, groups(2, 4000))
    assert not same_partition(groups(2, 4000), FuzzyCMeans(2, random_state=0).fit_predict(X))
    assert_allclose(model.cluster_centers_, [[0, 0], [6, 2]], atol=0.3)
    assert model.score(X) == pytest.approx(-model.objective_)
    assert_saved_model_agrees(model, X, tmp_path)


@pytest.mark.parametrize("make", [FuzzyCMeans, StretchedCMeans])
def test_new_parts_run_on_dask_and_in_batches(make):
    X = normal(14_000, 2) + 10 * (np.arange(14_000) % 2)[:, None]
    model = make(2, membership="toy-typicality", random_state=0)
    labels = model.fit(X).labels_
    assert_array_equal(model.fit(da.from_array(X, chunks=5000)).labels_.compute(), labels)
    for batch in np.split(X, 7):
        model.partial_fit(batch)
    assert (model.predict(X) == labels).mean() > 0.999
