"""Data for the contests."""

import gzip
import os
from pathlib import Path

import numpy as np
import pandas as pd

CORPORA = ("banking77", "stackoverflow", "agnews", "googlenews")


def planted(n_rows, n_columns, n_groups, spread=4.0, dtype=np.float64, seed=0):
    """Round Gaussian groups, in random order, built without a second array of that size."""
    rng = np.random.default_rng(seed)
    centres = spread * rng.standard_normal((n_groups, n_columns))
    truth = rng.integers(n_groups, size=n_rows, dtype=np.int16)
    X = rng.standard_normal((n_rows, n_columns), dtype=dtype)
    for start in range(0, n_rows, 100_000):
        X[start : start + 100_000] += centres[truth[start : start + 100_000]]
    return X, truth


def fashion_mnist():
    """70,000 x 784 in [0, 1], from Debian's dataset-fashion-mnist or the folder FASHION_MNIST."""
    folder = Path(os.environ.get("FASHION_MNIST", "/usr/share/datasets/fashion-mnist"))

    def read(kind, header):
        files = (folder / f"{part}-{kind}-ubyte.gz" for part in ("train", "t10k"))
        parts = (gzip.decompress(file.read_bytes())[header:] for file in files)
        return np.frombuffer(b"".join(parts), np.uint8)

    images = read("images-idx3", 16).reshape(-1, 784)
    return images.astype(np.float32) / 255, read("labels-idx1", 8)


def penbased():
    """The pen digits, standardised, from the CSV file named by PENBASED (class in `label`)."""
    if "PENBASED" not in os.environ:
        raise SystemExit("Set PENBASED to a CSV file of the UCI pen digits, class in `label`.")
    table = pd.read_csv(os.environ["PENBASED"])
    truth = table.pop("label").to_numpy()
    return np.ascontiguousarray((table - table.mean()) / table.std(ddof=0)), truth


def sentence_vectors(n_rows, seed=0):
    """Unit vectors in float32, each a random mix of three sentences' vectors from one class.

    The folder SENTENCE_VECTORS holds an .npz file for each corpus: vectors `X`, classes `y`.
    """
    if "SENTENCE_VECTORS" not in os.environ:
        raise SystemExit(f"Set SENTENCE_VECTORS to a folder with {', '.join(CORPORA)} as .npz.")
    files = [np.load(Path(os.environ["SENTENCE_VECTORS"], f"{name}.npz")) for name in CORPORA]
    vectors = np.vstack([file["X"] for file in files]).astype(np.float32)
    classes = np.concatenate([file["y"] + 1000 * place for place, file in enumerate(files)])
    order = np.argsort(classes, kind="stable")
    vectors, classes = vectors[order], classes[order]
    rng = np.random.default_rng(seed)
    truth = rng.choice(classes, n_rows)
    first, last = np.searchsorted(classes, truth), np.searchsorted(classes, truth, "right")
    shares = rng.dirichlet(np.ones(3), n_rows).astype(np.float32)
    X = sum(share[:, None] * vectors[rng.integers(first, last)] for share in shares.T)
    return X / np.linalg.norm(X, axis=1, keepdims=True), truth
