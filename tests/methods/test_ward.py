import numpy as np
import pytest
from scipy.cluster.hierarchy import cut_tree, linkage

from kernelclust._criterion.density_tree import components
from kernelclust.methods._ward import ward_merges
from kernelclust.metrics import adjusted_rand


@pytest.mark.parametrize("shape", [(2, 8), (3, 1), (40, 2), (500, 8)])
def test_the_hierarchy_is_that_of_scipy(shape):
    rows = np.random.default_rng(0).lognormal(size=shape)
    (ends, heights), expected = ward_merges(rows), linkage(rows, "ward")
    assert heights == pytest.approx(expected[:, 2])
    for k in range(1, min(len(rows), 30)):
        labels = components(ends[:, : len(rows) - k], len(rows))
        assert adjusted_rand(labels, cut_tree(expected, k).ravel()) == 1


def test_copies_and_equal_distances_still_give_a_tree():
    cells = np.tile(np.arange(36), 3)
    ends, heights = ward_merges(np.column_stack(np.divmod(cells, 6)) / 10)
    assert np.count_nonzero(heights) == 35
    assert adjusted_rand(components(ends[:, :72], len(cells)), cells) == 1
    assert not components(ends, len(cells)).any()
