"""What a model file holds, written down apart from the classes, and how older files are read.

Each subject's module has `RECORDS`, which gives each record's class and fields, and `MIGRATIONS`,
where `MIGRATIONS[v][name]` takes the fields that the record `name` had in version v, as keyword
arguments of plain JSON, and returns what stands for it in version v + 1.
"""

from typing import Any

from kernelclust.model._schema import coordinates, engine, numbering, predictors, tables
from kernelclust.model._schema.records import Migration, Stored, record

FORMAT_VERSION = 2
_SUBJECTS = (coordinates, engine, numbering, predictors, tables)
RECORDS = {name: entry for subject in _SUBJECTS for name, entry in subject.RECORDS.items()}


def all_records() -> dict[str, Stored]:
    """`RECORDS`, and those of the rules and geometries, which a user's module can add to."""
    return RECORDS | engine.named_records()


def migrate(value: Any, version: int) -> Any:
    """The JSON of a model in an earlier `version` of the format, as the present one has it."""
    for old in range(version, FORMAT_VERSION):
        steps = {
            name: step
            for subject in _SUBJECTS
            for name, step in subject.MIGRATIONS.get(old, {}).items()
        }
        value = _apply(steps, value)
    return value


def _apply(steps: dict[str, Migration], value: Any) -> Any:
    """Inner records go first, so a step finds its fields already migrated."""
    match value:
        case list():
            return [_apply(steps, item) for item in value]
        case {"type": str(name), "fields": dict(old)}:
            fields = {field: _apply(steps, item) for field, item in old.items()}
            return steps[name](**fields) if name in steps else record(name, **fields)
    return value
