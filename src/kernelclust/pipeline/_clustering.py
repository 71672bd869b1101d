"""One partition of a table, with all that is known of it."""

from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from kernelclust.model import Model
from kernelclust.pipeline._checks import Checks
from kernelclust.pipeline._columns import Columns
from kernelclust.pipeline._request import Request
from kernelclust.pipeline._source import Source
from kernelclust.preprocessing._recipe import Prepared
from kernelclust.selection._fit_method import Fit


@dataclass(frozen=True)
class Clustering:
    """On a Dask cluster, `source`, `rows`, `fit` and `table` are those of a sample."""

    request: Request
    source: Source
    rows: Prepared
    columns: Columns
    fit: Fit
    model: Model
    table: pd.DataFrame  # as in labels.csv
    counts: pd.DataFrame  # `count_statuses` of all rows
    checks: Checks
    warnings: Sequence[str]
