"""scikit-learn estimators. They take any signal, samples x features, and clean nothing."""

try:
    from sklearn.utils.validation import validate_data as _  # noqa: F401
except ImportError as error:
    raise ImportError(
        'comove.sklearn needs scikit-learn 1.6 or later: pip install ".[sklearn]" in the clone'
    ) from error

from comove.sklearn._factors import Factors
from comove.sklearn._groups import FeatureGroups
from comove.sklearn._ica import JADE, Infomax

__all__ = ["JADE", "Factors", "FeatureGroups", "Infomax"]
