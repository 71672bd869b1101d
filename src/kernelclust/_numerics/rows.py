"""Map and reduce over blocks of rows: the one way in which the engine reads data."""

import operator
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import reduce
from typing import Any, NamedTuple, Protocol, TypeVar

import numpy as np
from scipy import sparse

from kernelclust._numerics.embeddings import InputSpace
from kernelclust._utils.arrays import Floats, Ints, Matrix
from kernelclust._utils.threads import parallel_map, row_slices

Total = TypeVar("Total")

STORE_BYTES = 2**29  # embedded rows past this size are recomputed on each pass
# Numbers in a block. Smaller blocks suit the cache, but lose more in passing the GIL to and fro.
PASS_CELLS = 2**19
_TASKS = 16  # fixed, so that sums are grouped alike for any number of threads


class Embedding(Protocol):
    """A map from rows to `values` and `norms`, in which the squared distance to a centre `v`
    is `norms - 2 values @ v + |v|^2`."""

    @property
    def block_rows(self) -> int:
        """How many rows to embed at a time."""

    @property
    def holds_rows(self) -> bool: ...

    def __call__(self, X: Matrix) -> tuple[Matrix, Floats]: ...


class Block(NamedTuple):
    start: int
    values: Matrix
    norms: Floats
    weights: Floats
    is_plain: bool  # whether the values are dense rows of input space


class Reducible(Protocol):
    """Embedded rows, wherever they lie."""

    @property
    def X(self) -> Matrix: ...

    @property
    def weights(self) -> Floats | None: ...

    def reduce(self, function: Callable[[Block], Total], n_centres: int) -> Total:
        """The sum of `function` over all blocks, sized for work on `n_centres` centres."""


@dataclass(frozen=True, eq=False)
class Rows:
    """Embedded rows of an array, a memory map or a sparse matrix."""

    X: Matrix
    embedding: Embedding
    weights: Floats | None = None
    start: int = 0  # the number of the first row, where these are part of a larger table
    values: Matrix | None = None
    norms: Floats | None = None

    def __len__(self) -> int:
        return int(self.X.shape[0])

    def stored(self, budget: float = STORE_BYTES) -> "Rows":
        """The same rows with their embedding computed once, if it fits in `budget` bytes."""
        first_row = self.X[:1]
        example = self.embedding(first_row)[0]
        if sparse.issparse(example):
            values, norms = self.take(slice(None))
            return replace(self, values=values, norms=norms)
        unchanged = example is first_row
        if not unchanged and example.nbytes * len(self) > budget:
            return self
        try:
            values = self.X if unchanged else np.empty((len(self), example.shape[1]), example.dtype)
        except MemoryError:  # under a memory cap, recomputing is slower but gives the same
            return self
        norms = np.empty(len(self))

        def keep(block: Block) -> None:
            rows = self.span(block)
            norms[rows] = block.norms
            if not unchanged:
                values[rows] = block.values

        self.visit(keep)
        return replace(self, values=values, norms=norms)

    def span(self, block: Block) -> slice:
        first = block.start - self.start
        return slice(first, first + len(block.norms))

    def take(self, rows: slice | Ints) -> tuple[Matrix, Floats]:
        if self.values is not None and self.norms is not None:
            return _part(self.values, rows), self.norms[rows]
        values, norms = self.embedding(_part(self.X, rows))
        return values, norms if self.norms is None else self.norms[rows]

    def block(self, rows: slice = slice(None)) -> Block:
        values, norms = self.take(rows)
        weights = np.ones(len(norms)) if self.weights is None else self.weights[rows]
        is_plain = isinstance(self.embedding, InputSpace) and not sparse.issparse(values)
        return Block(self.start + (rows.start or 0), values, norms, weights, is_plain)

    def visit(self, function: Callable[[Block], Total]) -> list[Total]:
        """Call `function` on each block. The blocks are the same whether or not the rows are
        stored, so that a fit and a later prediction round alike."""
        slices = row_slices(len(self), self.embedding.block_rows)
        return parallel_map(lambda rows: function(self.block(rows)), slices)

    def reduce(self, function: Callable[[Block], Total], n_centres: int) -> Total:
        slices = row_slices(len(self), self._block_rows(n_centres))
        return parallel_sum(lambda rows: function(self.block(rows)), slices)

    def weighted_sums(self, weights: Floats) -> Floats:
        """`weights @ values`, reading only the rows that have any weight."""
        used = np.flatnonzero(weights.any(axis=0))
        if not len(used):
            used = np.arange(1)
        nearly_all = len(used) > 0.8 * len(self)
        size = len(self) if sparse.issparse(self.values) else max(self.embedding.block_rows, 256)
        parts = row_slices(len(self) if nearly_all else len(used), size)

        def product(part: slice) -> Floats:
            rows = part if nearly_all else used[part]
            values = self.take(rows)[0]
            return np.asarray(weights[:, rows].astype(values.dtype, copy=False) @ values)

        return parallel_sum(product, parts).astype(np.float64, copy=False)

    def _block_rows(self, n_centres: int) -> int:
        if sparse.issparse(self.X):  # each block yields dense sums, so there must be few
            return max(1024, min(-(-len(self) // 4), 16 * PASS_CELLS // n_centres))
        if self.values is None and self.embedding.block_rows < 1024:
            return self.embedding.block_rows
        n_columns = (self.X if self.values is None else self.values).shape[1]
        # A block reads all centres and yields sums of their size, which its rows must outweigh.
        most = min(max(PASS_CELLS, 8 * n_centres * n_columns) // (n_centres + n_columns), 32_768)
        if len(self) <= most / 2:
            return len(self)
        size = len(self) / (4 * np.ceil(len(self) / most / 4))  # equal blocks, so no core idles
        # An odd multiple of 24 splits into even strips, and has strides that suit the cache.
        return int(max(np.ceil((size - 24) / 48), 5)) * 48 + 24


def _part(matrix: Matrix, rows: slice | Ints) -> Matrix:
    """`matrix[rows]`, without the copy that a sparse matrix makes even of all its rows."""
    whole = isinstance(rows, slice) and not rows.start and rows.stop in (None, matrix.shape[0])
    return matrix if whole else matrix[rows]


def parallel_sum(function: Callable[[slice], Total], slices: list[slice]) -> Total:
    if len(slices) == 1:
        return function(slices[0])
    tasks = [slices[group] for group in row_slices(len(slices), -(-len(slices) // _TASKS))]
    totals: list[Any] = parallel_map(lambda task: reduce(operator.iadd, map(function, task)), tasks)
    total: Total = reduce(operator.iadd, totals)
    return total
