"""How many factors there are, and the space that their loadings span.

With each stock divided by its specific volatility, noise has variance 1 in every direction, so its
eigenvalues end at the Marchenko-Pastur edge ``(1 + sqrt(n / T))^2``. A factor is a direction above
that edge. The plain correlation matrix gives the specific volatilities.
"""

from collections.abc import Callable
from typing import Literal, NamedTuple

import numpy as np

from comove.runtime._products import gram, multiply
from comove.runtime._threads import Team

# Take the directions above the noise edge; or as many again below it, since half of the days see
# only about half as many; or all that were asked for.
Rule = Literal["edge", "lenient", "all"]

MOST_FACTORS = 60
_STOCKS_PER_FACTOR = 4
_LEAST_SPECIFIC_VARIANCE = 0.1
_SPARE_VECTORS = 10
_PLAIN_STEPS, _WEIGHTED_STEPS = 2, 4


class Subspace(NamedTuple):
    """Eigenvectors (stocks x k, the market first) of the scores over ``specific`` (stocks x 1).

    ``has_market`` says whether even the first stands out from noise.
    """

    basis: np.ndarray
    specific: np.ndarray
    has_market: bool


def find_subspace(scores: np.ndarray, most: int | None, rule: Rule, team: Team) -> Subspace:
    """The directions of ``scores`` that the ``rule`` chooses, and ``most`` at most.

    ``scores`` is stocks x days in float32, with rows of length 1.
    """
    stocks, days = scores.shape
    most = most or max(min(stocks // _STOCKS_PER_FACTOR, MOST_FACTORS), min(stocks - 2, 4), 1)
    matrix = gram(scores, team) if stocks <= days else None

    def correlate(vectors: np.ndarray) -> np.ndarray:
        if matrix is not None:
            return multiply(matrix, vectors, team)
        return multiply(scores, multiply(vectors.T, scores, team).T, team)

    start = np.random.default_rng(0).random((stocks, min(most + _SPARE_VECTORS, stocks, days)), "f")
    start -= 0.5
    values, vectors = _eigenpairs(correlate, start[:, : _SPARE_VECTORS + most // 2], _PLAIN_STEPS)
    edge = (1 + np.sqrt(stocks / days)) ** 2
    # The largest eigenvalue of noise varies on this scale (Johnstone, 2001).
    spread = (edge / days) ** (2 / 3) * (edge / stocks) ** (1 / 6)
    has_market = bool(values[0] > edge + 3 * spread)

    plain = min(max(int(np.sum(values > (1 - values[0] / stocks) * edge)), 1), most)
    noise = (stocks - values[:plain].sum()) / max(stocks - plain, 1)
    common = np.square(vectors[:, :plain]) @ (values[:plain] - noise * (1 + stocks / days)).clip(0)
    specific = np.sqrt(np.maximum(1 - common, _LEAST_SPECIFIC_VARIANCE), dtype="f")[:, None]
    # Weighting brings out up to about twice as many factors.
    start[:, : len(values)] = vectors / specific
    start = start[:, : 2 * plain + _SPARE_VECTORS] if rule == "edge" else start
    values, vectors = _eigenpairs(
        lambda block: correlate(block / specific) / specific, start, _WEIGHTED_STEPS
    )
    above = int(np.sum(values > edge))
    count = {"edge": above, "lenient": 2 * above - 1, "all": most}[rule]
    # Stocks that repeat others leave directions with no variance, which no count can bring back.
    count = min(max(count, 1), most, int(np.sum(values > 1e-5 * values[0])))
    return Subspace(vectors[:, :count], specific, has_market)


def _eigenpairs(
    apply: Callable[[np.ndarray], np.ndarray], start: np.ndarray, steps: int
) -> tuple[np.ndarray, np.ndarray]:
    """The leading eigenpairs, largest first, by shifted subspace iteration in float32.

    Sampling error blurs the pairs near the noise edge far more than stopping after a few steps
    does, and this takes a third of the time of a dense solver.
    """
    complete = start.shape[1] == len(start)
    basis = np.eye(len(start), dtype="f") if complete else _orthonormal(start)
    for _ in range(0 if complete else steps):
        image = apply(basis)
        shift = np.einsum("ik,ik->k", basis, image).min() / 2
        basis = _orthonormal(image - max(shift, 1e-2) * basis)
    values, vectors = np.linalg.eigh((basis.T @ apply(basis)).astype(np.float64))
    return values[::-1], basis @ vectors[:, ::-1]


def _orthonormal(vectors: np.ndarray) -> np.ndarray:
    exact = vectors.astype(np.float64)
    return vectors @ np.linalg.inv(np.linalg.cholesky(exact.T @ exact)).T.astype("f")
