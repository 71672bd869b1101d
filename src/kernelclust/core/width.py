"""The default kernel width."""

from dataclasses import dataclass, replace

import numpy as np

from kernelclust.core.arrays import Ints
from kernelclust.core.criterion import judge
from kernelclust.core.distances import squared_distances
from kernelclust.core.embeddings import KernelColumns
from kernelclust.core.geometry import FeatureSpace
from kernelclust.core.kernels import Kernel
from kernelclust.core.loop import iterate
from kernelclust.core.parallel import parallel_map
from kernelclust.core.rows import Rows
from kernelclust.core.rules import Hard
from kernelclust.core.sampling import Sample
from kernelclust.core.search import ROUGH, Chains
from kernelclust.core.seeding import draw_starts, from_labels

_PILOT_ROWS = 800
_SHRINKAGES = (1, 2, 4, 8, 16)


@dataclass(frozen=True)
class Width:
    sigma: float
    # The partition of the sample that earned a narrow width. The fit starts from it alone, since
    # at such widths another start can reach a lower objective and a worse partition.
    labels: Ints | None = None


def choose_width(kernel: Kernel, sample: Sample, n_clusters: int) -> Width:
    """Cluster a pilot at several widths and let the label-free criterion pick among them.

    Objectives are never compared across widths: a narrower kernel always has a larger one.
    """
    pilot = sample.pilot(max(_PILOT_ROWS, 10 * n_clusters))
    X = sample.X[pilot].astype(np.float64)
    weights = sample.weights if len(pilot) == len(sample) else np.ones(len(pilot))
    natural = kernel.natural_width(X, weights)
    if not kernel.is_radial or not 1 < n_clusters < len(pilot) / 3:
        return Width(natural)

    distances = squared_distances(X, sample.X)
    chained = Chains.follow(distances, pilot, n_clusters, np.random.default_rng(0)).labels[pilot]

    def partitions(shrinkage: int) -> list[Ints]:
        embedding = KernelColumns(replace(kernel, sigma=natural / shrinkage), X)
        geometry = FeatureSpace(Rows(X, embedding, weights).stored())
        drawn = draw_starts(geometry, "k-means++", n_clusters, 4, np.random.default_rng(0))
        starts = np.concatenate([from_labels(geometry, chained[None], n_clusters), drawn])
        runs = iterate(geometry, Hard(), starts, ROUGH)
        labels = geometry.distances(runs.centres).argmin(axis=1)
        return [labels[runs.cost.argmin()], labels[0]]

    # Of equal partitions the first wins: one that is its width's lowest objective, and so robust.
    lowest, from_chains = zip(*parallel_map(partitions, _SHRINKAGES), strict=True)
    candidates = [*lowest, *from_chains]
    best = judge(X, candidates, weights).best
    if best == 0:
        return Width(natural)
    shrinkage = _SHRINKAGES[best % len(_SHRINKAGES)]
    return Width(natural / shrinkage, candidates[best][distances.argmin(axis=0)])
