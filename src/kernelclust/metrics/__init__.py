"""External, internal and fuzzy indexes. `INDEXES` gives the direction of each."""

from kernelclust.metrics.contingency import Contingency
from kernelclust.metrics.directions import INDEXES, Index
from kernelclust.metrics.external import (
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
from kernelclust.metrics.labels import coverage

__all__ = [
    "INDEXES",
    "Contingency",
    "Index",
    "accuracy",
    "adjusted_mutual_information",
    "adjusted_rand",
    "conditional_entropy",
    "confusion_matrix",
    "coverage",
    "external_indexes",
    "misclassifications",
    "normalized_mutual_information",
    "permutation_p_value",
]
