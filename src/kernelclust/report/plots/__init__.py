"""The plots of the reports. Each draws on `ax`, or on a new figure, and returns the axes."""

from kernelclust.report.plots import _backend as _backend  # before any import of Matplotlib
from kernelclust.report.plots._ambiguity import pac
from kernelclust.report.plots._maps import cluster_map, svc_contours
from kernelclust.report.plots._matrices import agreement_matrix, consensus_matrix, score_heatmap
from kernelclust.report.plots._silhouettes import silhouette

__all__ = [
    "agreement_matrix",
    "cluster_map",
    "consensus_matrix",
    "pac",
    "score_heatmap",
    "silhouette",
    "svc_contours",
]
