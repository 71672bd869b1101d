"""Coresets: small weighted samples that stand in for large data."""

from dataclasses import dataclass
from functools import partial
from typing import cast

import numpy as np

from kernelclust._numerics.distances import squared_norms
from kernelclust._numerics.embeddings import InputSpace
from kernelclust._numerics.objects import are_objects
from kernelclust._numerics.products import centre_distances
from kernelclust._numerics.row_sources import embed, gathered
from kernelclust._numerics.rows import Block, Rows
from kernelclust._utils.arrays import Floats, Ints, Matrix, dense
from kernelclust._utils.checks import check_values, unique_rows
from kernelclust._utils.sampling import Seed, draw_seed, generator, sample_indices, weighted_sample

_SEEDS = 16


@dataclass(frozen=True)
class Sample:
    X: Matrix
    weights: Floats
    indices: Ints  # of its rows in the data

    def __len__(self) -> int:
        return len(self.indices)

    def pilot(self, size: int) -> Ints:
        """The places of up to `size` of its rows, spread as the data are."""
        return weighted_sample(self.weights, size, generator(0))


def draw_sample(X: Matrix, weights: Floats | None, size: int) -> Sample:
    """A copy of about `size` rows, or of all of them if there are no more than that."""
    indices, weights = coreset(X, weights, size)
    return Sample(gathered(X[indices]), weights, indices)


def coreset(X: Matrix, weights: Floats | None, size: int, seed: Seed = 0) -> tuple[Ints, Floats]:
    """Row numbers, with weights under which sums over them estimate sums over all rows.

    Half of a row's chance comes from its weight and half from its distance to a few others, so
    that a small far cluster, which a uniform sample would miss, is in it. The draw is the same
    for any block size or chunking.
    """
    n_rows = X.shape[0]
    if n_rows <= size:
        return np.arange(n_rows), np.ones(n_rows) if weights is None else weights
    if are_objects(X):  # which are drawn by their weights alone
        X = np.zeros(X.shape)
    rng = generator(seed)
    probed = sample_indices(n_rows, max(512, n_rows // 1000), rng)
    probe = gathered(X[probed])
    check_values(probe)
    embedding = InputSpace.around(probe, allow_float32=True)
    seeds = dense(embedding(probe[sample_indices(len(probed), _SEEDS, rng)])[0])[None]
    loss = partial(_loss, seeds, squared_norms(seeds[0]).astype(np.float64)[None])
    block = Rows(probe, embedding).block()
    typical = max(float(loss(block).mean()), 1e-6 * float(np.median(block.norms)), 1e-300)
    rate = size / 2 / n_rows if weights is None else _rate(weights, size / 2)
    draw = partial(_draw_from_block, loss, rate, typical, draw_seed(rng))
    indices, drawn_weights = zip(*embed(X, embedding, weights, 0).reduce(draw, _SEEDS), strict=True)
    return np.concatenate(indices), np.concatenate(drawn_weights)


def _rate(weights: Floats, count: float) -> float:
    """The chance per unit of weight that draws about `count` rows, though no chance passes 1."""
    count = min(count, 0.9 * np.count_nonzero(weights))
    rate = count / weights.sum()
    while (expected := np.minimum(rate * weights, 1).sum()) < 0.9 * count:
        rate *= 1.2 * count / expected
    return float(rate)


def _loss(seeds: Floats, norms: Floats, block: Block) -> Floats:
    return np.asarray(np.maximum(centre_distances(block, seeds, norms)[0].min(axis=0), 0))


def _draw_from_block(
    loss: partial[Floats], rate: float, typical: float, seed: int, block: Block
) -> list[tuple[Ints, Floats]]:
    with np.errstate(over="ignore"):
        chance = np.minimum(rate * block.weights * (1 + loss(block) / typical), 1)
    stream = generator(seed)
    cast(np.random.PCG64, stream.bit_generator).advance(block.start)
    drawn = np.flatnonzero(stream.random(len(chance)) < chance)
    return [(block.start + drawn, block.weights[drawn] / chance[drawn])]


def merge_duplicates(X: Matrix, weights: Floats | None) -> tuple[Ints, Floats]:
    """The numbers of the distinct rows of positive weight, and the total weight of each."""
    if weights is None:
        first, place = unique_rows(X)
        return first, np.bincount(place).astype(np.float64)
    kept = np.flatnonzero(weights)
    first, place = unique_rows(X[kept])
    return kept[first], np.bincount(place, weights[kept])
