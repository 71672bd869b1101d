"""How a used column becomes features, and what is remembered of it."""

from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from kernelclust._numerics.skew import log_offsets, logged
from kernelclust._numerics.wild_values import wild_bounds
from kernelclust.io._spelling import key
from kernelclust.preprocessing._dates import ISO_DATES
from kernelclust.preprocessing._points import PointCoding
from kernelclust.preprocessing._roles import Role
from kernelclust.preprocessing._values import Levels

SCALES = {
    "auto": "standardised",
    "standard": "standardised",
    "robust": "scaled by its quartiles",
    "range": "scaled to the range 0 to 1",
    "rows": "standardised within each row",
    "none": "kept as it is",
}
QUANTILES = np.linspace(0, 1, 11)
MOST_LEVELS = 30
NO_CAPS = (-np.inf, np.inf)
_SAMPLE_ROWS = 20_000


@dataclass(frozen=True)
class NumberCoding:
    """The feature is (x - centre) / spread: x is the value, or its log, held within `caps`."""

    centre: float
    spread: float
    deciles: tuple[float, ...]  # from the least value to the greatest
    caps: tuple[float, float]  # lower and upper; infinite where no value was wild
    log_offset: float | None = None  # x = log(value + log_offset)

    @classmethod
    def fit(cls, ordered: NDArray[np.float64], scale: str, *, cap: bool) -> "NumberCoding":
        """From a column's sorted values, without its missing values."""
        deciles = tuple(ordered[np.rint(QUANTILES * (len(ordered) - 1)).astype(int)].tolist())
        log_offset, caps = None, NO_CAPS
        sample = ordered[:: 1 + len(ordered) // _SAMPLE_ROWS, None]
        if scale == "auto" and not np.isnan(offset := log_offsets(sample)[0]):
            log_offset = float(offset)
            cap &= deciles[5] > deciles[0]  # else the tail is all that the column holds
            ordered, sample = (logged(each, offset, deciles[0]) for each in (ordered, sample))
        if cap:
            caps = tuple(wild_bounds(ordered[:, None], sample)[:, 0].tolist())
            ordered = ordered if caps == NO_CAPS else ordered.clip(*caps)
        least, span = ordered[0], ordered[-1] - ordered[0]
        if scale in ("none", "rows"):
            centre, spread = 0.0, 1.0
        elif scale == "range" or not span:
            centre, spread = least, span
        else:
            shares = (ordered - least) / span  # whose squares cannot underflow
            centre, spread = least + span * shares.mean(), span * shares.std()
        if scale == "robust":
            low, centre, high = np.quantile(ordered, [0.25, 0.5, 0.75])
            spread = (high - low) / 1.349 or spread  # equal to the deviation for normal data
        return cls(float(centre), float(spread) or 1.0, deciles, caps, log_offset)

    @property
    def median(self) -> float:
        return self.deciles[len(self.deciles) // 2]

    @property
    def n_features(self) -> int:
        return 1

    def feature_names(self, name: str) -> list[str]:
        return [name]

    def features(self, numbers: NDArray[np.float64]) -> NDArray[np.float64]:
        x = numbers[None]
        if self.log_offset is not None:
            x = logged(x, self.log_offset, self.deciles[0])
        return ((x if self.caps == NO_CAPS else x.clip(*self.caps)) - self.centre) / self.spread


@dataclass(frozen=True)
class CategoryCoding:
    """Indicators that put two categories `distance` apart, or a rating with that deviation."""

    levels: tuple[str, ...]  # the commonest first
    shares: tuple[float, ...]
    ratings: tuple[float, ...]  # each level's standardised rank; none if they have no order
    distance: float = 1.0

    @classmethod
    def fit(cls, levels: Levels, ranks: NDArray[np.float64] | None) -> "CategoryCoding":
        order = np.argsort(-levels.counts, kind="stable")
        shares = levels.counts[order] / levels.counts.sum()
        ratings = np.empty(0)
        if ranks is not None and len(ranks) > 1:
            of_rows = np.repeat(ranks, levels.counts)
            ratings = (ranks[order] - np.nanmean(of_rows)) / np.nanstd(of_rows)
        names = tuple(levels.names[at] for at in order)
        return cls(names, tuple(shares.tolist()), tuple(ratings.tolist()))

    @property
    def n_features(self) -> int:
        """Two categories need one indicator, and the rarest of very many get none."""
        return 1 if self.ratings or len(self.levels) == 2 else min(len(self.levels), MOST_LEVELS)

    def feature_names(self, name: str) -> list[str]:
        return [name] if self.ratings else [f"{name}={x}" for x in self.levels[: self.n_features]]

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


Coding: TypeAlias = NumberCoding | CategoryCoding | PointCoding


@dataclass(frozen=True)
class Column:
    """What was done to one column.

    Attributes
    ----------
    name : str
    role : str
        "number", "category", "cycle", "latitude", "longitude", "vector", "text", "date", "id",
        "constant", "empty", "dropped" or "label".
    action : str
        What was done and why, with the option that changes it.
    n_missing : int
        The missing values in the column.
    """

    name: str
    role: Role
    action: str
    n_missing: int
    coding: Coding | None = None
    weight: float = 1.0  # multiplies its features
    missing_codes: tuple[int, ...] = ()
    date_format: str = ISO_DATES
    partner: str = ""  # a latitude's longitude, and the reverse

    @property
    def used(self) -> bool:
        """Whether the column is among those that are clustered."""
        return self.coding is not None or self.role == "latitude"

    @property
    def feature_names(self) -> list[str]:
        return self.coding.feature_names(self.name) if self.coding else []

    @property
    def n_features(self) -> int:
        return self.coding.n_features if self.coding else 0
