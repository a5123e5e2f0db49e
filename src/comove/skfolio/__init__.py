"""Covariance estimators and a clusterer for skfolio's optimisers."""

from importlib.util import find_spec as _find_spec

if _find_spec("skfolio") is None:
    raise ImportError('comove.skfolio needs skfolio: pip install ".[skfolio]" in the clone')

from comove.skfolio._clustering import NetworkClustering
from comove.skfolio._covariance import FactorCovariance, ShrinkageCovariance

__all__ = ["FactorCovariance", "NetworkClustering", "ShrinkageCovariance"]
