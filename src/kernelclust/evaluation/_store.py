"""Finished cells on disk, so that an interrupted sweep resumes."""

import inspect
import pickle
from contextlib import suppress
from functools import cache
from os import PathLike
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import joblib
import numpy as np
import sklearn

from kernelclust import __version__
from kernelclust._utils.files import replacing
from kernelclust.evaluation._cells import Cell, Outcome


class Store:
    """A folder with a file of plain arrays for each cell, named by a digest of all its inputs."""

    def __init__(self, folder: str | PathLike[str], cells: list[Cell]) -> None:
        Path(folder).mkdir(parents=True, exist_ok=True)
        matrices = {id(cell.X): cell.X for cell in cells}
        row_digests = {key: joblib.hash(X) for key, X in matrices.items()}
        self._paths: dict[Cell, Path] = {}
        for cell in cells:
            # A lambda or a local class has no identity that outlives the process.
            with suppress(pickle.PicklingError, AttributeError, TypeError):
                self._paths[cell] = Path(folder, f"{_digest(cell, row_digests[id(cell.X)])}.npz")

    def load(self, cell: Cell) -> Outcome | None:
        """The saved outcome; None if there is none or its file is damaged."""
        try:
            with self._paths[cell].open("rb") as file, np.load(file) as saved:
                return Outcome(saved["labels"], saved["diagnostics"], float(saved["seconds"]))
        except (KeyError, OSError, ValueError, EOFError, BadZipFile):
            return None

    def save(self, cell: Cell, outcome: Outcome) -> None:
        """Keep an outcome. A failure is not kept, since its cause may pass."""
        if outcome.error or cell not in self._paths:
            return
        with replacing(self._paths[cell]) as path, path.open("wb") as file:
            np.savez(
                file,
                labels=outcome.labels,
                diagnostics=outcome.diagnostics,
                seconds=outcome.seconds,
            )


def _digest(cell: Cell, row_digest: str) -> str:
    parts = [cell.estimator, *cell.estimator.get_params().values()]
    owners: list[Any] = [part if inspect.isfunction(part) else type(part) for part in parts]
    code = [_source(owner) for owner in owners]
    versions = (__version__, sklearn.__version__)
    inputs = (
        versions,
        row_digest,
        cell.estimator,
        code,
        cell.seeds,
        cell.max_rows,
        cell.first_of_ties,
    )
    return str(joblib.hash(inputs))


@cache
def _source(code: Any) -> str:
    """A pickle names a user's class or function, but does not change when its code does."""
    if code.__module__.partition(".")[0] in {"kernelclust", "sklearn", "numpy", "builtins"}:
        return ""
    try:
        return inspect.getsource(code)
    except OSError as error:
        raise pickle.PicklingError(f"The code of {code} cannot be read.") from error
