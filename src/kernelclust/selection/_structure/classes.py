"""Latent classes: columns that go together more tightly than normal traits would make them."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.stats import rankdata

from kernelclust._numerics.principal_axes import principal_components
from kernelclust._utils.arrays import Bools, Floats, Ints
from kernelclust._utils.labels import indicators, renumber
from kernelclust._utils.sampling import generator
from kernelclust.cmeans._kmeans import kmeans_labels
from kernelclust.selection._structure.simulation import Simulation

_COUNTS = (2, 3, 4, 6)
_STARTS = 3
_TRAITS = 8
_ROUNDS = 5
# Real traits are not quite normal, so one or two per cent of the scatter are no evidence.
_LEAST_SPREAD = 0.01


def classes(rows: Floats, variables: list[list[int]]) -> Simulation:
    """The null keeps each variable's values, its missing values and its correlations."""
    scores = _rank_scores(rows, variables)
    copula = _Copula.of(scores, np.isnan(rows), variables)
    start = copula.matched(np.zeros_like(copula.target), 3 * _ROUNDS, generator(0))[0]
    return Simulation(
        _tightness(scores, generator(0)),
        lambda rng: _tightness(copula.matched(start, _ROUNDS, rng)[1], rng),
        _LEAST_SPREAD,
    )


@dataclass(frozen=True)
class _Copula:
    """Tables in which each variable takes its own values in the order of a normal trait."""

    target: Floats  # the correlations of the variables
    missing: Floats  # (n_variables, n_rows): infinite where a value is missing, else 0
    margins: Floats  # each variable's values, sorted, with the missing ones last
    features: Floats  # (n_columns, n_rows): each column in the order of its variable's margin
    owners: Ints  # the variable of each column

    @classmethod
    def of(cls, scores: Floats, is_missing: Bools, variables: list[list[int]]) -> Self:
        # A category becomes one number: its level's mean on the first principal axis.
        loadings = principal_components(scores)[:, 0] @ scores
        loadings[loadings == 0] = 1
        values = np.array([scores[:, each] @ loadings[each] for each in variables])
        missing = np.where([is_missing[:, each].any(axis=1) for each in variables], np.inf, 0)
        order = np.argsort(values + missing, axis=1, kind="stable")
        owners = np.empty(scores.shape[1], np.intp)
        for number, each in enumerate(variables):
            owners[each] = number
        margins = np.take_along_axis(values, order, 1)
        features = np.take_along_axis(scores.T, order[owners], 1)
        return cls(np.corrcoef(values), missing, margins, features, owners)

    def matched(
        self, common: Floats, n_rounds: int, rng: np.random.Generator
    ) -> tuple[Floats, Floats]:
        """Move the traits' covariance until one draw has the target's correlations; give both.

        Matching each draw leaves only the shape to chance, which makes the test far sharper.
        """
        shared, own = rng.standard_normal((2, *self.margins.shape))
        values = np.empty_like(self.margins)
        for _ in range(n_rounds):
            variances, axes = (each[..., -_TRAITS:] for each in np.linalg.eigh(common))
            loadings = axes * np.sqrt(np.maximum(variances, 0))
            loadings /= np.maximum(np.linalg.norm(loadings, axis=1, keepdims=True), 1) + 1e-6
            rest = np.sqrt(1 - (loadings**2).sum(axis=1, keepdims=True))
            order = np.argsort(loadings @ (axes.T @ shared) + rest * own + self.missing, axis=1)
            np.put_along_axis(values, order, self.margins, 1)
            common = loadings @ loadings.T + self.target - np.corrcoef(values)
        table = np.empty_like(self.features)
        np.put_along_axis(table, order[self.owners], self.features, 1)
        return common, table.T


def _rank_scores(rows: Floats, variables: list[list[int]]) -> Floats:
    """Standardised ranks, with 0 for a missing value."""
    ranks = rankdata(rows, axis=0, nan_policy="omit")
    scores = (ranks - np.nanmean(ranks, axis=0)) / np.nanstd(ranks, axis=0)
    for each in variables:
        if len(each) > 1:  # as in correspondence analysis, so that a category has no long axis
            scores[:, each] *= np.sqrt((scores[:, each] < 0).mean(axis=0))
    return np.asarray(np.nan_to_num(scores))


def _tightness(scores: Floats, rng: np.random.Generator) -> Floats:
    """For each k, the share of scatter that k-means explains on k - 1 principal axes."""
    axes, shares = principal_components(scores), []
    for k in _COUNTS:
        rows = np.ascontiguousarray(axes[:, : k - 1])
        labels = renumber(kmeans_labels(rows, k, _STARTS, rng, improve=False))
        between = ((indicators(labels) @ rows) ** 2).sum(axis=1) @ (1 / np.bincount(labels))
        shares.append(between / (rows**2).sum())
    return np.array(shares)
