"""The plain data that every rendering of a result is made from."""

import math
import shlex
from collections.abc import Mapping, Set
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from kernelclust import __version__

Summary: TypeAlias = dict[str, Any]


def summary_of(command: str, **parts: object) -> Summary:
    summary: Summary = plain({"command": command, "version": __version__, **parts})
    return summary


def repeatable(command: str) -> str:
    """`command`, such that it runs although the result that it wrote is there."""
    words = shlex.split(command) if command.startswith("kernelclust ") else []
    writes = any(word.partition("=")[0] == "--out" for word in words)
    return f"{command} --force" if writes and "--force" not in words else command


def plain(value: Any) -> Any:
    """`value` in the types of strict JSON. A data frame becomes a list of its rows."""
    if isinstance(value, pd.DataFrame):
        return plain(value.to_dict("records"))
    if isinstance(value, Mapping):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, np.ndarray | np.generic):
        return plain(value.tolist())
    if isinstance(value, list | tuple | Set | pd.Index | pd.Series):
        return [plain(item) for item in value]
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if value is None or value is pd.NA or value is pd.NaT:
        return None
    return value if isinstance(value, str | int) else str(value)
