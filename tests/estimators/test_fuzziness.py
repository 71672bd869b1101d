"""Automatic fuzziness gives memberships that carry information."""

import numpy as np
import pytest

from kernelclust import FuzzyCMeans, KernelFuzzyCMeans
from kernelclust._utils.labels import numbered_like
from tests.estimators.test_learned_kernels import DIGITS, IMAGES
from tests.inputs import normal

pytestmark = pytest.mark.filterwarnings("error")


@pytest.mark.parametrize("seed", range(3))
def test_memberships_are_flatter_on_shuffled_rows(seed):
    X = normal(2500, 17, seed=seed) + 0.6 * normal(16, 17, seed=9)[np.arange(2500) % 16]
    X = (X - X.mean(axis=1, keepdims=True)) / X.std(axis=1, keepdims=True)
    model = FuzzyCMeans(16, max_iter=1000, random_state=seed)  # centres drift long in one group
    real, shuffled = (
        np.mean(model.fit(rows).memberships_.max(axis=1) > 0.7)
        for rows in (X, np.random.default_rng(seed).permuted(X, axis=1))
    )
    assert shuffled < 0.4
    assert shuffled < real - 0.1


def test_few_misplaced_images_are_sure_of_their_cluster():
    model = KernelFuzzyCMeans(10, random_state=0).fit(IMAGES)
    misplaced = numbered_like(DIGITS, model.labels_) != DIGITS
    strongest = model.memberships_.max(axis=1)
    assert np.mean(strongest[misplaced] > 0.99) < 1 / 3
    assert np.median(strongest[misplaced]) < np.median(strongest[~misplaced])
