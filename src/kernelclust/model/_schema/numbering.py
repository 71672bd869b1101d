"""The numbers and names that clusters keep from one fit to the next."""

from kernelclust.model._numbered import Numbered
from kernelclust.model._schema.records import Migrations, Stored, record

RECORDS = {"numbered": Stored(Numbered, "rule", "numbers")}

MIGRATIONS: Migrations = {
    1: {"model": lambda **fields: record("model", **fields, names=[], posterior=None)}
}
