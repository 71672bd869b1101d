"""The inputs of the survey: six kinds of planted groups, and two of real rows."""

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse

from benchmarks.data import fashion_mnist, planted
from kernelclust.io._writing import write_csv

KINDS = (
    "plain",
    "wide",
    "sparse",
    "many-cluster",
    "duplicated",
    "categorical",
    "real",
    "real-wide",
)


@dataclass
class Input:
    """Rows and their groups, in each form that some part of the package takes."""

    kind: str
    n_rows: int
    folder: Path
    models: dict = field(default_factory=dict)  # kept so that `predict` need not fit again

    def __post_init__(self):
        n, rng = self.n_rows, np.random.default_rng(1)
        self.k = min(60, n // 8) if self.kind == "many-cluster" else 6
        n_columns, spread = (300, 0.4) if self.kind == "wide" else (12, 1.5)
        self.X, self.truth = planted(n, n_columns, self.k, spread, seed=1)
        self.frame = pd.DataFrame(self.X).add_prefix("x")
        if self.kind == "duplicated":
            copied = rng.integers(max(40, n // 200), size=n)
            self.X, self.truth = self.X[copied], self.truth[copied]
            self.frame = pd.DataFrame(self.X).add_prefix("x")
        elif self.kind == "sparse":  # word counts: 20 of 3,000, half from the group's own 50
            words = rng.integers(3000, size=(n, 20))
            words[:, :10] = words[:, :10] % 50 + 50 * self.truth[:, None]
            cells = np.repeat(np.arange(n), 20), words.ravel()
            self.X, self.frame = sparse.csr_matrix((np.ones(20 * n), cells), (n, 3000)), None
        elif self.kind == "categorical":
            levels = np.array(list("abcde"))[np.digitize(self.X, [-2, -0.7, 0.7, 2])]
            self.frame = pd.DataFrame(levels).add_prefix("x")
            self.X = pd.get_dummies(self.frame).to_numpy(float)
        elif self.kind.startswith("real"):  # pictures: their 784 pixels, or means of 4 x 4
            self.k, (X, truth) = 10, fashion_mnist()
            X, self.truth = X[np.arange(n) % len(X)], truth[np.arange(n) % len(X)].astype(int)
            pooled = X.reshape(n, 7, 4, 7, 4).mean(axis=(2, 4), dtype=float).reshape(n, -1)
            self.X = pooled if self.kind == "real" else X
            self.frame = pd.DataFrame(self.X).add_prefix("x")
        self.labels = np.where(rng.random(n) < 0.9, self.truth, rng.integers(self.k, size=n))

    @cached_property
    def memberships(self):
        return 0.7 * np.eye(self.k)[self.labels] + 0.3 / self.k

    @cached_property
    def partitions(self):
        """Eight labellings, each wrong on its own eighth of the rows."""
        eighth = np.arange(self.n_rows) % 8
        return {f"p{i}": np.where(eighth == i, self.labels[::-1], self.truth) for i in range(8)}

    @cached_property
    def file(self):
        path = self.folder / f"{self.kind}-{self.n_rows}.csv"
        if not path.exists():
            write_csv(self.frame.round(4), path)
        return path

    @cached_property
    def out(self):
        return self.folder / f"{self.kind}-{self.n_rows}"
