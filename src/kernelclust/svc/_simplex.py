"""Minimise `x'Kx` subject to `sum(x) = 1` and `0 <= x <= upper`, for a kernel with unit diagonal.

The heights are `Kx`. At the minimum no row that can give weight is higher than one that can
take it, and the precision of a solution is the largest such difference, relative to the height.
"""

import numpy as np
from scipy.linalg import LinAlgError, cho_factor, cho_solve

from kernelclust._utils.arrays import Floats
from kernelclust._utils.jit import jit

_MAX_NEWTON_STEPS = 60
_SLACKNESS = 1e-25  # the mean product of a slack and its multiplier at which to stop
_RIDGE = 1e-12
_ROUNDING = 1e-12
_WORTH_NARROWING = 0.7
_TO_BOUNDARY = 0.995


def minimise_on_simplex(gram: Floats, upper: Floats, x: Floats, precision: float) -> None:
    """Improve a feasible `x` in place.

    Exchanges soon show which bounds hold, but crawl over the last digits, which pivoting then
    gives at once. Where the kernel is all but singular, as it is for rows on a smooth curve,
    pivoting fails and only the slower interior-point method gets there.
    """
    max_steps = 1000 + len(x) ** 2 // 500
    for leap in (_pivot, _solve_support):
        if _exchange(gram, upper, x, gram @ x, precision, max_steps):
            return
        leap(gram, upper, x)
    _exchange(gram, upper, x, gram @ x, precision, 5 * max_steps)


@jit
def _exchange(
    gram: Floats, upper: Floats, x: Floats, heights: Floats, precision: float, max_steps: int
) -> bool:
    """Sequential minimal optimisation, choosing pairs by their gain. True if it converged."""
    for _ in range(max_steps):
        taker, low = -1, np.inf
        for row in range(len(x)):
            if heights[row] < low and x[row] < upper[row]:
                taker, low = row, heights[row]
        giver, top, best_gain, step = -1, low, 0.0, 0.0
        for row in range(len(x)):
            excess = (heights[row] - low) * (x[row] > 0)
            top = max(top, low + excess)
            curvature = max(2 - 2 * gram[taker, row], 1e-14)
            if excess * abs(excess) > best_gain * curvature:
                giver, best_gain, step = row, excess * excess / curvature, excess / curvature
        if giver < 0 or top - low <= precision * top:
            return True
        step = min(step, x[giver], upper[taker] - x[taker])
        x[giver] -= step
        x[taker] = min(x[taker] + step, upper[taker])
        for row in range(len(x)):
            heights[row] += step * (gram[taker, row] - gram[giver, row])
    return False


def _pivot(gram: Floats, upper: Floats, x: Floats) -> None:
    """Give the free rows equal heights, and bind or free the rows that then break a condition.

    `x` changes only if none is left.
    """
    at_zero, at_upper, fewest = x == 0, x == upper, len(x)
    while (free := ~(at_zero | at_upper)).any():
        trial = upper * at_upper
        factor = _factor(gram[np.ix_(free, free)], 0.0)
        sides = np.c_[(gram @ trial)[free], np.ones(free.sum())]
        drop, rise = cho_solve(factor, sides, check_finite=False).T
        level = (1 - trial.sum() + drop.sum()) / rise.sum()
        trial[free] = level * rise - drop
        excess = gram @ trial / level - 1
        flip_zero = (trial < 0) | (at_zero & (excess < -_ROUNDING))
        flip_upper = (trial > upper) | (at_upper & (excess > _ROUNDING))
        n_wrong = int(np.count_nonzero(flip_zero | flip_upper))
        if not n_wrong:
            x[:] = trial
        if not 0 < n_wrong < fewest:
            return
        at_zero, at_upper, fewest = at_zero ^ flip_zero, at_upper ^ flip_upper, n_wrong


def _solve_support(gram: Floats, upper: Floats, x: Floats) -> None:
    """Leave out the rows at zero where that saves much. Exchanges bring back any that matter."""
    rows = np.flatnonzero(x)
    if len(rows) > _WORTH_NARROWING * len(x) or np.isclose(upper[rows].sum(), 1):
        rows = np.arange(len(x))
    x[rows] = _interior_point(gram[np.ix_(rows, rows)], upper[rows])


def _interior_point(gram: Floats, upper: Floats) -> Floats:
    """Mehrotra's predictor-corrector method."""
    x = upper / upper.sum()
    slacks = np.stack([x, upper - x])
    multipliers = np.mean(gram @ x) / len(x) / slacks
    for _ in range(_MAX_NEWTON_STEPS):
        slackness = np.mean(slacks * multipliers)
        if slackness < _SLACKNESS:
            break
        factor = _factor(gram, (multipliers / slacks).sum(axis=0))
        heights = gram @ slacks[0]
        heights -= heights @ slacks[0]
        moves, shifts = _newton_step(factor, heights, slacks, multipliers, np.zeros_like(slacks))
        reach = _reach(slacks, moves, multipliers, shifts)
        predicted = np.mean((slacks + reach * moves) * (multipliers + reach * shifts))
        target = predicted**3 / slackness**2 - reach * moves * shifts
        moves, shifts = _newton_step(factor, heights, slacks, multipliers, target)
        reach = _TO_BOUNDARY * _reach(slacks, moves, multipliers, shifts)
        slacks += reach * moves
        multipliers += reach * shifts
    at_zero, at_upper = slacks < multipliers
    return np.select([at_zero, at_upper], [0, upper], slacks[0])


def _factor(gram: Floats, diagonal: Floats | float, ridge: float = _RIDGE) -> tuple[Floats, bool]:
    """The Cholesky factor, with as much of a ridge as the kernel's rounding errors call for."""
    system = gram.copy()
    system[np.diag_indices(len(system))] += diagonal + ridge
    try:
        return cho_factor(system.T, overwrite_a=True, check_finite=False)[0], False
    except LinAlgError:
        return _factor(gram, diagonal, 100 * ridge)


def _newton_step(
    factor: tuple[Floats, bool],
    heights: Floats,
    slacks: Floats,
    multipliers: Floats,
    target: Floats,
) -> tuple[Floats, Floats]:
    """The changes that bring the product of each slack and its multiplier to `target`."""
    pull = target / slacks
    sides = np.c_[pull[0] - pull[1] - heights, np.ones(len(heights))]
    move, rise = cho_solve(factor, sides, check_finite=False).T
    move -= rise * (move.sum() / rise.sum())
    moves = np.stack([move, -move])
    return moves, pull - multipliers * (1 + moves / slacks)


def _reach(slacks: Floats, moves: Floats, multipliers: Floats, shifts: Floats) -> float:
    """The longest step, up to 1, that leaves no slack or multiplier negative."""
    return float(-1 / min(-1, (moves / slacks).min(), (shifts / multipliers).min()))
