"""How fuzzy a fit can be: the default m and lam, and the values at which all centres merge."""

from collections.abc import Callable, Iterator

import numpy as np

from kernelclust._numerics.distances import squared_distances
from kernelclust._numerics.kernels import Kernel
from kernelclust._utils.arrays import Floats, Matrix, weighted_median
from kernelclust._utils.sampling import some_rows
from kernelclust._utils.threads import serial_blas
from kernelclust.cmeans._geometry import Geometry, TwoNearest
from kernelclust.cmeans._loop import Schedule, iterate
from kernelclust.cmeans._rules import Rule

# Spacings of centres, as shares of those of the hard ones.
_LEAST_SPACING = 2 / 3  # of a typical centre
_LEAST_EVENNESS = 0.8  # of the closest two, to that of a typical centre
_MERGED = 0.1
KEPT_LABELS = 0.95
_BACK_OFF = 0.6
_ATTEMPTS = 15
_CORE_ODDS = 10  # a typical row of a cluster that stands apart is at least this sure of it


def workable_values(
    name: str,
    rule_at: Callable[[float], Rule],
    geometry: Geometry,
    crisp: Floats,
    trial: list[Schedule],
    *,
    keep_labels: bool,
) -> Iterator[float]:
    """Ever lower values of "m" or "lam" at which the hard centres `crisp` stay apart.

    They must do so after each stage of the `trial`. With `keep_labels` they keep the hard
    partition too. The last value is given however it does.
    """
    if crisp.shape[1] == 1:
        yield 2.0 if name == "m" else 1.0
        return
    hard, nearest = _spacings(geometry, crisp), geometry.two_nearest(crisp)
    value, hard_value = _first_guess(name, geometry, crisp, nearest), 1.0 if name == "m" else 0.0

    def tried(value: float, least_kept: float) -> tuple[bool, bool]:
        """Whether the value works, and whether it merges all centres."""
        centres, rule = crisp, rule_at(value)
        for stage in trial:
            centres = iterate(geometry, rule, centres, stage).centres
            spacings = _spacings(geometry, centres)
            typical, closest = np.median(spacings / hard), spacings.min() / hard.min()
            # Centres that draw in alike keep their clusters; two that draw together lose one.
            apart = typical >= _LEAST_SPACING and closest >= _LEAST_EVENNESS * min(typical, 1)
            if not apart:
                break
        if apart and least_kept:
            apart = (geometry.labels(centres) == nearest.first).mean() >= least_kept
        return bool(apart), bool(typical < _MERGED)

    merged_above = False
    for attempt in range(_ATTEMPTS):
        # Without real clusters, labels drift at any fuzziness: that earns one step back, no more.
        least_kept = 0.998 if keep_labels else KEPT_LABELS * (attempt == 0)
        works, merged = tried(value, least_kept)
        if works and merged_above:
            # Centres that all merge so suddenly cut up one group, and memberships should show it.
            halfway = hard_value + (value - hard_value) / _BACK_OFF**0.5
            if tried(halfway, least_kept)[0]:
                yield halfway
        if works or attempt == _ATTEMPTS - 1:
            yield value
        value, merged_above = hard_value + (value - hard_value) * _BACK_OFF, merged


def _spacings(geometry: Geometry, centres: Floats) -> Floats:
    """From each centre of one run to the next."""
    return np.asarray(geometry.separations(centres)[0].min(axis=1).clip(1e-300) ** 0.5)


def _first_guess(name: str, geometry: Geometry, centres: Floats, nearest: TwoNearest) -> float:
    """The fuzziness that suits a hard partition, given as one run of centres.

    With lam at twice the variance across the borders between clusters, the entropy rule gives
    the posteriors of a Gaussian mixture. The power rule gets the m, up to 2, that falls off as
    fast. Either is raised while typical rows stay sure. Medians keep outliers out of it.
    """
    n_clusters, weights = centres.shape[1], geometry.weights
    own, near, _, far = nearest
    closest = max(
        geometry.rescale(geometry.separations(centres)[0, own, nearest.second]).min(), 1e-300
    )
    lam = max(2 * geometry.variance_across(nearest, centres), 0.02 * closest)

    def of_least_sure_cluster(margins: Floats) -> float:
        return min(weighted_median(margins[own == c], weights[own == c]) for c in np.unique(own))

    if name == "lam":
        # Odds ten times higher, as a stray membership pulls on a centre in full under this rule.
        apart = of_least_sure_cluster(far - near) / np.log(10 * _CORE_ODDS * (n_clusters - 1))
        return float(max(lam, apart))
    contrast = np.log(np.maximum(far, 1e-300)) - np.log(np.maximum(near, 1e-300))
    apart = of_least_sure_cluster(contrast) / np.log(_CORE_ODDS * (n_clusters - 1))
    touching = lam / max(weighted_median(near, weights), 1e-300)
    return 1 + float(np.clip(max(touching, apart), 1e-6, 1))


@serial_blas()
def critical_values(X: Matrix, kernel: Kernel | None = None) -> tuple[float, float]:
    """The m and lam past which memberships of 1 / clusters everywhere are a stable state.

    They are found from a sample, in input space or in the kernel's feature space. The first is
    infinite for data that lie close to a line.
    """
    probe = some_rows(X, 500).astype(np.float64)
    gram = -squared_distances(probe, probe) / 2 if kernel is None else kernel(probe, probe)
    gram -= gram.mean(axis=0)
    gram -= gram.mean(axis=1, keepdims=True)
    lengths = np.sqrt(np.maximum(gram.diagonal(), 0))
    lengths[lengths <= 1e-7 * lengths.max()] = np.inf
    alignment = _top_eigenvalue(gram / np.outer(lengths, lengths)) / len(gram)
    m_star = 1 / (1 - 2 * alignment) if alignment < 0.5 else np.inf
    return float(m_star), 2 * _top_eigenvalue(gram) / len(gram)


def _top_eigenvalue(matrix: Floats) -> float:
    return float(np.linalg.eigvalsh(matrix)[-1])  # LAPACK's partial solver fails on equal values
