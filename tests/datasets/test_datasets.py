import numpy as np
import pytest
from sklearn.datasets import load_iris

from kernelclust import datasets


@pytest.mark.parametrize(
    ("name", "shape", "class_sizes"),
    [
        ("iris", (150, 4), [50, 50, 50]),
        ("breast", (683, 9), [239, 444]),
        ("ecoli", (336, 7), [2, 2, 5, 20, 35, 52, 77, 143]),
        ("glass", (214, 9), [9, 13, 17, 29, 70, 76]),
        ("lung", (32, 54), [9, 10, 13]),
    ],
)
def test_each_set_is_as_the_paper_describes_it(name, shape, class_sizes):
    X, y = datasets.load(name.upper())
    assert X.shape == shape
    assert np.isfinite(X).all()
    assert sorted(np.unique(y, return_counts=True)[1]) == class_sizes
    assert len(datasets.feature_names(name)) == shape[1]
    assert "UCI" in datasets.credit(name)


def test_iris_is_the_uci_file_with_its_two_misprinted_rows():
    fishers = set(map(tuple, load_iris().data))
    ours = set(map(tuple, datasets.load("iris")[0]))
    assert fishers - ours == {(4.9, 3.1, 1.5, 0.2), (4.9, 3.6, 1.4, 0.1)}


def test_an_unknown_name_lists_the_known_ones():
    with pytest.raises(ValueError, match="iris, breast, ecoli, glass, lung"):
        datasets.load("../wine")
