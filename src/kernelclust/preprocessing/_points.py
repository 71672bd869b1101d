"""What places, cycles, vectors and text have in common: each cell becomes a point."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from kernelclust._utils.arrays import Floats


@dataclass(frozen=True)
class PointCoding:
    """The features are (point - centre) / spread. One spread for all keeps the points' shape."""

    centre: Floats
    spread: float  # the root of the total variance, so that the features count as one number

    def points(self, content: Any) -> Floats:
        """Rows x features, NaN for a missing value."""
        return np.asarray(content)

    def standardised(self, content: Any) -> Self:
        points = self.points(content)
        centre, spread = np.nanmean(points, axis=0), np.sqrt(np.nanvar(points, axis=0).sum())
        return replace(self, centre=centre, spread=float(spread) if spread > 1e-12 else 1.0)

    @property
    def n_features(self) -> int:
        return len(self.centre)

    def feature_names(self, name: str) -> list[str]:
        return [f"{name} {number + 1}" for number in range(self.n_features)]

    def features(self, content: Any) -> Floats:
        """Features x rows."""
        return np.asarray((self.points(content) - self.centre) / self.spread).T


@dataclass(frozen=True)
class VectorCoding(PointCoding):
    """A list of numbers in each cell, such as an embedding."""

    @classmethod
    def fit(cls, vectors: Floats) -> "VectorCoding":
        return cls(np.zeros(0), 1.0).standardised(vectors)
