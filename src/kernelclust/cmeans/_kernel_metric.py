"""The kernelised metric: centres in input space, and distances in a Gaussian's feature space."""

from dataclasses import dataclass

import numpy as np

from kernelclust._numerics.embeddings import kernel_dtype
from kernelclust._numerics.kernels import Kernel
from kernelclust._utils.arrays import Floats, Matrix
from kernelclust._utils.jit import jit
from kernelclust._utils.vectormath import LOG2_E, exp2
from kernelclust.cmeans._geometry import Euclidean
from kernelclust.cmeans._rules import Rule


@dataclass(eq=False)
class KernelMetric(Euclidean):
    """The distance is `2 - 2 k(x, v)`, and a row's pull on a centre is multiplied by `k(x, v)`."""

    name = "kernel-metric"
    is_bounded = True

    sigma: float

    def rescale(self, squares: Floats) -> Floats:
        self._kernelise(squares)
        return squares

    def pulls(self, squares: Floats, rule: Rule, weights: Floats) -> tuple[Floats, Floats]:
        kernel = self._kernelise(squares)
        cost = rule.weigh(squares, weights)[1]
        squares *= kernel
        return squares.sum(axis=2, dtype=np.float64), cost

    def allows_float32(self, sample: Matrix) -> bool:
        # 2 - 2k keeps few digits where the kernel is wide.
        return kernel_dtype(Kernel("rbf", self.sigma), sample) == "float32"

    def _kernelise(self, squares: Floats) -> Floats:
        """Overwrite squared distances with `2 - 2k`, and return `k`."""
        kernel = np.empty_like(squares)
        _kernelise(squares.reshape(-1), kernel.reshape(-1), LOG2_E / (2 * self.sigma**2))
        return kernel


@jit
def _kernelise(squares: Floats, kernel: Floats, rate: float) -> None:
    for cell in range(len(squares)):
        exponent = -rate * squares[cell]
        value = exp2(exponent if exponent < 0 else 0.0)
        kernel[cell] = value
        squares[cell] = 2 - 2 * value
