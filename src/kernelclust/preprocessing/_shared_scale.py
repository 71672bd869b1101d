"""Whether numbers share a scale already, as pixels, word counts and principal components do.

Standardising such columns would give each faint one, which is mostly noise, a strong one's weight.
"""

from dataclasses import dataclass

import numpy as np

from kernelclust.preprocessing._values import Values

MANY_COLUMNS = 60
_LEAST_COLUMNS = 20
_MOST_STRAYS = 0.2
_JUMP = 5  # from one column's deviation to the next larger
_ALIKE = 10  # the ratio of two deviations
_CENTRED = 0.2  # a mean, in deviations
_WILD = 10  # times the widest middle 95% of any column


@dataclass(frozen=True)
class SharedScale:
    """The columns that share a scale, their typical deviation, and a range that only typos span."""

    names: frozenset[str] = frozenset()
    unit: float = 1.0
    wild_range: float = np.inf


def shared_scale(columns: list[Values]) -> SharedScale:
    """A few columns of far larger numbers are left aside."""
    ordered = ((each.name, each.ordered) for each in columns if len(columns) >= _LEAST_COLUMNS)
    varied = {
        name: (x.mean(), x.std(), x[-1 - len(x) // 40] - x[len(x) // 40])
        for name, x in ordered
        if len(x) and x[0] < x[-1]
    }
    if len(varied) < _LEAST_COLUMNS:
        return SharedScale()
    means, deviations, middles = np.transpose(list(varied.values()))
    upper = np.sort(deviations)[len(varied) // 2 :]
    inside = deviations <= upper[np.argmax(np.r_[upper[1:] > _JUMP * upper[:-1], True])]
    # Components and embeddings lie around zero, which tells them from measurements.
    centred = np.median(np.abs(means) - _CENTRED * deviations) < 0
    if centred:
        inside &= deviations <= deviations[inside & (np.abs(means) < deviations)].max(initial=0)
    if inside.mean() < 1 - _MOST_STRAYS:
        return SharedScale()
    if centred or len(columns) >= MANY_COLUMNS:
        low, high = np.quantile(deviations[inside], [0.25, 0.9])
    else:
        low, high = deviations.min(), deviations.max()
    if high > _ALIKE * low:
        return SharedScale()
    return SharedScale(
        frozenset(name for name, shares in zip(varied, inside, strict=True) if shares),
        float(np.sqrt(np.mean(deviations[inside] ** 2))),
        float(_WILD * middles[inside].max()) if np.median(middles) else np.inf,
    )
