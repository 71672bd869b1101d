"""The compiled rules, in each precision, against their formulas."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from kernelclust.cmeans._rules import Entropy, Power
from tests import oracles

PRECISIONS = [(np.float64, 1e-12), (np.float32, 1e-5)]


@pytest.mark.parametrize(("dtype", "error"), PRECISIONS)
@pytest.mark.parametrize("scale", [1e-15, 1, 1e25])
@pytest.mark.parametrize("m", [1.05, 2, 10, None])
def test_memberships_and_cost_match_the_formulas(dtype, error, scale, m):
    rng = np.random.default_rng(0)
    cells = (scale * rng.uniform(0.01, 2, (1, 7, 700))).astype(dtype)
    weights, exact = rng.random(700), cells[0].T.astype(np.float64) / scale
    rule, lam = (Power(m), None) if m else (Entropy(0.3 * scale), 0.3)
    expected = oracles.memberships(exact, m, lam)
    objective = oracles.objective(expected, exact, m, lam, weights)
    cost = rule.share(cells, weights)[0]
    assert_allclose(cells[0].T, expected, atol=error)
    assert_allclose(cost / scale, objective, rtol=10 * error)


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
@pytest.mark.parametrize("m", [1.05, 2, 10])
def test_a_row_on_a_centre_belongs_to_it_alone(dtype, m):
    cells = np.array([[[0, -1e-9, 0], [1e-12, 3, 0]]], dtype)
    assert Power(m).share(cells)[0] == 0
    assert_allclose(cells[0], [[1, 1, 0.5], [0, 0, 0.5]], rtol=1e-6)
