"""A fit that starts from earlier clusters and keeps their numbers, and what has changed."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from sklearn.cluster import KMeans, MiniBatchKMeans
from sklearn.mixture import GaussianMixture

from kernelclust._criterion.partitions import fit_gaussians
from kernelclust._utils.arrays import Floats, Ints, dense
from kernelclust._utils.labels import NOISE, best_partners, indicators, numbered_like, renumber
from kernelclust._utils.sampling import stratified_sample
from kernelclust._utils.wording import listed, percent
from kernelclust.cmeans._base import CentralClusterer
from kernelclust.io._spelling import counted
from kernelclust.methods._fitting import Renumbered, Solution
from kernelclust.methods._registry import find_method
from kernelclust.pipeline._earlier import Earlier, Places
from kernelclust.pipeline._request import Request
from kernelclust.selection._fit_method import Fit

_LEAST_UNLIKE = 0.01  # the share of rows from which new clusters are looked for
_MOST_GAUSSIAN_COLUMNS = 64
_GAUSSIAN_ROWS = 50_000
_CLOSE = 0.97  # the agreement with the start at which no other method is tried
_GONE = 0.1  # of its earlier share
_LEAST_OVERLAP = 0.2  # of a cluster's rows, for it to inherit a number


def continued_fit(
    request: Request, earlier: Earlier, places: Places, X: Floats
) -> tuple[Request, Fit]:
    """The fit that stays nearest to the earlier clusters, and a request for its method afresh.

    A fresh fit could end in another optimum, and move rows that have not changed.
    """
    start = _start(request, earlier, places, X)
    start, known, asked = renumber(start), start != NOISE, request.n_clusters
    if not known.any() or not (asked is None or start.max() + 1 in np.atleast_1d(asked)):
        return request, request.fit(X, asked)
    least, tried = request.parameters.get("min_cluster_size", 1), []
    for trial, fit in _fits(request, X, start):
        sizes = np.bincount(fit.labels[fit.labels != NOISE], minlength=start.max() + 1)
        kept = np.mean(numbered_like(start, fit.labels)[known] == start[known])
        tried.append((kept if sizes.min() >= least else -1, trial, fit))
        if tried[-1][0] >= _CLOSE:
            break
    return max(tried, key=lambda each: each[0])[1:]


def _fits(request: Request, X: Floats, start: Ints) -> Iterator[tuple[Request, Fit]]:
    """AutoCluster takes no start, so two simple descriptions of the clusters are tried first."""
    known = np.flatnonzero(start != NOISE)
    members = indicators(start[known])
    centres = dense(members @ X[known]) / np.bincount(start[known])[:, None]
    if request.is_auto:
        trial = replace(request, method="K-means", parameters={})
        yield trial, _fit_from(trial, X, centres)
        if X.shape[1] <= _MOST_GAUSSIAN_COLUMNS:
            rows = known[stratified_sample(start[known], _GAUSSIAN_ROWS)]
            rule = fit_gaussians(X[rows], dense(indicators(start[rows]).T))
            solution = Solution(GaussianMixture(len(centres)), rule.labels(X), rule)
            estimator = Renumbered(solution.estimator).adopt(solution)
            note = "Each cluster is a Gaussian, fitted to where its earlier members are now."
            fit = Fit("Gaussians", solution.labels, rule, estimator, {}, len(X), (note,))
            yield replace(trial, method="Gaussian-mixture"), fit
    yield request, _fit_from(request, X, centres)


def _fit_from(request: Request, X: Floats, centres: Floats) -> Fit:
    estimator = find_method(request.method).estimator
    if not isinstance(estimator, KMeans | MiniBatchKMeans | GaussianMixture | CentralClusterer):
        return request.fit(X, len(centres))
    name = "means_init" if isinstance(estimator, GaussianMixture) else "init"
    start = {name: centres, "n_init": 1}
    fit = replace(request, parameters={**request.parameters, **start}).fit(X, len(centres))
    used = {key: value for key, value in fit.parameters.items() if key not in start}
    note = "The fit started from the centres of the earlier clusters."
    return replace(fit, parameters=used, notes=(*fit.notes, note))


def _start(request: Request, earlier: Earlier, places: Places, X: Floats) -> Ints:
    """The earlier clusters, less those that have emptied, and any groups that none of them fits."""
    start = places.before.copy()
    if places.unlike.mean() >= _LEAST_UNLIKE:
        fresh = request.fit(X, request.n_clusters).labels
        for cluster in np.setdiff1d(fresh, NOISE):
            inside = fresh == cluster
            # A cluster that has moved as a whole is still the same cluster.
            taken = pd.Series(inside).groupby(places.before).mean().drop(NOISE, errors="ignore")
            if places.unlike[inside].mean() > 0.5 and not (taken > 0.5).any():
                start[inside] = max(*earlier.shares, start.max()) + 1
    for cluster, share in earlier.shares.items():
        if np.mean(start == cluster) < _GONE * share:
            start[start == cluster] = NOISE
    return start


def numbers_like(earlier: Earlier, places: Places, labels: Ints, by_size: Ints) -> Ints:
    """Each cluster's earlier number. New clusters get numbers that were never in use, by size."""
    n_before = max(max(earlier.shares, default=NOISE) + 1, len(earlier.model.names), 1)
    both = (places.before != NOISE) & (labels != NOISE)
    new, old = labels[both], places.before[both]
    numbers = best_partners(new, old, np.ones(len(new)), (len(by_size), n_before))
    overlaps = np.bincount(new[numbers[new] == old], minlength=len(by_size))
    sizes = np.bincount(labels[labels != NOISE], minlength=len(by_size))
    fresh = np.flatnonzero(overlaps < np.maximum(_LEAST_OVERLAP * sizes, 1))
    numbers[fresh[np.argsort(by_size[fresh])]] = n_before + np.arange(len(fresh))
    return numbers


def changes(earlier: Earlier, places: Places, labels: Ints) -> dict[str, Any]:
    """Who moved: the rows that both tables hold, or failing those, all rows by the two models."""
    by_id = bool(places.shared.any())
    compared = places.shared if by_id else np.ones(len(labels), bool)
    pairs = pd.DataFrame({"before": places.before[compared], "now": labels[compared]})
    moves = pairs.value_counts().sort_index().rename("rows").reset_index()
    now = set(np.setdiff1d(labels, NOISE).tolist())
    new, gone = sorted(now - earlier.shares.keys()), sorted(earlier.shares.keys() - now)
    kept, rows = (pairs["before"] == pairs["now"]).mean(), counted(len(pairs), "row")
    sentences = [
        f"Of the {rows} that both tables hold, {percent(kept)} keep their cluster."
        if by_id
        else f"No ids link the tables. {percent(kept)} of the {rows} are in the cluster that the "
        "earlier model gives them.",
        *(
            f"Cluster {which[0]} is {state}." if len(which) == 1
            else f"Clusters {listed(which, 20)} are {state}."
            for which, state in ((new, "new"), (gone, "gone"))
            if which
        ),
    ]  # fmt: skip
    return {
        "by_id": by_id,
        "n_rows": len(pairs),
        "kept": kept,
        "new": new,
        "gone": gone,
        "moves": moves,
        "sentence": " ".join(sentences) + " No cluster is new or gone." * (not new and not gone),
    }
