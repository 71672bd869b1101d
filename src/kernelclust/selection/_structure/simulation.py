"""A p-value from simulated tables, with more of them where the answer is close."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.special import stdtr

from kernelclust._utils.arrays import Floats
from kernelclust._utils.sampling import generator
from kernelclust._utils.threads import parallel_map

CLEAR = 1e-3
# So many draws are enough, unless the p-value lies between these bounds.
_STAGES = ((6, CLEAR, 0.7), (16, 0.005, 0.25), (48, 0.0, 0.0))


@dataclass(frozen=True)
class Simulation:
    """Statistics that grow with structure, and a way to draw them from a table without any."""

    observed: Floats
    draw: Callable[[np.random.Generator], Floats]
    least_spread: float  # a floor on each standard deviation

    def p_value(self, share: float, rng: np.random.Generator) -> float:
        """From Student's prediction interval. The statistics split `share` of the test's level."""
        seeds = rng.integers(2**63, size=_STAGES[-1][0]).tolist()
        draws: list[Floats] = []
        for count, low, high in _STAGES:
            draws += parallel_map(self.draw, map(generator, seeds[len(draws) : count]))
            spreads = np.maximum(np.std(draws, axis=0, ddof=1), self.least_spread)
            excess = ((self.observed - np.mean(draws, axis=0)) / spreads).max()
            tail = float(stdtr(count - 1, -excess / np.sqrt(1 + 1 / count)))
            p_value = tail * len(self.observed) / share
            if not low < p_value < high:
                break
        return p_value
