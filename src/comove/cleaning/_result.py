"""The result of cleaning prices into returns."""

from dataclasses import dataclass

import pandas as pd

from comove._kinds import Kind
from comove.io._audit import summarize
from comove.runtime._messages import spell


@dataclass(frozen=True, eq=False, repr=False)
class Returns:
    """Complete returns, with the prices they came from and a record of the cleaning.

    Attributes
    ----------
    frame : DataFrame, days x stocks
        The returns, with no missing value.
    kind : {"log", "simple", "diff"}
    audit : DataFrame
        One row for each thing changed, left out or worth a look: ticker, date, finding, action.
        The ticker or the date is missing where a finding concerns them all.
    prices : DataFrame, (days + 1) x stocks
        The cleaned prices whose returns are ``frame``.
    """

    frame: pd.DataFrame
    kind: Kind
    audit: pd.DataFrame
    prices: pd.DataFrame

    def summary(self) -> str:
        """What the cleaning did, in a sentence or two."""
        return summarize(self.audit)

    def __repr__(self) -> str:
        rows, stocks = self.frame.shape
        first, last = map(spell, self.frame.index[[0, -1]])
        return (
            f"Returns ({self.kind}): {stocks:,} stocks x {rows:,} periods, {first} to {last}\n"
            f"{self.summary()}"
        )
