"""Powers and logarithms that vectorise inside compiled loops, in the precision of the argument.

They are good to about 1e-14 in float64, and 2e-7 in float32. Numba calls the C library once per
element. NumPy's float64 versions need AVX-512, a pass over memory each, and slow down tenfold or
more on underflow, which memberships do all the time.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from kernelclust._utils.jit import in_each_precision, inline

LOG2_E = 1 / math.log(2)


@inline
def _cubic(x: float, terms: tuple[float, ...]) -> float:
    # Estrin's scheme: Horner's would make each step wait for the one before.
    return (terms[0] + terms[1] * x) + (x * x) * (terms[2] + terms[3] * x)


@in_each_precision
def exp2(real: Any, whole: Any) -> Callable[[float], float]:
    """2^x for x <= 0."""
    terms = tuple(real(math.log(2) ** n / math.factorial(n)) for n in range(12))
    n_bits, is_double = np.finfo(real).nmant, real is np.float64
    rounder = real(1.5 * 2.0**n_bits)  # adding it leaves a whole number in the lowest bits
    least = real(-100)  # lower results become 0, so that no later product is a slow subnormal

    def function(x: float) -> Any:
        bounded = x if x > least else least
        rounded = bounded + rounder
        fraction = bounded - (rounded - rounder)
        fourth = (fraction * fraction) * (fraction * fraction)
        tail = _cubic(fraction, terms[4:8])
        if is_double:
            tail += fourth * _cubic(fraction, terms[8:])
        series = _cubic(fraction, terms[:4]) + fourth * tail
        exponent = real(rounded).view(whole) << n_bits
        result = whole(real(series).view(whole) + exponent).view(real)
        return result if x > least else real(0)

    return function


@in_each_precision
def log2(real: Any, whole: Any) -> Callable[[float], float]:
    """The logarithm of x >= 0; that of 0 is the least exponent, -1023 or -127."""
    terms = tuple(real(2 * LOG2_E / n) for n in range(1, 17, 2))  # of atanh
    n_bits, is_double = np.finfo(real).nmant, real is np.float64
    sqrt_half_bits, one = real(math.sqrt(0.5)).view(whole), real(1)

    def function(x: float) -> Any:
        bits = real(x).view(whole)
        exponent = whole(whole(bits - sqrt_half_bits) >> n_bits)
        mantissa = whole(bits - (exponent << n_bits)).view(real)
        ratio = (mantissa - one) / (mantissa + one)
        square = ratio * ratio
        series = _cubic(square, terms[:4])
        if is_double:
            series += (square * square) * (square * square) * _cubic(square, terms[4:])
        return real(exponent) + ratio * series

    return function
