"""How the training table was read and prepared."""

from kernelclust.io._dialect import Dialect
from kernelclust.model._schema.records import Migrations, Stored, record
from kernelclust.preprocessing._codings import CategoryCoding, Column, NumberCoding
from kernelclust.preprocessing._imputation import Imputer
from kernelclust.preprocessing._recipe import Recipe

_READING = ("encoding", "sep", "decimal", "header", "sheet", "na", "transpose")

RECORDS = {
    "dialect": Stored(Dialect, *_READING, "names", "text_columns"),
    "recipe": Stored(Recipe, "columns", "na", "n_rows", imputer="filler"),
    "column": Stored(Column, "name", "role", "action", "n_missing", "coding"),
    "number-coding": Stored(NumberCoding, "centre", "spread", "deciles", "caps", "log_offset"),
    "category-coding": Stored(CategoryCoding, "levels", "shares", "ratings", "distance"),
    "imputer": Stored(Imputer, "mean", "spread", "loadings", "noise"),
}

MIGRATIONS: Migrations = {
    1: {
        "gap-filler": lambda **fields: record("imputer", **fields),
        "number-coding": lambda **fields: record("number-coding", log_offset=None, **fields),
        "recipe": lambda filler, **fields: record("recipe", imputer=filler, **fields),
    },
}
