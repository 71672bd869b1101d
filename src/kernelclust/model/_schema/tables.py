"""How the training table was read and prepared."""

from kernelclust.io._dialect import Dialect
from kernelclust.model._schema.records import Migrations, Stored, record
from kernelclust.preprocessing._codings import CategoryCoding, Column, NumberCoding
from kernelclust.preprocessing._cycles import CycleCoding
from kernelclust.preprocessing._imputation import Imputer
from kernelclust.preprocessing._places import PlaceCoding
from kernelclust.preprocessing._points import VectorCoding
from kernelclust.preprocessing._recipe import Recipe
from kernelclust.preprocessing._text import TextCoding

_READING = ("encoding", "sep", "decimal", "header", "sheet", "na", "transpose")
_COLUMN_DEFAULTS = {"weight": 1.0, "missing_codes": [], "date_format": "ISO8601", "partner": ""}

RECORDS = {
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

MIGRATIONS: Migrations = {
    1: {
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
