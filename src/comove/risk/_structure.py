"""What a fit fixes for good: the exposures, and the portfolios that earn the factors."""

from typing import NamedTuple, Self

import numpy as np


class Structure(NamedTuple):
    """``returns = exposures @ factors + residuals``, and ``factors = portfolios @ returns``.

    The portfolios are least squares across the stocks, ``(B' W B)^-1 B' W``, with W the
    ``precisions``. A stock whose precision is 0 is in no portfolio. ``variances`` are the
    factors' usual ones.
    """

    exposures: np.ndarray
    portfolios: np.ndarray
    precisions: np.ndarray
    variances: np.ndarray
    information: np.ndarray

    @classmethod
    def of(cls, exposures: np.ndarray, precisions: np.ndarray, variances: np.ndarray) -> Self:
        exposures = np.ascontiguousarray(exposures)
        weighted = np.ascontiguousarray(exposures.T) * precisions
        information = weighted @ exposures
        portfolios = np.linalg.inv(information) @ weighted
        return cls(exposures, portfolios, precisions, variances, information)

    def factor_returns(self, returns: np.ndarray) -> np.ndarray:
        """Days x factors, from ``returns`` in which NaN stands for a return that is not known.

        Such a stock is taken to move as the others lead one to expect. A zero would pull every
        factor towards 0.
        """
        unknown = np.isnan(returns)
        if not unknown.any():
            return returns @ self.portfolios.T
        factors = np.where(unknown, 0, returns) @ self.portfolios.T
        unknown &= self.precisions > 0
        alike: dict[bytes, list[int]] = {}
        for day in np.flatnonzero(unknown.any(axis=1)).tolist():
            alike.setdefault(unknown[day].tobytes(), []).append(day)
        for days in alike.values():
            absent = np.flatnonzero(unknown[days[0]])
            exposures = self.exposures[absent]
            lost = (exposures.T * self.precisions[absent]) @ exposures
            # The prior keeps a factor near 0 on a day when none of its stocks has a price.
            posterior = self.information - lost + np.diag(1 / self.variances)
            expected = np.linalg.solve(posterior, self.information @ factors[days].T)
            factors[days] += (self.portfolios[:, absent] @ exposures @ expected).T
        return factors
