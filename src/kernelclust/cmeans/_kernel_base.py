"""What the methods in a kernel's feature space share."""

from dataclasses import replace

from kernelclust._numerics.kernels import NAMES, Kernel, KernelFunction, check_kernel_matrix
from kernelclust._numerics.row_sources import is_dask
from kernelclust._utils.arrays import Floats, Matrix
from kernelclust._utils.cache import Cache, shared
from kernelclust._utils.checks import check_choice, check_number
from kernelclust._utils.sampling import some_rows
from kernelclust.cmeans import _spaces as spaces
from kernelclust.cmeans._base import CentralClusterer
from kernelclust.cmeans._spaces import Space
from kernelclust.cmeans._starts import Plan
from kernelclust.cmeans._width import choose_width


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
            check_choice("kernel", self.kernel, [*NAMES, "graph", "precomputed"])
        check_number("sigma", self.sigma, above=0, also=["auto"])
        check_number("sigma", self.sigma, at_least=1e-150, at_most=1e150, also=["auto"])
        check_number("rank", self.rank, at_least=1, whole=True, also=["auto", None])
        check_number("degree", self.degree, at_least=1, whole=True)
        check_number("coef0", self.coef0, at_least=0)
        check_number("n_neighbors", self.n_neighbors, at_least=1, whole=True)
        if self.kernel in ("graph", "precomputed") and self.rank not in ("auto", None):
            raise ValueError(f"kernel={self.kernel!r} is used as it is: leave rank at 'auto'.")
        if not self._takes_features and not isinstance(self.init, str):
            raise ValueError("A precomputed kernel has no coordinates for starting centres.")

    @property
    def _takes_features(self) -> bool:
        return self.kernel != "precomputed"

    def _prepare(
        self, X: Matrix, weights: Floats | None, plan: Plan, cache: Cache | None
    ) -> tuple[Space, Plan]:
        self._check_size(X)
        self.sigma_: float | None = None
        if self.kernel == "precomputed":
            check_kernel_matrix(X, "precomputed")
            space = spaces.precomputed_space(X, weights, self.n_clusters)
        elif self.kernel == "graph":
            options = (self.n_neighbors, self.rank is None)
            space = shared(
                cache, ("graph", *options), lambda: spaces.graph_space(X, weights, *options)
            )
        else:
            space, plan = self._feature_space(X, weights, plan, cache)
        self.rank_, self.trace_left_out_ = space.rank, space.trace_left_out
        return space, replace(plan, curved=self.kernel != "linear")

    def _feature_space(
        self, X: Matrix, weights: Floats | None, plan: Plan, cache: Cache | None
    ) -> tuple[Space, Plan]:
        rank = self.rank if self.rank is None or self.rank == "auto" else int(self.rank)
        sample = self._sample(X, weights, cache, 4 * rank if isinstance(rank, int) else 0)
        kernel = Kernel(self.kernel, 1.0, self.degree, self.coef0)
        if kernel.has_width and self.sigma == "auto":
            key = ("width", kernel, len(sample), self.n_clusters)
            width = shared(cache, key, lambda: choose_width(kernel, sample, self.n_clusters))
            self.sigma_, plan = width.sigma, replace(plan, start_labels=width.labels)
        elif kernel.has_width:
            self.sigma_ = float(self.sigma)
        kernel = replace(kernel, sigma=self.sigma_ or 1.0)

        def build() -> Space:
            if callable(self.kernel):
                probe = some_rows(sample.X, 100)
                check_kernel_matrix(kernel(probe, probe), "callable's")
            return spaces.feature_space(X, weights, sample, kernel, rank, self.n_clusters)

        exact = rank is None or (rank == "auto" and len(sample) == X.shape[0])
        accuracy = None if exact else (rank, spaces.capacity(self.n_clusters))
        return shared(cache, ("feature", kernel, len(sample), accuracy), build), plan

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
        if self.sigma_ is not None and self.sigma != "auto":
            return f"sigma={self.sigma:g} may not suit these data: try sigma='auto'."
        return super()._advice(space, plan)
