"""A whole fit of a central method: starts, fuzziness, restarts on a sample, polish on all.

An automatic fuzziness is only a number that is chosen on the way. The fit that is returned is the
one that the same number and seed give when a user passes them.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from kernelclust._numerics.coreset import draw_sample
from kernelclust._numerics.row_sources import embed
from kernelclust._numerics.rows import Rows
from kernelclust._utils.arrays import Floats, Ints
from kernelclust._utils.labels import appearance_order
from kernelclust.cmeans._centres import assign, nearest
from kernelclust.cmeans._collapse import Diagnosis, diagnose
from kernelclust.cmeans._fuzziness import KEPT_LABELS, workable_values
from kernelclust.cmeans._loop import MANY_CLUSTERS, Runs, Schedule, iterate
from kernelclust.cmeans._rules import Hard, Rule
from kernelclust.cmeans._search import ROUGH, best_partitions
from kernelclust.cmeans._spaces import Space
from kernelclust.cmeans._starts import Starts, drawn_starts, given_start, searched_starts

_SAMPLE_TOL = 1e-3  # well within the error of sampling
_ROUGH_TOL = 2e-2
_FUZZY_STARTS = 3
_POLISH_ROWS = 40_000
_ROWS_PER_CLUSTER = 80  # a centre placed by n rows leaves about 1 / n more scatter


@dataclass(frozen=True)
class Plan:
    """What the user asked for."""

    n_clusters: int
    rule: type[Rule]
    fuzziness: float | None  # None where it is automatic, or the rule has none
    init: str | Floats
    n_init: int
    schedule: Schedule
    relocates: bool = False  # whether a single k-means++ start is searched from, as several are
    wrap: Callable[[Rule], Rule] = lambda rule: rule  # adds the noise cluster, if there is one

    @property
    def is_automatic(self) -> bool:
        return self.rule.fuzziness is not None and self.fuzziness is None

    @property
    def is_searched(self) -> bool:
        is_plus_plus = isinstance(self.init, str) and self.init == "k-means++"
        return is_plus_plus and (self.n_init > 1 or self.relocates)

    @property
    def has_many_clusters(self) -> bool:
        return self.n_clusters >= MANY_CLUSTERS

    @property
    def search(self) -> Schedule:
        """For the trials before the fit, which need be no more precise than it is."""
        return replace(ROUGH, tol=max(ROUGH.tol, self.schedule.tol))

    def rough(self) -> "Plan":
        """For a fit that is soon made again."""
        schedule = replace(self.schedule, tol=max(self.schedule.tol, _ROUGH_TOL))
        return replace(self, n_init=min(self.n_init, 2), schedule=schedule)


@dataclass(frozen=True)
class Run:
    """The result of one start.

    Attributes
    ----------
    labels : ndarray of shape (n_rows,)
    memberships : ndarray of shape (n_rows, n_clusters), or None for a hard method
    objective : float
    n_iter : int
    n_distinct : int
        How many centres hold rows and differ from each other.
    flat : bool
        Whether every membership is all but `1 / n_clusters`.
    decided : float
        The share of rows whose two largest memberships are no tie.
    """

    labels: Ints
    memberships: Floats | None
    objective: float
    n_iter: int
    n_distinct: int
    flat: bool
    decided: float


def fit(space: Space, plan: Plan, rng: np.random.Generator) -> tuple[Rule, Runs, Diagnosis]:
    """The rule, the best run in the large geometry, and whether that collapsed."""
    starts, space = _starts(space, plan, rng), _within_budget(space, plan)

    @cache
    def crisp() -> Floats:
        centres = starts.centres
        return centres[:1] if starts.are_optima else _hard_optimum(space, centres)

    def rule_at(fuzziness: float | None) -> Rule:
        return _rule(space, plan, fuzziness, crisp)

    values: Iterable[float | None] = [plan.fuzziness]
    if plan.rule.fuzziness and plan.is_automatic:
        keep = starts.follow_graph
        trial = replace(plan.schedule, tol=plan.schedule.tol / 10) if keep else plan.search
        # A fit of many clusters takes hardly more updates than three, each of them costly.
        stages = [replace(trial, max_iter=1)] * 3 if plan.has_many_clusters else [trial]
        values = workable_values(
            plan.rule.fuzziness, rule_at, space.small, crisp(), stages, keep_labels=keep
        )
    for attempt, value in enumerate(values):
        rule, centres = rule_at(value), starts.centres
        if not isinstance(plan.init, str):
            centres = given_start(space, plan.init, rule)
        elif rule.has_state:  # which belongs to the clusters of one start
            centres = crisp()
        on_sample = _restarts(space, plan, rule, centres).best()
        best = _polish(space, plan, rule, on_sample)
        distances = space.in_memory.distances(best.centres)
        labels, diagnosis = nearest(distances[0]), diagnose(space, rule, distances)
        if not plan.is_automatic or (
            diagnosis.n_distinct[0] == plan.n_clusters
            and not (starts.are_optima and _strayed(space, plan, on_sample, best, attempt == 0))
        ):
            break
    if not isinstance(plan.init, str):
        return rule, best, diagnosis
    # Numbered as they first appear, whichever start found them.
    order = appearance_order(labels, plan.n_clusters)
    return rule.reordered(order), replace(best, centres=best.centres[:, order]), diagnosis


def fit_each(space: Space, plan: Plan, rng: np.random.Generator) -> list[Run]:
    """`plan.n_init` independent runs, none preferred."""
    if not isinstance(rows := space.rows, Rows):
        raise ValueError("fit_runs needs rows in memory, not a Dask array.")
    assert isinstance(plan.init, str)
    fuzziness = plan.fuzziness
    if plan.rule.fuzziness and plan.is_automatic:
        fuzziness = getattr(fit(space, plan, rng)[0], plan.rule.fuzziness)

    def run_together(starts: Floats) -> list[Run]:
        rule = _rule(space, plan, fuzziness, lambda: _hard_optimum(space, starts))
        runs = _polish(space, plan, rule, _restarts(space, plan, rule, starts))
        geometry, centres = space.large, runs.centres
        vectors, norms = geometry.vectors(centres), geometry.norms(centres)
        labels, cells, _ = assigned = assign(geometry, rule, vectors, norms, rows, "memberships")
        found = diagnose(space, rule, space.in_memory.distances(centres))
        cost = space.objective(rule, centres, assigned)
        figures = (cost, runs.n_iter, found.n_distinct, found.flat, found.decided)
        return [
            Run(
                labels[run],
                cells[run] if rule.is_fuzzy else None,
                *(f[run].item() for f in figures),
            )
            for run in range(len(centres))
        ]

    starts = drawn_starts(space, plan.init, plan.n_clusters, plan.n_init, rng)
    groups = np.split(starts, len(starts) if plan.rule.has_state else 1)
    return [run for group in groups for run in run_together(group)]


def _starts(space: Space, plan: Plan, rng: np.random.Generator) -> Starts:
    if not isinstance(plan.init, str):
        return Starts(given_start(space, plan.init, Hard()))
    if plan.is_searched:
        most = _FUZZY_STARTS if plan.rule.is_fuzzy and not plan.has_many_clusters else 1
        return searched_starts(space, plan.n_clusters, plan.n_init, most, plan.search, rng)
    return Starts(drawn_starts(space, plan.init, plan.n_clusters, plan.n_init, rng))


def _within_budget(space: Space, plan: Plan) -> Space:
    """Many clusters are polished on a coreset, which grows as `tol` falls below 1e-4."""
    source, tol = space.large.source, plan.schedule.tol
    if not (plan.is_searched and plan.has_many_clusters and tol) or space.in_memory is space.large:
        return space
    size = max(_POLISH_ROWS, _ROWS_PER_CLUSTER * plan.n_clusters) * max(1e-4 / tol, 1)
    if source.X.shape[0] < 2 * size:
        return space
    sample = draw_sample(source.X, source.weights, int(size))
    return replace(space, large=space.large.on(embed(sample.X, space.embedding, sample.weights)))


def _hard_optimum(space: Space, starts: Floats) -> Floats:
    return best_partitions(space.small, starts, 1, improve=False)


def _rule(space: Space, plan: Plan, fuzziness: float | None, crisp: Callable[[], Floats]) -> Rule:
    rule = plan.rule(**({plan.rule.fuzziness: fuzziness} if plan.rule.fuzziness else {}))
    rule = plan.wrap(rule)
    if not rule.has_state:
        return rule
    return rule.calibrated(space.small.distances(crisp())[0], space.small.weights)


def _strayed(space: Space, plan: Plan, on_sample: Runs, on_all: Runs, heed_labels: bool) -> bool:
    """Whether the polish brought two centres over sqrt(3) times closer, or moved many labels.

    Chance can keep clusters apart in a sample at a fuzziness that merges them in all rows.
    """
    if not _restarts_on_sample(space, plan):
        return False
    before, after = on_sample.centres, on_all.centres
    if space.large.separations(after).min() < space.small.separations(before).min() / 3:
        return True
    labels = space.in_memory.labels
    return heed_labels and bool(np.mean(labels(space.lift(before)) == labels(after)) < KEPT_LABELS)


def _restarts_on_sample(space: Space, plan: Plan) -> bool:
    # A search for many clusters leaves one start, and too few sampled rows in each to refine it.
    drawn = isinstance(plan.init, str) and not (plan.is_searched and plan.has_many_clusters)
    return space.small is not space.large and plan.schedule.accelerate and drawn


def _restarts(space: Space, plan: Plan, rule: Rule, starts: Floats) -> Runs:
    if _restarts_on_sample(space, plan):
        schedule = replace(plan.schedule, tol=max(plan.schedule.tol, _SAMPLE_TOL))
        return iterate(space.small, rule, starts, schedule)
    return iterate(space.large, rule, space.lift(starts), plan.schedule, space.in_memory)


def _polish(space: Space, plan: Plan, rule: Rule, runs: Runs) -> Runs:
    if not _restarts_on_sample(space, plan):
        return runs
    return iterate(space.large, rule, space.lift(runs.centres), plan.schedule, space.in_memory)
