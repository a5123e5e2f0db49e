"""The few trades that cut a book's variance most."""

import numpy as np

from comove.ica._spectrum import LowRank

_MOST_PASSES = 5


def best_trades(
    covariance: LowRank, weights: np.ndarray, candidates: np.ndarray, count: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Up to ``count`` stocks, their trades, and the variance left after the first 1, 2... of them.

    Stocks are added greedily, and then each is swapped for a better one while there is any.
    """
    pull, variances = covariance.times(weights), covariance.diagonal
    total = float(weights @ pull)
    columns: dict[int, np.ndarray] = {}

    def among(chosen: list[int]) -> np.ndarray:
        for stock in set(chosen) - columns.keys():
            columns[stock] = covariance.times(np.eye(1, len(weights), stock)[0])
        return np.reshape([columns[stock] for stock in chosen], (len(chosen), len(weights)))

    def best(chosen: list[int], allowed: np.ndarray) -> tuple[int, float]:
        """The stock that adds most to ``chosen``, and the variance that it removes."""
        rows = among(chosen)
        slopes = np.linalg.solve(rows[:, chosen], rows[:, allowed])
        unspanned = variances[allowed] - (rows[:, allowed] * slopes).sum(axis=0)
        gains = (pull[allowed] - pull[chosen] @ slopes) ** 2 / unspanned.clip(
            1e-9 * variances[allowed]
        )
        gains[np.isin(allowed, chosen)] = 0
        return int(allowed[gains.argmax()]), float(gains.max())

    chosen: list[int] = []
    while len(chosen) < count and (found := best(chosen, candidates))[1] > 1e-9 * total:
        chosen.append(found[0])
    for _ in range(_MOST_PASSES):
        before = set(chosen)
        for _ in before:
            chosen = [*chosen[1:], best(chosen[1:], candidates)[0]]
        if set(chosen) == before:
            break

    ordered: list[int] = []
    left = [total]
    for _ in chosen:
        stock, gain = best(ordered, np.setdiff1d(chosen, ordered))
        ordered.append(stock)
        left.append(max(left[-1] - gain, 0))
    trades = -np.linalg.solve(among(ordered)[:, ordered], pull[ordered])
    return np.array(ordered, int), trades, np.array(left[1:])
