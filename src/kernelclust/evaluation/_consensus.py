"""One partition from many, by cutting their co-association or their bipartite graph."""

import warnings
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import sparse
from sklearn.cluster import AgglomerativeClustering
from sklearn.preprocessing import normalize

from kernelclust._numerics.graphs import spectral_embedding
from kernelclust._utils.arrays import Floats, Ints
from kernelclust._utils.checks import check_choice, check_number, distinct_rows
from kernelclust._utils.labels import NOISE, renumber
from kernelclust._utils.sampling import Seed, generator
from kernelclust._warnings import CollapseWarning
from kernelclust.cmeans._kmeans import kmeans_labels
from kernelclust.evaluation._ensemble import UNSEEN, Ensemble, Tally, narrowed
from kernelclust.metrics._labels import cluster_codes, label_array

_MOST_MATRIX_ROWS = 20_000


@dataclass(frozen=True)
class Consensus:
    """The result of `consensus`.

    Attributes
    ----------
    labels : ndarray of shape (n_rows,)
        Noise (-1) for a row that most partitions call noise, or that none of them saw.
    confidence : ndarray of shape (n_rows,)
        The row's mean co-association with its own cluster, as a share of that with all
        clusters: 1 if it is never put with a row of another. Being called noise lowers it.
    """

    labels: Ints
    confidence: Floats
    ensemble: Ensemble = field(repr=False)
    tally: Tally = field(repr=False)

    def matrix(self, rows: ArrayLike | None = None) -> Floats:
        """The consensus matrix: times clustered together over times sampled together.

        Parameters
        ----------
        rows : array-like of int, optional
            The rows to show, in this order; at most 20,000. By default, all.

        Returns
        -------
        ndarray of shape (len(rows), len(rows))
            Symmetric, with 1 on the diagonal and 0 for rows never sampled together.
        """
        chosen = np.arange(len(self.labels))[slice(None) if rows is None else np.asarray(rows)]
        if len(chosen) > _MOST_MATRIX_ROWS:
            raise ValueError(
                f"A consensus matrix has at most {_MOST_MATRIX_ROWS:,} rows, not "
                f"{len(chosen):,}: pass a sample as rows."
            )
        return self.ensemble.subset(chosen).coassociation()


def consensus(
    partitions: Iterable[ArrayLike],
    n_clusters: int | None = None,
    *,
    method: str = "bipartite",
    random_state: Seed = 0,
) -> Consensus:
    """Combine partitions of the same rows into one, in time and memory linear in the rows.

    Parameters
    ----------
    partitions : iterable of array-like of shape (n_rows,), or a data frame with one per column
        Labels may be of any type and number. Noise is -1; None or NaN marks a row that the
        partition did not sample.
    n_clusters : int, optional
        By default, the median number of clusters in the partitions.
    method : {"bipartite", "coassociation"}, default="bipartite"
        The normalised cut of the graph that joins rows to their clusters, or linkage on the
        consensus matrix. Past 10,000 and 2,000 rows the cut is found on a sample.
        Each row then joins the cluster that it is most often with.
    random_state : int, Generator or None, default=0

    Returns
    -------
    Consensus
    """
    check_number("n_clusters", n_clusters, at_least=1, whole=True, also=[None])
    check_choice("method", method, CUTS)
    if isinstance(partitions, pd.DataFrame):
        partitions = [column for _, column in partitions.items()]
    codes = [_codes(labels) for labels in partitions]
    lengths = sorted({len(labels) for labels in codes})
    if len(lengths) != 1:
        raise ValueError(
            f"Give partitions of the same rows; got {len(codes)} of lengths {lengths}."
        )
    return combine(Ensemble.of(codes), n_clusters, method, generator(random_state))


def combine(
    ensemble: Ensemble, n_clusters: int | None, method: str, rng: np.random.Generator
) -> Consensus:
    k = n_clusters or max(1, int(np.median(ensemble.cluster_counts)))
    propose, sample_size = CUTS[method]
    sample = ensemble.sample(max(sample_size, 2 * k), rng)
    n_rows = sample.codes.shape[1]
    if not n_rows:
        raise ValueError("The partitions call every row noise, so there is nothing to combine.")
    n_kinds = len(distinct_rows(sample.incidence(), k))
    if n_kinds < k and n_clusters is not None:
        raise ValueError(f"n_clusters={k}, but the partitions tell only {n_kinds} group(s) apart.")

    cuts = propose(sample, n_kinds, rng) if n_kinds > 1 else [np.zeros(n_rows, dtype=np.intp)]
    tallies = [Tally.of(sample, renumber(groups)) for groups in cuts]
    tally = min(tallies, key=lambda each: (-each.n_groups, each.normalised_cut()))
    kept = np.setdiff1d(tally.assign(sample.codes)[0], NOISE)
    if len(kept) < (n_clusters or 0):
        message = f"The partitions support only {len(kept)} of the {k} clusters asked for."
        warnings.warn(message, CollapseWarning, stacklevel=3)
    tally = tally.keeping(kept)
    return Consensus(*tally.assign(ensemble.codes), ensemble, tally)


def _codes(labels: ArrayLike) -> Ints:
    values = label_array(labels, "Each partition")
    seen = ~pd.isna(values)
    codes = np.full(len(values), UNSEEN)
    if seen.any():
        codes[seen] = cluster_codes(values[seen])
    return narrowed(codes)


def _linkage_cuts(ensemble: Ensemble, k: int, rng: np.random.Generator) -> list[Ints]:
    """Average linkage may split a dominant cluster, and single linkage chain through others."""
    distances = 1 - ensemble.coassociation()
    return [
        AgglomerativeClustering(k, metric="precomputed", linkage=linkage).fit_predict(distances)
        for linkage in ("average", "single")
    ]


def _spectral_cuts(ensemble: Ensemble, k: int, rng: np.random.Generator) -> list[Ints]:
    """The eigenvectors come from the small graph among the base clusters (Li et al., 2012).

    K-means on rows of unit length is the steadier, but overlooks a cluster of very few rows.
    """
    incidence = ensemble.incidence()
    incidence = incidence[:, incidence.sum(axis=0) > 0]
    steps = normalize(incidence, norm="l1")
    vectors = spectral_embedding(sparse.csr_array(incidence.T @ steps), k)
    embedding = steps @ (vectors / np.sqrt(incidence.sum(axis=0))[:, None])
    return [
        kmeans_labels(rows, k, 3, rng, improve=True) for rows in (normalize(embedding), embedding)
    ]


# Each method's proposals, of which the least normalised cut wins, and the rows that they see.
CUTS: dict[str, tuple[Callable[[Ensemble, int, np.random.Generator], list[Ints]], int]] = {
    "bipartite": (_spectral_cuts, 10_000),
    "coassociation": (_linkage_cuts, 2000),
}
