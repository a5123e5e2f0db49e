"""Twins of the kernels for ICA: the public ones, and those of ``IcaKernels``."""

from comove.reference._ica.evaluation import (
    cumulant_slices,
    day_gram,
    histograms,
    quartic,
    score_moments,
    slice_moments,
)
from comove.reference._ica.jacobi import diagonalize, joint_diagonalize
from comove.reference._ica.series import combine_series, orient, series_gram
from comove.reference._ica.steps import hessian, push_velocity, retract, skew_gradient
from comove.reference._ica.tensor import cokurtosis, coskewness, cumulant_tensor, cumulants

__all__ = [
    "cokurtosis",
    "combine_series",
    "coskewness",
    "cumulant_slices",
    "cumulant_tensor",
    "cumulants",
    "day_gram",
    "diagonalize",
    "hessian",
    "histograms",
    "joint_diagonalize",
    "orient",
    "push_velocity",
    "quartic",
    "retract",
    "score_moments",
    "series_gram",
    "skew_gradient",
    "slice_moments",
]
