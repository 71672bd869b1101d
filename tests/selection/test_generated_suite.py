"""A guard on quality: problems from seeds that played no part in fitting the criterion."""

import numpy as np
from sklearn.metrics import adjusted_rand_score

from benchmarks.problems import GENERATED, labelled, n_classes
from kernelclust import AutoCluster


def test_mean_quality_on_the_generated_suite():
    scores = []
    for _, X, truth in labelled(GENERATED, n_seeds=2, first_seed=100):
        model, scored = AutoCluster().fit(X), truth >= 0
        found = model.labels_at(n_classes(truth)), model.labels_
        scores.append([adjusted_rand_score(truth[scored], labels[scored]) for labels in found])
    with_k, without_k = np.mean(scores, axis=0)
    assert with_k > 0.87
    assert without_k > 0.77
