"""Embeddings of rows in input space and in the exact feature space of a kernel."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from kernelclust._numerics.distances import distant_origin, moved, squared_distances, squared_norms
from kernelclust._numerics.kernels import Columns, Kernel
from kernelclust._utils.arrays import Floats, Ints, Matrix
from kernelclust._utils.sampling import some_rows

BLOCK_CELLS = 2**19


def _block_rows(n_columns: int) -> int:
    return min(max(BLOCK_CELLS // n_columns, 64), 4096) + 8


@dataclass(frozen=True, eq=False)
class InputSpace:
    """The rows themselves, moved to an origin amid them where they lie far from zero."""

    origin: Floats | None
    dtype: str
    n_columns: int  # the stored numbers in a typical row

    holds_rows = False

    @classmethod
    def around(cls, sample: Matrix, allow_float32: bool) -> "InputSpace":
        origin = distant_origin(sample)
        single = allow_float32 and sample.dtype == np.float32 and _resolved(sample, origin)
        return cls(origin, "float32" if single else "float64", sample.size // sample.shape[0] or 1)

    @property
    def block_rows(self) -> int:
        return _block_rows(self.n_columns)

    def __call__(self, X: Matrix) -> tuple[Matrix, Floats]:
        values = moved(X, self.origin, self.dtype)
        return values, squared_norms(values).astype(np.float64, copy=False)


def _resolved(sample: Matrix, origin: Floats | None) -> bool:
    """Whether float32 products can tell neighbouring rows apart, even the farthest out."""
    probe = some_rows(sample, 128)
    distances = squared_distances(probe, probe)
    nearest = np.where(distances > 0, distances, np.inf).min(axis=1)
    reach = squared_norms(moved(sample, origin, np.float32)).max()
    return bool(reach < min(1e4 * np.median(nearest), 1e30) and reach > 1e-20)


@dataclass(frozen=True, eq=False)
class KernelColumns:
    """A row's kernel with each support row. A centre is a weighting of the support rows."""

    kernel: Kernel
    support: Matrix
    dtype: str = "float64"

    holds_rows = True

    @property
    def block_rows(self) -> int:
        return _block_rows(self.support.shape[0])

    @cached_property
    def _columns(self) -> Columns:
        return self.kernel.against(self.support, self.dtype)

    def __call__(self, X: Matrix) -> tuple[Floats, Floats]:
        return self._columns(X), self.kernel.diagonal(X)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.kernel, self.support, self.dtype)  # without the cached function


def kernel_dtype(kernel: Kernel, sample: Matrix) -> str:
    """float32, at twice the speed, unless the kernel's values differ only in late digits."""
    if not kernel.is_radial:
        return "float64"
    probe = some_rows(sample, 64).astype(np.float64)
    values = kernel(probe, probe)
    representable = kernel.sigma > 1e-12 and abs(sample).max() < 1e15
    return "float32" if representable and np.quantile(values, 0.9) < 0.999 else "float64"


@dataclass(frozen=True, eq=False)
class PrecomputedColumns:
    """As `KernelColumns`, where the rows handed in already are kernel values."""

    columns: Ints
    diagonal: float | None  # k(x, x), where it is the same for all training rows

    holds_rows = False

    @property
    def block_rows(self) -> int:
        return _block_rows(len(self.columns))

    def __call__(self, X: Matrix) -> tuple[Matrix, Floats]:
        if len(self.columns) < X.shape[1]:
            X = X[:, self.columns] if sparse.issparse(X) else X.take(self.columns, axis=1)
        return X, np.full(X.shape[0], self.diagonal or 0.0)
