"""Reading price files."""

import os

import pandas as pd


def read_prices(source: str | os.PathLike[str]) -> pd.DataFrame:
    """Read a wide CSV file of prices: dates down, tickers across."""
    return pd.read_csv(source, index_col=0, parse_dates=True).sort_index().astype(float)
