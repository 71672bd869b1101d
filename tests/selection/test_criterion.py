import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score

from kernelclust._criterion.criterion import scorer
from tests.inputs import BLOBS, RINGS, groups, normal


def judge(X, candidates):
    return scorer(X)(candidates)


def test_one_partition_along_gaps_outvotes_many_that_agree():
    halves = [(RINGS[:, 0] > shift).astype(int) for shift in np.linspace(-0.2, 0.2, 12)]
    assert judge(RINGS, [*halves, groups(2, 200)]).best == 12


def test_without_gaps_agreement_decides():
    X = normal(400, 10)
    alike = [(X[:, 0] > shift).astype(int) for shift in (-0.1, 0, 0.1)]
    assert judge(X, [(X[:, 1] > 0).astype(int), *alike]).best == 2


def test_scores_are_the_rand_index_averaged_by_vote():
    X = normal(200, 5)
    candidates = [np.digitize(X[:, 0] + X[:, i], [-1, 1][: 1 + i % 2]) for i in range(5)]
    verdict = judge(X, candidates)
    indexes = np.array([[adjusted_rand_score(a, b) for a in candidates] for b in candidates])
    assert verdict.scores == pytest.approx(indexes @ verdict.votes, abs=1e-3)


def test_the_true_count_beats_merging_and_splitting():
    X = normal(240, 2) + 10 * groups(4, 60)[:, None]
    assert judge(X, [groups(2, 120), groups(8, 30), groups(4, 60), groups(1, 240)]).best == 2


def test_calling_most_rows_noise_loses():
    truth = groups(2, 40)
    rivals = [np.where(np.arange(80) % 10, -1, truth), np.full(80, -1), np.zeros(80, int), truth]
    verdict = judge(BLOBS, rivals)
    assert verdict.best == 3
    assert verdict.scores[:3].max() < 0.3
