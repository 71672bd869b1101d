"""Checks of parameters and rows, with errors that name the cause."""

import math
from collections.abc import Collection
from numbers import Integral, Real

import numpy as np
from scipy import sparse

from kernelclust.core.arrays import Floats, Matrix
from kernelclust.core.parallel import row_slices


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


def distinct_rows(X: Matrix, enough: int) -> list[int]:
    """The numbers of the first `enough` rows that differ from each other, or of all there are."""
    first: dict[bytes, int] = {}
    head = min(X.shape[0], 4 * enough)
    for rows in [slice(0, head), *row_slices(X.shape[0], 65_536)]:
        block = X[rows]
        if sparse.issparse(block):
            block = sparse.csr_array(block, copy=True)
            block.sum_duplicates()
            block.eliminate_zeros()
            keys = [
                block.indices[start:stop].tobytes() + block.data[start:stop].tobytes()
                for start, stop in zip(block.indptr, block.indptr[1:], strict=False)
            ]
        else:
            block = np.add(block, 0.0, order="C")  # -0.0 becomes 0.0
            keys = block.view(f"V{block.itemsize * block.shape[1]}").ravel().tolist()
        for offset, key in enumerate(keys):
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
