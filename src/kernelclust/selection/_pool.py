"""Which methods `AutoCluster` tries in which representation of the rows."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from sklearn.base import clone

from kernelclust._numerics.representation import AS_GIVEN
from kernelclust.methods._method import Method
from kernelclust.methods._registry import find_method

ANY = 10**9
_FEW = 12  # methods without a hierarchy need a fit for each k, and so scout no further


@dataclass(frozen=True)
class Entry:
    """A method in a representation. It scouts for k up to `scouts`, and runs up to `most`."""

    representation: str
    method: Method
    scouts: int = 0
    most: int = ANY


def _variant(name: str, **params: Any) -> Method:
    method = find_method(name)
    return replace(method, estimator=clone(method.estimator).set_params(**params))


_KMEANS = _variant("K-means", n_init=3)
_MIXTURE = find_method("Regularised-mixture")
_SPECTRAL = _variant("Spectral", n_neighbors=12)
_SMOOTHED = find_method("Smoothed-K-means")
_EMBEDDING = find_method("Neighbour-embedding")
_MODES = find_method("Density-modes")
_SLOW = 45  # clusters; the work of a mixture or of eigenvectors grows too fast past this

# Of entries that find the same partition, the first gets the credit.
NARROW = (
    Entry(AS_GIVEN, _KMEANS, _FEW),
    Entry(AS_GIVEN, _MIXTURE, 6, _SLOW),
    Entry(AS_GIVEN, _SPECTRAL, 0, _SLOW),
    Entry(AS_GIVEN, _variant("Regularised-mixture", start="spectral"), 0, _SLOW),
    Entry(AS_GIVEN, _MODES, ANY),
    Entry(AS_GIVEN, _variant("Density-modes", n_neighbors=2)),
    Entry(AS_GIVEN, find_method("Graph-linkage"), 100, 120),
    Entry("standardised", _KMEANS, _FEW),
    Entry("standardised", _MIXTURE, 0, _SLOW),
    Entry("standardised", _SPECTRAL, 0, _SLOW),
    Entry("informative columns", _KMEANS, _FEW),
    Entry("informative columns", _MIXTURE, 0, _SLOW),
    Entry("ranges", _MIXTURE, 0, _SLOW),
    Entry("whitened", _SMOOTHED),
    Entry("locality preserving", _MIXTURE, 0, _SLOW),
    Entry("locality preserving", _SMOOTHED, _FEW),
    Entry("locality preserving", _EMBEDDING, ANY),
    Entry("locality preserving", _SPECTRAL, 0, _SLOW),
)
WIDE = (
    Entry(AS_GIVEN, _KMEANS),
    Entry("informative columns", _KMEANS, _FEW),
    Entry("directions", _SMOOTHED),
    Entry("whitened", _SMOOTHED, _FEW),
    Entry("whitened", _EMBEDDING, ANY),
    Entry("locality preserving", _SMOOTHED, _FEW),
    Entry("locality preserving", _EMBEDDING, ANY),
    Entry("locality preserving", _SPECTRAL, 0, _SLOW),
)
# For hundreds of clusters, whose sample is too large for the others.
LARGE = (Entry(AS_GIVEN, _MODES, ANY), Entry(AS_GIVEN, _variant("K-means", n_init=1)))
FALLBACK = NARROW[0]
REPRODUCIBLE = Entry(AS_GIVEN, find_method("K-means"))  # with all ten starts


def entries(
    default: Sequence[Entry], methods: Sequence[Method] | None, names: Sequence[str] | None
) -> list[Entry]:
    """The default pool, or the user's methods in each representation.

    Given only representations, the pool keeps its own pairs in them. A method left without a pair
    runs in the first, and a representation left without one gets every method.
    """
    if methods is not None:
        names = names or list(dict.fromkeys(entry.representation for entry in default))
        return [Entry(name, method, ANY) for name in names for method in methods]
    if names is None:
        return list(default)
    scouts = {entry.method: entry.scouts for entry in sorted(default, key=lambda e: e.scouts)}
    kinds = {entry.method: replace(entry, scouts=scouts[entry.method]) for entry in default}
    pairs = [(name, e.method) for name in names for e in default if e.representation == name]
    paired_names, paired_methods = {name for name, _ in pairs}, {method for _, method in pairs}
    pairs += [(names[0], method) for method in kinds if method not in paired_methods]
    pairs += [(name, method) for name in names if name not in paired_names for method in kinds]
    return [replace(kinds[method], representation=name) for name, method in dict.fromkeys(pairs)]
