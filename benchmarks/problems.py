"""Labelled problems: the files of a folder, or the generated suite."""

from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks import generated

GENERATED = "generated"


def labelled(folder, standardise=False, n_seeds=8, first_seed=0):
    """The name, rows and classes of each problem. Rows of class -1 are not to be scored.

    A folder holds CSV files with a column `label`, or .npz files with the arrays `X` and `y`.
    """
    if folder == GENERATED:
        for family in generated.FAMILIES:
            for seed in range(first_seed, first_seed + n_seeds):
                yield f"{family}-{seed}", *generated.problem(family, seed)
        return
    paths = sorted([*Path(folder).glob("*.csv*"), *Path(folder).glob("*.npz")])
    if not paths:
        raise SystemExit(f"{folder} holds no CSV or .npz files.")
    for path in paths:
        if path.suffix == ".npz":
            with np.load(path) as arrays:
                X, truth = arrays["X"].astype(np.float32), arrays["y"]
        else:
            table = pd.read_csv(path)
            truth = table.pop("label").to_numpy()
            X = table.loc[:, table.nunique() > 1].to_numpy(np.float64)
        if standardise:
            X = standardised(X)
        classes = np.where(truth == -1, -1, pd.factorize(truth)[0])
        yield path.name.partition(".")[0], np.ascontiguousarray(X), classes


def standardised(X):
    X = X[:, X.std(axis=0) > 0]
    return (X - X.mean(axis=0)) / X.std(axis=0)


def n_classes(truth):
    return len(set(truth) - {-1})
