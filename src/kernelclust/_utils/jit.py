"""The one way in which this package compiles a function."""

import hashlib
import inspect
import pickle
from collections.abc import Callable
from contextlib import suppress
from functools import wraps
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.extending import overload

Function = TypeVar("Function", bound=Callable[..., object])

_OPTIONS: dict[str, Any] = {"error_model": "numpy", "forceinline": True}
_CACHE_ERRORS = (OSError, EOFError, pickle.UnpicklingError)  # compiled code raises none of them

_digests = {__name__: hashlib.sha256(Path(__file__).read_bytes()).hexdigest()}


def jit(function: Function) -> Function:
    """Compile on first call, as serial code that releases the GIL, and cache it on disk.

    Numba's own parallel mode can abort under Python threads or after a fork. Sums may be
    reordered so that they vectorise, but NaN and infinity keep their meaning. Callees are always
    inlined, or freshly compiled code would call another copy than cached code, and round otherwise.
    """
    options = {**_OPTIONS, "nogil": True, "fastmath": {"reassoc", "contract", "nsz"}}
    # Numba names its cache files after the function, and watches only the function's own file.
    function.__qualname__ += f"_{_digest(function)[:8]}"
    compiled = uncached = numba.njit(function, **options)
    with suppress(RuntimeError):  # a read-only installation may have nowhere to cache
        compiled = numba.njit(function, cache=True, **options)

    @wraps(function, assigned=("__module__", "__name__", "__doc__"))
    def call(*args: Any, **kwargs: Any) -> Any:
        nonlocal compiled
        try:
            return compiled(*args, **kwargs)
        except _CACHE_ERRORS:
            compiled = uncached
            with suppress(RuntimeError, OSError):  # empty the cache, for the next process to fill
                numba.njit(function, cache=True, **options).recompile()
            return uncached(*args, **kwargs)

    overload(call, jit_options=options, strict=False)(lambda *args, **kwargs: function)
    return cast(Function, call)


def inline(function: Function) -> Function:
    """Compile a scalar function into its callers, with its arithmetic in the order written."""
    _digest(function)
    return cast(Function, numba.njit(function, fastmath={"contract"}, **_OPTIONS))


def in_each_precision(
    build: Callable[[Any, Any], Callable[[float], float]],
) -> Callable[[float], float]:
    """As `inline`, for the function that `build` makes from a float and an integer type."""
    single, double = inline(build(np.float32, np.int32)), inline(build(np.float64, np.int64))

    @wraps(build, assigned=("__module__", "__name__", "__doc__"))
    def call(x: float) -> float:
        return (single if isinstance(x, np.float32) else double)(x)

    def choose(x: Any) -> Any:
        chosen = single if x == numba.float32 else double
        return lambda x: chosen(x)

    overload(call, jit_options=_OPTIONS, strict=False)(choose)
    return call


def _digest(function: Any) -> str:
    """Of the function's module, and of the numbers and the compiled modules that it imports."""
    if function.__module__ not in _digests:
        digest = hashlib.sha256(Path(inspect.getfile(function)).read_bytes())
        for value in function.__globals__.values():
            home = value.__name__ if inspect.ismodule(value) else getattr(value, "__module__", "")
            known = repr(value) if isinstance(value, int | float) else _digests.get(home, "")
            digest.update(known.encode())
        _digests[function.__module__] = digest.hexdigest()
    return _digests[function.__module__]
