"""A whole fit of a central method: starts, fuzziness, restarts on a sample, polish on all."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from kernelclust.core.arrays import Floats, Ints, Matrix
from kernelclust.core.centres import Centres
from kernelclust.core.collapse import Health, examine
from kernelclust.core.distances import spaced_rows, squared_distances
from kernelclust.core.embeddings import KernelColumns
from kernelclust.core.fuzziness import sound_rules
from kernelclust.core.geometry import block_cost
from kernelclust.core.loop import Runs, Schedule, iterate
from kernelclust.core.rules import Entropy, Hard, Power, Rule
from kernelclust.core.search import ROUGH, Chains, best_partitions, spectral_labels
from kernelclust.core.seeding import draw_starts, from_labels
from kernelclust.core.sources import embed
from kernelclust.core.spaces import Space

_FUZZY_STARTS = 3
_GRAPH_PILOT_ROWS = 1000


@dataclass(frozen=True)
class Plan:
    """What to fit. `rule` is a rule, or "power" or "entropy" for one with automatic fuzziness."""

    n_clusters: int
    rule: Rule | str
    init: str | Floats
    n_init: int
    schedule: Schedule
    curved: bool = False  # whether clusters may be chains, as in a kernel's feature space
    start_labels: Ints | None = None  # a partition of the sample to start from, in place of draws

    @property
    def searches(self) -> bool:
        return isinstance(self.init, str) and self.init == "k-means++"


def fit(space: Space, plan: Plan, rng: np.random.Generator) -> tuple[Rule, Runs]:
    """The rule, and the best run in the large geometry."""
    starts, chosen = _starts(space, plan, rng), False
    searched = plan.searches and plan.n_init > 1
    if searched:
        starts, chosen = _searched(space, plan, starts, rng)
    if not isinstance(plan.rule, str):
        return plan.rule, _finished(
            space, plan, plan.rule, _rough(space, plan, plan.rule, starts).best()
        )

    crisp = starts[:1] if searched else best_partitions(space.small, starts, 1, improve=False)
    for rule, trial in sound_rules(plan.rule, space.small, crisp, keep_labels=chosen):
        runs = _rough(space, plan, rule, trial if plan.searches else starts)
        best = _finished(space, plan, rule, runs.best())
        # All rows can be less forgiving than a sample of them, on which chance parts the centres.
        shrunk = space.large.gaps(best.centres).min() < space.small.gaps(crisp).min() / 4
        distinct = health(space, rule, best.centres).n_distinct[0] == plan.n_clusters
        if distinct and not (shrunk and plan.searches):
            break
    return rule, best


def fit_each(space: Space, plan: Plan, rng: np.random.Generator) -> tuple[Rule, Runs]:
    """The rule, and `plan.n_init` independent runs in the large geometry, none preferred."""
    rule = fit(space, plan, rng)[0] if isinstance(plan.rule, str) else plan.rule
    assert isinstance(plan.init, str)
    if space.affinity is None:
        starts = draw_starts(space.small, plan.init, plan.n_clusters, plan.n_init, rng)
    else:
        starts = np.concatenate([_starts(space, plan, rng) for _ in range(plan.n_init)])
    return rule, _finished(space, plan, rule, _rough(space, plan, rule, starts))


def _starts(space: Space, plan: Plan, rng: np.random.Generator) -> Floats:
    geometry, n_clusters = space.small, plan.n_clusters
    if not isinstance(plan.init, str):
        return geometry.near(plan.init, Hard() if isinstance(plan.rule, str) else plan.rule)
    labels = plan.start_labels
    if space.affinity is not None:
        labels = spectral_labels(space.affinity, n_clusters, rng)
    if plan.searches and labels is not None:
        return from_labels(geometry, labels[None], n_clusters)
    return draw_starts(geometry, plan.init, n_clusters, plan.n_init, rng)


def _searched(
    space: Space, plan: Plan, starts: Floats, rng: np.random.Generator
) -> tuple[Floats, bool]:
    """The best few hard optima, or else the one chosen for its gaps; and whether it is that."""
    geometry, n_clusters = space.small, plan.n_clusters
    most = _FUZZY_STARTS if isinstance(plan.rule, Power | Entropy) else 1
    drawn = len(starts) > 1
    if not (drawn and plan.curved and 1 < n_clusters < len(space.sample) / 3):
        return best_partitions(geometry, starts, most, improve=drawn), not drawn
    chains = _chains(space, n_clusters, rng)
    chained = from_labels(geometry, chains.labels[None], n_clusters)
    chained = best_partitions(geometry, chained, 1, improve=False)
    best = best_partitions(geometry, np.concatenate([starts, chained]), most, improve=True)
    if chains.overrule(geometry.labels(chained), geometry.labels(best[:1])):
        return chained, True
    return best, False


def _chains(space: Space, n_clusters: int, rng: np.random.Generator) -> Chains:
    sample, embedding = space.sample, space.small.rows.embedding
    pilot = sample.pilot(max(_GRAPH_PILOT_ROWS, 5 * n_clusters))
    # A narrow kernel cannot rank the neighbours that lie beyond its reach.
    if isinstance(embedding, KernelColumns) and embedding.kernel.is_radial:
        distances = squared_distances(sample.X[pilot], sample.X)
    else:
        distances = space.small.from_rows(pilot)
    return Chains.follow(distances, pilot, n_clusters, rng)


def _restarts_on_sample(plan: Plan) -> bool:
    return plan.schedule.accelerate and isinstance(plan.init, str)


def _rough(space: Space, plan: Plan, rule: Rule, starts: Floats) -> Runs:
    """Every start, run on the sample where the plan allows it and on all rows otherwise."""
    schedule = plan.schedule
    if not _restarts_on_sample(plan):
        return iterate(space.large, rule, space.lift(starts), schedule, space.watched)
    if space.small is not space.large:
        schedule = replace(schedule, tol=max(schedule.tol, ROUGH.tol / 5))
    return iterate(space.small, rule, starts, schedule)


def _finished(space: Space, plan: Plan, rule: Rule, runs: Runs) -> Runs:
    if space.small is space.large or not _restarts_on_sample(plan):
        return runs
    return iterate(space.large, rule, space.lift(runs.centres), plan.schedule, space.watched)


def health(space: Space, rule: Rule, centres: Floats) -> Health:
    memberships = space.watched.distances(centres)
    rule.share(memberships)
    return examine(memberships)


def rows_are_isolated(space: Space) -> bool:
    """Whether a Gaussian or Laplacian kernel is all but the identity, so labels are arbitrary."""
    geometry, embedding = space.watched, space.embedding
    radial = isinstance(embedding, KernelColumns) and embedding.kernel.is_radial
    if not (radial or geometry.metric_width) or len(space.sample) < 10:
        return False
    distances = geometry.from_rows(spaced_rows(np.arange(len(geometry.rows)), 32))
    nearest_other = np.partition(distances, 1, axis=1)[:, 1]
    return bool((nearest_other > 2 - 1e-6).mean() > 0.5)


def in_order_of_rows(space: Space, centres: Floats) -> Floats:
    """One run with its clusters numbered as they first appear, whichever start found them."""
    labels = space.watched.labels(centres)
    first = np.full(centres.shape[1], len(labels))
    np.minimum.at(first, labels, np.arange(len(labels)))
    return centres[:, np.argsort(first, kind="stable")]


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
