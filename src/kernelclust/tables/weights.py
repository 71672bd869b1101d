"""How much each category counts beside the numbers.

A category's values have nothing between them, so at full weight any category splits every
cluster. One that is related to another column is evidence of real groups and keeps its weight;
one that is related to none would only cut the groups apart, and gets little.
"""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.special import chdtri

from kernelclust.tables.codings import CategoryCoding, Column, NumberCoding
from kernelclust.tables.recipe import Content, encode
from kernelclust.tables.sampling import some_rows
from kernelclust.tables.values import Levels

# A weight is the distance between two categories, in standard deviations of a number.
LEAST_WEIGHT = 0.2
MOST_WEIGHT = 1.4
_FULL_SHARE = 0.4  # of another column's variance
_REPEATS = 0.9
_SAMPLE_CELLS = 1_000_000


def weighed(
    columns: list[Column], contents: dict[str, Content], rows: NDArray[np.intp]
) -> list[Column]:
    """The columns, with the distance between categories set from the given rows."""
    used = [column for column in columns if column.used]
    if all(isinstance(column.coding, NumberCoding) for column in used):
        return columns
    owner = np.repeat(np.arange(len(used)), [column.n_features for column in used])
    rows = some_rows(rows, max(500, _SAMPLE_CELLS // len(owner)))
    X = np.ma.masked_invalid(encode(used, contents, rows))
    spread = X.std(axis=0).filled(0)
    standard = (X - X.mean(axis=0)).filled(0) / np.where(spread, spread, 1)
    is_number = np.array([isinstance(column.coding, NumberCoding) for column in used])[owner]
    unit = float(np.sqrt(np.mean(spread[is_number] ** 2))) if spread[is_number].any() else 1.0

    categories = {
        at: each.codes[rows]
        for at, each in enumerate(contents[column.name] for column in used)
        if isinstance(each, Levels)
    }
    starts = np.searchsorted(owner, range(len(used)))
    explained = np.array([_explained(codes, standard, starts) for codes in categories.values()])
    # A category that follows from another, as a country does from a city, repeats it and no more.
    among = explained[:, list(categories)]
    repeats = (np.maximum(among, among.T) > _REPEATS) | np.eye(len(among), dtype=bool)
    explained[:, list(categories)] = np.where(repeats, 0, among)
    weights = np.clip(explained.max(axis=1) / _FULL_SHARE * MOST_WEIGHT, LEAST_WEIGHT, MOST_WEIGHT)

    changed = {}
    for at, weight in zip(categories, weights.round(2).tolist(), strict=True):
        column = used[at]
        assert isinstance(column.coding, CategoryCoding)
        coding = replace(column.coding, distance=weight * unit)
        action = f"{column.action}, weight {weight:g}"
        changed[column.name] = replace(column, coding=coding, action=action)
    return [changed.get(column.name, column) for column in columns]


def _explained(
    codes: NDArray[np.intp], standard: NDArray[np.float64], starts: NDArray[np.intp]
) -> NDArray[np.float64]:
    """For each column, the most variance of a feature that a category explains beyond chance."""
    rows = np.flatnonzero(codes >= 0)
    _, level, counts = np.unique(codes[rows], return_inverse=True, return_counts=True)
    if len(counts) < 2:
        return np.zeros(len(starts))
    members = sparse.csr_array((np.ones(len(rows)), (level, rows)), (len(counts), len(codes)))
    between = ((members @ standard) ** 2 / counts[:, None]).sum(axis=0)
    total = np.einsum("i,ij,ij->j", codes >= 0, standard, standard)
    chance = chdtri(len(counts) - 1, 0.1 / len(between))
    shares = np.maximum(between - chance, 0) / np.maximum(total - chance, 1)
    return np.asarray(np.maximum.reduceat(shares, starts))
