"""The samples from which a large table's statistics are estimated."""

from typing import Any

import numpy as np
from numpy.typing import NDArray


def some_rows(rows: NDArray[Any], size: int) -> NDArray[Any]:
    """At most `size` rows, the same on every run. A stride could fall in step with a pattern."""
    if len(rows) <= size:
        return rows
    return rows[np.sort(np.random.default_rng(0).choice(len(rows), size, replace=False))]
