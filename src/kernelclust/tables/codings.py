"""How a used column becomes features, and what is remembered of it."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from kernelclust.tables.roles import Role
from kernelclust.tables.sampling import some_rows
from kernelclust.tables.spelling import key
from kernelclust.tables.values import Levels

SCALES = {
    "standard": "standardised",
    "robust": "scaled by its quartiles",
    "range": "scaled to the range 0 to 1",
    "none": "kept as it is",
}
QUANTILES = np.linspace(0, 1, 11)
MOST_LEVELS = 30
_QUANTILE_SAMPLE = 20_000


@dataclass(frozen=True)
class NumberCoding:
    """The feature is (value - centre) / spread."""

    centre: float
    spread: float
    deciles: tuple[float, ...]  # from the least value to the greatest

    @classmethod
    def fit(cls, numbers: NDArray[np.float64], scale: str) -> "NumberCoding":
        """From a column's values, without its gaps."""
        sample = np.sort(some_rows(numbers, _QUANTILE_SAMPLE))
        deciles = sample[np.rint(QUANTILES * (len(sample) - 1)).astype(int)]
        deciles[[0, -1]] = numbers.min(), numbers.max()
        span = deciles[-1] - deciles[0]
        if scale == "none":
            centre, spread = 0.0, 1.0
        elif scale == "range" or not span:
            centre, spread = deciles[0], span
        else:
            centre, spread = numbers.mean(), span * ((numbers - deciles[0]) / span).std()
        if scale == "robust":
            low, centre, high = np.quantile(numbers, [0.25, 0.5, 0.75])
            spread = (high - low) / 1.349 or spread  # equal to the deviation for normal data
        return cls(float(centre), float(spread) or 1.0, tuple(deciles.tolist()))

    @property
    def median(self) -> float:
        return self.deciles[len(self.deciles) // 2]


@dataclass(frozen=True)
class CategoryCoding:
    """Indicators that put two rows of different categories `distance` apart."""

    levels: tuple[str, ...]  # the commonest first
    shares: tuple[float, ...]
    distance: float = 1.0

    @classmethod
    def fit(cls, levels: Levels) -> "CategoryCoding":
        order = np.argsort(-levels.counts, kind="stable")
        shares = levels.counts[order] / levels.counts.sum()
        return cls(tuple(levels.names[at] for at in order), tuple(shares.tolist()))

    @property
    def n_features(self) -> int:
        """Two categories need one indicator, and the rarest of very many get none."""
        return 1 if len(self.levels) == 2 else min(len(self.levels), MOST_LEVELS)

    def known_codes(self, found: Levels) -> NDArray[np.intp]:
        """The place in `levels` of each category found, or -1 for one that was never seen."""
        code_of = {key(level): code for code, level in enumerate(self.levels)}
        return np.array([code_of.get(each, -1) for each in found.keys], dtype=np.intp)

    def indicators(self, codes: NDArray[np.intp]) -> NDArray[np.float64]:
        """Features x rows, from places in `levels`. The place -1 is a gap."""
        height = self.distance if len(self.levels) == 2 else self.distance / np.sqrt(2)
        indicators = height * (np.arange(self.n_features)[:, None] == codes)
        indicators[:, codes < 0] = np.nan
        return np.asarray(indicators)


@dataclass(frozen=True)
class Column:
    """What was done to one column.

    Attributes
    ----------
    name : str
    role : str
        "number", "category", "date", "id", "text", "constant", "empty", "dropped" or "label".
    action : str
        What was done and why, with the flag that changes it.
    n_missing : int
        The gaps in the column.
    """

    name: str
    role: Role
    action: str
    n_missing: int
    coding: NumberCoding | CategoryCoding | None = None

    @property
    def used(self) -> bool:
        """Whether the column is among those that are clustered."""
        return self.coding is not None

    @property
    def feature_names(self) -> list[str]:
        if isinstance(self.coding, CategoryCoding):
            return [f"{self.name}={each}" for each in self.coding.levels[: self.n_features]]
        return [self.name] * self.used

    @property
    def n_features(self) -> int:
        return self.coding.n_features if isinstance(self.coding, CategoryCoding) else self.used
