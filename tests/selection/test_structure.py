import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from kernelclust import StructureTest, cluster, structure_test
from kernelclust.selection._structure.lines import dip_p_value
from kernelclust.selection._structure.simulation import Simulation
from tests.inputs import BLOBS, RINGS, WIDE_BLOBS, groups, normal

CORNERS = 8.0 * np.array([[0, 0], [0, 1], [1, 0], [1, 1]])


def trait(rng, shape):
    return 0.8 * rng.normal(size=(shape[0], 1)) + 0.6 * rng.normal(size=shape)


def one_hot(codes):
    return pd.get_dummies(pd.DataFrame(codes).astype(str))


def missing(X, shares, rng):
    return np.where(rng.random(X.shape) < shares, np.nan, X)


def mixture(rng, centres, sizes):
    means = np.repeat(centres, sizes, axis=0)
    return means + rng.normal(size=means.shape)


def four(rng):
    return mixture(rng, CORNERS, 250)


def standardised(X):
    return X / X.std(axis=0)


def yes_no_classes(rng):
    return np.repeat(rng.random((3, 12)) < 0.5, 200, axis=0) ^ (rng.random((600, 12)) < 0.15)


def linked_categories(rng):
    return one_hot(
        np.where(
            rng.random((600, 4)) < 0.2, rng.integers(3, size=(600, 4)), groups(3, 200)[:, None]
        )
    )


ONE_GROUP = {
    "round": lambda rng, shape: rng.normal(size=shape),
    "long": lambda rng, shape: rng.normal(size=shape) @ rng.normal(size=(shape[1], shape[1])),
    "box": lambda rng, shape: rng.random(shape),
    "skewed": lambda rng, shape: rng.lognormal(size=shape),
    "heavy-tailed": lambda rng, shape: rng.standard_t(2, shape),
    "rounded": lambda rng, shape: rng.normal(size=shape).round(),
    "with a category": lambda rng, shape: np.c_[rng.normal(size=shape), rng.random(shape[0]) < 0.5],
    "categories": lambda rng, shape: one_hot(rng.choice(4, shape, p=[0.4, 0.3, 0.2, 0.1])),
    "yes/no of one trait": lambda rng, shape: trait(rng, shape) > 0,
    "logs of counts": lambda rng, shape: np.log1p(rng.poisson(np.exp(2 + trait(rng, shape)))),
    "half zero": lambda rng, shape: np.where((z := trait(rng, shape)) > 0, 5 + z, 0),
    "a column 40% missing": lambda rng, shape: missing(
        trait(rng, shape), 0.4 * (np.arange(shape[1]) == 0), rng
    ),
    "ratings, some missing": lambda rng, shape: missing(trait(rng, shape).round(), 0.2, rng),
}

GROUPS = {
    "blobs": lambda rng: BLOBS,
    "rings": lambda rng: RINGS,
    "wide": lambda rng: WIDE_BLOBS,
    "sparse": lambda rng: sparse.csr_array(
        rng.random((300, 900)) < 0.01 + 0.05 * (groups(3, 100)[:, None] == groups(3, 300))
    ),
    "touching": lambda rng: normal(400, 20) + groups(2, 200)[:, None],
    "far outlier": lambda rng: np.r_[BLOBS, [[1e6, 0]]],
    "20 far rows": lambda rng: mixture(rng, [[0, 0], [200, 0]], [2000, 20]),
    "100 of 100,000": lambda rng: mixture(rng, np.outer([0, 12], [0.2] * 25), [100_000, 100]),
    "100 groups": lambda rng: mixture(rng, rng.normal(0, 8, (100, 10)), 50),
    "1,000 groups": lambda rng: mixture(rng, rng.normal(0, 10, (1000, 10)), 50),
    "noise columns": lambda rng: standardised(np.c_[four(rng), rng.normal(size=(1000, 100))]),
    "shells": lambda rng: rng.normal(size=(1000, 20)) * (1 + 2 * groups(2, 500)[:, None]),
    "wild cells": lambda rng: four(rng) * 100.0 ** (rng.random((1000, 2)) < 0.01),
    "capped": lambda rng: np.minimum(four(rng), 9.5),
    "copies": lambda rng: np.r_[four(rng), np.full((8000, 2), 4.0)],
    "missing values": lambda rng: missing(four(rng), 0.2, rng),
    "yes/no classes": yes_no_classes,
    "linked categories": linked_categories,
}


