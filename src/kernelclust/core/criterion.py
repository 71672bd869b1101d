"""The label-free criterion: which of several partitions of the same rows to trust."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from sklearn.metrics import adjusted_rand_score

from kernelclust.core.arrays import NOISE, Floats, Ints, Matrix, renumber, sample_indices
from kernelclust.core.graph import neighbour_graph, normalised_cut

_SAMPLE_ROWS = 3000


@dataclass(frozen=True)
class Verdict:
    """The score of each candidate (higher is better) and the evidence behind it."""

    scores: Floats
    evidence: dict[str, Floats]

    @property
    def best(self) -> int:
        return int(self.scores.argmax())


def judge(X: Matrix, candidates: Sequence[Ints], weights: Floats | None = None) -> Verdict:
    """Score partitions of the rows of `X` without labels."""
    kept = np.arange(X.shape[0]) if weights is None else np.flatnonzero(weights)
    kept = kept[sample_indices(len(kept), _SAMPLE_ROWS, np.random.default_rng(0))]
    partitions = [renumber(np.asarray(labels)[kept]) for labels in candidates]
    _, affinity = neighbour_graph(X[kept], 10)
    cut = np.array(
        [normalised_cut(affinity, z) / z.max() if z.max() > 0 else 1 for z in partitions]
    )
    coverage = np.array([np.mean(z != NOISE) for z in partitions])
    jury = partitions[:: max(1, len(partitions) // 8)]
    agreement = np.array([np.mean([adjusted_rand_score(z, y) for y in jury]) for z in partitions])
    scores = coverage * (0.1 + agreement.clip(0)) * -np.log(cut.clip(1e-4, 1))
    return Verdict(scores, {"cut": cut, "agreement": agreement, "coverage": coverage})
