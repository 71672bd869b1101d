"""Kernel k-means."""

from kernelclust._numerics.kernels import KernelFunction
from kernelclust._utils.arrays import Floats
from kernelclust._utils.sampling import Seed
from kernelclust.cmeans._kernel_base import KernelClusterer


class KernelKMeans(KernelClusterer):
    """K-means in the feature space of a kernel, where clusters need not be convex.

    Parameters
    ----------
    n_clusters : int, default=8
    kernel : str or callable, default="auto"
        "rbf" is `exp(-|a - b|^2 / (2 sigma^2))`, "laplacian" is `exp(-|a - b|_1 / sigma)` and
        "polynomial" is `(a.b / sigma^2 + coef0) ** degree`. There are also "linear", "cosine",
        "tanimoto", "graph" (a neighbour graph, for the normalised cut) and "precomputed". A
        callable takes two sets of rows, or two lists of any objects, and returns their kernel
        matrix. "locality" and "diffusion" are learned from the rows' neighbours.

        "auto" is "rbf" for up to 64 columns, where `sigma`, `rank` or starting centres are given,
        and where plain distances already part the clusters. Otherwise it is "diffusion" up to
        10,000 rows, and then "locality", or "linear" for more than 100 clusters.
    sigma : float or "auto", default="auto"
        The width. "auto" clusters a sample at several widths and picks one without labels.
    rank : int, "auto" or None, default="auto"
        How many directions of feature space to keep. "auto" is exact up to 3,000 rows. Beyond,
        it keeps as few as the clusters need or, if the kernel is too narrow for that, solves a
        sample exactly and assigns the rest. None is always exact, for up to 100,000 rows.
    degree : int, default=3
    coef0 : float, default=1.0
    n_neighbors : int, default=15
        For the graph kernel. A kernel refuses a value for a parameter that it does not have.
    init, n_init, max_iter, tol, accelerate, random_state
        As in `FuzzyCMeans`. Partitions of the neighbour graph join the k-means++ starts.

    Attributes
    ----------
    labels_ : ndarray of shape (n_rows,)
    objective_ : float
        The sum of squared distances in feature space. Not comparable between widths.
    kernel_ : str or callable
        The kernel used.
    sigma_ : float or None
        The width used, if the kernel has one. Given back with the same `random_state`, it repeats
        the fit.
    rank_ : int
        The number of directions kept, or of rows in an exact fit.
    trace_left_out_ : float
        The share of the kernel's trace that those directions miss; 0 for an exact fit.
    n_iter_, converged_, n_distinct_
        As in `FuzzyCMeans`.

    Examples
    --------
    >>> from sklearn.datasets import make_circles
    >>> from kernelclust import KernelKMeans, metrics
    >>> X, ring = make_circles(400, factor=0.3, noise=0.03, random_state=0)
    >>> metrics.accuracy(ring, KernelKMeans(2, random_state=0).fit_predict(X))
    1.0
    """

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        kernel: str | KernelFunction = "auto",
        sigma: float | str = "auto",
        rank: int | str | None = "auto",
        degree: int = 3,
        coef0: float = 1.0,
        n_neighbors: int = 15,
        init: str | Floats = "k-means++",
        n_init: int | str = "auto",
        max_iter: int = 300,
        tol: float = 1e-3,
        accelerate: bool = True,
        random_state: Seed = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.kernel = kernel
        self.sigma = sigma
        self.rank = rank
        self.degree = degree
        self.coef0 = coef0
        self.n_neighbors = n_neighbors
        self.init = init
        self.n_init = n_init
        self.max_iter = max_iter
        self.tol = tol
        self.accelerate = accelerate
        self.random_state = random_state
