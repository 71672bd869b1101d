"""Many partitions of the same rows, and how often they put rows together."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse

from kernelclust._numerics.predictors import Predictor
from kernelclust._utils.arrays import Bools, Floats, Ints, Matrix, dense
from kernelclust._utils.labels import NOISE, indicators
from kernelclust._utils.sampling import sample_indices
from kernelclust._utils.threads import parallel_map, row_slices

UNSEEN = -2
_BLOCK_VALUES = 2**18
_PREDICTED_ROWS = 2**17


def narrowed(codes: Ints) -> Ints:
    """The codes in the narrowest signed type: usually one byte for each row of a partition."""
    return codes.astype(np.min_scalar_type(UNSEEN - int(codes.max(initial=0))))


@dataclass(frozen=True)
class Ensemble:
    """`codes[partition, row]` is the row's cluster, NOISE, or UNSEEN if it was not sampled."""

    codes: Ints
    cluster_counts: Ints

    @classmethod
    def of(cls, partitions: list[Ints]) -> Self:
        codes = np.array(partitions)
        return cls(codes, codes.max(axis=1, initial=NOISE).astype(np.intp) + 1)

    def subset(self, rows: Ints | slice) -> Self:
        return type(self)(np.ascontiguousarray(self.codes[:, rows]), self.cluster_counts)

    def is_clustered(self) -> Bools:
        """Whether each row is in a cluster in at least half of the partitions that saw it."""
        clustered, noise = np.zeros((2, self.codes.shape[1]), dtype=np.int32)
        for codes in self.codes:
            clustered += codes > NOISE
            noise += codes == NOISE
        return np.asarray(clustered >= np.maximum(noise, 1))

    def sample(self, size: int, rng: np.random.Generator) -> Self:
        """`size` clustered rows, and up to as many more so that no base cluster is left out."""
        rows = np.flatnonzero(self.is_clustered())
        chosen = rows[sample_indices(len(rows), size, rng)]
        for codes, count in zip(self.codes, self.cluster_counts, strict=True):
            missed = np.ones(count - UNSEEN, dtype=bool)
            missed[codes[chosen]] = missed[[NOISE, UNSEEN]] = False
            if len(chosen) < len(rows) and missed.any():
                spare = rows[missed[codes[rows]]]
                firsts = spare[np.unique(codes[spare], return_index=True)[1]]
                chosen = np.union1d(chosen, firsts[: 2 * size - len(chosen)])
        return self.subset(chosen)

    def incidence(self) -> Matrix:
        """The sparse 0/1 matrix of the rows against the clusters of all partitions."""
        codes, counts = np.ascontiguousarray(self.codes.T), self.cluster_counts
        inside = (codes > NOISE) & (codes < counts)
        columns = (codes + (np.cumsum(counts) - counts))[inside]
        starts = np.r_[0, np.cumsum(inside.sum(axis=1))]
        return sparse.csr_array(
            (np.ones(len(columns)), columns, starts), shape=(len(codes), counts.sum())
        )

    def coassociation(self) -> Floats:
        """Times clustered together over times sampled together, or 0 if never sampled together."""
        n_partitions, n_rows = self.codes.shape
        seen = (self.codes != UNSEEN).astype(np.float32)
        unmatched = np.where(self.codes > NOISE, self.codes, UNSEEN - 1)  # noise joins nothing
        matrix = np.empty((n_rows, n_rows))

        def fill(block: slice) -> None:
            together = np.zeros(matrix[block].shape, np.min_scalar_type(n_partitions))
            for left, right in zip(self.codes[:, block], unmatched, strict=True):
                together += (left[:, None] == right).view(np.uint8)
            sampled = np.maximum(seen[:, block].T @ seen, 1)
            np.divide(together, sampled, out=matrix[block], dtype=np.float64)

        parallel_map(fill, row_slices(n_rows, 64))
        np.fill_diagonal(matrix, 1)
        return matrix


@dataclass(frozen=True)
class Tally:
    """How many rows of each group lie in each base cluster, and in each partition's sample.

    That is enough to give any row's mean co-association with each group.
    """

    cluster_counts: Ints
    in_cluster: Floats
    in_partition: Floats

    @classmethod
    def of(cls, ensemble: Ensemble, groups: Ints) -> Self:
        members = indicators(groups).T
        in_cluster = dense(ensemble.incidence().T @ members)
        return cls(ensemble.cluster_counts, in_cluster, (ensemble.codes != UNSEEN) @ members)

    @property
    def n_groups(self) -> int:
        return int(self.in_cluster.shape[1])

    def keeping(self, groups: Ints) -> Self:
        return type(self)(
            self.cluster_counts, self.in_cluster[:, groups], self.in_partition[:, groups]
        )

    def normalised_cut(self) -> float:
        """Summed over groups, the chance of leaving in a step from row to base cluster to row."""
        shares = self.in_cluster / np.maximum(self.in_cluster.sum(axis=1, keepdims=True), 1)
        staying = (self.in_cluster * shares).sum(axis=0) / self.in_cluster.sum(axis=0)
        return float((1 - staying).sum())

    def assign(self, codes: Ints) -> tuple[Ints, Floats]:
        """The group that each row is most often with, and that group's share of all the means."""
        labels, confidence = np.empty(codes.shape[1], dtype=np.intp), np.empty(codes.shape[1])

        def fill(rows: slice) -> None:
            block = Ensemble(codes[:, rows], self.cluster_counts)
            incidence, seen = block.incidence(), (block.codes != UNSEEN).astype(np.float64)
            means = incidence @ self.in_cluster / np.maximum(seen.T @ self.in_partition, 1)
            best = means.max(axis=1)
            placed = block.is_clustered() & (best > 0)
            labels[rows] = np.where(placed, means.argmax(axis=1), NOISE)
            # A partition that calls the row noise counts against it.
            gained, possible = (
                best * np.diff(incidence.indptr),
                means.sum(axis=1) * seen.sum(axis=0),
            )
            confidence[rows] = np.divide(gained, possible, out=np.zeros(len(best)), where=placed)

        size = max(1, _BLOCK_VALUES // max(self.in_partition.shape))
        parallel_map(fill, row_slices(codes.shape[1], size))
        return labels, confidence


@dataclass(frozen=True)
class EnsembleVote:
    """Every member labels a row, which then joins the group that it is most often with."""

    members: tuple[Predictor, ...]
    tally: Tally

    @property
    def holds_rows(self) -> bool:
        return any(member.holds_rows for member in self.members)

    def labels(self, X: Matrix) -> Ints:
        blocks = row_slices(X.shape[0], _PREDICTED_ROWS)
        return np.concatenate([self._block_labels(X[rows]) for rows in blocks])

    def memberships(self, X: Matrix) -> None:
        return None

    def _block_labels(self, X: Matrix) -> Ints:
        codes = parallel_map(lambda member: narrowed(member.labels(X)), self.members)
        return self.tally.assign(np.array(codes))[0]
