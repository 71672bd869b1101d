"""Fuzzy c-means, and what all fuzzy methods share."""

from dataclasses import replace
from typing import Any

from kernelclust._utils.arrays import Floats, Matrix
from kernelclust._utils.cache import Cache, shared
from kernelclust._utils.checks import check_choice, check_number
from kernelclust._utils.sampling import Seed, generator
from kernelclust.cmeans import _fitting as fitting
from kernelclust.cmeans._base import CentralClusterer
from kernelclust.cmeans._centres import Centres
from kernelclust.cmeans._collapse import rows_are_isolated
from kernelclust.cmeans._loop import Schedule
from kernelclust.cmeans._rules import Entropy, Power, Rule
from kernelclust.cmeans._spaces import Space, input_space
from kernelclust.cmeans._starts import Plan


class FuzzyClusterer(CentralClusterer):
    """A central method with the power or the entropy rule."""

    membership: str
    m: float | str
    lam: float | str

    def check_params(self) -> None:
        super().check_params()
        check_choice("membership", self.membership, ["power", "entropy"])
        check_number("m", self.m, above=1, also=["auto"])
        check_number("lam", self.lam, above=0, also=["auto"])
        check_number("lam", self.lam, at_least=1e-300, at_most=1e300, also=["auto"])

    def predict_proba(self, X: Matrix, diagonal: Floats | None = None) -> Floats:
        """Each row's membership of each cluster; a row's memberships sum to 1.

        With the power rule and a precomputed kernel whose diagonal varies, `diagonal` gives each
        new row's kernel with itself.
        """
        return self._per_cluster(Centres.memberships, X, diagonal)

    def _rule(self) -> Rule | str:
        if self.membership == "power":
            return "power" if self.m == "auto" else Power(float(self.m))
        return "entropy" if self.lam == "auto" else Entropy(float(self.lam))

    def _adopt(self, model: Centres, dtype: Any) -> None:
        super()._adopt(model, dtype)
        self.m_ = getattr(model.rule, "m", None)
        self.lam_ = getattr(model.rule, "lam", None)

    def _advice(self, space: Space, plan: Plan) -> str:
        if not isinstance(plan.rule, str) and not rows_are_isolated(space):
            automatic = replace(plan, rule=self.membership, init="k-means++", n_init=10)
            automatic = replace(automatic, schedule=Schedule(max_iter=300, tol=1e-4))
            rule, _ = fitting.fit(space, automatic, generator(0))
            name = "m" if self.membership == "power" else "lam"
            given, works = getattr(plan.rule, name), getattr(rule, name)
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
    membership : {"power", "entropy"}, default="power"
        How memberships fall with the squared distance d: as `d ** (-1 / (m - 1))`, or as
        `exp(-d / lam)`.
    m : float or "auto", default="auto"
        The power rule's fuzziness, above 1. "auto" takes a value of at most 2 from the scatter
        within the clusters, and lowers it while centres drift together.
    lam : float or "auto", default="auto"
        The entropy rule's fuzziness, above 0, in units of squared distance.
    init : {"k-means++", "random-rows", "random-memberships"} or array, default="k-means++"
        An array of shape (n_clusters, n_columns) gives the starting centres and their order.
    n_init : int or "auto", default="auto"
        The number of starts: 10, or fewer past 30 clusters. With more than one k-means++ start,
        each is first run as hard k-means, and misplaced centres of the best are relocated.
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
        The fuzziness used; None for the rule not in use.
    n_iter_ : int
        Passes over all rows.
    converged_ : bool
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
        self.init = init
        self.n_init = n_init
        self.max_iter = max_iter
        self.tol = tol
        self.accelerate = accelerate
        self.random_state = random_state

    def _prepare(
        self, X: Matrix, weights: Floats | None, plan: Plan, cache: Cache | None
    ) -> tuple[Space, Plan]:
        sample = self._sample(X, weights, cache)
        return shared(cache, ("input", len(sample)), lambda: input_space(X, weights, sample)), plan
