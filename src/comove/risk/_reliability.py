"""Whether a factor lasts: would the first and the second half of the days each have found it?"""

from dataclasses import replace

import numpy as np
from scipy.optimize import linear_sum_assignment

from comove.risk._estimation import FactorOptions, estimate, reasons_to_leave_out
from comove.runtime._threads import Team

RELIABLE = 0.7


def reliability(
    returns: np.ndarray, factors: np.ndarray, options: FactorOptions, team: Team
) -> np.ndarray:
    """The lowest correlation among each factor and its matches in the two halves' own fits.

    All are valued over all the days, with the market regressed out of the others. A factor that
    a half cannot tell from noise scores 0, and all are NaN if a half cannot be fitted.
    """
    options = replace(options, n_factors=factors.shape[1])
    ours, matched = _unit(factors), []
    for half in np.array_split(returns, 2):
        usable = np.delete(np.arange(half.shape[1]), list(reasons_to_leave_out(half, len(half))))
        if len(usable) < 2:
            return np.full(factors.shape[1], np.nan)
        structure, columns, has_market = estimate(half[:, usable], options, team, half=True)
        theirs = _unit(structure.factor_returns(returns.take(usable[columns], axis=1)))
        rows, matches = linear_sum_assignment(np.abs(ours[:, 1:].T @ theirs[:, 1:]), maximize=True)
        aligned = np.zeros_like(ours)
        aligned[:, 0], aligned[:, 1 + rows] = has_market * theirs[:, 0], theirs[:, 1 + matches]
        matched.append(aligned)
    pairs = (ours, matched[0]), (ours, matched[1]), (matched[0], matched[1])
    return np.min([np.abs((a * b).sum(axis=0)) for a, b in pairs], axis=0).clip(0, 1)


def _unit(factors: np.ndarray) -> np.ndarray:
    """Centred columns of length 1, with the first regressed out of the others."""
    factors = factors - factors.mean(axis=0)
    market = factors[:, :1] / np.linalg.norm(factors[:, 0])
    factors[:, 1:] -= market @ (market.T @ factors[:, 1:])
    return factors / np.linalg.norm(factors, axis=0)
