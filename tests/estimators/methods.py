"""The seven central methods, by the paper's names."""

from functools import partial

import pytest

from kernelclust import FuzzyCMeans, KernelFuzzyCMeans, KernelKMeans

METHODS = {
    "FCM-I": FuzzyCMeans,
    "FCM-II": partial(FuzzyCMeans, membership="entropy"),
    "FCM-I-km": partial(KernelFuzzyCMeans, space="metric"),
    "FCM-II-km": partial(KernelFuzzyCMeans, space="metric", membership="entropy"),
    "FCM-I-fs": KernelFuzzyCMeans,
    "FCM-II-fs": partial(KernelFuzzyCMeans, membership="entropy"),
    "kernel-k-means": KernelKMeans,
}


def with_fuzziness(model, m, lam):
    """The model with whichever of the two its rule takes."""
    return model.set_params(**{"m": m} if model.membership == "power" else {"lam": lam})


def _over(names):
    return pytest.mark.parametrize("method", [METHODS[name] for name in names], ids=names)


every_method = _over(list(METHODS))
fuzzy_methods = _over(list(METHODS)[:6])
kernel_methods = _over(list(METHODS)[2:])
feature_methods = _over(list(METHODS)[4:])
