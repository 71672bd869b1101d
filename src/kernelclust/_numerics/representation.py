"""Representations: the ways to measure rows among which a clustering can choose."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import linalg, sparse
from scipy.special import ndtri

from kernelclust._numerics.neighbour_embedding import rank_graph_of, smoothed_rows
from kernelclust._numerics.principal_axes import principal_axes, projected
from kernelclust._numerics.skew import log_offsets, logged
from kernelclust._numerics.ties import untied
from kernelclust._utils.arrays import Bools, Floats, Matrix, dense

WIDE = 64  # columns; more are taken to share a scale, and are reduced to principal components
AS_GIVEN = "as given"
_RANK = 100
_MOST_CODES = 5
_LEAST_VARIANCE = 1e-3  # of the largest; whitening would blow a lesser one up from rounding noise
_MOST_TESTED_COLUMNS = 1000
_MOST_INFORMATIVE = 0.7  # the share of columns; with more, too little is gained by leaving any out
_UNIFORM_SPLIT = 0.75  # the share of the variance that the best cut of a uniform column explains


@dataclass(frozen=True, eq=False)
class Representation:
    """A fitted map of rows: bound wild values, take logs, centre, turn, and perhaps normalise."""

    name: str
    centre: Floats
    axes: Floats  # (columns, dimensions)
    unit_length: bool = False
    bounds: Floats | None = None  # (2, columns)
    logs: Floats | None = None  # (2, columns): the least value and the offset of `logged`

    def __call__(self, X: Matrix) -> Floats:
        return self.project(self.columns(X))

    def columns(self, X: Matrix) -> Matrix:
        if self.bounds is not None:
            X = dense(X).clip(*self.bounds)
        if self.logs is not None:
            X = logged(dense(X) - self.logs[0], self.logs[1], 0.0)
        return X

    def project(self, columns: Matrix) -> Floats:
        rows = projected(columns, self.centre, self.axes)
        return unit_rows(rows) if self.unit_length else rows


def unit_rows(rows: Floats) -> Floats:
    lengths = np.linalg.norm(rows, axis=1, keepdims=True)
    return np.asarray(rows / np.where(lengths > 0, lengths, 1))


class Representations:
    """Fits each representation to one sample. One that would add nothing to it is None."""

    def __init__(self, X: Matrix, bounds: Floats | None = None) -> None:
        self.is_wide = X.shape[1] > WIDE
        self._X = X if self.is_wide else dense(X).astype(np.float64)
        self._bounds = bounds
        if bounds is not None:
            self._X = dense(self._X).clip(*bounds)
        self._rank = min(_RANK, max(2, X.shape[0] // 2))
        self._untied: dict[bool, Floats] = {}

    def fit(self, name: str) -> Representation | None:
        found: Representation | None = REPRESENTATIONS[name](self)
        return found and self._finished(name, found)

    def plain(self) -> Representation:
        return self._finished(AS_GIVEN, self.as_given)

    def _finished(self, name: str, found: Representation) -> Representation:
        size = abs(found(self._X)).max() or 1.0  # so that no method meets extreme units
        return replace(found, name=name, axes=found.axes / size, bounds=self._bounds)

    def rows(self, representation: Representation) -> Floats:
        return representation(self._X)

    def codes(self) -> Floats | None:
        """For each step of a column with very few values, whether a row is above it."""
        if self.is_wide or self._is_number.sum() <= 2:
            return None
        levels = [np.unique(column) for column in self._X.T]
        steps = [
            column > level
            for column, own in zip(self._X.T, levels, strict=True)
            if len(own) <= _MOST_CODES
            for level in own[:-1]
        ]
        return np.array(steps, np.float64).T if steps else None

    def untied_rows(self, representation: Representation) -> Floats:
        """The sample in this representation, without the dips that tied values make."""
        if self.is_wide:  # the steps of single columns make no dips among so many
            return representation.project(self._X)
        key = representation.logs is None
        if key not in self._untied:
            self._untied[key] = untied(representation.columns(self._X))
        return representation.project(self._untied[key])

    @cached_property
    def as_given(self) -> Representation:
        return self._of_columns(np.ones(self._X.shape[1], bool))

    def _of_columns(self, kept: Bools) -> Representation:
        centre = np.asarray(self._X.mean(axis=0, dtype=np.float64)).ravel()
        if kept.sum() > WIDE:
            axes = np.zeros((len(kept), min(self._rank, kept.sum())))
            found = principal_axes(self._X if kept.all() else self._X[:, kept], self._rank)[2]
            axes[kept, : found.shape[1]] = found
        else:
            axes = (np.arange(len(kept))[:, None] == np.flatnonzero(kept)).astype(np.float64)
        return Representation("", centre, axes)

    @cached_property
    def _is_number(self) -> Bools:
        """Whether each column has more than the two values of an indicator."""
        return np.asarray(
            ((self._X.min(axis=0) < self._X) & (self._X.max(axis=0) > self._X)).any(axis=0)
        )

    def _rescaled(self, spread: Callable[..., Floats]) -> Representation | None:
        """Logs of skewed columns, and one spread for all. Two-valued columns keep their weight."""
        if self.is_wide or not self._is_number.any():
            return None
        X, is_number = self._X, self._is_number
        least = X.min(axis=0)
        offsets = np.where(is_number, log_offsets(X - least), np.nan)
        logs = None if np.isnan(offsets).all() else np.array([least, offsets])
        columns = replace(self.as_given, logs=logs).columns(X)
        numbers = columns[:, is_number] / spread(columns[:, is_number], axis=0)
        gain = np.sqrt(X[:, is_number].var(axis=0).sum() / numbers.var(axis=0).sum())
        scales = np.ones(X.shape[1])
        scales[is_number] = gain / spread(columns[:, is_number], axis=0)
        if logs is None and abs(np.log(scales)).max() < 0.1:
            return None
        return Representation("", columns.mean(axis=0), np.diag(scales), logs=logs)

    @cached_property
    def standardised(self) -> Representation | None:
        return self._rescaled(np.std)

    def ranges(self) -> Representation | None:
        """Scaling by the range favours columns with short tails, as those with groups have."""
        return self._rescaled(np.ptp) if self._X.shape[1] > 2 else None

    def informative_columns(self) -> Representation | None:
        """The columns that go with another beyond chance, or split better than a uniform one."""
        n_rows, n_columns = self._X.shape
        if not 2 < n_columns <= _MOST_TESTED_COLUMNS or sparse.issparse(self._X):
            return None
        rows = self._X if self.is_wide else self.untied_rows(self.as_given)
        rows = rows - rows.mean(axis=0)
        rows /= np.where(spreads := rows.std(axis=0), spreads, 1)
        links = abs(rows.T @ rows / n_rows)
        np.fill_diagonal(links, 0)
        kept = links.max(axis=0) > -ndtri(0.01 / n_columns**2) / np.sqrt(n_rows)
        sums, counts = np.sort(rows[:, ~kept], axis=0).cumsum(axis=0)[:-1], np.arange(1, n_rows)
        explained = (sums**2 / (counts * (n_rows - counts))[:, None]).max(axis=0, initial=0)
        kept[~kept] = explained > _UNIFORM_SPLIT + 0.5 / np.sqrt(n_rows)
        is_worthwhile = 0 < kept.sum() <= _MOST_INFORMATIVE * np.count_nonzero(spreads)
        return self._of_columns(kept) if is_worthwhile else None

    def directions(self) -> Representation | None:
        return replace(self.as_given, unit_length=True) if self._X.shape[1] > 2 else None

    @cached_property
    def _components(self) -> tuple[Representation, Floats]:
        """The principal components with unit variance, and their variances before that.

        Whitening would blow up the steps between categories, so numbers are taken alone.
        """
        base = self.standardised or self.as_given
        if not self.is_wide and self._is_number.sum() > 2:
            base = replace(base, axes=base.axes[:, self._is_number])
        _, variances, axes = principal_axes(base(self._X), base.axes.shape[1])
        variances = np.maximum(variances, _LEAST_VARIANCE * variances[0] or 1.0)
        return replace(base, axes=base.axes @ axes / np.sqrt(variances)), variances

    @cached_property
    def whitened(self) -> Representation | None:
        """Half whitening: a component of variance v gets the variance sqrt(v).

        Of wide rows, the last variance counts as noise and is subtracted, and only the direction
        of a row is kept.
        """
        if self._X.shape[1] <= 2:
            return None
        white, variances = self._components
        noise = 0.999 * variances[-1] * self.is_wide
        return replace(
            white, axes=white.axes * (variances - noise) ** 0.25, unit_length=self.is_wide
        )

    def locality_preserving(self) -> Representation | None:
        """The axes along which neighbours agree (He and Niyogi, 2003).

        One whose values have correlation r with their neighbours' mean gets the variance
        r / (1 - r), a ratio of signal to noise.
        """
        if self.whitened is None:
            return None
        white, rows = self._components[0], self.untied_rows(self.whitened)
        graph = rank_graph_of(rows)
        rows = self.untied_rows(white)
        shared = rows.T @ smoothed_rows(graph, rows, 1) / len(rows)
        total = rows.T @ rows / len(rows) + 1e-6 * np.eye(len(shared))
        agreement, axes = linalg.eigh((shared + shared.T) / 2, total)
        agreement = agreement.clip(1e-6, 0.99)
        axes = white.axes @ axes * np.sqrt(agreement / (1 - agreement))
        return replace(white, axes=axes, unit_length=self.is_wide)


REPRESENTATIONS: dict[str, Callable[[Representations], Representation | None]] = {
    AS_GIVEN: lambda fits: fits.as_given,
    "standardised": lambda fits: fits.standardised,
    "ranges": Representations.ranges,
    "informative columns": Representations.informative_columns,
    "directions": Representations.directions,
    "whitened": lambda fits: fits.whitened,
    "locality preserving": Representations.locality_preserving,
}
