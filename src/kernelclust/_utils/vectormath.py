"""Powers and logarithms that vectorise inside compiled loops, good to about 1e-14.

Numba calls the C library once per element. NumPy's float64 versions need AVX-512, a pass over
memory each, and slow down tenfold or more on underflow, which memberships do all the time.
"""

import math

import numpy as np

from kernelclust._utils.jit import inline

LOG2_E = 1 / math.log(2)

# Results below 2^-100 become 0, so that no later product is a slow subnormal number.
_LEAST_EXPONENT = -100.0
_EXP2_SERIES = tuple(math.log(2) ** n / math.factorial(n) for n in range(12))
_ATANH_SERIES = tuple(2 * LOG2_E / n for n in range(1, 17, 2))
_MANTISSA_BITS = 52
_ROUNDER = 1.5 * 2.0**_MANTISSA_BITS  # adding it leaves a whole number in the lowest bits
_SQRT_HALF_BITS = int(np.float64(math.sqrt(0.5)).view(np.int64))


@inline
def _cubic(x: float, terms: tuple[float, ...]) -> float:
    # Estrin's scheme: Horner's would make each step wait for the one before.
    return (terms[0] + terms[1] * x) + (x * x) * (terms[2] + terms[3] * x)


@inline
def exp2(x: float) -> float:
    """2^x for x <= 0."""
    bounded = x if x > _LEAST_EXPONENT else _LEAST_EXPONENT
    rounded = bounded + _ROUNDER
    fraction = bounded - (rounded - _ROUNDER)
    fourth = (fraction * fraction) * (fraction * fraction)
    series = _cubic(fraction, _EXP2_SERIES[:4]) + fourth * (
        _cubic(fraction, _EXP2_SERIES[4:8]) + fourth * _cubic(fraction, _EXP2_SERIES[8:])
    )
    exponent = np.float64(rounded).view(np.int64) << _MANTISSA_BITS
    result = np.int64(np.float64(series).view(np.int64) + exponent).view(np.float64)
    return result if x > _LEAST_EXPONENT else 0.0


@inline
def log2(x: float) -> float:
    """The logarithm of x >= 0; that of 0 is -1023."""
    bits = np.float64(x).view(np.int64)
    exponent = (bits - _SQRT_HALF_BITS) >> _MANTISSA_BITS
    mantissa = np.int64(bits - (exponent << _MANTISSA_BITS)).view(np.float64)
    ratio = (mantissa - 1) / (mantissa + 1)
    square = ratio * ratio
    fourth = (square * square) * (square * square)
    series = _cubic(square, _ATANH_SERIES[:4]) + fourth * _cubic(square, _ATANH_SERIES[4:])
    return float(exponent + ratio * series)
