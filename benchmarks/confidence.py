"""How far confidence lies from the true posterior, on Gaussian groups that overlap.

python -m benchmarks.confidence
"""

from typing import Any

import numpy as np
from scipy.special import softmax
from scipy.stats import multivariate_normal

from kernelclust import cluster
from kernelclust._utils.labels import matching_numbers

# Each has its groups' shares, columns, distance between centres, and whether shapes differ.
PROBLEMS = {
    "two, 2.5 apart": ([0.5, 0.5], 2, 2.5, False),
    "two, 4 apart": ([0.5, 0.5], 2, 4.0, False),
    "three, 3 apart": ([1 / 3] * 3, 3, 3.0, False),
    "uneven shares": ([0.6, 0.3, 0.1], 4, 3.5, False),
    "uneven shapes": ([0.4, 0.3, 0.3], 3, 4.0, True),
    "five in 10 columns": ([0.2] * 5, 10, 3.5, False),
    "four in 50 columns": ([0.25] * 4, 50, 4.0, False),
}
METHODS = ("auto", "K-means", "FCM-I")


def groups(name: str, n_rows: int = 2000, seed: int = 0) -> tuple[Any, Any]:
    """Rows, and each one's true posterior over the groups."""
    shares, n_columns, distance, uneven = PROBLEMS[name]
    rng, normals = np.random.default_rng(seed), []
    for centre in np.eye(len(shares), n_columns) * distance / np.sqrt(2):
        factor = np.eye(n_columns) + uneven * 0.25 * rng.normal(size=(n_columns, n_columns))
        normals.append(multivariate_normal(centre, factor @ factor.T))
    sizes = rng.multinomial(n_rows, shares)
    X = np.vstack([each.rvs(size, rng) for each, size in zip(normals, sizes, strict=True)])
    logs = np.column_stack([each.logpdf(X) for each in normals]) + np.log(shares)
    return X, softmax(logs, axis=1)


def mean_error(labels: Any, confidence: Any, posterior: Any) -> float:
    """Against the posterior of the group that each row's cluster stands for."""
    group = matching_numbers(posterior.argmax(axis=1), labels)[labels]
    return float(abs(confidence - posterior[np.arange(len(labels)), group]).mean())


def main() -> None:
    print(f"{'':20}", *(f"{method:>8}" for method in METHODS))
    for name in PROBLEMS:
        X, posterior = groups(name)
        tables = [cluster(X, posterior.shape[1], method=method).labels for method in METHODS]
        errors = [
            mean_error(table["cluster"].to_numpy(int), table["confidence"].to_numpy(), posterior)
            for table in tables
        ]
        print(f"{name:20}", *(f"{error:8.3f}" for error in errors))


if __name__ == "__main__":
    main()
