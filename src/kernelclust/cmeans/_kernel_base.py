"""What the methods in a kernel's feature space share."""

from collections.abc import Callable, Hashable
from dataclasses import replace
from functools import partial

import numpy as np

from kernelclust._numerics.coreset import Sample
from kernelclust._numerics.distances import to_distances
from kernelclust._numerics.kernels import NAMES, Kernel, KernelFunction, check_kernel_matrix
from kernelclust._numerics.learned_kernels import LEARNED, LearnedFeatures, representations_of
from kernelclust._numerics.representation import Representations
from kernelclust._numerics.row_sources import is_dask
from kernelclust._utils.arrays import Floats, Ints, Matrix
from kernelclust._utils.cache import Cache, shared
from kernelclust._utils.checks import check_choice, check_number, check_unused
from kernelclust._utils.sampling import some_rows
from kernelclust.cmeans import _spaces as spaces
from kernelclust.cmeans._auto_kernel import distances_suffice, kernel_for_shape
from kernelclust.cmeans._base import CentralClusterer
from kernelclust.cmeans._fitting import Plan
from kernelclust.cmeans._graph_starts import GraphStarts
from kernelclust.cmeans._spaces import Space
from kernelclust.cmeans._width import feature_width


class KernelClusterer(CentralClusterer):
    """A central method in feature space."""

    kernel: str | KernelFunction
    sigma: float | str
    rank: int | str | None
    degree: int
    coef0: float
    n_neighbors: int

    def check_params(self) -> None:
        super().check_params()
        if not callable(self.kernel):
            check_choice("kernel", self.kernel, ["auto", *NAMES, *LEARNED, "graph", "precomputed"])
        check_number("sigma", self.sigma, above=0, also=["auto", None])
        check_number("sigma", self.sigma, at_least=1e-150, at_most=1e150, also=["auto", None])
        check_number("rank", self.rank, at_least=1, whole=True, also=["auto", None])
        check_number("degree", self.degree, at_least=1, whole=True)
        check_number("coef0", self.coef0, at_least=0)
        check_number("n_neighbors", self.n_neighbors, at_least=1, whole=True)
        if self.kernel in (*LEARNED, "graph", "precomputed") and self.rank not in ("auto", None):
            raise ValueError(f"kernel={self.kernel!r} is used as it is: leave rank at 'auto'.")
        if self.kernel in LEARNED and self._expects_outliers:
            raise ValueError(
                f"kernel={self.kernel!r} keeps directions, and not how far out a row lies, so it "
                "cannot tell outliers. Use kernel='rbf'."
            )
        if not self._takes_features and not isinstance(self.init, str):
            raise ValueError("A precomputed kernel has no coordinates for starting centres.")

    @property
    def _takes_features(self) -> bool:
        return self.kernel != "precomputed"

    @property
    def _takes_objects(self) -> bool:
        return callable(self.kernel)

    def _squares(self, rows: Matrix, places: Ints) -> Floats:
        if not callable(self.kernel) and self.kernel not in ("cosine", "tanimoto"):
            return super()._squares(rows, places)
        kernel = Kernel(self.kernel)
        diagonal = kernel.diagonal(rows)
        return to_distances(kernel(rows[places], rows), diagonal[places], diagonal)

    def _space(self, X: Matrix, weights: Floats | None, cache: Cache) -> Space:
        self.kernel_ = self._chosen_kernel(X, weights, cache)
        self._check_unused()
        self._check_size(X)
        if self.kernel == "precomputed":
            check_kernel_matrix(X, "precomputed")
            return spaces.precomputed_space(X, weights, self.n_clusters, self._expects_outliers)
        if self.kernel == "graph":
            options = (self.n_neighbors, self.rank is None)
            build = partial(spaces.graph_space, X, weights, *options)
            return shared(cache, ("graph", *options), build)
        if self.kernel_ in LEARNED:
            return self._learned_space(str(self.kernel_), X, weights, cache)
        return self._feature_space(X, weights, cache)

    def _chosen_kernel(
        self, X: Matrix, weights: Floats | None, cache: Cache
    ) -> str | KernelFunction:
        if self.kernel != "auto":
            return self.kernel
        if self.sigma not in ("auto", None) or self.rank != "auto" or np.ndim(self.init):
            return "rbf"
        if self._expects_outliers:  # a learned kernel keeps directions, and not how far rows lie
            return "rbf"
        k = self.n_clusters
        name = kernel_for_shape(X.shape[0], X.shape[1], k)
        if name not in LEARNED:
            return name
        sample = self._sample(X, weights, cache)

        def judge() -> bool:
            plain = _representations(sample, cache).as_given(sample.X)
            return distances_suffice(sample, plain, _learned(name, sample, cache), k)

        return "rbf" if shared(cache, ("suffice", len(sample), k), judge) else name

    def _learned_space(self, name: str, X: Matrix, weights: Floats | None, cache: Cache) -> Space:
        sample = self._sample(X, weights, cache)
        build = partial(spaces.mapped_space, X, weights, sample, _learned(name, sample, cache))
        return shared(cache, (name, len(sample)), build)

    def _record(self, space: Space) -> None:
        self.sigma_, self.rank_ = space.sigma, space.rank
        self.trace_left_out_ = space.trace_left_out

    def _sigma(self, cache: Cache, key: Hashable, choose: Callable[[], float]) -> float:
        if self.sigma in ("auto", None):
            return shared(cache, ("width", key, self.n_clusters), choose)
        return float(self.sigma)

    def _feature_space(self, X: Matrix, weights: Floats | None, cache: Cache) -> Space:
        rank = self.rank if self.rank is None or self.rank == "auto" else int(self.rank)
        sample = self._sample(X, weights, cache, 4 * rank if isinstance(rank, int) else 0)
        kernel, k = Kernel(self.kernel_, 1.0, self.degree, self.coef0), self.n_clusters

        def of_rows(k: int) -> GraphStarts | None:  # the same at every width
            return shared(cache, ("starts", len(sample), k), lambda: GraphStarts.of_rows(sample, k))

        def choose() -> float:
            return feature_width(kernel, sample, of_rows(k) if kernel.is_radial else None, k)

        sigma = self._sigma(cache, (kernel, len(sample)), choose) if kernel.has_width else None
        kernel = replace(kernel, sigma=sigma or 1.0)

        def build() -> Space:
            if callable(self.kernel):
                probe = some_rows(sample.X, 100)
                check_kernel_matrix(kernel(probe, probe), "callable's")
            space = spaces.feature_space(X, weights, sample, kernel, rank, k)
            if kernel.name == "linear":
                return space
            of_geometry = partial(GraphStarts.of_geometry, space.small, sample)
            starts = of_rows if kernel.is_radial else of_geometry
            return replace(space, sigma=sigma, graph_starts=starts)

        accuracy = None if spaces.is_exact(rank, X.shape[0]) else (rank, spaces.capacity(k))
        return shared(cache, ("feature", kernel, len(sample), accuracy), build)

    def _check_unused(self) -> None:
        # Not in `check_params`, with which a sweep tries each value before it sets the kernel.
        uses = {
            "sigma": Kernel(self.kernel_).has_width,
            "degree": self.kernel == "polynomial",
            "coef0": self.kernel == "polynomial",
            "n_neighbors": self.kernel == "graph",
        }
        check_unused(self, [name for name, used in uses.items() if not used], "kernel")

    def _check_size(self, X: Matrix) -> None:
        if is_dask(X) and (self.rank is None or not self._takes_features):
            raise ValueError(
                "An exact or precomputed kernel needs all rows in one place. "
                "With a Dask array, name a kernel and use rank='auto' or a number."
            )
        cheap = self.kernel in ("precomputed", "linear")
        if self.rank is None and not cheap and X.shape[0] > spaces.EXACT_ROWS:
            raise ValueError(
                f"rank=None (exact) takes at most {spaces.EXACT_ROWS:,} rows, since its work grows "
                f"with their square; X has {X.shape[0]:,}. Use rank='auto'."
            )

    def _advice(self, space: Space, plan: Plan) -> str:
        if self.sigma not in ("auto", None):
            return f"sigma={self.sigma:g} may not suit these data: try sigma='auto'."
        if space.sigma:
            return f"Ask for fewer clusters, or try a sigma above {space.sigma:.3g}."
        return super()._advice(space, plan)


def _representations(sample: Sample, cache: Cache) -> Representations:
    return shared(cache, ("representations", len(sample)), partial(representations_of, sample.X))


def _learned(name: str, sample: Sample, cache: Cache) -> LearnedFeatures:
    learn = partial(LearnedFeatures.of, name, _representations(sample, cache), sample.X.dtype)
    return shared(cache, ("learned", name, len(sample)), learn)
