"""The fuzzy indexes of a method's chosen setting."""

from contextlib import suppress

import numpy as np

from kernelclust import metrics
from kernelclust._utils.arrays import Floats
from kernelclust._warnings import ignored_warnings
from kernelclust.cmeans._base import CentralClusterer
from kernelclust.evaluation._settings import Outcome, Setting

FUZZY_INDEXES = [name for name, index in metrics.INDEXES.items() if index.kind == "fuzzy"]


def fuzzy_indexes(setting: Setting, outcome: Outcome, sample_size: int) -> dict[str, float]:
    """Those of the best run; none unless its method is fuzzy and its memberships sum to 1."""
    if isinstance(setting.estimator, CentralClusterer) and hasattr(setting.estimator, "membership"):
        with ignored_warnings(), suppress(ValueError):
            X, shares = setting.X, _memberships(setting, outcome.best_run)
            return {
                "partition_coefficient": metrics.partition_coefficient(shares),
                "partition_entropy": metrics.partition_entropy(shares),
                "xie_beni": metrics.xie_beni(X, shares),
                "fuzzy_silhouette": metrics.fuzzy_silhouette(X, shares, sample_size=sample_size),
            }
    return {}


def _memberships(setting: Setting, run: int) -> Floats:
    """The run is repeated, since a sweep keeps only the labels of its thousands of runs."""
    if setting.stacks:
        return np.asarray(setting.stacked_runs()[run].memberships)
    return np.asarray(setting.solve(setting.seeds[run]).memberships(setting.X))
