"""A whole fit of a central method: starts, fuzziness, restarts on a sample, polish on all."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from kernelclust._numerics.row_sources import embed
from kernelclust._numerics.rows import Rows
from kernelclust._utils.arrays import Floats, Ints, Matrix
from kernelclust._utils.labels import appearance_order
from kernelclust.cmeans._centres import Centres, assign
from kernelclust.cmeans._collapse import examine
from kernelclust.cmeans._fuzziness import KEPT_LABELS, sound_rules
from kernelclust.cmeans._geometry import block_cost
from kernelclust.cmeans._loop import Runs, iterate
from kernelclust.cmeans._rules import Hard, Rule
from kernelclust.cmeans._search import ROUGH, best_partitions
from kernelclust.cmeans._spaces import Space
from kernelclust.cmeans._starts import Plan, best_starts, plain_starts

_SAMPLE_TOL = 1e-3  # well within the error of sampling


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


def fit(space: Space, plan: Plan, rng: np.random.Generator) -> tuple[Rule, Runs]:
    """The rule, and the best run in the large geometry."""
    automatic = isinstance(plan.rule, str)
    if plan.searches and (plan.n_init > 1 or automatic or plan.start_labels is not None):
        starts, plan = best_starts(space, plan, rng)
    else:
        starts = plain_starts(space, plan, rng)
    if not isinstance(plan.rule, str):
        return plan.rule, _best_run(space, plan, plan.rule, starts)

    crisp = starts if plan.searches else best_partitions(space.small, starts, 1, improve=False)
    chosen = plan.searches and plan.start_labels is not None
    trial = replace(plan.schedule, tol=plan.schedule.tol / 10) if chosen else ROUGH
    rules = sound_rules(plan.rule, space.small, crisp, trial, keep_labels=chosen)
    for attempt, (rule, centres) in enumerate(rules):
        best = _best_run(space, plan, rule, centres if plan.searches else starts)
        distinct = examine(space, rule, best.centres).n_distinct[0] == plan.n_clusters
        if distinct and not (
            plan.searches and _strayed(space, centres, best.centres, attempt == 0)
        ):
            break
    return rule, best


def fit_each(space: Space, plan: Plan, rng: np.random.Generator) -> list[Run]:
    """`plan.n_init` independent runs, none preferred."""
    if not isinstance(space.rows, Rows):
        raise ValueError("fit_runs needs rows in memory, not a Dask array.")
    rule = fit(space, plan, rng)[0] if isinstance(plan.rule, str) else plan.rule
    runs = _polish(space, plan, rule, _restarts(space, plan, rule, plain_starts(space, plan, rng)))
    geometry, centres, soft = space.large, runs.centres, not isinstance(rule, Hard)
    labels, memberships = assign(
        space.rows,
        geometry.vectors(centres),
        geometry.norms(centres),
        geometry.metric_width,
        rule.share if soft else None,
    )
    health = examine(space, rule, centres)
    figures = (
        geometry.cost(centres, rule),
        runs.n_iter,
        health.n_distinct,
        health.flat,
        health.decided,
    )
    return [
        Run(labels[run], memberships[run] if soft else None, *(f[run].item() for f in figures))
        for run in range(len(centres))
    ]


def _strayed(space: Space, on_sample: Floats, on_all: Floats, heed_labels: bool) -> bool:
    """Whether all rows forgive the fuzziness less than the sample, where chance holds clusters."""
    if space.large is space.small:
        return False
    if space.large.gaps(on_all).min() < space.small.gaps(on_sample).min() / 3:
        return True
    if not heed_labels:
        return False
    before, after = (space.watched.labels(centres) for centres in (space.lift(on_sample), on_all))
    return bool((before == after).mean() < KEPT_LABELS)


def _best_run(space: Space, plan: Plan, rule: Rule, starts: Floats) -> Runs:
    return _polish(space, plan, rule, _restarts(space, plan, rule, starts).best())


def _restarts_on_sample(space: Space, plan: Plan) -> bool:
    drawn = isinstance(plan.init, str)
    return space.small is not space.large and plan.schedule.accelerate and drawn


def _restarts(space: Space, plan: Plan, rule: Rule, starts: Floats) -> Runs:
    if _restarts_on_sample(space, plan):
        schedule = replace(plan.schedule, tol=max(plan.schedule.tol, _SAMPLE_TOL))
        return iterate(space.small, rule, starts, schedule)
    return iterate(space.large, rule, space.lift(starts), plan.schedule, space.watched)


def _polish(space: Space, plan: Plan, rule: Rule, runs: Runs) -> Runs:
    if not _restarts_on_sample(space, plan):
        return runs
    return iterate(space.large, rule, space.lift(runs.centres), plan.schedule, space.watched)


def in_order_of_rows(space: Space, centres: Floats) -> Floats:
    """One run with its clusters numbered as they first appear, whichever start found them."""
    return centres[:, appearance_order(space.watched.labels(centres), centres.shape[1])]


def predictor(space: Space, rule: Rule, centres: Floats) -> Centres:
    geometry = space.large
    vectors, norms = geometry.vectors(centres)[0].copy(), geometry.norms(centres)[0]
    return Centres(space.embedding, vectors, norms, rule, geometry.metric_width)


def objective(model: Centres, X: Matrix, weights: Floats | None) -> float:
    model.check_norms_known()
    cost = partial(
        block_cost, model.vectors[None], model.norms[None], model.rule, model.metric_width
    )
    return float(embed(X, model.embedding, weights, 0).reduce(cost, len(model.norms))[0])
