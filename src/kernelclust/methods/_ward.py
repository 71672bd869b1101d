"""Ward's hierarchy of rows with few columns, by a chain of nearest neighbours.

SciPy's holds the distances of all pairs and keeps the GIL. This one needs only the centres.
"""

import numpy as np

from kernelclust._utils.arrays import Floats, Ints
from kernelclust._utils.jit import jit

_TIE = 1 - 1e-12  # so that rounding cannot lead the chain in a circle


def ward_merges(rows: Floats) -> tuple[Ints, Floats]:
    """A row from either side of each merge, of shape (2, n_rows - 1), and the rising heights."""
    ends, costs = np.empty((2, len(rows) - 1), np.intp), np.empty(len(rows) - 1)
    (members, chain), (sizes, scratch) = np.indices((2, len(rows)))[1], np.ones((2, len(rows)))
    _merge(np.array(rows.T, np.float64, order="C"), sizes, members, chain, scratch, ends, costs)
    order = np.argsort(costs, kind="stable")
    return ends[:, order], np.sqrt(2 * costs[order])


@jit
def _merge(
    centres: Floats,
    sizes: Floats,
    members: Ints,
    chain: Ints,
    costs: Floats,
    ends: Ints,
    merge_costs: Floats,
) -> None:
    """Merging clusters of m and n rows costs `|a - b|^2 m n / (m + n)`.

    The clusters that are left stay in the first columns of `centres`, each with one of its
    `members`. `costs` is room for those of merging the tip of the `chain` with each other one.
    """
    depth = 0
    for last in range(len(sizes) - 1, 0, -1):
        while True:
            tip = nearest = chain[depth]
            size, least = sizes[tip], np.inf
            for other in range(last + 1):
                costs[other] = 0.0
            for axis in range(len(centres)):
                line, own = centres[axis], centres[axis, tip]
                for other in range(last + 1):
                    costs[other] += (line[other] - own) * (line[other] - own)
            for other in range(last + 1):
                costs[other] *= size * sizes[other] / (size + sizes[other])
            for other in range(last + 1):
                if costs[other] < least and other != tip:
                    nearest, least = other, costs[other]
            if depth and not least < _TIE * costs[chain[depth - 1]]:
                break
            depth += 1
            chain[depth] = nearest
        kept, gone = min(tip, chain[depth - 1]), max(tip, chain[depth - 1])
        ends[0, last - 1], ends[1, last - 1] = members[kept], members[gone]
        merge_costs[last - 1] = costs[chain[depth - 1]]
        sizes[kept] += sizes[gone]
        for axis in range(len(centres)):
            line = centres[axis]
            line[kept] += (line[gone] - line[kept]) * sizes[gone] / sizes[kept]
            line[gone] = line[last]
        sizes[gone], members[gone] = sizes[last], members[last]
        chain[depth - 1], depth = kept, max(depth - 2, 0)
        for place in range(depth + 1):
            chain[place] = gone if chain[place] == last else chain[place]
