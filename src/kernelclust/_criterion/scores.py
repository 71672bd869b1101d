"""The label-free criterion: which of several partitions of the same rows to trust.

Each partition earns evidence from the valleys around its clusters, and the evidence becomes its
vote. The score is the agreement with all the votes. Where one partition alone follows real gaps
its vote drowns the rest; where none does, the score is plain agreement between the candidates.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.special import entr, softmax

from kernelclust._criterion.knn_graph import KnnGraph, continuous_rows, survey_rows
from kernelclust._criterion.valleys import graph_depths, lie_apart, line_depths
from kernelclust._numerics.graphs import cluster_cuts
from kernelclust._numerics.neighbours import nearest_neighbours
from kernelclust._utils.arrays import Floats, Ints, Matrix
from kernelclust._utils.cache import Cache, shared
from kernelclust._utils.labels import NOISE, renumber
from kernelclust._utils.sampling import generator
from kernelclust._utils.threads import parallel_map, serial_blas

SAMPLE_ROWS = 4000
_JURY = 32
# Chosen on the tuning files and on generated data, as docs/quality.md describes.
_SHARPNESS = 16.0
_LINE_TRUST = 0.75
_COHESION_WORTH = 0.3
_SEAL_WORTH = 0.03
_LEAST_LEAK = 0.003
_CLEAN_WORTH = 0.2
_TRIMMING = 0.3  # the entropy of a split of about 9% from 91%
_SIZE_PARDON = 0.9
_FINE, _COARSE = 3, 15  # neighbours by which density is measured


@dataclass(frozen=True)
class Scores:
    """The score of each candidate, and what lies behind it.

    Attributes
    ----------
    scores : array of shape (n_candidates,)
        The adjusted Rand index with the other candidates, averaged by vote. Higher is better.
    evidence : dict of arrays of shape (n_candidates,)
        "vote" (they sum to 1), the "evidence" that earned it, and its parts: the mean "valley"
        depth and "cohesion" of the clusters, and the "coverage", or share that is not noise.
    """

    scores: Floats
    evidence: dict[str, Floats]

    @property
    def best(self) -> int:
        """The place of the best candidate; of equals, the first."""
        return int(self.scores.argmax())


def judge(X: Matrix, candidates: Sequence[Ints], weights: Floats | None = None) -> Scores:
    """Score partitions of the rows of `X` without labels.

    The partitions may differ in their number of clusters and may hold noise. Scores are relative
    to the candidates of one call.
    """
    return judge_of(X, weights)(candidates)


@serial_blas()
def judge_of(X: Matrix, weights: Floats | None = None) -> Callable[[Sequence[Ints]], Scores]:
    """`judge` for many calls on the same rows, which then share its work."""
    kept, weights = survey_rows(X, weights, SAMPLE_ROWS, generator(0))
    court = Criterion(KnnGraph.of(continuous_rows(X[kept])), weights)
    return lambda candidates: court.verdict([np.asarray(labels)[kept] for labels in candidates])


class Criterion:
    """Judges partitions of one terrain, and examines each different partition once."""

    def __init__(self, terrain: KnnGraph, weights: Floats) -> None:
        self._terrain = terrain
        self._edges = terrain.affinity.tocoo()
        self._shares = weights / weights.sum()
        self._cache: Cache = {}

    @serial_blas()
    def verdict(self, candidates: Sequence[Ints]) -> Scores:
        numbered = [
            shared(self._cache, labels.astype(np.intp).tobytes(), partial(renumber, labels))
            for labels in candidates
        ]
        counts_differ = len({labels.max() for labels in numbered}) > 1
        examined = parallel_map(lambda labels: self._examined(labels, counts_differ), numbered)
        partitions, findings = zip(*examined, strict=True)
        evidence = {name: np.array([found[name] for found in findings]) for name in findings[0]}
        splits = np.array([labels.any() for labels in partitions])
        if not splits.any():
            return Scores(np.zeros(len(splits)), {"vote": softmax(1.0 * splits), **evidence})
        votes = softmax(np.where(splits, _SHARPNESS * evidence["evidence"], -np.inf))
        scores = _agreement(partitions, votes) * (1 - _penalty(evidence["coverage"]))
        return Scores(scores, {"vote": votes, **evidence})

    def _examined(self, labels: Ints, counts_differ: bool) -> tuple[Ints, dict[str, float]]:
        def examine() -> tuple[Ints, dict[str, float]]:
            filled = _without_noise(self._terrain.rows, labels)
            return filled, self._findings(filled, self._shares @ (labels != NOISE), counts_differ)

        return shared(self._cache, (labels.tobytes(), counts_differ), examine)

    def _findings(self, labels: Ints, coverage: float, counts_differ: bool) -> dict[str, float]:
        if not labels.any():
            return {"evidence": 0.0, "valley": 0.0, "cohesion": 0.0, "coverage": coverage}
        shares = np.bincount(labels, self._shares)
        # Chance makes fine valleys everywhere, so they can place a border but not add a cluster.
        smoothing = _COARSE if counts_differ else _FINE
        chance = 2 / np.sqrt(np.bincount(labels))  # small clusters show valleys by luck
        by_graph = np.maximum(graph_depths(self._terrain, labels, smoothing) - chance, 0)
        by_line = _LINE_TRUST * line_depths(self._terrain.rows, labels)
        valleys = 1 - (1 - by_graph) * (1 - by_line)
        cuts, volumes = cluster_cuts(self._edges, labels)
        random_cuts = volumes * (1 - volumes / volumes.sum())
        leaks = np.minimum(cuts / np.maximum(random_cuts, 1e-300), 1)
        # A cluster counts by the information in its label: cutting off a few rows says little.
        information = entr(shares)
        by_cohesion = information @ (1 - leaks) - np.log(len(shares))
        by_seal = -np.log(leaks.mean() + _LEAST_LEAK)
        earned = information @ valleys + _COHESION_WORTH * by_cohesion + _SEAL_WORTH * by_seal
        # Uneven sizes are no fault where clusters lie far apart, least of all if k is fixed.
        apart = lie_apart(self._terrain.rows, labels)
        pardon = apart * (_COHESION_WORTH if counts_differ else _SIZE_PARDON)
        earned += pardon * (np.log(len(shares)) - information.sum())
        if counts_differ:
            # Nothing forces a cut through a large cluster, so keeping it whole earns a bonus;
            # not in full where only a few rows are trimmed from it.
            merit = 1 if apart else min(1, information.sum() / _TRIMMING)
            earned += _CLEAN_WORTH * merit * (shares @ valleys)
        return {
            "evidence": earned - information.sum() * _penalty(coverage),
            "valley": shares @ valleys,
            "cohesion": shares @ (1 - leaks),
            "coverage": coverage,
        }


def _penalty(coverage: Floats | float) -> Floats:
    """A little noise costs next to nothing, and calling most rows noise costs nearly all."""
    return np.asarray((1 - coverage) ** 2)


def _without_noise(rows: Floats, labels: Ints) -> Ints:
    """Noise joins its nearest cluster, so that dropping the rows on a border makes no valley."""
    noise = labels == NOISE
    if noise.all() or not noise.any():
        return np.maximum(labels, 0)
    filled = labels.copy()
    filled[noise] = labels[~noise][nearest_neighbours(rows[~noise], rows[noise], 1)[1][:, 0]]
    return filled


def _agreement(partitions: Sequence[Ints], votes: Floats) -> Floats:
    """Each partition's adjusted Rand index with the jury, averaged by vote."""
    places: dict[bytes, int] = {}
    place = np.array([places.setdefault(labels.tobytes(), len(places)) for labels in partitions])
    distinct = [partitions[first] for first in np.unique(place, return_index=True)[1]]
    votes = np.bincount(place, votes)
    jury = np.argsort(-votes, kind="stable")[:_JURY]
    jury = jury[votes[jury] > 1e-4 * votes.max()]

    counts = np.array([distinct[juror].max() + 1 for juror in jury])
    starts = np.cumsum(counts) - counts
    cells = np.array([distinct[juror] for juror in jury]) + starts[:, None]
    together = np.array([_pairs(np.bincount(labels)).sum() for labels in distinct])
    scores = np.empty(len(distinct))
    for index, labels in enumerate(distinct):
        k = labels.max() + 1
        tables = np.bincount((cells * k + labels).ravel(), minlength=counts.sum() * k)
        shared = np.add.reduceat(_pairs(tables), starts * k)
        expected = together[index] * together[jury] / _pairs(len(labels))
        room = (together[index] + together[jury]) / 2 - expected
        indexes = np.divide(shared - expected, room, out=np.ones(len(jury)), where=room > 0)
        scores[index] = np.average(indexes, weights=votes[jury])
    return np.asarray(scores[place])


def _pairs(counts: Ints | int) -> Floats:
    return np.asarray(counts * (counts - 1.0))
