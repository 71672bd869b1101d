"""Fewer rows in place of many, with weights to make up for it."""

import numpy as np

from kernelclust.core.arrays import Floats, Ints, Matrix, draw_seed
from kernelclust.core.central.sampling import choose_rows
from kernelclust.core.checks import unique_rows


def merge_duplicates(X: Matrix, weights: Floats | None) -> tuple[Ints, Floats]:
    """The numbers of the distinct rows of positive weight, and the total weight of each."""
    if weights is None:
        first, place = unique_rows(X)
        return first, np.bincount(place).astype(np.float64)
    kept = np.flatnonzero(weights)
    first, place = unique_rows(X[kept])
    return kept[first], np.bincount(place, weights[kept])


def thin_out(
    X: Matrix, weights: Floats, size: int, rng: np.random.Generator
) -> tuple[Ints, Floats]:
    """The numbers and weights of about `size` rows, however uneven the weights, or of all."""
    if len(weights) <= size:
        return np.arange(len(weights)), weights
    evened = weights + weights.mean()
    rows, drawn = choose_rows(X, evened, size, draw_seed(rng))
    return rows, drawn * weights[rows] / evened[rows]
