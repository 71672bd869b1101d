"""The classes that a model file may hold, by the names that it gives them.

These names and the classes' fields are the file format. Classes may move or be renamed freely.
"""

from kernelclust.core.blocks.embeddings import InputSpace, KernelColumns, PrecomputedColumns
from kernelclust.core.blocks.graph_kernel import GraphColumns
from kernelclust.core.blocks.lowrank import LowRank
from kernelclust.core.central.centres import Centres
from kernelclust.core.central.rules import Entropy, Hard, Power
from kernelclust.core.choice.extension import Endorsed
from kernelclust.core.ensemble import EnsembleVote, Tally
from kernelclust.core.graph import NeighbourGraph
from kernelclust.core.kernels import Kernel
from kernelclust.core.library_rules import MixtureRule, NearestCentre
from kernelclust.core.medoids.dissimilarity import Metric, NearestMedoid
from kernelclust.core.neighbours import NeighbourVote
from kernelclust.core.svc.contours import Contours
from kernelclust.core.svc.sphere import Sphere
from kernelclust.models.extent import Extent
from kernelclust.models.model import Model
from kernelclust.tables.codings import CategoryCoding, Column, NumberCoding
from kernelclust.tables.dialect import Dialect
from kernelclust.tables.filling import GapFiller
from kernelclust.tables.recipe import Recipe

STORED: dict[str, type] = {
    "model": Model,
    "extent": Extent,
    # Reading and preparing a table
    "dialect": Dialect,
    "recipe": Recipe,
    "column": Column,
    "number-coding": NumberCoding,
    "category-coding": CategoryCoding,
    "gap-filler": GapFiller,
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
