"""What a model file holds, written down apart from the classes, and how older files are read.

`RECORDS` gives each record's class and fields. `MIGRATIONS[v][name]` takes the fields that the
record `name` had in version v, as keyword arguments of plain JSON, and returns what stands for it
in version v + 1.
"""

from collections.abc import Callable
from dataclasses import fields
from typing import Any

from kernelclust._criterion.rare_groups import Balls
from kernelclust._numerics.coordinates import (
    ClassicalScaling,
    Decay,
    GraphLayout,
    InCoordinates,
    UnitRows,
)
from kernelclust._numerics.dissimilarity import Metric, NearestMedoid
from kernelclust._numerics.embeddings import InputSpace, KernelColumns, PrecomputedColumns
from kernelclust._numerics.graph_kernel import GraphColumns
from kernelclust._numerics.graphs import NeighbourGraph
from kernelclust._numerics.kernels import Kernel
from kernelclust._numerics.learned_kernels import LearnedFeatures
from kernelclust._numerics.lowrank import LowRank
from kernelclust._numerics.predictors import MixtureRule, NearestCentre, NeighbourVote
from kernelclust._numerics.representation import Representation
from kernelclust.cmeans._centres import Centres
from kernelclust.cmeans._geometry import GEOMETRIES
from kernelclust.cmeans._noise import Noise
from kernelclust.cmeans._rules import RULES
from kernelclust.evaluation._ensemble import EnsembleVote, Tally
from kernelclust.io._dialect import Dialect
from kernelclust.model._extent import Extent
from kernelclust.model._model import Model
from kernelclust.model._neighbour_support import NeighbourSupport
from kernelclust.model._numbered import Numbered
from kernelclust.preprocessing._codings import CategoryCoding, Column, NumberCoding
from kernelclust.preprocessing._cycles import CycleCoding
from kernelclust.preprocessing._imputation import Imputer
from kernelclust.preprocessing._places import PlaceCoding
from kernelclust.preprocessing._points import VectorCoding
from kernelclust.preprocessing._recipe import Recipe
from kernelclust.preprocessing._text import TextCoding
from kernelclust.selection._extension import Represented
from kernelclust.selection._posterior import Patches, Posterior
from kernelclust.svc._contours import Contours
from kernelclust.svc._sphere import Sphere

FORMAT_VERSION = 2


class Stored:
    """A dataclass, and the fields of its record in a file.

    A field goes by its attribute's name, unless it is given as `field="attribute"`. That is all
    that a renamed attribute needs: the file stays the same.
    """

    def __init__(self, cls: type, /, *fields: str, **renamed: str) -> None:
        self.cls = cls
        self.attributes = {field: field for field in fields} | renamed


def record(name: str, /, **fields: Any) -> dict[str, Any]:
    """A record as `model.json` holds it."""
    return {"type": name, "fields": fields}


_READING = ("encoding", "sep", "decimal", "header", "sheet", "na", "transpose")
_COLUMN_DEFAULTS = {"weight": 1.0, "missing_codes": [], "date_format": "ISO8601", "partner": ""}

RECORDS = {
    # The model itself, and the predictors outside the c-means engine.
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
    "numbered": Stored(Numbered, "rule", "numbers"),
    # The c-means engine.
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
    # The maps from a metric to coordinates.
    "in-coordinates": Stored(InCoordinates, "coordinates", "rule"),
    "unit-rows": Stored(UnitRows, "centred"),
    "classical-scaling": Stored(ClassicalScaling, "metric", "landmarks", "decay", "means", "axes"),
    "decay": Stored(Decay, "exponent", "power", "top", "floor"),
    "graph-layout": Stored(GraphLayout, "positions"),
    # How the training table was read and prepared.
    "dialect": Stored(Dialect, *_READING, "names", "text_columns"),
    "recipe": Stored(Recipe, "columns", "na", "n_rows", "scale", imputer="filler"),
    "column": Stored(Column, "name", "role", "action", "n_missing", "coding", *_COLUMN_DEFAULTS),
    "number-coding": Stored(NumberCoding, "centre", "spread", "deciles", "caps", "log_offset"),
    "category-coding": Stored(CategoryCoding, "levels", "shares", "ratings", "distance"),
    "cycle-coding": Stored(CycleCoding, "centre", "spread", "period"),
    "place-coding": Stored(PlaceCoding, "centre", "spread", "latitude", "axes", "caps"),
    "vector-coding": Stored(VectorCoding, "centre", "spread"),
    "text-coding": Stored(TextCoding, "centre", "spread", "terms", "directions"),
    "imputer": Stored(Imputer, "mean", "spread", "loadings", "noise", "centres", "shares", "codes"),
}


def all_records() -> dict[str, Stored]:
    """`RECORDS`, and every rule and geometry now defined, a user's too: "power-rule" holds "m"."""
    return RECORDS | {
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


MIGRATIONS: dict[int, dict[str, Callable[..., Any]]] = {
    1: {
        "model": lambda **fields: record("model", **fields, names=[], posterior=None),
        "centres": _with_geometry,
        "gap-filler": lambda **fields: record(
            "imputer", centres=None, shares=[1.0], codes=None, **fields
        ),
        "column": lambda **fields: record("column", **_COLUMN_DEFAULTS, **fields),
        "number-coding": lambda **fields: record("number-coding", log_offset=None, **fields),
        "recipe": lambda filler, **fields: record(
            "recipe", imputer=filler, scale="standard", **fields
        ),
    },
}


def migrate(value: Any, version: int) -> Any:
    """The JSON of a model in an earlier `version` of the format, as the present one has it."""
    for old in range(version, FORMAT_VERSION):
        value = _apply(MIGRATIONS[old], value)
    return value


def _apply(steps: dict[str, Callable[..., Any]], value: Any) -> Any:
    """Inner records go first, so a step finds its fields already migrated."""
    match value:
        case list():
            return [_apply(steps, item) for item in value]
        case {"type": str(name), "fields": dict(old)}:
            fields = {field: _apply(steps, item) for field, item in old.items()}
            return steps[name](**fields) if name in steps else record(name, **fields)
    return value
