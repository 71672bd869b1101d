"""Checks of parameters and rows, with errors that name the cause."""

import inspect
import math
from collections.abc import Callable, Collection
from functools import cache
from itertools import pairwise
from numbers import Integral, Real

import numpy as np
from scipy import sparse

from kernelclust._utils.arrays import Floats, Ints, Matrix
from kernelclust._utils.threads import parallel_map, row_slices

# It takes as long as a pass over a small table.
_signature: Callable[[type], inspect.Signature] = cache(inspect.signature)


def check_number(
    name: str,
    value: object,
    *,
    above: float | None = None,
    at_least: float | None = None,
    at_most: float | None = None,
    whole: bool = False,
    also: Collection[str | None] = (),
) -> None:
    """Refuse all but a finite number in range, or one of the words in `also`.

    scikit-learn's `check_scalar` lets NaN through and knows no words such as "auto".
    """
    if (value is None or isinstance(value, str)) and value in also:
        return
    if isinstance(value, Integral if whole else Real) and not isinstance(value, bool):
        number = float(value)
        if (
            math.isfinite(number)
            and (above is None or number > above)
            and (at_least is None or number >= at_least)
            and (at_most is None or number <= at_most)
        ):
            return
    bounds = {">": above, ">=": at_least, "<=": at_most}
    limits = " and ".join(f"{sign} {at:g}" for sign, at in bounds.items() if at is not None)
    number_wanted = f"a {'whole' if whole else 'finite'} number {limits}".rstrip()
    wanted = " or ".join([number_wanted, *map(repr, also)])
    raise ValueError(f"{name} must be {wanted}; got {value!r}.")


def check_choice(name: str, value: object, choices: Collection[str]) -> None:
    if not (isinstance(value, str) and value in choices):
        raise ValueError(f"{name} must be one of {', '.join(map(repr, choices))}; got {value!r}.")


def check_unused(estimator: object, names: Collection[str], because_of: str) -> None:
    """Refuse a value for any of the parameters `names`, which `because_of` leaves unused."""
    parameters = _signature(type(estimator)).parameters
    for name in names:
        value = getattr(estimator, name)
        if value is not None and value != parameters[name].default:
            raise ValueError(
                f"{name}={value!r} has no effect with "
                f"{because_of}={getattr(estimator, because_of)!r}. Leave it out."
            )


def check_weights(sample_weight: object, n_rows: int) -> Floats | None:
    """The weights as float64, or None where there are none."""
    if sample_weight is None:
        return None
    weights = np.asarray(sample_weight, dtype=np.float64)
    if weights.ndim == 0:
        weights = np.full(n_rows, weights)
    if weights.shape != (n_rows,):
        raise ValueError(f"sample_weight has shape {weights.shape}, but X has {n_rows} rows.")
    if not np.isfinite(weights).all() or (weights < 0).any():
        raise ValueError("sample_weight must be finite and not negative.")
    if not weights.any():
        raise ValueError("Every sample_weight is zero: at least one weight must be positive.")
    return weights


def check_values(X: Matrix) -> None:
    """Refuse NaN, infinity, and numbers whose squares a float64 cannot hold."""
    values = X.data if sparse.issparse(X) else X
    if values.flags.f_contiguous:
        values = values.T
    size = max(1, 2**18 * len(values) // max(values.size, 1))

    def sum_of_squares(rows: slice) -> float:
        part = values[rows].ravel()
        with np.errstate(all="ignore"):
            return float(np.dot(part, part))  # unlike @, it releases the GIL

    if 1e-280 < sum(parallel_map(sum_of_squares, row_slices(len(values), size))) < 1e280:
        return
    largest = max(float(values.max(initial=0)), -float(values.min(initial=0)))
    if np.isnan(largest):
        raise ValueError(
            "X contains NaN. Fill in the missing values first, for example with TablePreparer."
        )
    if np.isinf(largest):
        raise ValueError("X contains infinity.")
    if largest > 1e140 or 0 < largest < 1e-140:
        extreme = "large" if largest > 1 else "small"
        raise ValueError(f"X is too {extreme} to square: it reaches {largest:g}. Rescale it.")


def _row_keys(X: Matrix) -> list[bytes]:
    """Bytes that are equal just when the rows are."""
    if not sparse.issparse(X):
        X = np.add(X, 0.0, order="C")  # -0.0 becomes 0.0
        return list(X.view(f"V{X.itemsize * X.shape[1]}").ravel().tolist())
    X = sparse.csr_array(X, copy=True)
    X.sum_duplicates()
    X.eliminate_zeros()
    return [
        X.indices[start:stop].tobytes() + X.data[start:stop].tobytes()
        for start, stop in pairwise(X.indptr)
    ]


def unique_rows(X: Matrix) -> tuple[Ints, Ints]:
    """The number of the first copy of each distinct row, and each row's place among those."""
    places: dict[bytes, int] = {}
    place = np.array([places.setdefault(key, len(places)) for key in _row_keys(X)])
    return np.unique(place, return_index=True)[1], place


def distinct_rows(X: Matrix, enough: int) -> list[int]:
    """The numbers of the first `enough` rows that differ from each other, or of all there are."""
    first: dict[bytes, int] = {}
    head = min(X.shape[0], 4 * enough)
    for rows in [slice(0, head), *row_slices(X.shape[0], 4096)]:
        for offset, key in enumerate(_row_keys(X[rows])):
            first.setdefault(key, rows.start + offset)
            if len(first) == enough:
                return list(first.values())
    return list(first.values())


def check_enough_rows(X: Matrix, n_clusters: int) -> None:
    n_distinct = len(distinct_rows(X, n_clusters))
    if n_distinct < n_clusters:
        raise ValueError(
            f"n_clusters={n_clusters} is more than the {n_distinct} distinct "
            f"row{'s' * (n_distinct != 1)} in the data (n_samples={X.shape[0]})."
        )
