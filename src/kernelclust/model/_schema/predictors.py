"""The model itself, and the predictors of every method outside the c-means engine."""

from kernelclust._criterion.rare_groups import Balls
from kernelclust._numerics.dissimilarity import Metric, NearestMedoid
from kernelclust._numerics.predictors import MixtureRule, NearestCentre, NeighbourVote
from kernelclust._numerics.representation import Representation
from kernelclust.evaluation._ensemble import EnsembleVote, Tally
from kernelclust.model._extent import Extent
from kernelclust.model._model import Model
from kernelclust.model._neighbour_support import NeighbourSupport
from kernelclust.model._schema.records import Migrations, Stored
from kernelclust.selection._extension import Represented
from kernelclust.selection._posterior import Patches, Posterior
from kernelclust.svc._contours import Contours
from kernelclust.svc._sphere import Sphere

RECORDS = {
    "model": Stored(
        Model,
        "predictor",
        "n_features",
        "feature_names",
        "recipe",
        "extent",
        "dialect",
        "names",
        "posterior",
    ),
    "extent": Stored(Extent, "patches", "starts", "clusters", "reach"),
    "contours": Stored(Contours, "sphere", "anchors", "anchor_labels", "outlier_level"),
    "sphere": Stored(Sphere, "vectors", "coefficients", "sigma", "level"),
    "endorsed": Stored(NeighbourSupport, "rule", "support", witnesses="rows"),
    "represented": Stored(Represented, "representation", "rule", "rare", "numbers", "posterior"),
    "posterior": Stored(
        Posterior, "representation", "axes", "patches", "codes", "backgrounds", "centre", "reach"
    ),
    "patches": Stored(Patches, "means", "factors", "constants", "clusters", "nearby"),
    "representation": Stored(
        Representation, "name", "centre", "axes", "unit_length", "bounds", "logs"
    ),
    "balls": Stored(Balls, "centres", "radii"),
    "ensemble-vote": Stored(EnsembleVote, "members", "tally"),
    "tally": Stored(Tally, "cluster_counts", "in_cluster", "in_partition"),
    "mixture": Stored(MixtureRule, "means", "factors", "constants"),
    "nearest-centre": Stored(NearestCentre, "centres", "clusters"),
    "nearest-medoid": Stored(NearestMedoid, "metric", "medoids"),
    "metric": Stored(Metric, "name", "options"),
    "neighbour-vote": Stored(NeighbourVote, "rows", "row_labels", "n_neighbours"),
}

MIGRATIONS: Migrations = {}
