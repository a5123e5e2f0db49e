"""What the estimators share: scikit-learn's checks on input."""

from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils.validation import check_array, check_is_fitted, validate_data

from comove.panel import Panel

FLOATS = (np.float64, np.float32)


class Transformer(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """The checks on input that the estimators make."""

    def _fit_input(self, X: Any) -> np.ndarray:
        """``X`` as floats. The fit itself finds any NaN, in a pass that it makes anyway."""
        # scikit-learn takes milliseconds over a wide frame's dtypes and names, one by one.
        pandas = hasattr(X, "iloc")
        values = X.to_numpy() if pandas else X
        values = check_array(
            values if getattr(values, "dtype", None) in FLOATS else X,
            dtype=FLOATS,
            ensure_all_finite=False,
            ensure_min_samples=3,
            estimator=self,
        )
        if pandas and X.columns.inferred_type == "string" and X.columns.is_unique:
            self.n_features_in_, self.feature_names_in_ = X.shape[1], np.array(X.columns, object)
        else:
            validate_data(self, X, skip_check_array=True)
        named = hasattr(self, "feature_names_in_")
        self._unchecked_columns = None if named else getattr(X, "columns", None)
        return values

    def _later_input(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        values = validate_data(self, X, dtype=FLOATS, reset=False)
        # scikit-learn compares only names that are text, and tickers such as 7203 are numbers.
        fitted = self._unchecked_columns
        if fitted is not None and hasattr(X, "columns") and list(X.columns) != list(fitted):
            raise ValueError("X must have the columns that were passed to fit, in the same order")
        return values

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags


def varying_columns(values: np.ndarray) -> tuple[np.ndarray | slice, np.ndarray]:
    """Which columns are not constant, and those columns. Constants are common among features."""
    first = values[0]
    constant = (first == values[1]) & (first == values[-1]) & np.isfinite(first)
    constant[constant] = (values[:, constant] == first[constant]).all(axis=0)
    if not constant.any():
        return slice(None), values
    if constant.all():
        raise ValueError("every column of X is constant")
    Panel.of(values).require_finite()  # Later, a column would be named by the wrong position.
    return ~constant, values[:, ~constant]
