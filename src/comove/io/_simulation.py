"""A simulated market whose sectors and shocks are known."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from comove._kinds import to_prices
from comove.runtime._checks import check_count
from comove.runtime._frozen import detached
from comove.runtime._html import as_html
from comove.runtime._memory import require_memory

# Daily standard deviations of log returns, and the range of a planted shock's size.
_MARKET, _SECTOR, _INDUSTRY, _NOISE = 0.009, 0.008, 0.006, 0.010
_SHOCK_SIZES = {"market": (0.06, 0.10), "sector": (0.08, 0.14), "stock": (0.18, 0.26)}
# No stock moves further than this in a day, so no move can be mistaken for a fault in the data.
_DAILY_LIMIT = 0.3
# Sectors with what their companies are called, and the halves of the companies' coined names.
_TRADES = {
    "Airlines": "Air",
    "Banks": "Bank",
    "Oil & Gas": "Oil",
    "Semiconductors": "Chips",
    "Utilities": "Power",
    "Homebuilding": "Homes",
    "Pharmaceuticals": "Pharma",
    "Packaged Foods": "Foods",
    "Railways": "Rail",
    "Insurance": "Assurance",
    "Mining": "Mines",
    "Retailing": "Stores",
}
_STARTS = (
    *("Ask", "Brin", "Calv", "Drum", "Elv", "Fenn", "Gorv", "Halv", "Isk", "Jorn", "Kelv"),
    *("Lund", "Morv", "Nesk", "Orv", "Pell", "Quor", "Rask", "Sulv", "Torm", "Ulv", "Vesk", "Wend"),
)
_ENDS = ("adia", "enta", "ico", "olia", "ura", "emar", "ivex", "ondo", "aris", "eon", "ulis")


@dataclass(frozen=True, eq=False, repr=False)
class SimulatedMarket:
    """Simulated prices, with the truth behind them. :func:`comove.simulate_market` makes one.

    Examples
    --------
    >>> import comove as cm
    >>> market = cm.simulate_market(12, 100, n_sectors=3)
    >>> market.prices.shape, market.sectors.value_counts().tolist()
    ((100, 12), [4, 4, 4])
    """

    _prices: pd.DataFrame
    _sectors: pd.Series
    _industries: pd.Series
    _shocks: pd.DataFrame

    @property
    def prices(self) -> pd.DataFrame:
        """Business days x stocks, for tickers ``SIM000``, ``SIM001`` and so on."""
        return detached(self._prices)

    @property
    def sectors(self) -> pd.Series:
        """Each ticker's sector, as a number."""
        return detached(self._sectors)

    @property
    def industries(self) -> pd.Series:
        """Each ticker's industry, as a number. Each industry lies within one sector."""
        return detached(self._industries)

    @property
    def labels(self) -> pd.DataFrame:
        """By ticker, an invented company's ``name`` and its ``sector``, as a report takes them.

        If sectors have several industries, there is an ``industry`` too.
        """

        def again(number: int, choices: int) -> str:
            return f" {1 + number // choices}" if number >= choices else ""

        trades, rows = list(_TRADES.items()), []
        for stock, sector in enumerate(self._sectors.tolist()):
            trade, suffix = trades[sector % len(trades)]
            # The lists' lengths share no factor, so every pair comes once before any comes again.
            coined = _STARTS[7 * stock % len(_STARTS)] + _ENDS[stock % len(_ENDS)]
            name = f"{coined} {suffix}{again(stock, len(_STARTS) * len(_ENDS))}"
            rows.append((name, trade + again(sector, len(trades))))
        labels = pd.DataFrame(rows, self._sectors.index.copy(), ["name", "sector"])
        within = self._industries - self._industries.groupby(self._sectors).transform("min")
        if within.any():
            labels["industry"] = labels["sector"] + ", part " + (within + 1).astype(str)
        return labels

    @property
    def shocks(self) -> pd.DataFrame:
        """The planted shocks, in order of date.

        The columns are ``date``, ``scope`` ("market", "sector" or "stock"), ``sector`` and
        ``ticker``, which are missing where they do not apply, and ``size``, a log return.
        """
        return detached(self._shocks)

    def __repr__(self) -> str:
        days, stocks = self.prices.shape
        return (
            f"Simulated market: {stocks:,} stocks x {days:,} days, "
            f"{self.sectors.nunique()} sectors, {len(self.shocks)} planted shocks"
        )

    def _repr_html_(self) -> str:
        return as_html(repr(self), self._shocks, {"size": "+.1%"})


