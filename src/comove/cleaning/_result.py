"""The result of cleaning prices into returns."""

from dataclasses import dataclass

import pandas as pd

from comove._kinds import Kind
from comove.cleaning._repair import LeftOut
from comove.io._audit import summarize
from comove.io._sessions import Clock
from comove.io._timeline import Frequency
from comove.runtime._frozen import cached, detached
from comove.runtime._html import as_html
from comove.runtime._messages import spell


@dataclass(frozen=True, eq=False, repr=False)
class Returns:
    """Complete returns, with the prices they came from and a record of the cleaning.

    :func:`comove.returns` makes one. Changing a table that it gives does not change it.

    Attributes
    ----------
    kind : {"log", "simple", "diff"}
        What the returns are.
    frequency : {"daily", "weekly", "monthly"} or None
        The frequency that was asked for, or None if every row was used.

    Examples
    --------
    >>> import warnings
    >>> import comove as cm
    >>> prices = cm.simulate_market(5, 100).prices
    >>> prices.iloc[:40, 0] = float("nan")
    >>> with warnings.catch_warnings(action="ignore"):
    ...     r = cm.returns(prices)
    >>> r.frame.shape, r.ragged.shape
    ((99, 4), (99, 5))
    >>> r.summary()
    'Cleaning left out 1 stock (SIM000).'
    """

    _frame: pd.DataFrame
    kind: Kind
    _audit: pd.DataFrame
    _prices: pd.DataFrame
    frequency: Frequency | None
    _left_out: LeftOut
    _clock: Clock | None

    @property
    def frame(self) -> pd.DataFrame:
        """The returns, days x stocks, with no missing value."""
        return detached(self._frame)

    @property
    def prices(self) -> pd.DataFrame:
        """The cleaned prices whose returns are ``frame``, (days + 1) x stocks."""
        return detached(self._prices)

    @property
    def audit(self) -> pd.DataFrame:
        """A row for each thing chosen, changed, left out or worth a look.

        The columns are ``ticker``, ``date``, ``finding`` and ``action``. The ticker or the date is
        missing where a finding concerns them all.
        """
        return detached(self._audit)

    @property
    def ragged(self) -> pd.DataFrame:
        """The returns of every stock that has a usable price, on the rows of ``frame``.

        The stocks that ``frame`` leaves out are cleaned by the same rules. They have NaN before a
        listing, after a delisting, within a long halt and on the return that spans it, on a jump
        like a split that ``splits`` does not settle, and throughout if their price never moves.
        """
        return detached(self._ragged)

    @cached
    def _ragged(self) -> pd.DataFrame:
        return self._ragged_as(self.kind)

    def _ragged_as(self, kind: Kind) -> pd.DataFrame:
        quoted, values = self._left_out.quoted(), self._left_out.returns(kind)
        tickers = self._left_out.tickers[quoted]
        return pd.DataFrame(values[:, quoted], self._frame.index.view(), tickers, copy=False)

    @property
    def _last_prices(self) -> pd.Series:
        """The last usable price of each stock of ``ragged``, on those rows and as it was quoted."""
        quoted = self._left_out.quoted()
        return pd.Series(self._left_out.last_prices()[quoted], self._left_out.tickers[quoted])

    def summary(self) -> str:
        """Say what reading and cleaning did.

        Returns
        -------
        str
            The audit in a sentence or two.
        """
        return summarize(self._audit)

    def __repr__(self) -> str:
        rows, stocks = self._frame.shape
        first, last = map(spell, self._frame.index[[0, -1]])
        return (
            f"Returns ({self.kind}): {stocks:,} stocks x {rows:,} periods, {first} to {last}\n"
            f"{self.summary()}"
        )

    def _repr_html_(self) -> str:
        return as_html(repr(self), self._audit)
