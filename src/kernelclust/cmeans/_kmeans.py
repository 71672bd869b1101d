"""Plain k-means and spectral clustering on the engine, for the parts that need a partition."""

import numpy as np
from sklearn.preprocessing import normalize

from kernelclust._numerics.embeddings import InputSpace
from kernelclust._numerics.graphs import spectral_embedding
from kernelclust._numerics.rows import Rows
from kernelclust._utils.arrays import Floats, Ints, Matrix
from kernelclust.cmeans._geometry import Euclidean
from kernelclust.cmeans._search import best_centres


def kmeans_labels(
    rows: Floats, k: int, n_starts: int, rng: np.random.Generator, *, improve: bool
) -> Ints:
    """The best of `n_starts` runs; `improve` also moves idle centres to crowded clusters."""
    geometry = Euclidean().on(Rows(rows, InputSpace(None, "float64", rows.shape[1])).stored())
    return geometry.labels(best_centres(geometry, k, n_starts, rng, improve=improve))


def spectral_labels(
    affinity: Matrix, n_clusters: int, rng: np.random.Generator, n_starts: int = 3
) -> Ints:
    """A partition of a graph by k-means on its leading eigenvectors."""
    points = normalize(spectral_embedding(affinity, n_clusters))
    return kmeans_labels(points, n_clusters, n_starts, rng, improve=n_clusters > 5)
