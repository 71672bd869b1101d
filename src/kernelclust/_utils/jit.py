"""The one way in which this package compiles a function."""

from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar, cast

import numba
from numba.core.caching import FunctionCache

Function = TypeVar("Function", bound=Callable[..., object])


class _ForgivingCache(FunctionCache):  # type: ignore[misc]
    """Numba's `cache=True`, except that a full disk costs only the next start-up, not this fit."""

    def save_overload(self, *overload: object) -> None:
        with suppress(OSError):
            super().save_overload(*overload)


def jit(function: Function) -> Function:
    """Compile on first call, as serial code that releases the GIL.

    Numba's own parallel mode can abort under Python threads or after a fork. Sums may be
    reordered so that they vectorise, but NaN and infinity keep their meaning. Callees are always
    inlined, or freshly compiled code would call another copy than cached code, and round otherwise.
    """
    flags = {"reassoc", "contract", "nsz"}
    compiled = numba.njit(
        function, nogil=True, error_model="numpy", fastmath=flags, forceinline=True
    )
    with suppress(RuntimeError):  # a read-only installation may have nowhere to cache
        compiled._cache = _ForgivingCache(function)
    return cast(Function, compiled)


def inline(function: Function) -> Function:
    """Compile a scalar function into its callers, with its arithmetic in the order written."""
    compiled = numba.njit(function, error_model="numpy", fastmath={"contract"}, forceinline=True)
    return cast(Function, compiled)
