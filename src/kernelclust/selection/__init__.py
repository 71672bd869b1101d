"""Choosing without labels: `AutoCluster`, `structure_test` and `fit_method`."""

from kernelclust.methods._registry import all_methods
from kernelclust.selection._auto_cluster import AutoCluster  # which registers itself as "Auto"

__all__ = ["AutoCluster", "all_methods"]
