"""The classes that a model file may hold, by the names that it gives them.

These names and the classes' fields are the file format. Classes may move or be renamed freely.
"""

from kernelclust._numerics.dissimilarity import Metric, NearestMedoid
from kernelclust._numerics.embeddings import InputSpace, KernelColumns, PrecomputedColumns
from kernelclust._numerics.graph_kernel import GraphColumns
from kernelclust._numerics.graphs import NeighbourGraph
from kernelclust._numerics.kernels import Kernel
from kernelclust._numerics.lowrank import LowRank
from kernelclust._numerics.predictors import MixtureRule, NearestCentre, NeighbourVote
from kernelclust.cmeans._centres import Centres
from kernelclust.cmeans._rules import Entropy, Hard, Power
from kernelclust.evaluation._ensemble import EnsembleVote, Tally
from kernelclust.io._dialect import Dialect
from kernelclust.model._extent import Extent
from kernelclust.model._model import Model
from kernelclust.preprocessing._codings import CategoryCoding, Column, NumberCoding
from kernelclust.preprocessing._imputation import Imputer
from kernelclust.preprocessing._recipe import Recipe
from kernelclust.selection._extension import Endorsed
from kernelclust.svc._contours import Contours
from kernelclust.svc._sphere import Sphere

STORED: dict[str, type] = {
    "model": Model,
    "extent": Extent,
    # Reading and preparing a table
    "dialect": Dialect,
    "recipe": Recipe,
    "column": Column,
    "number-coding": NumberCoding,
    "category-coding": CategoryCoding,
    "gap-filler": Imputer,
    # Predictors
    "centres": Centres,
    "contours": Contours,
    "endorsed": Endorsed,
    "ensemble-vote": EnsembleVote,
    "mixture": MixtureRule,
    "nearest-centre": NearestCentre,
    "nearest-medoid": NearestMedoid,
    "neighbour-vote": NeighbourVote,
    # Their parts
    "hard-rule": Hard,
    "power-rule": Power,
    "entropy-rule": Entropy,
    "input-space": InputSpace,
    "kernel-columns": KernelColumns,
    "precomputed-columns": PrecomputedColumns,
    "graph-columns": GraphColumns,
    "low-rank": LowRank,
    "kernel": Kernel,
    "metric": Metric,
    "neighbour-graph": NeighbourGraph,
    "sphere": Sphere,
    "tally": Tally,
}
