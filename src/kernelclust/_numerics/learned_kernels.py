"""Kernels that are learned from a sample, for wide rows, whose distances all grow alike."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import DTypeLike

from kernelclust._numerics.distances import squared_norms
from kernelclust._numerics.neighbour_embedding import rank_graph_of, rank_neighbours, smoothed_rows
from kernelclust._numerics.neighbours import nearest_neighbours
from kernelclust._numerics.representation import Representation, Representations, unit_rows
from kernelclust._utils.arrays import Floats, Matrix
from kernelclust._utils.checks import unique_rows

LEARNED = ("locality", "diffusion")
_STEPS = 10


def representations_of(sample: Matrix) -> Representations:
    first = unique_rows(sample)[0]  # copies would be each other's only neighbours
    if len(first) < 2:
        raise ValueError("A kernel cannot be learned from rows that are all the same.")
    return Representations(sample[first])


@dataclass(frozen=True, eq=False)
class LearnedFeatures:
    """Rows on the axes along which neighbours agree: the features of the "locality" kernel.

    For the "diffusion" kernel they are then averaged along the sample's kNN graph. The last step
    is taken from the row itself to its nearest `anchors`, so a new row is treated as any other.
    """

    representation: Representation
    anchors: Floats | None = None  # the sample in that representation
    smoothed: Floats | None = None  # the same, after all steps but the last

    block_rows = 1032

    @classmethod
    def of(cls, name: str, fits: Representations, dtype: DTypeLike) -> Self:
        found = fits.fit("locality preserving") or fits.as_given
        if name == "locality":
            centre, axes = (part.astype(dtype) for part in (found.centre, found.axes))
            return cls(replace(found, centre=centre, axes=axes))
        anchors = fits.rows(found)
        graph = rank_graph_of(anchors)
        return cls(found, anchors, smoothed_rows(graph, anchors - anchors.mean(axis=0), _STEPS - 1))

    @property
    def holds_rows(self) -> bool:
        return self.anchors is not None

    def __call__(self, X: Matrix) -> tuple[Floats, Floats]:
        values = self.representation(X)
        if self.anchors is not None and self.smoothed is not None:
            near = nearest_neighbours(self.anchors, values, rank_neighbours(len(self.anchors)))[1]
            values = np.einsum(
                "r,nrd->nd", 1 / np.arange(1, near.shape[1] + 1), self.smoothed[near]
            )
            if values.shape[1] > 2:  # or rows between clusters would gather at the mean
                values = unit_rows(values)
        return values, squared_norms(values).astype(np.float64)
