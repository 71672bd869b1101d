"""What every clusterer in this package has in common."""

from typing import Any, ClassVar

import numpy as np
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from kernelclust._numerics.coordinates import OF_PAIRS
from kernelclust._numerics.predictors import Predictor
from kernelclust._utils.arrays import Ints, Matrix
from kernelclust._utils.checks import check_values


class Clusterer(ClusterMixin, BaseEstimator):  # type: ignore[misc]
    """A scikit-learn clusterer whose `fit` leaves a `predictor_` that labels new rows."""

    _accepts_sparse: ClassVar[bool] = False

    labels_: Ints
    predictor_: Predictor

    def check_params(self) -> None:
        """Raise `ValueError` for an illegal parameter. `fit` calls it before any work."""

    def predict(self, X: Matrix) -> Ints:
        """The cluster of each row of `X`, by the method's own rule."""
        X = self._new_rows(X)
        return self.predictor_.labels(X)

    def _checked_rows(self, X: Matrix, *, reset: bool) -> Matrix:
        X = validate_data(
            self,
            X,
            reset=reset,
            accept_sparse="csr" if self._accepts_sparse else False,
            dtype=[np.float64, np.float32],
            ensure_all_finite=False,
        )
        check_values(X)
        return X

    def _training_rows(self, X: Matrix) -> Matrix:
        self.check_params()
        return self._checked_rows(X, reset=True)

    def _new_rows(self, X: Matrix) -> Matrix:
        check_is_fitted(self, "predictor_")
        return self._checked_rows(X, reset=False)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = self._accepts_sparse
        tags.input_tags.pairwise = getattr(self, "metric", None) in OF_PAIRS
        return tags
