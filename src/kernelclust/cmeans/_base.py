"""The scikit-learn face of the methods that describe each cluster by a centre."""

import warnings
from collections.abc import Callable
from functools import partial
from typing import Any, Self

import numpy as np
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import check_array
from sklearn.utils.metaestimators import available_if

from kernelclust._base import Clusterer
from kernelclust._numerics.coreset import Sample, draw_sample
from kernelclust._numerics.distances import squared_distances
from kernelclust._numerics.embeddings import InputSpace
from kernelclust._numerics.objects import are_objects, identities, is_table, object_column
from kernelclust._numerics.row_sources import gathered, is_dask
from kernelclust._numerics.rows import Rows
from kernelclust._utils.arrays import Floats, Ints, Matrix
from kernelclust._utils.cache import Cache, shared
from kernelclust._utils.checks import check_choice, check_enough_rows, check_number, check_weights
from kernelclust._utils.sampling import Seed, generator
from kernelclust._utils.threads import serial_blas
from kernelclust._warnings import CollapseWarning
from kernelclust.cmeans import _fitting as fitting
from kernelclust.cmeans._centres import Assigned, Centres
from kernelclust.cmeans._collapse import fault
from kernelclust.cmeans._dask import checked_dask_rows, per_chunk
from kernelclust.cmeans._fitting import Plan, Run
from kernelclust.cmeans._loop import MANY_CLUSTERS, Schedule
from kernelclust.cmeans._noise import without_outliers
from kernelclust.cmeans._rules import Hard, Rule
from kernelclust.cmeans._seeding import INITS
from kernelclust.cmeans._spaces import Space, sample_size
from kernelclust.cmeans._stream import LARGE_BATCH, Stream


