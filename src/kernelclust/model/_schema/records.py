"""The terms in which the schema is written."""

from collections.abc import Callable
from typing import Any, TypeAlias

Migration: TypeAlias = Callable[..., Any]
Migrations: TypeAlias = dict[int, dict[str, Migration]]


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
