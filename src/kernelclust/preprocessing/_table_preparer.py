"""From a raw table to features, as a scikit-learn transformer."""

from collections.abc import Iterable, Mapping
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from kernelclust.io._frames import as_frame
from kernelclust.io._spelling import numbered_names
from kernelclust.preprocessing import _partitions as partitions
from kernelclust.preprocessing._codings import Column
from kernelclust.preprocessing._fitting import fit_recipe
from kernelclust.preprocessing._options import Options
from kernelclust.preprocessing._recipe import Prepared


class TablePreparer(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Turn a raw table into features that can be clustered.

    Ids, dates, constants and mostly empty columns are left out. Numbers are scaled, and categories
    become indicators that cannot swamp them. Places, times of day, vectors and text each get
    their own distance, and missing values are filled from the rest of the row. It takes pandas,
    polars and Dask frames, and arrays. Names match in any letter case; the columns of an array
    are named "column 1", "column 2" and so on.

    Parameters
    ----------
    label : str, optional
        A column of known classes. It never reaches the features.
    ids : list of str, default=()
        Columns that name the rows, besides those that are recognised.
    columns : list of str, optional
        Use these columns, whatever they look like, and no others.
    use : list of str, default=()
        Use these too, whatever they look like. Their numbers are plain numbers: no code for a
        missing value, no place and no cycle.
    drop : list of str, default=()
        Leave these columns out.
    categorical : list of str, default=()
        Use these columns as categories, even if they hold numbers.
    order : dict, optional
        A column's categories from low to high, such as ``{"size": ["S", "M", "L"]}``.
    cycles : dict, optional
        The period of a column whose ends meet, such as ``{"phase": 360}``.
    weights : dict, optional
        A factor for a column's differences, such as ``{"spend": 2}``.
    scale : {"auto", "standard", "robust", "range", "rows", "none"}, default="auto"
        Scale numbers by their standard deviation, their quartiles, their range, or not at all.
        "auto" keeps a scale that many columns share, as pixels or principal components do. It
        standardises other numbers, after taking logs of skewed amounts. "rows" standardises
        each row, so that its shape counts and its level does not.
    na : list, default=()
        Values that mean a missing value, besides blanks, NA, ? and the like.

    Attributes
    ----------
    columns_ : tuple of Column
        What was done to each column, in the table's order. `account` gives it as a frame.
    recipe_ : Recipe
        The fitted state as plain data, which is what a model file stores.
    scale_is_fixed : bool
        Whether `scale` or `weights` was given, so that the features should not be rescaled.
    n_features_in_ : int
    feature_names_in_ : ndarray of shape (n_features_in_,)
        Set only where the table has names.
    """

    def __init__(
        self,
        *,
        label: str | None = None,
        ids: Iterable[str] = (),
        columns: Iterable[str] | None = None,
        use: Iterable[str] = (),
        drop: Iterable[str] = (),
        categorical: Iterable[str] = (),
        order: Mapping[str, Iterable[object]] | None = None,
        cycles: Mapping[str, float] | None = None,
        weights: Mapping[str, float] | None = None,
        scale: str = "auto",
        na: Iterable[object] = (),
    ) -> None:
        self.label = label
        self.ids = ids
        self.columns = columns
        self.use = use
        self.drop = drop
        self.categorical = categorical
        self.order = order
        self.cycles = cycles
        self.weights = weights
        self.scale = scale
        self.na = na

    def fit(self, X: Any, y: object = None) -> Self:
        """Decide what to do with each column of `X`. A Dask frame is judged by a sample."""
        frame = as_frame(partitions.sample_rows(X) if partitions.is_partitioned(X) else X)
        if frame.empty:
            raise ValueError(
                f"The table has {len(frame)} row(s) and {frame.shape[1]} feature(s) "
                f"(shape={frame.shape}) while a minimum of 1 is required."
            )
        if len(frame) == 1:
            raise ValueError("The table has one row, and one sample cannot be clustered.")
        self.recipe_ = fit_recipe(frame, Options.of(self.get_params(), list(frame.columns)))
        if partitions.is_partitioned(X):
            self.recipe_ = partitions.with_full_counts(self.recipe_, X)
        self.n_features_in_ = frame.shape[1]
        self.__dict__.pop("feature_names_in_", None)
        if list(frame.columns) != numbered_names(frame.shape[1]):
            self.feature_names_in_ = frame.columns.to_numpy(object)
        return self

    def transform(self, X: Any) -> Any:
        """The features of every row: shape (n_rows, n_features), a Dask array for a Dask frame."""
        check_is_fitted(self)
        if partitions.is_partitioned(X):
            return partitions.map_features(self.recipe_.transform, self.recipe_, X)
        return self.recipe_.transform(X)

    def prepare(self, X: Any) -> Prepared:
        """The features of the rows that have values, with their ids, labels and own units."""
        check_is_fitted(self)
        return self.recipe_.prepare(X)

    @property
    def columns_(self) -> tuple[Column, ...]:
        return self.recipe_.columns

    @property
    def scale_is_fixed(self) -> bool:
        return self.scale != "auto" or bool(self.weights)

    def account(self) -> pd.DataFrame:
        """What was done to each column: its name, role, missing values and the action."""
        check_is_fitted(self)
        rows = [(each.name, each.role, each.n_missing, each.action) for each in self.columns_]
        return pd.DataFrame(rows, columns=["column", "role", "missing", "action"])

    def get_feature_names_out(self, input_features: object = None) -> NDArray[np.object_]:
        """The name of each feature: a number's column, or "column=category"."""
        check_is_fitted(self)
        return np.array([name for each in self.columns_ for name in each.feature_names], object)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = tags.input_tags.sparse = True
        return tags
