"""Possibilistic memberships (Krishnapuram and Keller, 1993)."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from kernelclust._utils.arrays import Floats
from kernelclust._utils.jit import inline, jit
from kernelclust._utils.vectormath import exp2, log2
from kernelclust.cmeans._rules import Hard, Rule


@dataclass(frozen=True)
class Possibilistic(Rule):
    """A membership is a typicality, `t = 1 / (1 + (d / scale)^(1/(m-1)))`, whatever the others are.

    Left to themselves, such centres all climb to the densest place. So a row pulls, with `t^m`,
    only on its nearest centre, and costs `t^m d + scale (1 - t)^m = scale (1 - t)^(m-1)` there.
    """

    membership = "possibilistic"
    fuzziness = "m"
    has_state = True
    sums_to_one = False
    nearest_wins = True

    m: float
    scale: float = 1.0  # of all clusters: with one each, the widest would take the others' rows

    def calibrated(self, distances: Floats, weights: Floats) -> Self:
        scatter = np.average(np.maximum(distances.min(axis=0), 0), weights=weights)
        return replace(self, scale=float(max(scatter, 1e-12 * distances.max())) or 1.0)

    def _apply(
        self, block: Floats, weights: Floats, mass: Floats, cost: Floats, raised: bool
    ) -> None:
        m, scale = float(self.m), float(self.scale)
        for run, distances in enumerate(block):
            pulls = distances.min(axis=0).astype(np.float64, copy=False)
            cost[run] = _to_pulls(pulls, weights, m, scale)
            if raised:
                mass[run] = Hard().weigh(distances[None], pulls)[0][0]
            else:
                _to_typicalities(distances, m, scale)


@inline
def _log_odds(distance: float, m: float, scale: float) -> float:
    """log2((1 - t) / t)."""
    return log2(distance / scale if distance > 0 else 0.0) / (m - 1)


@inline
def _softplus(x: float) -> float:
    """log2(1 + 2^x), which is -log2(t) of the odds."""
    return (x if x > 0 else 0.0) + log2(1 + exp2(-abs(x)))


@jit
def _to_pulls(least: Floats, weights: Floats, m: float, scale: float) -> float:
    """Overwrite each row's least distance with its weight in that centre, and return the cost."""
    cost = 0.0
    for row in range(len(least)):
        odds = _log_odds(least[row], m, scale)
        surprise = _softplus(odds)
        cost += weights[row] * exp2((m - 1) * (odds - surprise))
        least[row] = weights[row] * exp2(-m * surprise)
    return cost * scale


@jit
def _to_typicalities(distances: Floats, m: float, scale: float) -> None:
    for cluster in range(len(distances)):
        cells = distances[cluster]
        for row in range(len(cells)):
            cells[row] = exp2(-_softplus(_log_odds(cells[row], m, scale)))
