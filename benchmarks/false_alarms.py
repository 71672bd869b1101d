"""How often `structure_test` reports clusters in data with one mode, and in separated mixtures.

python -m benchmarks.false_alarms [--repeats N]
"""

import argparse
from itertools import product

import numpy as np
import pandas as pd

from kernelclust import structure_test

COLUMNS = (2, 5, 10, 20, 50)
ROWS = (100, 500, 5000)


def _stretched(X, rng):
    rotation = np.linalg.qr(rng.standard_normal((X.shape[1], X.shape[1])))[0]
    return X * np.geomspace(10, 1, X.shape[1]) @ rotation


def _mixture(rng, shape):
    """Two to six round Gaussians whose centres are six standard deviations apart or more."""
    centres = rng.standard_normal((rng.integers(2, 7), shape[1]))
    gaps = np.linalg.norm(centres[:, None] - centres, axis=2)
    return rng.standard_normal(shape) + rng.choice(centres * 6 / gaps[gaps > 0].min(), shape[0])


FAMILIES = {
    "round Gaussian": lambda rng, shape: rng.standard_normal(shape),
    "long Gaussian": lambda rng, shape: _stretched(rng.standard_normal(shape), rng),
    "cube": lambda rng, shape: rng.random(shape),
    "long box": lambda rng, shape: _stretched(rng.random(shape), rng),
    "log-normal": lambda rng, shape: rng.lognormal(size=shape),
    "exponential, correlated": lambda rng, shape: _stretched(rng.exponential(size=shape), rng),
    "Student's t, 3 degrees": lambda rng, shape: rng.standard_t(3, shape),
    "separated mixture": _mixture,
}


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--repeats", type=int, default=3, help="samples of each shape and family")
    repeats = parser.parse_args().repeats
    rng = np.random.default_rng(0)
    results = pd.DataFrame(
        {
            "family": family,
            "rows": shape[0],
            "clusters": structure_test(FAMILIES[family](rng, shape), rng).has_clusters,
        }
        for family, shape, _ in product(FAMILIES, product(ROWS, COLUMNS), range(repeats))
    )
    print(f"Share said to have clusters, of {len(results) // len(FAMILIES)} samples in each family")
    shares = results.pivot_table("clusters", "family", "rows", margins=True, margins_name="all")
    print(shares.loc[list(FAMILIES)].round(2))


if __name__ == "__main__":
    main()
