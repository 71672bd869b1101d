import numpy as np
import pytest
from sklearn.datasets import make_moons

from kernelclust._criterion.mixture_fit import is_gaussian_mixture
from kernelclust._criterion.partitions import mixture_labels

NORMAL = np.random.default_rng(0).standard_normal((1500, 2))
SECOND = np.arange(1500) % 4 == 0
TWO = NORMAL + np.outer(SECOND, [3.5, 0])


@pytest.mark.parametrize(
    ("X", "expected"),
    [
        (TWO, True),
        (TWO[:100], False),  # too few rows to tell
        (NORMAL, False),
        (np.exp(TWO / 2), False),
        (make_moons(1500, noise=0.08, random_state=0)[0], False),
        (np.column_stack([TWO, np.ones(1500)]), False),
    ],
)
def test_only_distinct_gaussian_groups_pass(X, expected):
    start = (X[:, 0] > X[:, 0].mean()).astype(np.intp)
    assert is_gaussian_mixture(X, mixture_labels(X, start)) is expected
