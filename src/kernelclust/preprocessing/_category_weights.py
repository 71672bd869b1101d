"""How much each category counts beside the numbers.

A category's values have nothing between them, so at full weight any category splits every
cluster. One that is related to another column is evidence of real groups and keeps its weight;
one that is related to none would only cut the groups apart, and gets little.
"""

from dataclasses import replace
from operator import attrgetter
from typing import cast

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.special import chdtri

from kernelclust._utils.sampling import some_rows
from kernelclust.preprocessing._codings import CategoryCoding, Column, NumberCoding
from kernelclust.preprocessing._cycles import CycleCoding
from kernelclust.preprocessing._places import PlaceCoding
from kernelclust.preprocessing._recipe import Content, encode
from kernelclust.preprocessing._values import Levels

# A weight is the distance between two categories, in standard deviations of a number.
LEAST_WEIGHT = 0.2
MOST_WEIGHT = 1.4
_FULL_SHARE = 0.4  # of another column's variance
_REPEATS = 0.9
_SAMPLE_CELLS = 500_000
_MOST_COMPARED = 100  # columns of each kind, so that the work grows only linearly with the columns


def weighed(
    columns: list[Column],
    contents: dict[str, Content],
    rows: NDArray[np.intp],
    weighted: set[str],
    *,
    by_row: bool,
) -> list[Column]:
    """The columns, with the distance between categories set from the given rows.

    A category that the user has `weighted` starts from the full weight.
    """
    numbers, categories = (
        sorted((each for each in columns if isinstance(each.coding, kind)), key=attrgetter("name"))
        for kind in (NumberCoding | CycleCoding | PlaceCoding, CategoryCoding)
    )
    if not categories:
        return columns
    numbers = [numbers[at] for at in some_rows(np.arange(len(numbers)), _MOST_COMPARED)]
    chosen = some_rows(np.arange(len(categories)), _MOST_COMPARED)
    compared = [*numbers, *(categories[at] for at in chosen)]
    *starts, n_features = np.cumsum([0, *(each.n_features for each in compared)])
    rows = some_rows(rows, max(500, _SAMPLE_CELLS // n_features))
    unweighted = [replace(each, weight=1) if each.name in weighted else each for each in compared]
    X = np.ma.masked_invalid(encode(unweighted, contents, rows, by_row=by_row))
    spread = X.std(axis=0).filled(0)
    standard = (X - X.mean(axis=0)).filled(0) / np.where(spread, spread, 1)
    n_columns = sum(1 + bool(each.partner) for each in numbers) or 1
    unit = float(np.linalg.norm(spread[: starts[len(numbers)]]) / np.sqrt(n_columns)) or 1.0

    codes = (cast(Levels, contents[each.name]).codes[rows] for each in categories)
    explained = np.array(
        [np.maximum.reduceat(_explained(each, standard), starts) for each in codes]
    )
    # A category that follows from another, as a country does from a city, repeats it and no more.
    among = explained[:, len(numbers) :]
    repeats = among > _REPEATS
    repeats[chosen] |= repeats[chosen].T | np.eye(len(chosen), dtype=bool)
    among[repeats] = 0
    weights = np.clip(explained.max(axis=1) / _FULL_SHARE * MOST_WEIGHT, LEAST_WEIGHT, MOST_WEIGHT)

    changed = {}
    for column, weight in zip(categories, weights.round(2).tolist(), strict=True):
        coding = cast(CategoryCoding, column.coding)
        if coding.ratings:  # it counts as a number does
            changed[column.name] = replace(column, coding=replace(coding, distance=unit))
        elif column.name in weighted:
            coding = replace(coding, distance=MOST_WEIGHT * unit)
            changed[column.name] = replace(column, coding=coding)
        else:
            coding = replace(coding, distance=weight * unit)
            action = f"{column.action}, weight {weight:g}"
            changed[column.name] = replace(column, coding=coding, action=action)
    return [changed.get(column.name, column) for column in columns]


def _explained(codes: NDArray[np.intp], standard: NDArray[np.float64]) -> NDArray[np.float64]:
    """The share of each feature's variance that a category explains, beyond chance."""
    rows = np.flatnonzero(codes >= 0)
    _, level, counts = np.unique(codes[rows], return_inverse=True, return_counts=True)
    if len(counts) < 2:
        return np.zeros(standard.shape[1])
    members = sparse.csr_array((np.ones(len(rows)), (level, rows)), (len(counts), len(codes)))
    between = ((members @ standard) ** 2 / counts[:, None]).sum(axis=0)
    total = np.einsum("i,ij,ij->j", codes >= 0, standard, standard)
    chance = chdtri(len(counts) - 1, 0.1 / len(between))
    return np.asarray(np.maximum(between - chance, 0) / np.maximum(total - chance, 1))
