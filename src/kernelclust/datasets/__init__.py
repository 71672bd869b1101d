"""The five labelled data sets on which the paper compares its methods, with raw features.

All come from the UCI Machine Learning Repository under CC BY 4.0; `credit` names the donors.
"""

import csv
from importlib.resources import files
from typing import Any

import numpy as np
from numpy.typing import NDArray

__all__ = ["NAMES", "credit", "feature_names", "load"]

_ORIGINS = {
    "iris": "Iris, by R. A. Fisher",
    "breast": "Breast Cancer Wisconsin (Original), by W. H. Wolberg of the University of "
    "Wisconsin Hospitals, without its id and its 16 incomplete rows",
    "ecoli": "Ecoli, by K. Nakai and P. Horton, without its sequence names",
    "glass": "Glass Identification, by B. German and V. Spiehler, without its id",
    "lung": "Lung Cancer, by Z. Q. Hong, J. Y. Yang and S. Aeberhard, without its two columns "
    "with missing values",
}

NAMES = tuple(_ORIGINS)


def load(name: str) -> tuple[NDArray[np.float64], NDArray[Any]]:
    """A bundled data set.

    Parameters
    ----------
    name : {"iris", "breast", "ecoli", "glass", "lung"}
        In any letter case.

    Returns
    -------
    X : ndarray of shape (n_rows, n_features)
    y : ndarray of shape (n_rows,)
        The name of each row's class.
    """
    cells = _cells(name)[1:]
    return cells[:, :-1].astype(np.float64), cells[:, -1].copy()


def feature_names(name: str) -> list[str]:
    """The names of the columns of a bundled data set's `X`."""
    return [str(column) for column in _cells(name)[0, :-1]]


def credit(name: str) -> str:
    """Who made a bundled data set, what was left out of it, and its licence."""
    return f"{_ORIGINS[_known(name)]}. UCI Machine Learning Repository, CC BY 4.0."


def _known(name: str) -> str:
    key = str(name).strip().lower()
    if key not in NAMES:
        raise ValueError(f"No bundled data set is named {name!r}; there are {', '.join(NAMES)}.")
    return key


def _cells(name: str) -> NDArray[Any]:
    text = files(__name__).joinpath(f"{_known(name)}.csv").read_text(encoding="utf-8")
    return np.array(list(csv.reader(text.splitlines())))
