"""What `cluster` was asked to do."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, TypeAlias

from kernelclust._numerics.coordinates import OF_ROWS, MetricLike, MetricSpace, check_metric
from kernelclust._numerics.representation import AS_GIVEN, REPRESENTATIONS, WIDE
from kernelclust._utils.arrays import Matrix
from kernelclust._utils.checks import check_number
from kernelclust._utils.parameters import parameter
from kernelclust.methods._registry import find_method
from kernelclust.selection._auto_cluster import AutoCluster
from kernelclust.selection._fit_method import Fit, fit_in_space

Announce: TypeAlias = Callable[[str], object]  # is told of each step as it begins


@dataclass(frozen=True, kw_only=True)
class Request:
    data: Any
    reading: Mapping[str, Any]  # options of `read_table`
    preparing: Mapping[str, Any]  # options of `TablePreparer`
    method: Any  # None until `like` has had its say
    parameters: Mapping[str, Any]
    n_clusters: int | range | None
    seed: int
    rerun: str  # the command or call that asked
    on_dask: bool = False
    like: Any = None  # an earlier result, or its folder
    names: Mapping[int, str] = field(default_factory=dict)
    show_rows: bool = False
    metric: MetricLike | None = None  # None until `like` has had its say
    space: MetricSpace | None = None  # of the prepared rows, once they are known
    scale_is_fixed: bool = False  # by the user, so that no representation may undo it

    @property
    def k_given(self) -> bool:
        in_estimator = not isinstance(self.method, str) and find_method(self.method).needs_k
        return in_estimator if self.n_clusters is None else not isinstance(self.n_clusters, range)

    @property
    def is_auto(self) -> bool:
        return isinstance(find_method(self.method).estimator, AutoCluster)

    @property
    def settings(self) -> dict[str, Any]:
        """What a later fit that is `like` this one takes over. An estimator cannot be kept."""
        kept: dict[str, Any] = {"preparing": self.preparing}
        if isinstance(self.metric, str) and self.metric != "auto":
            kept["metric"] = self.metric
        if isinstance(self.method, str):
            kept |= {"method": self.method, "parameters": self.parameters}
        return kept

    def following(self, settings: Mapping[str, Any]) -> "Request":
        """With an earlier request's `settings`, where this one leaves them open."""
        request = replace(self, preparing={**settings["preparing"], **self.preparing})
        request = replace(request, metric=self.metric or settings.get("metric"))
        if self.method is not None or "method" not in settings:
            return request
        parameters = {**settings["parameters"], **self.parameters}
        return replace(request, method=settings["method"], parameters=parameters)

    def check(self) -> None:
        """Refuse an unknown method or an illegal parameter before the table is read."""
        if name := min(self.parameters.keys() & {"n_clusters", "random_state"}, default=None):
            raise ValueError(f"Give {name} as {parameter(name)}, not in {parameter('parameters')}.")
        check_metric(self.metric or "auto")
        if self.on_dask and self.metric not in (None, *OF_ROWS):
            raise ValueError(
                f"{parameter('metric', self.metric)} needs the table in memory: leave out "
                f"{parameter('scheduler')}."
            )
        method, has_least_size = find_method(self.method), "min_cluster_size" in self.parameters
        if has_least_size and not hasattr(method.estimator, "min_cluster_size"):
            raise ValueError(f"{method.name} cannot keep to {parameter('min_cluster_size')}.")
        grid = {name: [value] for name, value in self.parameters.items()}
        method.with_grid(grid).check()

    def fit(self, X: Matrix, n_clusters: int | range | None) -> Fit:
        """`X` is `space.rows`, or some of them."""
        if not isinstance(n_clusters, range):
            check_number("n_clusters", n_clusters, at_least=1, whole=True, also=[None])
        space, parameters = self.space, dict(self.parameters)
        if space is None or X is not space.rows:
            space = MetricSpace(
                X, "auto" if self.metric in (None, "auto") else "euclidean", None, X
            )
        if (
            space.metric == "auto"
            and self.scale_is_fixed
            and isinstance(self.method, str)
            and self.is_auto
        ):
            parameters.setdefault("representations", self._representations(X.shape[1]))
        return fit_in_space(self.method, space, n_clusters, self.seed, parameters)

    def _representations(self, n_columns: int) -> list[str]:
        """The usual ones, less those that would undo the user's weights or scale."""
        if self.preparing.get("weights"):
            return [AS_GIVEN]
        left_out = {"standardised", "ranges", *(["directions"] if n_columns <= WIDE else [])}
        return [name for name in REPRESENTATIONS if name not in left_out]
