"""Fuzzy c-means in feature space, and with a kernelised metric."""

from dataclasses import replace

from kernelclust._numerics.kernels import KernelFunction
from kernelclust._utils.arrays import Floats, Matrix
from kernelclust._utils.cache import Cache, shared
from kernelclust._utils.checks import check_choice, check_unused
from kernelclust._utils.sampling import Seed
from kernelclust.cmeans._fuzzy_cmeans import FuzzyClusterer
from kernelclust.cmeans._kernel_base import KernelClusterer
from kernelclust.cmeans._kernel_metric import KernelMetric
from kernelclust.cmeans._spaces import Space, input_space
from kernelclust.cmeans._width import metric_width


class KernelFuzzyCMeans(FuzzyClusterer, KernelClusterer):
    """Kernel fuzzy c-means: FCM-I-fs, FCM-II-fs, FCM-I-km and FCM-II-km.

    Parameters
    ----------
    n_clusters : int, default=8
    space : {"feature", "metric"}, default="feature"
        "feature" puts the centres in the kernel's feature space (-fs), so clusters need not be
        convex. "metric" keeps them in input space and measures distance as `2 - 2 k(x, v)` (-km),
        so far rows have no pull; it takes the Gaussian kernel only, and `sigma="auto"` is then
        the median distance between rows, or the distance from a cluster to the next if larger.
    membership, m, lam, noise
        As in `FuzzyCMeans`.
    kernel, sigma, rank, degree, coef0, n_neighbors
        As in `KernelKMeans`.
    init, n_init, max_iter, tol, accelerate, random_state
        As in `FuzzyCMeans`.

    Attributes
    ----------
    labels_, memberships_, objective_, m_, lam_, noise_, n_iter_, converged_, n_distinct_
        As in `FuzzyCMeans`.
    kernel_, sigma_, rank_, trace_left_out_
        As in `KernelKMeans`.
    cluster_centers_ : ndarray of shape (n_clusters, n_columns)
        Where the centres lie in input space: for `space="metric"` and for the linear kernel.

    Examples
    --------
    >>> from kernelclust import KernelFuzzyCMeans, datasets, metrics
    >>> X, species = datasets.load("iris")
    >>> model = KernelFuzzyCMeans(3, sigma=0.6, m=1.2, random_state=0).fit(X)
    >>> metrics.misclassifications(species, model.labels_)
    8
    """

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        space: str = "feature",
        membership: str = "power",
        m: float | str = "auto",
        lam: float | str = "auto",
        noise: bool | float = False,
        kernel: str | KernelFunction = "auto",
        sigma: float | str = "auto",
        rank: int | str | None = "auto",
        degree: int = 3,
        coef0: float = 1.0,
        n_neighbors: int = 15,
        init: str | Floats = "k-means++",
        n_init: int | str = "auto",
        max_iter: int = 300,
        tol: float = 1e-4,
        accelerate: bool = True,
        random_state: Seed = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.space = space
        self.membership = membership
        self.m = m
        self.lam = lam
        self.noise = noise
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

    def check_params(self) -> None:
        super().check_params()
        check_choice("space", self.space, ["feature", "metric"])
        if self.space == "metric" and self.kernel not in ("auto", "rbf"):
            raise ValueError(
                f"space='metric' has an update only for kernel='rbf'; got {self.kernel!r}."
            )
        if self._expects_outliers and self.kernel in ("graph", "diffusion"):
            raise ValueError(
                f"kernel={self.kernel!r} places every row among its neighbours, however far they "
                "are, so it cannot give a noise cluster or possibilistic memberships."
            )

    @property
    def _bounded_space(self) -> str | None:
        return None if self.kernel in ("linear", "polynomial") else self.space

    def _space(self, X: Matrix, weights: Floats | None, cache: Cache) -> Space:
        if self.space == "feature":
            return super()._space(X, weights, cache)
        self.kernel_ = "rbf"
        check_unused(self, ["rank", "degree", "coef0", "n_neighbors"], "space")
        sample = self._sample(X, weights, cache)
        sigma = self._sigma(cache, len(sample), lambda: metric_width(sample, self.n_clusters))
        key, geometry = ("metric", sigma, len(sample)), KernelMetric(sigma)
        space = shared(cache, key, lambda: input_space(X, weights, sample, geometry))
        return replace(space, sigma=sigma)
