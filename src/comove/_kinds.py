"""The three kinds of return, and the way from prices to each and back. Time runs down axis 0."""

from typing import Literal, get_args

import numpy as np

Kind = Literal["log", "simple", "diff"]
KINDS = get_args(Kind)


def to_returns(prices: np.ndarray, kind: Kind) -> np.ndarray:
    """The returns between consecutive prices."""
    if kind == "diff":
        return prices[1:] - prices[:-1]
    ratio = prices[1:] / prices[:-1]
    return np.log(ratio, out=ratio) if kind == "log" else np.subtract(ratio, 1, out=ratio)


def to_prices(returns: np.ndarray, kind: Kind, first: float | np.ndarray) -> np.ndarray:
    """The prices that start at ``first`` and have these returns: one row more than they have."""
    steps = np.concatenate([np.zeros((1, *returns.shape[1:])), returns])
    if kind == "diff":
        return first + steps.cumsum(axis=0)
    return first * (np.exp(steps.cumsum(axis=0)) if kind == "log" else (1 + steps).cumprod(axis=0))
