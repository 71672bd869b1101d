"""A clustering that can label new rows."""

import os
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import check_array, check_is_fitted

from kernelclust._numerics.coordinates import InCoordinates
from kernelclust._numerics.predictors import Predictor
from kernelclust._utils.arrays import Floats, Ints, Matrix
from kernelclust._utils.parameters import parameter
from kernelclust.io._dialect import Dialect, Table
from kernelclust.io._frames import as_frame
from kernelclust.io._read_table import read_table
from kernelclust.io._spelling import key, listed, match_names, unique_names
from kernelclust.model._drift import Flag, find_flags
from kernelclust.model._extent import Extent
from kernelclust.model._neighbour_support import NeighbourSupport
from kernelclust.preprocessing._recipe import Prepared, Recipe
from kernelclust.preprocessing._table_preparer import TablePreparer
from kernelclust.selection._posterior import Posterior, with_missing_values

_DECIMALS = 6


@dataclass(frozen=True)
class Assignment:
    """New rows with their clusters.

    Attributes
    ----------
    table : pandas.DataFrame
        A row per input row, in order: the id columns, `cluster` (-1 for noise, missing for a row
        with no values), `cluster_name` if clusters were named, `membership_0` and so on if
        the method has memberships, `confidence`, which is the chance that the row belongs to its
        cluster, and `unlike_any_cluster`.
    flags : tuple of Flag
        The columns that are missing, have drifted, or hold unseen categories.
    source : Table or None
        How the file was read, if the rows came from one.
    """

    table: pd.DataFrame
    flags: tuple[Flag, ...]
    source: Table | None = None

    def added_to(self, frame: pd.DataFrame) -> pd.DataFrame:
        """The rows that were assigned, with the results as further columns."""
        return _side_by_side(frame, self.table.loc[:, "cluster":])


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """The preparation of a table and the rule that labels its rows, as plain data.

    `kernelclust.load` returns one, and so does `Model.of` for a fitted estimator or pipeline.
    """

    predictor: Predictor
    n_features: int
    feature_names: tuple[str, ...] = ()
    recipe: Recipe | None = None
    extent: Extent | None = None
    dialect: Dialect | None = None
    names: tuple[str, ...] = ()  # the user's, by cluster number; empty for a cluster without one
    posterior: Posterior | None = None  # for a predictor that has none of its own

    @classmethod
    def build(
        cls,
        predictor: Predictor,
        X: Matrix,
        labels: Ints,
        *,
        preparer: TablePreparer | None = None,
        dialect: Dialect | None = None,
    ) -> "Model":
        """From a rule, and the features and clusters of the training rows or a sample of them."""
        recipe = preparer.recipe_ if preparer else None
        return cls(predictor, X.shape[1], (), recipe, None, dialect)._knowing(X, np.asarray(labels))

    @classmethod
    def of(cls, fitted: Any, data: Any = None) -> "Model":
        """From a fitted estimator, or a pipeline of a `TablePreparer` and an estimator.

        With its training rows as `data`, the model also gives a confidence, and marks rows unlike
        any cluster.
        """
        steps = [step for _, step in fitted.steps] if isinstance(fitted, Pipeline) else [fitted]
        *before, estimator = (step for step in steps if step not in (None, "passthrough"))
        if [type(step) for step in before] not in ([], [TablePreparer]):
            raise ValueError(
                "A saved pipeline may hold one TablePreparer before its clusterer, but this one "
                f"holds {listed([type(step).__name__ for step in before])}."
            )
        check_is_fitted(estimator)
        if not hasattr(estimator, "predictor_"):
            raise ValueError(
                f"{type(estimator).__name__} is not one of kernelclust's estimators. Fit it with "
                "kernelclust.cluster(data, method=estimator) and save the result's model."
            )
        names = tuple(getattr(estimator, "feature_names_in_", ())) if not before else ()
        recipe = before[0].recipe_ if before else None
        model = cls(estimator.predictor_, estimator.n_features_in_, names, recipe)
        if data is None:
            return model
        X = model._features(data)
        return model._knowing(X, model.predictor.labels(X))

    def _knowing(self, X: Matrix, labels: Ints) -> "Model":
        has_own = self._own_confidence(X[:1]) is not None
        posterior = None if has_own else Posterior.fit(self._coordinates(X), labels)
        return replace(self, extent=Extent.fit(X, labels), posterior=posterior)

    def _coordinates(self, X: Matrix) -> Matrix:
        return self.predictor.coordinates(X) if isinstance(self.predictor, InCoordinates) else X

    def _own_confidence(self, X: Matrix) -> Floats | None:
        return self.predictor.confidence(X) if hasattr(self.predictor, "confidence") else None

    @property
    def holds_rows(self) -> bool:
        """Whether training rows can be read back from the model."""
        return self.predictor.holds_rows

    def predict(self, X: Any) -> Ints:
        """The cluster of each row, exactly as the estimator or pipeline gives it."""
        return self.predictor.labels(self._features(X))

    def predict_proba(self, X: Any) -> Floats:
        """Memberships, of shape (n_rows, n_clusters), where the method has them."""
        memberships = self.predictor.memberships(self._features(X))
        if memberships is None:
            raise ValueError("This model's method has no memberships; use predict or assign.")
        return memberships

    def assign(self, data: Any, **reading: Any) -> Assignment:
        """Label new rows, and flag what has changed since the training rows.

        Parameters
        ----------
        data : path, pandas or polars frame, or array
            Columns are matched by name, in any order. A file is read like the training file.
        **reading
            For a file, options of `read_table`.
        """
        source = None
        if isinstance(data, str | os.PathLike):
            source = read_table(data, like=self.dialect, **reading)
            data = source.frame
        elif reading:
            raise ValueError(f"{parameter(min(reading))} applies to a file, not to rows in memory.")
        flags: tuple[Flag, ...] = ()
        if self.recipe is None:
            rows = _as_they_are(self._features(data), data)
        else:
            recipe = replace(
                self.recipe, na=(*self.recipe.na, *(source.dialect.na if source else ()))
            )
            frame, found = recipe.match(data)
            contents = recipe.contents(found, allow_absent=True)
            rows, flags = recipe.assemble(frame, found, contents), find_flags(recipe, contents)
        if not rows.kept.any():  # predictors need a row, and the table needs its columns
            rows = replace(rows, X=np.zeros((1, self.n_features)), known_share=None)
        return Assignment(self.label_table(rows, self.predictor.labels(rows.X)), flags, source)

    def label_table(
        self, rows: Prepared, labels: Ints, confidence: Floats | None = None
    ) -> pd.DataFrame:
        """The table of `assign`, from as many of the results as are known already."""
        results: dict[str, Any] = {"cluster": pd.array(labels, dtype="Int64")}
        if any(self.names):
            names = pd.Series([name or None for name in self.names], dtype="string")
            results["cluster_name"] = names.reindex(labels).array
        if self.posterior:
            confidence = self.posterior.confidence(self._coordinates(rows.X), labels)
        elif confidence is None:
            confidence = self._own_confidence(rows.X)
        is_version_1 = isinstance(self.predictor, NeighbourSupport)
        known = rows.known_share
        if confidence is not None and known is not None and self.extent and not is_version_1:
            confidence = with_missing_values(confidence, known, len(self.extent.clusters))
        unlike, nearness = self.extent.judge(rows.X, labels) if self.extent else (None, None)
        if (memberships := self.predictor.memberships(rows.X)) is not None:
            for cluster, column in enumerate(memberships.T):
                results[f"membership_{cluster}"] = column.round(_DECIMALS)
        elif confidence is None:  # as in files of version 1
            confidence = nearness
        if confidence is not None:
            results["confidence"] = confidence.round(_DECIMALS)
        if unlike is not None:
            results["unlike_any_cluster"] = unlike

        table = pd.DataFrame(results, copy=False)
        if not rows.kept.all():
            table = table.reindex(np.where(rows.kept, np.cumsum(rows.kept) - 1, -1))
            if unlike is not None:
                table["unlike_any_cluster"] = table["unlike_any_cluster"].eq(True)
        return _side_by_side(rows.ids, table)

    def check(self) -> None:
        """Assign one row, so that parts that do not fit together fail now and not in use."""
        row = np.zeros((1, self.n_features)) if self.recipe is None else self.recipe.typical_row()
        with np.errstate(invalid="raise"):
            results = self.assign(row).table
        if not np.isfinite(results.select_dtypes(exclude="string").to_numpy(float)).all():
            raise ValueError("its parts do not fit together")

    def _features(self, data: Any) -> Matrix:
        if self.recipe is not None:
            return self.recipe.transform(data)
        if np.ma.is_masked(data):
            data = as_frame(data)  # with NaN under the mask, which is then refused
        elif hasattr(type(data), "columns"):
            data = as_frame(data)
            data = _in_order(data, self.feature_names) if self.feature_names else data
        X = check_array(data, accept_sparse="csr", dtype=[np.float64, np.float32])
        if X.shape[1] != self.n_features:
            raise ValueError(
                f"The rows have {X.shape[1]} columns; the model has {self.n_features}."
            )
        return X

    def __repr__(self) -> str:
        rows = "holds training rows" if self.holds_rows else "holds no training rows"
        return f"<Model: {type(self.predictor).__name__} on {self.n_features} features; {rows}>"


def _side_by_side(given: pd.DataFrame, results: pd.DataFrame) -> pd.DataFrame:
    # Databases and spreadsheets would take a column named "Cluster" for the result.
    names = unique_names(f"{name}{' (2)' * (key(str(name)) in results)}" for name in given.columns)
    parts = [given.set_axis(names, axis="columns"), results]
    table = pd.concat([part.reset_index(drop=True) for part in parts], axis="columns")
    return table.set_axis(given.index)


def _in_order(frame: pd.DataFrame, names: tuple[str, ...]) -> pd.DataFrame:
    wanted = unique_names(names)
    matched = match_names(wanted, frame.columns)
    if missing := [name for name in wanted if name not in matched]:
        raise ValueError(f"The table lacks columns that the model needs: {listed(missing)}.")
    return frame[[matched[name] for name in wanted]]


def _as_they_are(X: Matrix, data: Any) -> Prepared:
    index = data.index if isinstance(data, pd.DataFrame) else range(X.shape[0])
    nothing = pd.DataFrame(index=index)
    return Prepared(np.ones(X.shape[0], bool), X, nothing, nothing, None)
