"""Small weighted samples that stand in for large data."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from kernelclust.core.arrays import Floats, Ints, Matrix, dense, sample_indices
from kernelclust.core.blocks.embeddings import InputSpace
from kernelclust.core.blocks.rows import Block, Rows
from kernelclust.core.blocks.sources import embed, gathered
from kernelclust.core.central.centres import centre_distances
from kernelclust.core.checks import check_values
from kernelclust.core.distances import squared_norms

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
        if len(self) <= size:
            return np.arange(len(self))
        arrival = np.random.default_rng(0).exponential(size=len(self)) / self.weights
        return np.sort(np.argpartition(arrival, size)[:size])


def draw_sample(X: Matrix, weights: Floats | None, size: int) -> Sample:
    """A copy of about `size` rows, or of all of them if there are no more than that."""
    if X.shape[0] > size:
        indices, weights = choose_rows(X, weights, size)
        return Sample(gathered(X[indices]), weights, indices)
    weights = np.ones(X.shape[0]) if weights is None else weights
    return Sample(gathered(X).copy(), weights, np.arange(X.shape[0]))


def choose_rows(X: Matrix, weights: Floats | None, size: int, seed: int = 0) -> tuple[Ints, Floats]:
    """Row numbers, with weights under which sums over them estimate sums over all rows.

    Half of a row's chance comes from its weight and half from its distance to a few others, so
    that a small far cluster, which a uniform sample would miss, is in it. The draw is the same
    for any block size or chunking.
    """
    n_rows = X.shape[0]
    rng = np.random.default_rng(seed)
    probed = sample_indices(n_rows, max(512, n_rows // 1000), rng)
    probe = gathered(X[probed])
    check_values(probe)
    embedding = InputSpace.around(probe, allow_float32=True)
    seeds = dense(embedding(probe[sample_indices(len(probed), _SEEDS, rng)])[0])[None]
    loss = partial(_loss, seeds, squared_norms(seeds[0]).astype(np.float64)[None])
    block = Rows(probe, embedding).block()
    typical = max(float(loss(block).mean()), 1e-6 * float(np.median(block.norms)), 1e-300)
    rate = size / 2 / n_rows if weights is None else _rate(weights, size / 2)
    draw = partial(_draw_from_block, loss, rate, typical, seed)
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
    stream = np.random.Generator(np.random.PCG64(seed).advance(block.start))
    drawn = np.flatnonzero(stream.random(len(chance)) < chance)
    return [(block.start + drawn, block.weights[drawn] / chance[drawn])]
