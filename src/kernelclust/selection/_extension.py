"""From a partition of a sample to a rule that labels any row, with a confidence."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from sklearn.cluster import KMeans

from kernelclust._criterion.partitions import fit_gaussians
from kernelclust._criterion.rare_groups import Balls
from kernelclust._numerics.predictors import NearestCentre, NeighbourVote, Predictor
from kernelclust._numerics.representation import Representation
from kernelclust._utils.arrays import Floats, Ints, Matrix, dense
from kernelclust._utils.labels import NOISE, appearance_order, indicators
from kernelclust._utils.sampling import stratified_sample
from kernelclust._utils.threads import one_thread, stacked_blocks
from kernelclust.metrics._labels import cluster_means
from kernelclust.selection._levels import Levels
from kernelclust.selection._posterior import Posterior
from kernelclust.selection._search import Contest, with_least_size

_MOST_GAUSSIAN_COLUMNS = 64
_MOST_GAUSSIANS = 50
_MOST_STEPS = 50
_MOST_REFIT_CELLS = 2**23
_BLOCK_CELLS = 2**21
_SLACK = 0.002  # the share of rows that a simpler rule may lose
_POSTERIOR_ROWS = 200_000  # from which its sample is drawn


def _centres(X: Matrix, labels: Ints) -> Predictor:
    return NearestCentre(cluster_means(X, labels), np.arange(labels.max() + 1))


def _gaussians(X: Matrix, labels: Ints) -> Predictor:
    return fit_gaussians(dense(X), dense(indicators(labels).T))


def label_all_rows(levels: Levels, k: int) -> tuple[Contest | None, "Represented", Ints]:
    """The contest for the bulk if it is split, the rule that k clusters give, and its labels."""
    X, least_size = levels.X, levels.options.min_cluster_size
    n_rare = min(len(levels.rare.radii), k - 1)
    rare = Balls(levels.rare.centres[:n_rare], levels.rare.radii[:n_rare])
    contest, predictor = None, Represented(None, None, rare, np.arange(k))
    if k - n_rare > 1:
        search, sample = levels.search(k - n_rare)
        contest = search.contest(k - n_rare)
        view, labels = contest.winner.view, contest.winner.partition.labels
        more = levels.rows[: _MOST_REFIT_CELLS // (X.shape[1] + k)]
        coverage = min(1.0, len(sample) / len(levels.rows))

        if coverage < 1 and isinstance(contest.winner.entry.method.estimator, KMeans):
            rule = _converged(view.rows, labels, view.representation(X[more]))
        else:
            rule = _simplest_rule(view.rows, labels, coverage, lambda: view.representation(X[more]))
        predictor = replace(predictor, representation=view.representation, rule=rule)
    labels = predictor.labels(X)
    sizes = np.bincount(labels, minlength=k)
    if predictor.representation and 0 < sizes.min() < least_size:  # the sample only estimates sizes
        labels = with_least_size(predictor.representation(X), labels, least_size)
    sizes = np.bincount(labels[levels.counted_rows], minlength=k)
    first_rows = np.argsort(appearance_order(labels[levels.rows], k))
    numbers = np.argsort(np.lexsort((first_rows, -sizes)))
    bulk = levels.rows[:_POSTERIOR_ROWS]
    bulk = bulk[stratified_sample(labels[bulk], max(_MOST_REFIT_CELLS // X.shape[1], 30 * k))]
    posterior = Posterior.fit(X[bulk], numbers[labels[bulk]], predictor.representation)
    return contest, replace(predictor, numbers=numbers, posterior=posterior), numbers[labels]


@dataclass(frozen=True)
class Represented:
    """Rare groups first; for the other rows, a rule in a representation, if they are split."""

    representation: Representation | None
    rule: Predictor | None
    rare: Balls
    numbers: Ints  # of the rare groups, then of the rule's clusters
    posterior: Posterior | None = None  # of the rule's clusters

    @property
    def holds_rows(self) -> bool:
        return self.rule is not None and self.rule.holds_rows

    def labels(self, X: Matrix) -> Ints:
        rare = self.rare.labels(X)
        bulk = len(self.rare.radii) + self._bulk_labels(X)
        return np.asarray(self.numbers[np.where(rare == NOISE, bulk, rare)])

    def memberships(self, X: Matrix) -> None:
        return None

    def confidence(self, X: Matrix, labels: Ints | None = None) -> Floats:
        """The chance that each row belongs to its cluster. No other lies near a rare group."""
        labels = self.labels(X) if labels is None else labels
        found = self.posterior.confidence(X, labels) if self.posterior else 0.0
        return np.where(np.isin(labels, self.numbers[: len(self.rare.radii)]), 1.0, found)

    def _bulk_labels(self, X: Matrix) -> Ints:
        rule, represent = self.rule, self.representation
        if rule is None or represent is None:
            return np.zeros(X.shape[0], np.intp)
        size = int(np.clip(_BLOCK_CELLS // X.shape[1], 1024, 16_384))
        return stacked_blocks(lambda at: rule.labels(represent(X[at])), X.shape[0], size)


def _converged(sample: Floats, labels: Ints, rows: Floats) -> Predictor:
    """K-means, carried on from the sample's clusters, so that chance in the sample leaves it."""
    start = cluster_means(sample, labels)
    with one_thread():
        centres = KMeans(len(start), init=start, max_iter=_MOST_STEPS).fit(rows).cluster_centers_
    return NearestCentre(centres, np.arange(len(centres)))


def _simplest_rule(
    rows: Floats, labels: Ints, coverage: float, more: Callable[[], Floats]
) -> Predictor:
    """The simplest rule that repeats the labels of a sample and carries them to the other rows.

    `coverage` is the share of all rows that the sample holds. Centres and Gaussians are refitted
    on `more` rows; a vote of neighbours follows any shape.
    """
    rules: list[Callable[[Matrix, Ints], Predictor]] = [_centres, _gaussians, NeighbourVote]
    if rows.shape[1] > _MOST_GAUSSIAN_COLUMNS or labels.max() >= _MOST_GAUSSIANS:
        rules.remove(_gaussians)
    held_out = np.arange(len(labels)) % 5 == 4
    held_out[np.unique(labels, return_index=True)[1]] = False

    def fidelity(rule: Callable[[Matrix, Ints], Predictor]) -> float:
        repeated = rule(rows, labels).labels(rows)
        if len(np.unique(repeated)) <= labels.max():
            return 0.0
        share = float(np.mean(repeated == labels))
        if coverage == 1 or not held_out.any():
            return share
        carried = rule(rows[~held_out], labels[~held_out]).labels(rows[held_out])
        return coverage * share + (1 - coverage) * float(np.mean(carried == labels[held_out]))

    fidelities: list[float] = []
    while len(fidelities) < len(rules) and max(fidelities, default=0) < 1 - _SLACK:
        fidelities.append(fidelity(rules[len(fidelities)]))
    rule = rules[np.argmax(np.array(fidelities) >= max(fidelities) - _SLACK)]
    fitted = rule(rows, labels)
    if coverage == 1 or rule is NeighbourVote:
        return fitted
    X = more()
    everywhere = fitted.labels(X)
    complete = len(np.unique(everywhere)) > labels.max()
    return rule(X, everywhere) if complete else fitted
