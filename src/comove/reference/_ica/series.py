"""The passes over whole float64 series that every decomposition makes."""

import numpy as np

from comove.runtime._threads import Team


def series_gram(series: np.ndarray, team: Team) -> np.ndarray:
    """The series' dot products with each other."""
    return series @ series.T


def combine_series(
    matrix: np.ndarray, series: np.ndarray, team: Team, out: np.ndarray | None = None
) -> np.ndarray:
    """``matrix @ series``. ``out`` may be ``series`` itself."""
    return np.matmul(matrix, series, out=out)


def orient(sources: np.ndarray, team: Team) -> np.ndarray:
    """Give each row positive skew in place, and return its factor, 1 or -1."""
    signs = np.where((sources**3).sum(axis=1) < 0, -1.0, 1.0)
    sources *= signs[:, None]
    return signs