def simulate_market(
    n_stocks: int = 100,
    n_days: int = 1250,
    seed: int = 0,
    *,
    n_sectors: int | None = None,
    n_industries: int = 1,
    n_shocks: int = 12,
) -> SimulatedMarket:
    """Simulate prices driven by the market, by sectors and by heavy-tailed noise.

    Parameters
    ----------
    n_stocks, n_days : int
        The shape of the prices.
    seed : int
        The same seed gives the same market.
    n_sectors : int, optional
        Sectors of near-equal size. By default about 0.8 times the square root of ``n_stocks``.
    n_industries : int
        Industries within each sector, each with a factor of its own. With 1, sectors are flat.
    n_shocks : int
        Shocks that strike the market, one sector and one stock in turn, each on a day of its own.
        At most one day in ten gets one.

    Returns
    -------
    SimulatedMarket
        The prices, with their true sectors, industries and shocks.

    Examples
    --------
    >>> import comove as cm
    >>> cm.simulate_market(30, 500, seed=1)
    Simulated market: 30 stocks x 500 days, 4 sectors, 12 planted shocks
    """
    n_stocks, n_days = check_count(n_stocks, "n_stocks"), check_count(n_days, "n_days", 2)
    if n_sectors is None:
        n_sectors = round(0.8 * n_stocks**0.5)
    n_sectors = check_count(n_sectors, "n_sectors")
    n_industries = check_count(n_industries, "n_industries")
    n_shocks = min(check_count(n_shocks, "n_shocks", 0), n_days // 10)
    if n_sectors * n_industries > n_stocks:
        raise ValueError(
            f"{n_stocks} stocks cannot fill {n_sectors} sectors of {n_industries} industries each"
        )
    require_memory(32 * n_days * n_stocks, f"Simulating {n_stocks:,} stocks x {n_days:,} days")
    rng = np.random.default_rng(check_count(seed, "seed", 0))

    def factors(count: int, deviation: float) -> np.ndarray:
        # Student's t with 4 degrees of freedom has variance 2.
        return rng.standard_t(4, (n_days - 1, count)) * (deviation / 2**0.5)

    def loadings() -> np.ndarray:
        return rng.uniform(0.7, 1.3, n_stocks)

    industry = np.arange(n_stocks) * (n_sectors * n_industries) // n_stocks
    sector = industry // n_industries
    market_beta, sector_beta = loadings(), loadings()
    moves = factors(n_stocks, _NOISE) * loadings()
    moves += factors(1, _MARKET) * market_beta
    moves += factors(n_sectors, _SECTOR)[:, sector] * sector_beta
    if n_industries > 1:
        moves += factors(n_sectors * n_industries, _INDUSTRY)[:, industry] * loadings()

    digits = max(3, len(str(n_stocks - 1)))
    tickers = pd.Index([f"SIM{stock:0{digits}}" for stock in range(n_stocks)], name="ticker")
    days = np.busday_offset(np.datetime64("2015-01-02"), np.arange(n_days))
    dates = pd.DatetimeIndex(days.astype("datetime64[us]"), name="date")

    rows = rng.choice(n_days - 1, n_shocks, replace=False)
    struck = rng.integers(n_stocks, size=n_shocks)
    scopes = np.resize(list(_SHOCK_SIZES), n_shocks)
    sizes = np.array([rng.uniform(*_SHOCK_SIZES[scope]) for scope in scopes])
    sizes *= rng.choice([-1, 1], n_shocks, p=[0.6, 0.4])
    for row, stock, scope, size in zip(rows, struck, scopes, sizes, strict=True):
        if scope == "market":
            moves[row] += size * market_beta
        elif scope == "sector":
            moves[row] += size * sector_beta * (sector == sector[stock])
        else:
            moves[row, stock] += size
    shocks = pd.DataFrame(
        {
            "date": dates[rows + 1],
            "scope": scopes,
            "sector": pd.Series(sector[struck], dtype="Int64").mask(scopes == "market"),
            "ticker": pd.Series(tickers[struck]).where(scopes == "stock"),
            "size": sizes,
        }
    )

    typical = np.median(moves, axis=1, keepdims=True)
    np.clip(moves, typical - _DAILY_LIMIT, typical + _DAILY_LIMIT, out=moves)
    np.clip(moves, -_DAILY_LIMIT, _DAILY_LIMIT, out=moves)
    prices = to_prices(moves, "log", rng.uniform(20, 200, n_stocks))
    return SimulatedMarket(
        pd.DataFrame(prices, dates, tickers, copy=False),
        pd.Series(sector, tickers, name="sector"),
        pd.Series(industry, tickers, name="industry"),
        shocks.sort_values("date", ignore_index=True),
    )
