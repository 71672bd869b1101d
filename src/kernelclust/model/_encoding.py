"""A model as JSON values and plain arrays, and back.

Decoding builds only the schema's dataclasses, so a file cannot make it run code.
"""

import dataclasses
import typing
from collections.abc import Callable
from functools import cache
from types import UnionType
from typing import Any, Literal

import numpy as np
from scipy import sparse

from kernelclust._utils.arrays import Floats
from kernelclust.model._schema import all_records, record

_SPARSE_PARTS = ("data", "indices", "indptr")
_NUMBER_KINDS = "biuf"


class Refusal(Exception):
    """A sound file that cannot be loaded here."""


def encode(value: Any, arrays: list[Floats], where: str) -> Any:
    """`value` as JSON. Its arrays are added to `arrays` and stand in it by number."""
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, float) and not np.isfinite(value):
        return {"float": str(value)}
    if value is None or isinstance(value, bool | int | float | str):
        return value
    if isinstance(value, tuple | list):
        return [encode(item, arrays, where) for item in value]
    if isinstance(value, np.ndarray) and value.dtype.kind in _NUMBER_KINDS:
        if not any(value is each for each in arrays):
            arrays.append(value)
        number = [value is each for each in arrays].index(True)
        return {"array": number, "dtype": value.dtype.name, "shape": list(value.shape)}
    if sparse.issparse(value):
        matrix = sparse.csr_array(value)
        parts = [getattr(matrix, part) for part in _SPARSE_PARTS]
        return {"sparse": encode(parts, arrays, where), "shape": encode(matrix.shape, [], where)}
    kind = type(value)
    for name, stored in all_records().items():
        if stored.cls is kind:
            fields = {
                field: encode(getattr(value, attribute), arrays, name)
                for field, attribute in stored.attributes.items()
            }
            return record(name, **fields)
    if callable(value):
        raise ValueError(
            f"The callable {getattr(value, '__name__', kind.__name__)!r} in the model's {where} "
            "cannot be saved, because a model file holds no code. Use a named kernel or metric."
        )
    raise ValueError(f"The {kind.__name__} in the model's {where} cannot be saved as plain data.")


def decode(value: Any, array: Callable[[int], Floats]) -> Any:
    """The inverse of `encode`. `array` gives an array by its number."""
    match value:
        case list():
            return tuple(decode(item, array) for item in value)
        case {"float": "inf" | "-inf" | "nan" as text}:
            return float(text)
        case {"array": int(number), "dtype": str(dtype), "shape": list(shape)}:
            found = array(number)
            as_described = (found.dtype.name, list(found.shape)) == (dtype, shape)
            if not as_described or found.dtype.kind not in _NUMBER_KINDS:
                raise ValueError(f"array {number} is not as described")
            return found
        case {"sparse": list(parts), "shape": [int(n_rows), int(n_columns)]}:
            matrix = sparse.csr_array(decode(parts, array), shape=(n_rows, n_columns))
            matrix.check_format(full_check=True)
            return matrix
        case {"type": str(name), "fields": dict(fields)} if stored := all_records().get(name):
            # No field falls back on its class's default, which a later release may change.
            if odd := fields.keys() ^ stored.attributes.keys():
                raise ValueError(f"{name} lacks or cannot have {sorted(odd)[:5]}")
            values = {}
            for field, attribute in stored.attributes.items():
                values[attribute] = decode(fields[field], array)
                if not _fits(values[attribute], _hints(stored.cls)[attribute]):
                    raise ValueError(f"{name} cannot have such a {field!r}")
            return stored.cls(**values)
        case {"type": str(name), "fields": dict()} if name.endswith(("-rule", "-geometry")):
            own, _, kind = name.rpartition("-")
            raise Refusal(
                f"uses the {kind} {own[:80]!r}, which is not defined here. Import the module that "
                "defines it, and then load the model."
            )
        case dict():
            raise ValueError(f"unknown entry {str(value.get('type', list(value)))[:80]!r}")
    return value


_hints = cache(typing.get_type_hints)


def _fits(value: Any, hint: Any) -> bool:
    """Whether a decoded value is of the type that its field declares."""
    origin, arguments = typing.get_origin(hint), typing.get_args(hint)
    if origin in (UnionType, typing.Union):
        return any(_fits(value, each) for each in arguments)
    if origin is Literal:
        return isinstance(value, str) and value in arguments
    if origin in (tuple, list):
        if not isinstance(value, tuple):
            return False
        one_of_each_type = {type(item): item for item in value}.values()
        kinds = [each for each in arguments if each is not ...]
        return all(any(_fits(item, kind) for kind in kinds) for item in one_of_each_type)
    if getattr(hint, "_is_protocol", False):
        return dataclasses.is_dataclass(value)
    if hint is float:
        return isinstance(value, int | float)
    kind = origin or hint
    return hint is Any or not isinstance(kind, type) or isinstance(value, kind)
