"""How a used column becomes features, and what is remembered of it."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from kernelclust._utils.sampling import some_rows
from kernelclust.io._spelling import key
from kernelclust.preprocessing._ratings import ranks_of
from kernelclust.preprocessing._roles import Role
from kernelclust.preprocessing._values import Levels

SCALES = {
    "standard": "standardised",
    "robust": "scaled by its quartiles",
    "range": "scaled to the range 0 to 1",
    "none": "kept as it is",
}
QUANTILES = np.linspace(0, 1, 11)
MOST_LEVELS = 30
NO_CAPS = (-np.inf, np.inf)
_QUANTILE_SAMPLE = 20_000
_TAIL = 0.005  # the share of a column at either end, and at least one value, that may be wild
_WILD = 2  # times the range of the rest, beyond it
_LEAST_FOR_CAPS = 30


@dataclass(frozen=True)
class NumberCoding:
    """The feature is (value - centre) / spread, with the value held within `caps`."""

    centre: float
    spread: float
    deciles: tuple[float, ...]  # from the least value to the greatest
    caps: tuple[float, float]  # lower and upper; infinite where no value was wild

    @classmethod
    def fit(cls, numbers: NDArray[np.float64], scale: str) -> "NumberCoding":
        """From a column's values, without its missing values."""
        sample = np.sort(some_rows(numbers, _QUANTILE_SAMPLE))
        deciles = sample[np.rint(QUANTILES * (len(sample) - 1)).astype(int)]
        deciles[[0, -1]] = numbers.min(), numbers.max()
        caps = _caps(sample, deciles) if scale == "standard" else NO_CAPS
        least, greatest = max(deciles[0], caps[0]), min(deciles[-1], caps[1])
        span = greatest - least
        if scale == "none":
            centre, spread = 0.0, 1.0
        elif scale == "range" or not span:
            centre, spread = least, span
        else:
            shares = (_capped(numbers, caps) - least) / span  # whose squares cannot underflow
            centre, spread = least + span * shares.mean(), span * shares.std()
        if scale == "robust":
            low, centre, high = np.quantile(numbers, [0.25, 0.5, 0.75])
            spread = (high - low) / 1.349 or spread  # equal to the deviation for normal data
        return cls(float(centre), float(spread) or 1.0, tuple(deciles.tolist()), caps)

    @property
    def median(self) -> float:
        return self.deciles[len(self.deciles) // 2]

    def feature(self, numbers: NDArray[np.float64]) -> NDArray[np.float64]:
        return (_capped(numbers, self.caps) - self.centre) / self.spread


def _capped(numbers: NDArray[np.float64], caps: tuple[float, float]) -> NDArray[np.float64]:
    return numbers if caps == NO_CAPS else numbers.clip(*caps)


def _caps(ordered: NDArray[np.float64], deciles: NDArray[np.float64]) -> tuple[float, float]:
    """Bounds for the few wild values, such as a typo, that would flatten the rest of a column."""
    n_tail = max(1, int(_TAIL * len(ordered))) if len(ordered) >= _LEAST_FOR_CAPS else 0
    low, high = float(ordered[n_tail]), float(ordered[-1 - n_tail])
    margin = _WILD * (high - low) or np.inf
    return (
        low - margin if deciles[0] < low - margin else -np.inf,
        high + margin if deciles[-1] > high + margin else np.inf,
    )


@dataclass(frozen=True)
class CategoryCoding:
    """Indicators that put two categories `distance` apart, or a rating with that deviation."""

    levels: tuple[str, ...]  # the commonest first
    shares: tuple[float, ...]
    ratings: tuple[float, ...]  # each level's standardised rank; none if they have no order
    distance: float = 1.0

    @classmethod
    def fit(cls, levels: Levels, *, may_be_rating: bool) -> "CategoryCoding":
        order = np.argsort(-levels.counts, kind="stable")
        shares = levels.counts[order] / levels.counts.sum()
        ratings = np.empty(0)
        if may_be_rating and (ranks := ranks_of(levels.keys)) is not None:
            of_rows = np.repeat(ranks, levels.counts)
            ratings = (ranks[order] - np.nanmean(of_rows)) / np.nanstd(of_rows)
        names = tuple(levels.names[at] for at in order)
        return cls(names, tuple(shares.tolist()), tuple(ratings.tolist()))

    @property
    def n_features(self) -> int:
        """Two categories need one indicator, and the rarest of very many get none."""
        return 1 if self.ratings or len(self.levels) == 2 else min(len(self.levels), MOST_LEVELS)

    def known_codes(self, found: Levels) -> NDArray[np.intp]:
        """The place in `levels` of each category found, or -1 for one that was never seen."""
        code_of = {key(level): code for code, level in enumerate(self.levels)}
        return np.array([code_of.get(each, -1) for each in found.keys], dtype=np.intp)

    def features(self, codes: NDArray[np.intp]) -> NDArray[np.float64]:
        """Features x rows, from places in `levels`. The place -1 is a missing value."""
        if self.ratings:
            return np.array([*self.ratings, np.nan], np.float64)[None, codes] * self.distance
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
        What was done and why, with the option that changes it.
    n_missing : int
        The missing values in the column.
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
        if isinstance(self.coding, CategoryCoding) and not self.coding.ratings:
            return [f"{self.name}={each}" for each in self.coding.levels[: self.n_features]]
        return [self.name] * self.used

    @property
    def n_features(self) -> int:
        return self.coding.n_features if isinstance(self.coding, CategoryCoding) else self.used
