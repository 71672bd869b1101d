"""Which method suits this data? Sweep each over its grid, and rank them."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Any

import pandas as pd

from kernelclust._numerics.coordinates import OF_ROWS, MetricLike, check_metric
from kernelclust._utils.checks import check_choice, check_number
from kernelclust._utils.parameters import parameter
from kernelclust._utils.sampling import Seed, draw_seeds
from kernelclust.evaluation._comparison import Comparison
from kernelclust.evaluation._problems import cluster_counts, make_problem, named_data
from kernelclust.evaluation._runner import Progress, check_workers
from kernelclust.evaluation._settings import SCORES, plan_settings
from kernelclust.evaluation._sweep import Folder, sweep
from kernelclust.evaluation._tuning import tune
from kernelclust.methods._grids import METRIC_OF_POWER, Params
from kernelclust.methods._metric import why_not_in
from kernelclust.methods._registry import select_methods


def compare(
    X: Any,
    y: Any = None,
    *,
    metric: MetricLike = "auto",
    methods: Any = "paper",
    n_clusters: int | Iterable[int] | None = None,
    repeats: int = 20,
    grids: Mapping[str, Params] | None = None,
    distances: Iterable[str | float] = ("euclidean",),
    score: str = "ari",
    max_rows: int | str | None = "auto",
    folder: Folder = None,
    progress: Progress = None,
    n_jobs: int | None = None,
    random_state: Seed = 0,
) -> Comparison:
    """Sweep clustering methods over grids scaled to the data, and rank them.

    Each method is tuned without labels, by the criterion of `AutoCluster`. Given labels, it is
    also tuned on them, as in the paper, and the table shows both.

    Parameters
    ----------
    X : array-like or sparse matrix of shape (n_rows, n_columns), str, list of str or dict
        The rows, used as they are; or names of bundled data sets; or a dict from names to
        `X` or `(X, y)`.
    y : array-like of shape (n_rows,), optional
        Known classes. A row whose class is missing is clustered but not scored.
    metric : str or callable, default="auto"
        As in `AutoCluster`. A method that cannot use it is left out, and a note says why.
    methods : str, estimator, list or dict, default="paper"
        Names of methods or of families, "paper", "all", scikit-learn clusterers,
        `(estimator, grid)` pairs or `Method` objects. A dict gives each your own name.
    n_clusters : int or iterable of int, optional
        With several, k is tuned like any parameter. By default it is the number of classes
        or, without labels, the choice of `AutoCluster`.
    repeats : int, default=20
        Runs of each setting of a random method. Its default fit, which restarts, runs once.
    grids : dict, optional
        `{method: {parameter: values}}`. The method's other parameters are swept as usual.
    distances : iterable of str or float, default=("euclidean",)
        "euclidean", "manhattan" or Minkowski powers, for the methods that allow them.
    score : {"ari", "nmi", "accuracy", "errors", "conditional_entropy"}, default="ari"
        What tuning on the labels seeks, and what ranks the methods. The last three never
        penalise more clusters.
    max_rows : int, "auto" or None, default="auto"
        Larger data is compared on one random sample. "auto" is 1,000 rows, or 20 for each
        cluster if that is more; None uses all rows.
    folder : path, optional
        Each finished setting is saved here, and reused by a call with the same inputs.
    progress : callable, optional
        Called with the number of settings done and their total.
    n_jobs : int, optional
        Workers; by default every core, or one for tiny data. It changes no result. Within
        `joblib.parallel_config(backend="dask")` the work goes to the Dask cluster.
    random_state : int, Generator or None, default=0

    Returns
    -------
    Comparison

    Examples
    --------
    >>> result = compare("iris", methods=["FCM-I-fs", "K-means"])
    >>> list(result.table["method"])
    ['FCM-I-fs', 'K-means']
    """
    chosen = select_methods(methods, grids, of_pairs=metric == "precomputed")
    ks, powers = cluster_counts(n_clusters), _powers(distances)
    check_number("repeats", repeats, at_least=1, whole=True)
    check_number("max_rows", max_rows, at_least=2, whole=True, also=["auto", None])
    check_choice("score", score, SCORES)
    check_workers(n_jobs)
    check_metric(metric)
    if powers != [2] and metric not in OF_ROWS:
        raise ValueError(f"Give {parameter('metric')} or {parameter('distances')}, not both.")
    if powers != [2] and not any(method.distance for method in chosen):
        raise ValueError("None of these methods takes a distance other than the Euclidean.")

    seeds = draw_seeds(random_state, repeats)
    problems = [
        make_problem(name, rows, labels, ks, max_rows, seeds[0], metric)
        for name, (rows, labels) in named_data(X, y).items()
    ]
    reasons = {method: why_not_in(problems[0].space, method.estimator) for method in chosen}
    left_out = [f"{method.name} was left out: {why}." for method, why in reasons.items() if why]
    chosen = [method for method in chosen if not reasons[method]]
    if not chosen:
        raise ValueError(f"No method can use this {parameter('metric')}. {' '.join(left_out)}")
    plans = [plan_settings(problem, chosen, powers, seeds) for problem in problems]
    outcomes = sweep(plans, folder=folder, progress=progress, n_jobs=n_jobs)
    parts = [tune(*part, score) for part in zip(problems, plans, outcomes, strict=True)]
    return Comparison(
        table=pd.concat([part.table for part in parts], ignore_index=True),
        settings=pd.concat([part.settings for part in parts], ignore_index=True),
        runs=pd.concat([part.runs for part in parts], ignore_index=True),
        partitions=pd.concat([part.partitions for part in parts]),
        free_partitions=pd.concat([part.free_partitions for part in parts]),
        score=parts[0].score,
        metric=metric,
        notes=tuple(left_out)
        + tuple(
            note if len(problems) == 1 else f"{problem.name}: {note}"
            for problem in problems
            for note in problem.notes
        ),
    )


def _powers(distances: Any) -> list[float]:
    """Each distance as a Minkowski power."""
    powers, named = [], {name: power for power, name in METRIC_OF_POWER.items()}
    for distance in [distances] if isinstance(distances, str | float | int) else distances:
        power: Any = named.get(str(distance).lower(), distance)
        with suppress(ValueError):  # the check below names the fault
            power = float(power)
        check_number("A distance", power, at_least=1, also=named)
        powers.append(power)
    return list(dict.fromkeys(powers)) or [2]