class CentralClusterer(ClassNamePrefixFeaturesOutMixin, TransformerMixin, Clusterer):  # type: ignore[misc]
    """A membership rule in a geometry. Subclasses say which, in `_rule` and `_space`."""

    _accepts_sparse = True

    n_clusters: int
    init: str | Floats
    n_init: int | str
    max_iter: int
    tol: float
    accelerate: bool
    random_state: Seed
    predictor_: Centres

    def check_params(self) -> None:
        """Raise `ValueError` for an illegal parameter. `fit` calls it before any work."""
        check_number("n_clusters", self.n_clusters, at_least=1, whole=True)
        check_number("n_init", self.n_init, at_least=1, whole=True, also=["auto"])
        check_number("max_iter", self.max_iter, at_least=1, whole=True)
        check_number("tol", self.tol, at_least=0)
        if not isinstance(self.accelerate, bool | np.bool_):
            raise ValueError(f"accelerate must be True or False; got {self.accelerate!r}.")
        if np.ndim(self.init) == 0:
            check_choice("init", self.init, INITS)
        elif self.n_init not in ("auto", 1):
            raise ValueError(f"n_init={self.n_init} has no effect, since init gives the one start.")

    def _rule(self) -> tuple[type[Rule], float | None]:
        """The rule, and its fuzziness where the user gave one."""
        return Hard, None

    def _space(self, X: Matrix, weights: Floats | None, cache: Cache) -> Space:
        raise NotImplementedError

    def _record(self, space: Space) -> None:
        """Set the fitted attributes that describe the space."""

    def _advice(self, space: Space, plan: Plan) -> str:
        """What to change after a collapse."""
        return "Ask for fewer clusters."

    @property
    def _takes_features(self) -> bool:
        return True

    @property
    def _takes_objects(self) -> bool:
        return False

    @property
    def _expects_outliers(self) -> bool:
        return False

    def _squares(self, rows: Matrix, places: Ints) -> Floats:
        """Squared distances from the rows at `places` to all, by which outliers are told."""
        return squared_distances(rows[places], rows)

    @serial_blas()
    def fit(self, X: Matrix, y: None = None, sample_weight: Any = None) -> Self:
        """Find the clusters.

        Parameters
        ----------
        X : array, data frame, sparse matrix or Dask array of shape (n_rows, n_columns)
            With a callable kernel, also a list of any objects.
        y : ignored
        sample_weight : array of shape (n_rows,), optional
            A row of weight 0 is labelled but has no say.
        """
        return self._fit(self._training_rows(X), sample_weight)

    def _fit(self, X: Matrix, sample_weight: Any, *, rough: bool = False) -> Self:
        plan = self._plan(X).rough() if rough else self._plan(X)
        space = self._checked_space(X, _checked_weights(sample_weight, X), {})
        rule, run, diagnosis = fitting.fit(space, plan, generator(self.random_state))
        self.n_iter_ = int(run.n_iter[0])
        self.converged_ = bool(run.converged[0])
        self._record(space)
        self._adopt(space.large.predictor(space.embedding, rule, run.centres), X.dtype)
        if isinstance(space.rows, Rows) and len(space.rows) == X.shape[0]:
            cost = space.objective(rule, run.centres, self._label(space.rows))
        else:
            cost = space.large.cost(run.centres, rule)
            if is_dask(X):
                self._label_lazily(X)
            else:
                self._label(Rows(X, space.embedding))
        self.objective_ = float(cost[0])
        self._stream = Stream(space.sample.X, space.sample.weights, X.shape[0])
        self.n_distinct_, name = int(diagnosis.n_distinct[0]), type(self).__name__
        if problem := fault(space, diagnosis, run.centres):
            message = f"{name} collapsed: {problem}. {self._advice(space, plan)}"
            warnings.warn(message, CollapseWarning, stacklevel=4)
        if not self.converged_:
            message = f"{name} did not converge in max_iter={self.max_iter}. Raise it, or tol."
            warnings.warn(message, ConvergenceWarning, stacklevel=4)
        return self

    @serial_blas()
    def fit_runs(self, X: Matrix, n_runs: int, cache: Cache | None = None) -> list[Run]:
        """Run `n_runs` independent single starts in shared passes, and return them all.

        This is for studying how a method varies with its start. It never warns, since each `Run`
        says how it ended. `X` must be in memory. Calls on the same `X` that get the same dict as
        `cache` compute each kernel matrix once.
        """
        check_number("n_runs", n_runs, at_least=1, whole=True)
        check_choice("init", self.init, INITS)
        X = self._training_rows(X)
        space = self._checked_space(X, None, {} if cache is None else cache)
        return fitting.fit_each(space, self._plan(X, n_runs), generator(self.random_state))

    @available_if(lambda self: self._takes_features)  # type: ignore[untyped-decorator]
    @serial_blas()
    def partial_fit(self, X: Matrix, y: None = None, sample_weight: Any = None) -> Self:
        """Learn from one more batch of rows; `labels_` then describes that batch.

        Batches may come in any order, sorted by group included: a summary of all rows so far is
        kept, and the model is fitted afresh on it when a batch is unlike the earlier ones.
        """
        self.check_params()
        first = not hasattr(self, "predictor_")
        X = gathered(self._checked_rows(X, reset=first))
        if are_objects(X):
            raise ValueError("partial_fit takes rows of numbers. For other objects, use fit.")
        if first:
            return self._fit(X, sample_weight)
        weights = _checked_weights(sample_weight, X)
        weights = np.ones(X.shape[0]) if weights is None else weights
        old = self.predictor_
        stream, model = self._stream.absorb(old, X, weights, self.n_clusters)
        if model is None:
            self._fit(stream.X, stream.weights, rough=X.shape[0] < LARGE_BATCH)
            model = stream.numbered_as(self.predictor_, old)
        self._stream = stream
        self._adopt(model, X.dtype)
        self._label(Rows(X, model.embedding))
        return self

    def predict(self, X: Matrix) -> Ints:
        """The nearest centre to each row, in the method's own geometry."""
        X = self._new_rows(X)
        return per_chunk(self.predictor_.labels, X, np.intp)

    def transform(self, X: Matrix, diagonal: Floats | None = None) -> Floats:
        """Each row's distance to each centre, in the method's own geometry.

        With a precomputed kernel whose diagonal varies, `diagonal` gives each new row's kernel
        with itself.
        """
        return self._per_cluster(Centres.distances, X, diagonal)

    def fit_transform(self, X: Matrix, y: None = None, sample_weight: Any = None) -> Floats:
        """Fit, and return each row's distance to each centre."""
        self.fit(X, sample_weight=sample_weight)
        return self.transform(X, None if self._takes_features else self._new_rows(X).diagonal())

    def score(self, X: Matrix, y: None = None, sample_weight: Any = None) -> float:
        """Minus the objective on `X`, so that higher is better."""
        X = self._new_rows(X)
        return -self.predictor_.objective(X, _checked_weights(sample_weight, X))

    def _per_cluster(
        self, method: Callable[..., Floats | None], X: Matrix, diagonal: Floats | None
    ) -> Floats:
        X = self._new_rows(X)
        compute = partial(method, self.predictor_, diagonal=diagonal)
        return per_chunk(compute, X, X.dtype, len(self.predictor_.norms))

    def _checked_rows(self, X: Matrix, *, reset: bool) -> Matrix:
        if reset:
            self._has_objects = self._takes_objects and not is_table(X)
        if is_dask(X):
            return checked_dask_rows(self, X, reset=reset)
        if getattr(self, "_has_objects", False):
            return object_column(X)
        return super()._checked_rows(X, reset=reset)

    def _plan(self, X: Matrix, n_runs: int | None = None) -> Plan:
        init = self.init
        if not isinstance(init, str):
            if are_objects(X):
                raise ValueError("Objects have no coordinates for starting centres.")
            init = check_array(init, dtype=np.float64, input_name="init")
            if init.shape != (self.n_clusters, X.shape[1]):
                raise ValueError(
                    f"init must have shape (n_clusters, n_columns) = "
                    f"{(self.n_clusters, X.shape[1])}; got {init.shape}."
                )
        # With many clusters no restart is right throughout, and relocating centres does the work.
        is_auto, k = self.n_init == "auto", self.n_clusters
        usual = min(300 // k, 10) if k < MANY_CLUSTERS else 1
        n_init = n_runs or (usual if is_auto else int(self.n_init))
        schedule = Schedule(self.max_iter, self.tol, bool(self.accelerate))
        return Plan(k, *self._rule(), init, n_init, schedule, relocates=is_auto)

    def _checked_space(self, X: Matrix, weights: Floats | None, cache: Cache) -> Space:
        if self._takes_features and isinstance(weights, np.ndarray) and not weights.all():
            X, weights = X[np.flatnonzero(weights)], weights[weights > 0]
        if not is_dask(X):
            check_enough_rows(identities(X), self.n_clusters)
        if self._expects_outliers:  # then the sample, and all that is built on it, differs
            key = ("without outliers", self.n_clusters, getattr(self, "kernel", None))
            cache = shared(cache, key, dict)
        return self._space(X, weights, cache)

    def _sample(self, X: Matrix, weights: Floats | None, cache: Cache, size: int = 0) -> Sample:
        size = max(size, sample_size(self.n_clusters))

        def draw() -> Sample:
            sample = draw_sample(X, weights, size)
            if is_dask(X):
                check_array(sample.X, input_name="X")
            if not self._expects_outliers:
                return sample
            return without_outliers(sample, partial(self._squares, sample.X), self.n_clusters)

        sample = shared(cache, ("sample", size), draw)
        if is_dask(X):
            check_enough_rows(sample.X, self.n_clusters)
        return sample

    def _adopt(self, model: Centres, dtype: Any) -> None:
        self.predictor_ = model
        self._n_features_out = len(model.norms)
        if isinstance(model.embedding, InputSpace):
            origin = 0 if model.embedding.origin is None else model.embedding.origin
            self.cluster_centers_ = (model.geometry.points(model.vectors) + origin).astype(dtype)
        elif hasattr(self, "cluster_centers_"):  # left by a fit with other parameters
            del self.cluster_centers_

    def _label(self, rows: Rows) -> Assigned:
        assigned = self.predictor_.assign(rows, "memberships")
        self.labels_ = assigned.labels[0]
        if self.predictor_.rule.is_fuzzy:
            self.memberships_ = assigned.cells[0]
        return assigned

    def _label_lazily(self, X: Matrix) -> None:
        model = self.predictor_
        self.labels_ = per_chunk(model.labels, X, np.intp)
        if model.rule.is_fuzzy:
            self.memberships_ = per_chunk(model.memberships, X, X.dtype, len(model.norms))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        tags.input_tags.pairwise = not self._takes_features
        return tags


def _checked_weights(sample_weight: Any, X: Matrix) -> Floats | None:
    return check_weights(gathered(sample_weight), X.shape[0])
