"""Fuzzy c-means, and what all fuzzy methods share."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from kernelclust._utils.arrays import Floats, Matrix
from kernelclust._utils.cache import Cache, shared
from kernelclust._utils.checks import check_choice, check_number, check_unused
from kernelclust._utils.sampling import Seed, generator
from kernelclust.cmeans import _fitting as fitting
from kernelclust.cmeans._base import CentralClusterer
from kernelclust.cmeans._centres import Centres
from kernelclust.cmeans._collapse import rows_are_isolated
from kernelclust.cmeans._covariance import MOST_COLUMNS, GustafsonKessel
from kernelclust.cmeans._fitting import Plan
from kernelclust.cmeans._geometry import Euclidean
from kernelclust.cmeans._loop import Schedule
from kernelclust.cmeans._noise import Noise
from kernelclust.cmeans._possibilistic import Possibilistic
from kernelclust.cmeans._rules import RULES, Rule
from kernelclust.cmeans._spaces import Space, input_space

# Beyond, the weights u ** m underflow, and a centre sticks to whichever row it comes near.
_LARGEST_M = 10


class FuzzyClusterer(CentralClusterer):
    """A central method whose rule gives memberships."""

    membership: str
    m: float | str
    lam: float | str
    noise: bool | float

    def check_params(self) -> None:
        super().check_params()
        fuzzy = [name for name, rule in RULES.items() if rule.is_fuzzy]
        check_choice("membership", self.membership, fuzzy)
        check_number("m", self.m, above=1, at_most=_LARGEST_M, also=["auto", None])
        check_number("lam", self.lam, above=0, also=["auto", None])
        check_number("lam", self.lam, at_least=1e-300, at_most=1e300, also=["auto", None])
        unused = {"m", "lam"} - {RULES[self.membership].fuzziness}
        check_unused(self, sorted(unused), "membership")
        if not isinstance(self.noise, bool | np.bool_ | None):
            check_number("noise", self.noise, at_least=1e-150, at_most=1e150)

    @property
    def _expects_outliers(self) -> bool:
        return bool(self.noise) or self.membership == Possibilistic.membership

    @property
    def _bounded_space(self) -> str | None:
        return None

    def _plan(self, X: Matrix, n_runs: int | None = None) -> Plan:
        plan = super()._plan(X, n_runs)
        if not self.noise:
            return plan
        distance = None if isinstance(self.noise, bool | np.bool_) else float(self.noise)
        return replace(
            plan, wrap=partial(Noise, distance=distance, bounded_space=self._bounded_space)
        )

    def predict_proba(self, X: Matrix, diagonal: Floats | None = None) -> Floats:
        """Each row's membership of each cluster.

        A row's memberships sum to 1, less its share in any noise cluster. Possibilistic ones have
        no fixed sum.

        With the power rule and a precomputed kernel whose diagonal varies, `diagonal` gives each
        new row's kernel with itself.
        """
        return self._per_cluster(Centres.memberships, X, diagonal)

    def _rule(self) -> tuple[type[Rule], float | None]:
        rule = RULES[self.membership]
        value = getattr(self, rule.fuzziness) if rule.fuzziness else None
        return rule, None if value in ("auto", None) else float(value)

    def _adopt(self, model: Centres, dtype: Any) -> None:
        super()._adopt(model, dtype)
        self.m_ = getattr(model.rule, "m", None)
        self.lam_ = getattr(model.rule, "lam", None)
        self.noise_ = model.rule.distance if isinstance(model.rule, Noise) else None

    def _advice(self, space: Space, plan: Plan) -> str:
        name, given = plan.rule.fuzziness, plan.fuzziness
        if name and given and not rows_are_isolated(space):
            automatic = replace(
                plan, fuzziness=None, init="k-means++", n_init=10, schedule=Schedule(300, 1e-4)
            )
            works = getattr(fitting.fit(space, automatic, generator(0))[0], name)
            if works < given:
                return (
                    f"{name}={given:g} is too fuzzy for these data: {name}={works:.4g} works, and "
                    f"{name}='auto' finds such a value."
                )
        return super()._advice(space, plan)


class FuzzyCMeans(FuzzyClusterer):
    """Fuzzy c-means: FCM-I with the power rule, FCM-II with the entropy rule.

    Parameters
    ----------
    n_clusters : int, default=8
    membership : {"power", "entropy", "possibilistic"}, default="power"
        How memberships fall with the squared distance d: as `d ** (-1 / (m - 1))`, or as
        `exp(-d / lam)`. A possibilistic membership says how typical a row is of a cluster, whatever
        the other clusters are; it takes `m`.
    m : float or "auto", default="auto"
        The power rule's fuzziness, above 1 and at most 10. "auto" takes a value of at most 2
        from the scatter within the clusters, and lowers it while centres drift together.
    lam : float or "auto", default="auto"
        The entropy rule's fuzziness, above 0, in units of squared distance. Each rule refuses a
        value for the other's parameter.
    noise : bool or float, default=False
        Adds a noise cluster. A row farther than this distance from every centre gets the label -1
        and has little pull. True takes the distance from the spread of the clusters.
    covariance : {"diag", "full"} or None, default=None
        Gives each cluster a shape of its own (Gustafson-Kessel): an ellipsoid along the axes, or
        in any direction. "full" takes up to 64 columns, and "diag" 4,096.
    init : {"k-means++", "random-rows", "random-memberships"} or array, default="k-means++"
        An array of shape (n_clusters, n_columns) gives the starting centres and their order.
    n_init : int or "auto", default="auto"
        The number of starts: 10, or fewer past 30 clusters. Unless it is given as 1, each
        k-means++ start first runs as hard k-means, and misplaced centres of the best are relocated.
    max_iter : int, default=300
    tol : float, default=1e-4
        Stop once no centre moves by more than this share of its distance to the next one.
    accelerate : bool, default=True
        Extrapolate the updates where that lowers the objective, and run restarts on a sample of
        large data. False gives the textbook iteration, which stops once no membership moves by
        `tol`.
    random_state : int, Generator or None, default=None

    Attributes
    ----------
    labels_ : ndarray of shape (n_rows,)
    memberships_ : ndarray of shape (n_rows, n_clusters)
    cluster_centers_ : ndarray of shape (n_clusters, n_columns)
    objective_ : float
    m_, lam_ : float or None
        The fuzziness used; None for the rule not in use. Given back with the same `random_state`,
        it repeats the fit.
    noise_ : float or None
        The distance of the noise cluster, in the units of `transform`.
    covariances_ : ndarray of shape (n_clusters, n_columns[, n_columns]), or None
    n_iter_ : int
        Passes over all rows.
    converged_ : bool
        False comes with a `ConvergenceWarning`.
    n_distinct_ : int
        How many centres differ. Fewer than `n_clusters` comes with a `CollapseWarning`.

    Examples
    --------
    >>> from kernelclust import FuzzyCMeans, datasets
    >>> X, _ = datasets.load("iris")
    >>> FuzzyCMeans(3, random_state=0).fit(X).memberships_.shape
    (150, 3)
    """

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        membership: str = "power",
        m: float | str = "auto",
        lam: float | str = "auto",
        noise: bool | float = False,
        covariance: str | None = None,
        init: str | Floats = "k-means++",
        n_init: int | str = "auto",
        max_iter: int = 300,
        tol: float = 1e-4,
        accelerate: bool = True,
        random_state: Seed = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.membership = membership
        self.m = m
        self.lam = lam
        self.noise = noise
        self.covariance = covariance
        self.init = init
        self.n_init = n_init
        self.max_iter = max_iter
        self.tol = tol
        self.accelerate = accelerate
        self.random_state = random_state

    def check_params(self) -> None:
        super().check_params()
        if self.covariance is not None:
            check_choice("covariance", self.covariance, MOST_COLUMNS)

    def _space(self, X: Matrix, weights: Floats | None, cache: Cache) -> Space:
        if self.covariance and X.shape[1] > MOST_COLUMNS[self.covariance]:
            raise ValueError(
                f"covariance={self.covariance!r} takes at most {MOST_COLUMNS[self.covariance]:,} "
                f"columns; X has {X.shape[1]:,}. Reduce them first, as with PCA"
                + (", or use 'diag'." if self.covariance == "full" else ".")
            )
        sample = self._sample(X, weights, cache)

        def build() -> Space:
            full = self.covariance == "full"
            geometry = GustafsonKessel.of(sample, full=full) if self.covariance else Euclidean()
            return input_space(X, weights, sample, geometry)

        return shared(cache, ("input", len(sample), self.covariance), build)

    def _adopt(self, model: Centres, dtype: Any) -> None:
        super()._adopt(model, dtype)
        self.covariances_ = None
        if isinstance(model.geometry, GustafsonKessel):
            self.covariances_ = model.geometry.covariances(model.vectors)
