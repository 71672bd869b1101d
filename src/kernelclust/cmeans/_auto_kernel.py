"""What `kernel="auto"` stands for."""

from scipy.sparse.csgraph import connected_components

from kernelclust._numerics.coreset import Sample
from kernelclust._numerics.embeddings import InputSpace
from kernelclust._numerics.graphs import normalised_cut
from kernelclust._numerics.neighbour_embedding import rank_graph_of
from kernelclust._numerics.representation import WIDE
from kernelclust._numerics.rows import Embedding, Rows
from kernelclust._utils.arrays import Floats
from kernelclust._utils.sampling import generator
from kernelclust.cmeans._geometry import Euclidean
from kernelclust.cmeans._search import best_centres

_ROWS_PER_CLUSTER = 4  # with fewer, a row's nearest neighbours lie in other clusters
_DIFFUSION_ROWS = 10_000  # past this, finding each row's neighbours would be most of the fit
_MOST_LEARNED_CLUSTERS = 100  # of large data; more are a codebook, which should fit the rows


def kernel_for_shape(n_rows: int, n_columns: int, n_clusters: int) -> str:
    if n_clusters == 1 or n_columns <= WIDE or n_rows < _ROWS_PER_CLUSTER * n_clusters:
        return "rbf"
    if n_rows <= _DIFFUSION_ROWS:
        return "diffusion"
    return "locality" if n_clusters <= _MOST_LEARNED_CLUSTERS else "linear"


def distances_suffice(sample: Sample, plain: Floats, learned: Embedding, n_clusters: int) -> bool:
    """Whether `plain`, the sample as given, shows its clusters better than a learned kernel does.

    Such a kernel keeps only directions from the mean row, so it loses rings, and a group that lies
    at the mean. The judge is the kNN graph of `plain`.
    """
    graph = rank_graph_of(plain).tocoo()
    if connected_components(graph)[0] >= n_clusters:
        return True

    def cut(rows: Rows) -> float:
        geometry = Euclidean().on(rows.stored())
        labels = geometry.labels(best_centres(geometry, n_clusters, 2, generator(0), improve=True))
        return normalised_cut(graph, labels)

    as_given = Rows(plain, InputSpace.around(plain, allow_float32=False), sample.weights)
    return cut(as_given) < cut(Rows(sample.X, learned, sample.weights)) / 2
