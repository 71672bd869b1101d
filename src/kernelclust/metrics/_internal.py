"""The internal indexes of many labellings of the same rows, with their work shared."""

from collections.abc import Iterable

from numpy.typing import ArrayLike

from kernelclust._utils.arrays import Ints, Matrix
from kernelclust._utils.sampling import Seed
from kernelclust.metrics._directions import chosen_names
from kernelclust.metrics._labels import cluster_codes, coverage
from kernelclust.metrics._rows import centred, checked_rows
from kernelclust.metrics._scatter import Scatter
from kernelclust.metrics._separation import separations
from kernelclust.metrics._silhouette import silhouettes


def internal_indexes(
    X: Matrix,
    labellings: Iterable[ArrayLike],
    names: Iterable[str] | None = None,
    *,
    sample_size: int | None = None,
    random_state: Seed = 0,
) -> list[dict[str, float | None]]:
    """Several internal indexes of each labelling, with its coverage.

    Parameters
    ----------
    X : array or sparse matrix of shape (n_rows, n_columns)
    labellings : iterable of array-like of shape (n_rows,)
    names : iterable of str, optional
        Keys of `INDEXES`. By default, every internal index.
    sample_size : int, optional
        Estimate the silhouette and the neighbour separation from about this many rows.
    random_state : int, Generator or None, default=0
        Seeds the sample.

    Returns
    -------
    list of dict
        One for each labelling. With fewer than two clusters, its indexes are None.
    """
    wanted = chosen_names("internal", names)
    X = checked_rows(X)
    every = [cluster_codes(labels, X.shape[0]) for labels in labellings]
    scorable = [place for place, codes in enumerate(every) if codes.max() >= 1]
    results = [dict.fromkeys(wanted) | {"coverage": coverage(codes)} for codes in every]
    if scorable:
        scores = _scores(X, [every[place] for place in scorable], wanted, sample_size, random_state)
        for name in wanted:
            for place, score in zip(scorable, scores[name], strict=True):
                results[place][name] = score
    return results


def _scores(
    X: Matrix, labellings: list[Ints], wanted: list[str], sample_size: int | None, seed: Seed
) -> dict[str, list[float]]:
    scores: dict[str, list[float]] = {}
    if "silhouette" in wanted:
        values = silhouettes(X, labellings, sample_size=sample_size, random_state=seed)
        scores["silhouette"] = values.tolist()
    if "neighbour_separation" in wanted:
        scores["neighbour_separation"] = separations(X, labellings, sample_size, seed)
    if of_scatter := {"calinski_harabasz", "davies_bouldin"}.intersection(wanted):
        X = centred(X)
        for codes in labellings:
            scatter = Scatter.of(X, codes)
            for name in of_scatter:
                scores.setdefault(name, []).append(getattr(scatter, name))
    return scores
