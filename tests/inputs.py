"""Small inputs with known answers, shared by the tests."""

import numpy as np
from sklearn.metrics import adjusted_rand_score


def normal(*shape, seed=0):
    return np.random.default_rng(seed).normal(size=shape)


def groups(n_groups, size):
    return np.repeat(np.arange(n_groups), size)


def rings(n_rows=400, seed=0):
    angle = np.linspace(0, 4 * np.pi, n_rows, endpoint=False)
    radius = 1 + 3 * groups(2, n_rows // 2)
    return np.c_[np.cos(angle), np.sin(angle)] * radius[:, None] + 0.1 * normal(
        n_rows, 2, seed=seed
    )


def same_partition(truth, labels):
    return adjusted_rand_score(truth, labels) == 1


BLOBS = normal(80, 2) + 10 * groups(2, 40)[:, None]
WIDE_BLOBS = normal(90, 100) + 3 * normal(3, 100, seed=1)[groups(3, 30)]
RINGS = rings()
