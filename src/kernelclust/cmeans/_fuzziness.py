"""How fuzzy a fit can be: the default m and lam, and the values at which all centres merge."""

from collections.abc import Iterator

import numpy as np

from kernelclust._numerics.distances import squared_distances
from kernelclust._numerics.kernels import Kernel
from kernelclust._utils.arrays import Floats, Matrix, weighted_median
from kernelclust._utils.sampling import some_rows
from kernelclust._utils.threads import serial_blas
from kernelclust.cmeans._geometry import Geometry
from kernelclust.cmeans._loop import Schedule, iterate
from kernelclust.cmeans._rules import Entropy, Power

_MEDIAN_OF_SQUARED_NORMAL = 0.455
_LEAST_SPACING = 0.8  # of the closest two centres, as a share of that of the hard ones
KEPT_LABELS = 0.95
_BACK_OFF = 0.6
_ATTEMPTS = 15
_CORE_ODDS = 10  # a typical row of a cluster that stands apart is at least this sure of it


def sound_rules(
    membership: str, geometry: Geometry, crisp: Floats, trial: Schedule, *, keep_labels: bool
) -> Iterator[tuple[Power | Entropy, Floats]]:
    """Ever crisper rules that keep the hard centres `crisp` apart, each with its own centres.

    With `keep_labels` they keep the hard partition too. The last is given however it does.
    """
    rule = _first_guess(membership, geometry, crisp)
    least_gap, labels = _LEAST_SPACING**2 * geometry.gaps(crisp).min(), geometry.labels(crisp)
    for attempt in range(_ATTEMPTS):
        centres = iterate(geometry, rule, crisp, trial).centres
        # Without real clusters, labels drift at any fuzziness: that earns one step back, no more.
        least_kept = 0.99 if keep_labels else KEPT_LABELS * (attempt == 0)
        kept = (geometry.labels(centres) == labels).mean() >= least_kept
        if (kept and geometry.gaps(centres).min() >= least_gap) or attempt == _ATTEMPTS - 1:
            yield rule, centres
        if isinstance(rule, Power):
            rule = Power(1 + (rule.m - 1) * _BACK_OFF)
        else:
            rule = Entropy(rule.lam * _BACK_OFF)


def _first_guess(membership: str, geometry: Geometry, centres: Floats) -> Power | Entropy:
    """The fuzziness that suits a hard partition, given as one run of centres.

    With lam at twice the variance across the borders between clusters, the entropy rule gives
    the posteriors of a Gaussian mixture. The power rule gets the m, up to 2, that falls off as
    fast. Either is raised while typical rows stay sure. Medians keep outliers out of it.
    """
    n_clusters = centres.shape[1]
    if n_clusters == 1:
        return Power(2.0) if membership == "power" else Entropy(1.0)
    weights = geometry.weights
    own, near, rival, far = geometry.two_nearest(centres)
    gaps = geometry.gaps(centres)[0]
    if geometry.metric_width:
        gaps = -2 * np.expm1(-gaps / (2 * geometry.metric_width**2))
    gap = np.maximum(gaps[own, rival], 1e-300)
    across = (far - near - gap) ** 2 / (4 * gap)  # squared offset along the line to the rival
    lam = max(2 * weighted_median(across, weights) / _MEDIAN_OF_SQUARED_NORMAL, 0.02 * gap.min())

    def of_least_sure_cluster(margins: Floats) -> float:
        return min(weighted_median(margins[own == c], weights[own == c]) for c in np.unique(own))

    if membership == "entropy":
        # Odds ten times higher, as a stray membership pulls on a centre in full under this rule.
        apart = of_least_sure_cluster(far - near) / np.log(10 * _CORE_ODDS * (n_clusters - 1))
        return Entropy(max(lam, apart))
    contrast = np.log(np.maximum(far, 1e-300)) - np.log(np.maximum(near, 1e-300))
    apart = of_least_sure_cluster(contrast) / np.log(_CORE_ODDS * (n_clusters - 1))
    touching = lam / max(weighted_median(near, weights), 1e-300)
    return Power(1 + float(np.clip(max(touching, apart), 1e-6, 1)))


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
