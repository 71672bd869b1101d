"""The c-means engine's predictor, with its membership rules and embeddings."""

from kernelclust._numerics.embeddings import InputSpace, KernelColumns, PrecomputedColumns
from kernelclust._numerics.graph_kernel import GraphColumns
from kernelclust._numerics.graphs import NeighbourGraph
from kernelclust._numerics.kernels import Kernel
from kernelclust._numerics.lowrank import LowRank
from kernelclust.cmeans._centres import Centres
from kernelclust.cmeans._rules import Entropy, Hard, Power
from kernelclust.model._schema.records import Migrations, Stored

RECORDS = {
    "centres": Stored(Centres, "embedding", "vectors", "norms", "rule", "metric_width"),
    "hard-rule": Stored(Hard),
    "power-rule": Stored(Power, "m"),
    "entropy-rule": Stored(Entropy, "lam"),
    "input-space": Stored(InputSpace, "origin", "dtype", "n_columns"),
    "kernel-columns": Stored(KernelColumns, "kernel", "support", "dtype"),
    "precomputed-columns": Stored(PrecomputedColumns, "columns", "diagonal"),
    "graph-columns": Stored(GraphColumns, "graph", "gram", "weights", "degrees"),
    "low-rank": Stored(LowRank, "landmarks", "projection", "mean"),
    "kernel": Stored(Kernel, "name", "sigma", "degree", "coef0"),
    "neighbour-graph": Stored(NeighbourGraph, "rows", "scales", "n_neighbours"),
}

MIGRATIONS: Migrations = {}
