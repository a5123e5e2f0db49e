"""Each source's score function, ``-p'(y) / p(y)``, fitted to its histogram.

A score is a mix of seven functions F that need no exponential. The mix nearest to the true score
in mean square solves ``E[F F'] c = E[dF/dy]`` (Pham and Garat, 1997), so no density is needed.
"""

from functools import cache, reduce
from typing import NamedTuple

import numpy as np

from comove._contracts.ica import SCORE_DEGREE, Score

KNEE, BINS = 4.0, 256

_SHARP, _SKEWED = slice(3, 5), slice(5, 7)  # among F
# The chi-squared, on two degrees of freedom, below which sharp or skewed terms are left out.
_EVIDENCE = 15
_MOST_INFORMATION = 300  # A source with few distinct values would have infinitely much.


def fit_scores(counts: np.ndarray, days: int, blur: float = 0) -> tuple[Score, float]:
    """The scores that suit n histograms, and the largest Fisher information among them.

    They are given as ``-score(y) / T``, the terms of the mean log-likelihood's derivative. The
    histograms may count only some of the T days. ``blur`` is a variance of error to allow for,
    beyond that of sampling.

    No rotation of white sources changes their mean square, so each score may shed a multiple of
    y. It sheds that which makes its mean slope zero.
    """
    # A source is seen through the errors of n others, which blur it by a variance of about n / T.
    # Below ten days a component, any but the smoothest score would chase chance clusters of days.
    n = len(counts)
    blur += 3 * n / days + (8 * n / days) ** 4
    basis = _basis(0.04 if blur < 2 else 0.01)
    counted, size = counts[0].sum(), len(basis.numerators)
    shares = counts / counted
    slopes = shares @ basis.slopes
    squared_mean = slopes[:, :, None] * slopes[:, None]
    gram = (shares @ basis.products).reshape(n, size, size)
    roughness = (shares @ basis.slope_products).reshape(n, size, size) - squared_mean
    gram += blur * roughness + squared_mean / _MOST_INFORMATION + 1e-9 * np.eye(size)
    # In an orthonormal basis, each weight squared is the Fisher information that its term adds.
    inverse = np.linalg.inv(np.linalg.cholesky(gram))
    weights = np.vecdot(inverse, slopes[:, None])
    for terms in _SHARP, _SKEWED:
        evidence = counted * np.vecdot(weights[:, terms], weights[:, terms])
        weights[:, terms] *= 1 - _EVIDENCE / np.maximum(evidence, _EVIDENCE)[:, None]
    mix = np.vecdot(inverse.mT, weights[:, None])
    information = np.vecdot(mix, slopes)
    mix[:, 1] -= information
    return Score(basis.numerators.T @ mix.T / -days, basis.denominator), float(information.max())


class _Basis(NamedTuple):
    """F at the bins, bins down the rows, and as polynomials over one denominator."""

    products: np.ndarray
    slopes: np.ndarray
    slope_products: np.ndarray
    numerators: np.ndarray
    denominator: np.ndarray


@cache
def _basis(smoothest: float) -> _Basis:
    """F is ``y^power / (1 + width y^2)`` for each of these terms: 1, y, odd ones, and even ones."""
    terms = (0, 0), (1, 0), (1, smoothest), (1, 0.5), (1, 8), (0, 0.5), (0, smoothest)
    places = np.linspace(-1, 1, BINS).clip(-0.9999, 0.9999)
    y = KNEE * places / (1 - abs(places))
    widths = smoothest, 0.5, 8
    values, slopes = np.empty((2, BINS, len(terms)))
    numerators = np.zeros((len(terms), SCORE_DEGREE + 1))
    for k, (power, width) in enumerate(terms):
        values[:, k] = y**power / (1 + width * y * y)
        slopes[:, k] = (power - 2 * width * y * values[:, k]) / (1 + width * y * y)
        others = reduce(np.convolve, [np.array([1, other]) for other in widths if other != width])
        numerators[k, power::2][: len(others)] = others
    products, slope_products = (
        (table[:, :, None] * table[:, None]).reshape(BINS, -1) for table in (values, slopes)
    )
    return _Basis(products, slopes, slope_products, numerators, numerators[0, ::2].copy())
