"""Finished settings on disk, so that an interrupted sweep resumes."""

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
from kernelclust.evaluation._settings import Outcome, Setting


class Store:
    """A folder with a file of arrays for each setting, named by a digest of all its inputs."""

    def __init__(self, folder: str | PathLike[str], settings: list[Setting]) -> None:
        Path(folder).mkdir(parents=True, exist_ok=True)
        matrices = {id(setting.X): setting.X for setting in settings}
        row_digests = {key: joblib.hash(X) for key, X in matrices.items()}
        self._paths: dict[Setting, Path] = {}
        for setting in settings:
            # A lambda or a local class has no identity that outlives the process.
            with suppress(pickle.PicklingError, AttributeError, TypeError):
                digest = _digest(setting, row_digests[id(setting.X)])
                self._paths[setting] = Path(folder, f"{digest}.npz")

    def load(self, setting: Setting) -> Outcome | None:
        """The saved outcome; None if there is none or its file is damaged."""
        try:
            with self._paths[setting].open("rb") as file, np.load(file) as saved:
                return Outcome(saved["labels"], saved["diagnostics"], float(saved["seconds"]))
        except (KeyError, OSError, ValueError, EOFError, BadZipFile):
            return None

    def save(self, setting: Setting, outcome: Outcome) -> None:
        if setting not in self._paths:
            return
        with replacing(self._paths[setting]) as path, path.open("wb") as file:
            np.savez(
                file,
                labels=outcome.labels,
                diagnostics=outcome.diagnostics,
                seconds=outcome.seconds,
            )


def _digest(setting: Setting, row_digest: str) -> str:
    parts = [setting.estimator, *setting.estimator.get_params().values()]
    owners: list[Any] = [part if inspect.isfunction(part) else type(part) for part in parts]
    code = [_source(owner) for owner in owners]
    versions = (__version__, sklearn.__version__)
    runs = (setting.seeds, setting.method.max_rows, setting.first_of_ties)
    return str(joblib.hash((versions, row_digest, setting.estimator, code, runs)))


@cache
def _source(code: Any) -> str:
    """A pickle names a user's class or function, but does not change when its code does."""
    if code.__module__.partition(".")[0] in {"kernelclust", "sklearn", "numpy", "builtins"}:
        return ""
    try:
        return inspect.getsource(code)
    except OSError as error:
        raise pickle.PicklingError(f"The code of {code} cannot be read.") from error
