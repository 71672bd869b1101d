"""Each row's summed distance to each cluster of many labellings, in one pass over tiles."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import TypeAlias

import numpy as np

from kernelclust._utils.arrays import Floats, Ints
from kernelclust._utils.jit import jit
from kernelclust._utils.threads import parallel_map, row_slices

# From a range of columns, which it prepares once, to a function from rows to their tile.
Tiles: TypeAlias = Callable[[slice], Callable[[slice], Floats]]

_TILE_ROWS = 512  # smaller tiles spend their time in Python, larger ones leave the cache
_PANEL_CELLS = 2**23


def distance_sums(tiles: Tiles, slots: Ints) -> Iterator[tuple[slice, Floats]]:
    """Panels of rows, each with its sums of shape (n_slots, rows in the panel).

    `slots[row, labelling]` numbers the row's cluster, and no two labellings share a number.
    Neighbouring rows with equal slots are summed together, so sorted rows are fastest.
    There is a single panel, and symmetry halves the work, unless clusters are very many.
    """
    n_rows, n_slots = len(slots), int(slots.max()) + 1
    ends_run = np.append((slots[1:] != slots[:-1]).any(axis=1), True)
    blocks = row_slices(n_rows, _TILE_ROWS)
    run_ends = [np.append(np.flatnonzero(ends_run[b][:-1]) + 1, b.stop - b.start) for b in blocks]

    towards = [tiles(block) for block in blocks]

    def add(sums: Floats, start: int, mirror: bool, pairs: list[tuple[int, int]]) -> None:
        for first, second in pairs:
            rows, columns = blocks[first], blocks[second]
            tile = np.ascontiguousarray(towards[second](rows))
            if first == second:
                np.fill_diagonal(tile, 0)
            elif mirror:
                _sum_down(tile, run_ends[first], slots[rows], sums, columns.start - start)
            _sum_across(tile, run_ends[second], slots[columns], sums, rows.start - start)

    for part in row_slices(len(blocks), max(1, _PANEL_CELLS // (n_slots * _TILE_ROWS))):
        inside = range(part.start, part.stop)
        outside = [block for block in range(len(blocks)) if block not in inside]
        panel = slice(blocks[inside[0]].start, blocks[inside[-1]].stop)
        sums = np.zeros((n_slots, panel.stop - panel.start))
        for pairs in _rounds(inside):
            parallel_map(partial(add, sums, panel.start, True), [[pair] for pair in pairs])
        strips = [[(first, second) for second in outside] for first in inside]
        parallel_map(partial(add, sums, panel.start, False), strips)
        yield panel, sums


def _rounds(blocks: range) -> Iterator[list[tuple[int, int]]]:
    """Every pair of blocks once, in rounds within which no block occurs twice.

    Threads then never add to the same sum, and the order of additions is fixed.
    """
    for turn in range(len(blocks)):
        pairs = ((block, blocks[turn - place]) for place, block in enumerate(blocks))
        yield [(first, second) for first, second in pairs if first <= second]


@jit
def _sum_down(tile: Floats, run_ends: Ints, slots: Ints, sums: Floats, start: int) -> None:
    """Add each column's distances to the clusters of the tile's rows."""
    width = tile.shape[1]
    total = np.empty(width)
    first = 0
    for end in run_ends:
        for column in range(width):
            total[column] = tile[first, column]
        for row in range(first + 1, end):
            for column in range(width):
                total[column] += tile[row, column]
        _spread(total, slots[first], sums, start)
        first = end


@jit
def _sum_across(tile: Floats, run_ends: Ints, slots: Ints, sums: Floats, start: int) -> None:
    """Add each row's distances to the clusters of the tile's columns."""
    total = np.empty(len(tile))
    first = 0
    for end in run_ends:
        for row in range(len(tile)):
            run, distance = tile[row, first:end], 0.0
            for column in range(len(run)):
                distance += run[column]
            total[row] = distance
        _spread(total, slots[end - 1], sums, start)
        first = end


@jit
def _spread(total: Floats, slots: Ints, sums: Floats, start: int) -> None:
    for slot in slots:
        target = sums[slot, start:]
        for place in range(len(total)):
            target[place] += total[place]
