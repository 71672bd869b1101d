"""How the columns of new rows differ from those that a model was fitted to."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np

from kernelclust._utils.arrays import Floats
from kernelclust._utils.sampling import some_rows
from kernelclust._utils.wording import date
from kernelclust.io._spelling import counted, listed
from kernelclust.preprocessing._codings import QUANTILES, CategoryCoding, Column, NumberCoding
from kernelclust.preprocessing._points import PointCoding
from kernelclust.preprocessing._recipe import Content, Recipe, encoder, missing_in
from kernelclust.preprocessing._values import Levels

# The share of rows that must have moved, beyond what chance moves, to be worth a flag.
_MOVED = 0.15
_SHIFTED = 0.25  # the move of the mean of places, cycles, vectors or texts, in their spread
_CHANCE = 1.4  # Kolmogorov's 5% point


@dataclass(frozen=True)
class Flag:
    """A warning about one column. Its `message` is a sentence that starts with the column."""

    column: str
    kind: Literal["missing column", "drift", "unseen categories", "gaps"]
    message: str


def find_flags(recipe: Recipe, contents: dict[str, Content]) -> tuple[Flag, ...]:
    return tuple(flag for column in recipe.used for flag in _flags(column, contents, recipe.n_rows))


def _flags(column: Column, contents: dict[str, Content], n_before: int) -> Iterator[Flag]:
    name, coding, content = column.name, column.coding, contents.get(column.name)
    if content is None:
        yield Flag(name, "missing column", f"{name!r} is missing, and was estimated from the rest.")
        return
    missing = missing_in(content)
    n_now = len(missing) - int(missing.sum())
    if not len(missing):
        return
    missing_before = min(1.0, column.n_missing / n_before)
    if missing.mean() - missing_before > min(0.9, _tolerance(n_before, len(missing))):
        share = f"{missing.mean():.0%} of rows; it was {missing_before:.0%}"
        message = f"{name!r} has a missing value in {share}."
        yield Flag(name, "gaps", message)
    if not n_now:
        return
    n_known = max(1.0, n_before * (1 - missing_before))
    if isinstance(coding, CategoryCoding) and isinstance(content, Levels):
        yield from _category_flags(name, coding, content, _tolerance(n_known, n_now))
    elif isinstance(coding, NumberCoding) and isinstance(content, np.ndarray):
        yield from _number_flags(column, coding, content[~missing], n_known)
    elif isinstance(coding, PointCoding):
        # The training rows' features had the mean 0 and a total variance of about 1.
        points = encoder(column, contents)(some_rows(np.flatnonzero(~missing), 2000))
        shift = np.linalg.norm(np.ma.masked_invalid(np.atleast_2d(points)).mean(axis=1).filled(0))
        if shift > _SHIFTED + 2 * np.sqrt(1 / n_known + 1 / n_now):
            yield Flag(name, "drift", f"{name!r} has drifted by {shift:.1f} times its spread.")


def _tolerance(n_before: float, n_now: int) -> float:
    return _MOVED + _CHANCE * float(np.sqrt(1 / n_before + 1 / n_now))


def _number_flags(
    column: Column, coding: NumberCoding, numbers: Floats, n_before: float
) -> Iterator[Flag]:
    name, deciles = column.name, coding.deciles
    numbers = np.sort(some_rows(numbers, 20_000))
    # With ties, a decile stands for every share from that below it to that at or below it.
    below = np.searchsorted(numbers, deciles, "left") / len(numbers)
    up_to = np.searchsorted(numbers, deciles, "right") / len(numbers)
    moved = max((below - QUANTILES).max(), (QUANTILES - up_to).max())
    low, high = deciles[0], deciles[-1]
    margin = (high - low) * (0.25 + 10 / n_before)  # few rows understate the range
    far_out = np.mean((numbers < low - margin) | (numbers > high + margin))
    before, now = coding.median, float(np.median(numbers))
    shrunk = low > 0 and numbers[-1] < low / 10
    if moved <= _tolerance(n_before, len(numbers)) and far_out <= 0.05 and not shrunk:
        return
    text: Callable[[float], str] = date if column.role == "date" else "{:g}".format
    span = f", from {text(numbers[0])} to {text(numbers[-1])}" * bool(numbers[0] < numbers[-1])
    message = (
        f"{name!r} has drifted: its median is {text(now)}{span}; "
        f"it was {text(before)}, from {text(low)} to {text(high)}."
    )
    if column.role != "date" and low >= 0 and 0 < 2 * min(before, now) < max(before, now):
        message += " Has its unit changed?"
    yield Flag(name, "drift", message)


def _category_flags(
    name: str, coding: CategoryCoding, found: Levels, tolerance: float
) -> Iterator[Flag]:
    codes = coding.known_codes(found)
    seen = codes >= 0
    if not seen.all():
        unseen = [
            found.names[at] for at in np.argsort(-found.counts, kind="stable") if not seen[at]
        ]
        rows = counted(int(found.counts[~seen].sum()), "row")
        message = (
            f"{name!r} has unseen categories, taken as missing values, in {rows}: {listed(unseen)}."
        )
        yield Flag(name, "unseen categories", message)
    shares = np.bincount(codes[seen], found.counts[seen], len(coding.levels)) / found.counts.sum()
    risen = int(np.argmax(shares - coding.shares))
    if shares[risen] - coding.shares[risen] > tolerance:
        message = (
            f"{name!r} has drifted: {listed([coding.levels[risen]])} is {shares[risen]:.0%} of "
            f"rows; it was {coding.shares[risen]:.0%}."
        )
        yield Flag(name, "drift", message)
