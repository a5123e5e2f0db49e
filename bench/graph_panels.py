"""The panels on which networks are timed and scored."""

import numpy as np
import pandas as pd

import comove as cm
from bench.harness import DATA, prices

RAGGED = "sp500_ragged_1999_2021"


def real(name, first=None, last=None):
    """Log returns as they stand, with gaps carried forward and late listings left out."""
    filled = prices(name).loc[first:last].dropna(how="all").ffill().dropna(axis=1)
    returns = np.log(filled).diff().iloc[1:]
    return returns.loc[:, returns.std() > 0]


def sectors(name, tickers):
    return pd.read_csv(DATA / f"{name}.sectors.csv", index_col=0)["sector"].reindex(tickers)


def simulated(stocks, days=1250, **options):
    """Log returns as a row-major array, and the planted sectors."""
    market = cm.simulate_market(stocks, days + 1, **options)
    returns = np.diff(np.log(market.prices.to_numpy()), axis=0)
    return np.ascontiguousarray(returns), market.sectors.to_numpy()
