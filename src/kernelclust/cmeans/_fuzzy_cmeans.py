"""Fuzzy c-means, and what all fuzzy methods share."""

from typing import Any

from kernelclust._utils.arrays import Floats, Matrix
from kernelclust._utils.cache import Cache, shared
from kernelclust._utils.checks import check_choice, check_number, check_unused
from kernelclust._utils.sampling import Seed, generator
from kernelclust.cmeans import _fitting as fitting
from kernelclust.cmeans._base import CentralClusterer
from kernelclust.cmeans._centres import Centres
from kernelclust.cmeans._collapse import rows_are_isolated
from kernelclust.cmeans._fitting import Plan
from kernelclust.cmeans._geometry import Euclidean
from kernelclust.cmeans._loop import Schedule
from kernelclust.cmeans._rules import RULES, Rule
from kernelclust.cmeans._spaces import Space, input_space

# Beyond, the weights u ** m underflow, and a centre sticks to whichever row it comes near.
_LARGEST_M = 10


class FuzzyClusterer(CentralClusterer):
    """A central method whose rule gives memberships."""

    membership: str
    m: float | str
    lam: float | str

    def check_params(self) -> None:
        super().check_params()
        fuzzy = [name for name, rule in RULES.items() if rule.is_fuzzy]
        check_choice("membership", self.membership, fuzzy)
        check_number("m", self.m, above=1, at_most=_LARGEST_M, also=["auto", None])
        check_number("lam", self.lam, above=0, also=["auto", None])
        check_number("lam", self.lam, at_least=1e-300, at_most=1e300, also=["auto", None])
        unused = {"m", "lam"} - {RULES[self.membership].fuzziness}
        check_unused(self, sorted(unused), "membership")

    def predict_proba(self, X: Matrix, diagonal: Floats | None = None) -> Floats:
        """Each row's membership of each cluster; a row's memberships sum to 1.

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

    def _advice(self, space: Space, plan: Plan) -> str:
        name, given = plan.rule.fuzziness, plan.fuzziness
        if name and given and not rows_are_isolated(space):
            automatic = Plan(plan.n_clusters, plan.rule, None, "k-means++", 10, Schedule(300, 1e-4))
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
    membership : {"power", "entropy"}, default="power"
        How memberships fall with the squared distance d: as `d ** (-1 / (m - 1))`, or as
        `exp(-d / lam)`.
    m : float or "auto", default="auto"
        The power rule's fuzziness, above 1 and at most 10. "auto" takes a value of at most 2
        from the scatter within the clusters, and lowers it while centres drift together.
    lam : float or "auto", default="auto"
        The entropy rule's fuzziness, above 0, in units of squared distance. Each rule refuses a
        value for the other's parameter.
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
        The fuzziness used; None for the rule not in use. Given back with the same `random_state`,
        it repeats the fit.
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

    def _space(self, X: Matrix, weights: Floats | None, cache: Cache) -> Space:
        sample = self._sample(X, weights, cache)
        key = ("input", len(sample))
        return shared(cache, key, lambda: input_space(X, weights, sample, Euclidean()))
