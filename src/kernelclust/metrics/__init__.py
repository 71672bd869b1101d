"""External, internal and fuzzy indexes. `INDEXES` gives the direction of each."""

from kernelclust.metrics._contingency import Contingency
from kernelclust.metrics._directions import INDEXES, Index
from kernelclust.metrics._external import (
    accuracy,
    adjusted_mutual_information,
    adjusted_rand,
    conditional_entropy,
    confusion_matrix,
    external_indexes,
    misclassifications,
    normalized_mutual_information,
    permutation_p_value,
)
from kernelclust.metrics._fuzzy import (
    fuzzy_silhouette,
    partition_coefficient,
    partition_entropy,
    xie_beni,
)
from kernelclust.metrics._internal import internal_indexes
from kernelclust.metrics._labels import coverage
from kernelclust.metrics._scatter import calinski_harabasz, davies_bouldin
from kernelclust.metrics._separation import neighbour_separation
from kernelclust.metrics._silhouette import silhouette, silhouette_rows, silhouettes

__all__ = [
    "INDEXES",
    "Contingency",
    "Index",
    "accuracy",
    "adjusted_mutual_information",
    "adjusted_rand",
    "calinski_harabasz",
    "conditional_entropy",
    "confusion_matrix",
    "coverage",
    "davies_bouldin",
    "external_indexes",
    "fuzzy_silhouette",
    "internal_indexes",
    "misclassifications",
    "neighbour_separation",
    "normalized_mutual_information",
    "partition_coefficient",
    "partition_entropy",
    "permutation_p_value",
    "silhouette",
    "silhouette_rows",
    "silhouettes",
    "xie_beni",
]
