"""The result of cleaning prices into returns."""

from dataclasses import dataclass

import pandas as pd


@dataclass(frozen=True, eq=False)
class Returns:
    """Complete returns, with the prices they came from and a record of the cleaning.

    Attributes
    ----------
    frame : DataFrame, days x stocks
        The returns, with no missing value.
    kind : {"log", "simple", "diff"}
    audit : DataFrame
        One row for each thing changed, left out or worth a look: ticker, date, finding, action.
    prices : DataFrame, (days + 1) x stocks
        The cleaned prices whose returns are ``frame``.
    """

    frame: pd.DataFrame
    kind: str
    audit: pd.DataFrame
    prices: pd.DataFrame
