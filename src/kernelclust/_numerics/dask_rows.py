"""Rows of a Dask array. Each chunk is read where it lies, by the code that reads local rows."""

import operator
from collections.abc import Callable
from functools import reduce
from itertools import accumulate

import dask
import dask.array

from kernelclust._numerics.rows import Block, Embedding, Rows, Total
from kernelclust._utils.arrays import Floats, Matrix
from kernelclust._utils.checks import check_values


def _local_rows(
    chunk: Floats, embedding: Embedding, weights: Floats | None, start: int, budget: float
) -> Rows:
    check_values(chunk)
    rows = Rows(chunk, embedding, weights, start)
    return rows.stored(budget) if budget else rows


def _reduce_part(rows: Rows, task: tuple[Callable[[Block], Total], int]) -> Total:
    return rows.reduce(*task)


class DaskRows:
    """Only sums come back from the workers. Dask recomputes what a lost worker held."""

    def __init__(
        self, X: Matrix, embedding: Embedding, weights: Floats | None, budget: float
    ) -> None:
        self.X, self.weights, sizes = X, weights, X.chunks[0]
        if weights is None:
            weight_chunks = [None] * len(sizes)
        else:
            weight_chunks = dask.array.asarray(weights).rechunk((sizes,)).to_delayed()
        keep = X.nbytes <= budget  # keeping a stored chunk keeps the chunk itself as well
        shared = dask.delayed(embedding, traverse=False)
        self.parts = [
            dask.delayed(_local_rows)(chunk, shared, weight, start, keep * budget * size / len(X))
            for chunk, weight, start, size in zip(
                X.to_delayed().ravel(),
                weight_chunks,
                accumulate(sizes, initial=0),
                sizes,
                strict=False,
            )
            if size
        ]
        if keep:
            self.parts = list(dask.persist(*self.parts))

    def reduce(self, function: Callable[[Block], Total], n_centres: int) -> Total:
        task = dask.delayed((function, n_centres), traverse=False)
        totals = dask.compute(*(dask.delayed(_reduce_part)(part, task) for part in self.parts))
        total: Total = reduce(operator.iadd, totals)
        return total
