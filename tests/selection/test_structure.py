import numpy as np
import pytest

from kernelclust import structure_test
from tests.inputs import BLOBS, RINGS, WIDE_BLOBS, groups, normal

ONE_MODE = {
    "round": lambda rng, shape: rng.normal(size=shape),
    "long": lambda rng, shape: rng.normal(size=shape) @ rng.normal(size=(shape[1], shape[1])),
    "box": lambda rng, shape: rng.random(shape),
    "skewed": lambda rng, shape: rng.lognormal(size=shape),
    "heavy-tailed": lambda rng, shape: rng.standard_t(2, shape),
    "rounded": lambda rng, shape: rng.normal(size=shape).round(),
    "with a category": lambda rng, shape: np.c_[rng.normal(size=shape), rng.random(shape[0]) < 0.5],
}


@pytest.mark.parametrize("family", ONE_MODE)
def test_one_mode_raises_few_alarms(family):
    rng = np.random.default_rng(0)
    samples = [ONE_MODE[family](rng, (150, d)) for d in (2, 2, 3, 3, 5, 5, 10, 10, 20, 50)]
    assert sum(structure_test(X).has_clusters for X in samples) <= 1


@pytest.mark.parametrize(
    "X",
    [BLOBS, RINGS, WIDE_BLOBS, normal(400, 20) + groups(2, 200)[:, None], np.r_[BLOBS, [[1e6, 0]]]],
    ids=["blobs", "rings", "wide", "touching", "far outlier"],
)
def test_finds_clusters(X):
    result = structure_test(X)
    assert result.p_value < 0.01
    assert result.verdict == "evidence of clusters"


def test_a_high_silhouette_is_no_evidence():
    result = structure_test(normal(150, 20) * np.r_[10, np.ones(19)])
    assert result.verdict == "no evidence of clusters"


def test_units_and_offset_change_nothing():
    assert structure_test(BLOBS * 1e-3 + 1e3).p_value == pytest.approx(
        structure_test(BLOBS).p_value, rel=1e-3
    )


def test_nan_is_refused():
    with pytest.raises(ValueError, match="NaN"):
        structure_test(np.r_[BLOBS, [[np.nan, 0]]])
