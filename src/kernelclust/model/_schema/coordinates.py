"""The maps from a metric to coordinates."""

from kernelclust._numerics.coordinates import (
    ClassicalScaling,
    Decay,
    GraphLayout,
    InCoordinates,
    UnitRows,
)
from kernelclust.model._schema.records import Migrations, Stored

RECORDS = {
    "in-coordinates": Stored(InCoordinates, "coordinates", "rule"),
    "unit-rows": Stored(UnitRows, "centred"),
    "classical-scaling": Stored(ClassicalScaling, "metric", "landmarks", "decay", "means", "axes"),
    "decay": Stored(Decay, "exponent", "power", "top", "floor"),
    "graph-layout": Stored(GraphLayout, "positions"),
}

MIGRATIONS: Migrations = {}
