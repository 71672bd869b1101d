"""The c-means engine's predictor, with its membership rules and embeddings."""

from dataclasses import fields
from typing import Any

from kernelclust._numerics.embeddings import InputSpace, KernelColumns, PrecomputedColumns
from kernelclust._numerics.graph_kernel import GraphColumns
from kernelclust._numerics.graphs import NeighbourGraph
from kernelclust._numerics.kernels import Kernel
from kernelclust._numerics.learned_kernels import LearnedFeatures
from kernelclust._numerics.lowrank import LowRank
from kernelclust.cmeans._centres import Centres
from kernelclust.cmeans._geometry import GEOMETRIES
from kernelclust.cmeans._noise import Noise
from kernelclust.cmeans._rules import RULES
from kernelclust.model._schema.records import Migrations, Stored, record

RECORDS = {
    "centres": Stored(Centres, "embedding", "vectors", "norms", "rule", "geometry"),
    "input-space": Stored(InputSpace, "origin", "dtype", "n_columns"),
    "kernel-columns": Stored(KernelColumns, "kernel", "support", "dtype"),
    "precomputed-columns": Stored(PrecomputedColumns, "columns", "diagonal"),
    "graph-columns": Stored(GraphColumns, "graph", "gram", "weights", "degrees"),
    "low-rank": Stored(LowRank, "landmarks", "projection", "mean"),
    "learned-features": Stored(LearnedFeatures, "representation", "anchors", "smoothed"),
    "noise-rule": Stored(Noise, "rule", "distance", "bounded_space"),
    "kernel": Stored(Kernel, "name", "sigma", "degree", "coef0"),
    "neighbour-graph": Stored(NeighbourGraph, "rows", "scales", "n_neighbours"),
}


def named_records() -> dict[str, Stored]:
    """Every rule and geometry now defined, by its name and parameters: "power-rule" holds "m"."""
    return {
        f"{name}-{kind}": Stored(cls, *(field.name for field in fields(cls)))  # type: ignore[arg-type]
        for kind, classes in (("rule", RULES), ("geometry", GEOMETRIES))
        for name, cls in classes.items()
    }


def _with_geometry(metric_width: float | None, **kept: Any) -> dict[str, Any]:
    if metric_width is not None:
        geometry = record("kernel-metric-geometry", sigma=metric_width)
    elif kept["embedding"]["type"] in ("input-space", "low-rank"):
        geometry = record("euclidean-geometry")
    else:
        geometry = record("feature-space-geometry")
    return record("centres", geometry=geometry, **kept)


MIGRATIONS: Migrations = {1: {"centres": _with_geometry}}