@pytest.mark.parametrize("family", ONE_GROUP)
def test_one_group_raises_few_alarms(family):
    rng = np.random.default_rng(0)
    samples = [ONE_GROUP[family](rng, (300, d)) for d in (2, 2, 3, 5, 10, 10, 30)]
    assert sum(structure_test(X).has_clusters for X in samples) <= 1


@pytest.mark.parametrize("kind", GROUPS)
def test_finds_groups(kind):
    result = structure_test(GROUPS[kind](np.random.default_rng(0)))
    assert result.p_value < 0.01
    assert result.verdict == "evidence of clusters"


def test_names_its_evidence():
    rng = np.random.default_rng(0)
    assert structure_test(yes_no_classes(rng)).evidence == "classes"
    assert structure_test(GROUPS["100 of 100,000"](rng)).evidence == "a rare group"
    assert structure_test(normal(200, 3)).evidence is None


def test_a_high_silhouette_is_no_evidence():
    result = structure_test(normal(150, 20) * np.r_[10, np.ones(19)])
    assert result.verdict == "no evidence of clusters"


def test_many_items_of_one_trait_are_no_evidence():
    assert not structure_test(trait(np.random.default_rng(0), (400, 150)) > 0).has_clusters


def test_copies_of_one_row_are_no_group():
    assert not structure_test(np.r_[normal(1000, 2), np.full((8000, 2), 3.0)]).has_clusters


@pytest.mark.parametrize("kind", ["touching", "100 groups", "missing values", "linked categories"])
def test_the_order_of_the_rows_changes_nothing(kind):
    rng = np.random.default_rng(0)
    X = np.asarray(GROUPS[kind](rng))
    assert structure_test(rng.permutation(X)) == structure_test(X)


def test_units_and_offset_change_nothing():
    assert structure_test(BLOBS * 1e-3 + 1e3).statistic == pytest.approx(
        structure_test(BLOBS).statistic, rel=1e-3
    )


@pytest.mark.parametrize(
    "X",
    [
        normal(1, 3),
        normal(7, 2),
        normal(8, 1),
        normal(38, 600),
        np.ones((30, 2)),
        np.full((30, 2), np.nan),
        np.c_[normal(30, 2), np.full(30, np.nan)],
        np.tile(np.eye(3), (10, 1)),
        np.tile([[0, 0], [1, 1]], (10, 1)),
    ],
)
def test_a_small_table_has_too_few_rows_to_tell(X):
    assert structure_test(X).verdict == "too few rows to tell"


def test_a_p_value_near_the_level_is_borderline():
    results = [StructureTest(p, 2.0, n_rows=100) for p in (0.04, 0.06)]
    assert [result.verdict for result in results] == ["borderline", "borderline"]
    assert [result.has_clusters for result in results] == [True, False]


@pytest.mark.parametrize(("observed", "n_draws"), [(-1.0, 6), (1.7, 48), (30.0, 6)])
def test_a_close_answer_gets_more_draws(observed, n_draws):
    draws = []

    def draw(rng):
        draws.append(rng.normal(size=1) / 10)
        return draws[-1]

    Simulation(np.array([observed]), draw, 1.0).p_value(1.0, np.random.default_rng(0))
    assert len(draws) == n_draws


def test_the_dip_bound_holds_for_the_flattest_column():
    rng = np.random.default_rng(0)
    assert np.mean([dip_p_value(rng.random(500)) < 0.05 for _ in range(200)]) <= 0.05


def test_infinity_is_refused():
    with pytest.raises(ValueError, match="infinity"):
        structure_test(np.r_[BLOBS, [[np.inf, 0]]])


def test_cluster_finds_no_evidence_in_missing_values_for_any_k():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(missing(trait(rng, (300, 2)), [0.4, 0], rng), columns=["a", "b"])
    first, second = (cluster(table, k, method="K-means").summary["structure"] for k in (2, 3))
    assert first == second
    assert not first["has_clusters"]
