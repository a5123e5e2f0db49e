"""The fits behind a report, and the tables that the command writes beside it."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass
from typing import NamedTuple, Self, TypeVar

import numpy as np
import pandas as pd

from comove.cleaning._result import Returns
from comove.graph._result import Network
from comove.ica._result import Decomposition
from comove.io._by_ticker import ByTicker
from comove.io._portfolio import read_portfolio
from comove.io._tickers import match_tickers
from comove.risk._book import Risk
from comove.risk._model import FactorModel
from comove.runtime._frozen import cached
from comove.runtime._messages import listed, spell
from comove.view._book import SPECIFIC
from comove.view._factors import Factors
from comove.view._roster import Roster
from comove.view._text import Amounts

Fitted = TypeVar("Fitted")


class Book(NamedTuple):
    """Holdings by the prices' own tickers, their risk, and how their unit is written."""

    weights: pd.Series
    risk: Risk
    amounts: Amounts

    @property
    def level(self) -> float:
        """The rarest loss, of the usual levels, that the model's days can show."""
        days = len(self.risk._losses)
        return next(level for level in (0.99, 0.95, 0.9) if (1 - level) * (days + 1) >= 1 - 1e-9)


@dataclass(frozen=True, eq=False)
class Analysis:
    """The results for one panel. A method that could not run comes as its error."""

    returns: Returns
    roster: Roster
    model: FactorModel | ValueError
    book: Book | None
    network: Network | ValueError
    ica: Decomposition | ValueError

    @classmethod
    def of(
        cls,
        returns: Returns,
        labels: ByTicker | None,
        portfolio: ByTicker | None,
        fit_model: Callable[[], FactorModel | ValueError],
        fit_network: Callable[[], Network | ValueError],
        fit_ica: Callable[[], Decomposition | ValueError],
    ) -> Self:
        """Run the fits, in the order in which a fault in the labels or the book costs least."""
        stocks = universe(returns)
        roster = Roster(stocks, labels)
        weights = None if portfolio is None else _holdings(portfolio, stocks)
        model = fit_model()
        book = None if weights is None else _book(weights, model, returns)
        return cls(returns, roster, model, book, fit_network(), fit_ica())

    @cached
    def factors(self) -> Factors | None:
        return Factors.of(self.model, self.roster) if isinstance(self.model, FactorModel) else None

    @cached
    def group_names(self) -> dict[int, str]:
        if not isinstance(net := self.network, Network):
            return {}
        stocks = net._labels.stocks(np.arange(net.n_stocks)).tolist()
        return self.roster.group_names(stocks, net.groups.to_numpy(), net.to_scipy())

    @cached
    def shocks(self) -> pd.DataFrame:
        assert isinstance(self.ica, Decomposition)
        return self.ica.largest_shocks(groups=self.network if self.group_names else None)

    @cached
    def left_out(self) -> dict[Hashable, str]:
        """Why cleaning kept each stock out of the network and the shocks."""
        return reasons_left_out(self.returns)

    @cached
    def featured(self) -> list[Hashable]:
        """The stocks to show first: the riskiest holdings, then one at the heart of each group."""
        stocks = sorted(self.returns.frame.columns, key=str)
        if isinstance(self.network, Network):
            stocks[:0] = [members[0] for members in self.group_table["central"]]
        if self.book is not None:
            stocks[:0] = self.book.risk.by_stock.nlargest(8).index
        return list(dict.fromkeys(stocks))

    @cached
    def group_table(self) -> pd.DataFrame:
        assert isinstance(self.network, Network)
        return self.network.group_table()

    def tables(self) -> dict[str, pd.DataFrame]:
        """What ``comove analyze`` writes beside the page, by name."""
        net, ica, model = self.network, self.ica, self.model
        tables = {"audit": self.returns.audit}
        if isinstance(net, Network):
            tables |= {"groups": _with_index(net.groups.to_frame(), "ticker"), "edges": net.edges}
        if isinstance(ica, Decomposition):
            tables["sources"] = _with_index(ica.sources, "date")
            tables |= {"mixing": _with_index(ica.mixing, "ticker"), "shocks": self.shocks}
        if isinstance(model, FactorModel):
            tables["exposures"] = _with_index(model.exposures, "ticker")
            tables["factor_returns"] = _with_index(model.returns, "date")
        if self.book is not None and self.factors is not None:
            tables["risk"] = _risk_table(self.book, self.factors.names, self.roster)
        return tables


def attempt(fit: Callable[[], Fitted]) -> Fitted | ValueError:
    """A fit, or the reason that the data allows none."""
    try:
        return fit()
    except ValueError as error:
        return error


def universe(returns: Returns) -> pd.Index:
    """Every stock that was given, whether or not it could be used, in the order of its ticker."""
    stocks = dict.fromkeys([*returns.frame.columns.tolist(), *reasons_left_out(returns)])
    return pd.Index(sorted(stocks, key=str), dtype=object, tupleize_cols=False)


def reasons_left_out(returns: Returns) -> dict[Hashable, str]:
    rows = returns.audit[returns.audit["action"] == "left out"]
    return {
        ticker: finding.replace("this date", spell(date))
        for ticker, date, finding, _ in rows.itertuples(index=False)
    }


def reasons_unmodelled(
    stocks: Iterable[Hashable], model: FactorModel, returns: Returns
) -> dict[Hashable, str]:
    """Why the model lacks each of the ``stocks`` that it does, in their order."""
    known = set(model._labels.stocks(model._columns).tolist())
    reasons = reasons_left_out(returns) | model.left_out
    return {t: reasons.get(t, "it was not in the fit") for t in stocks if t not in known}


def _holdings(portfolio: ByTicker, stocks: pd.Index) -> pd.Series:
    """A portfolio by the prices' own tickers, named "value" if it is in money."""
    given = read_portfolio(portfolio)
    weights = match_tickers(given, stocks)
    if not weights.any():
        raise ValueError("the portfolio holds nothing: all its weights are 0")
    in_money = isinstance(portfolio, pd.Series) and portfolio.name == "value"
    return weights[weights != 0].rename("value" if in_money else given.name)


def _book(weights: pd.Series, model: FactorModel | ValueError, returns: Returns) -> Book:
    """The book's risk, or a ValueError: one that leaves a holding out would be too low."""
    if isinstance(model, ValueError):
        raise ValueError(f"the portfolio's risk needs a factor model, and {model}")
    reasons = reasons_unmodelled(weights.index, model, returns)
    if lacking := list(reasons):
        why = [f"{stock} ({reasons[stock]})" for stock in lacking[:5]]
        more = f", nor of {listed(lacking[5:], 5)}" if lacking[5:] else ""
        raise ValueError(
            f"the factor model cannot give the risk of {', '.join(why)}{more}. Take "
            f"{'them' if lacking[1:] else 'it'} out of the portfolio, or hold a like stock instead"
        )
    return Book(weights, model.risk(weights), Amounts(weights.name == "value"))


def _risk_table(book: Book, names: list[str], roster: Roster) -> pd.DataFrame:
    """The book's figures for one row of returns, and the parts of its volatility."""
    risk, level = book.risk, book.level
    factors, stocks = risk.by_factor, risk.by_stock
    rows = [
        ("book", "volatility", "Volatility", np.nan, risk.volatility),
        ("book", "value_at_risk", f"{level:.0%} value at risk", np.nan, risk.value_at_risk(level)),
        (
            "book",
            "expected_shortfall",
            f"{level:.0%} expected shortfall",
            np.nan,
            risk.expected_shortfall(level),
        ),
    ]
    parts = zip(factors.index, [*names, SPECIFIC], [*risk.exposures, np.nan], factors, strict=True)
    rows += [("factor", *part) for part in parts]
    rows += [
        ("stock", str(t), roster.name(t), book.weights.at[t], part) for t, part in stocks.items()
    ]
    table = pd.DataFrame(rows, columns=["kind", "id", "name", "exposure", "risk"])
    return table.assign(share=(table["risk"] / risk.volatility).mask(table["kind"] == "book"))


def _with_index(frame: pd.DataFrame, name: str) -> pd.DataFrame:
    return frame.rename_axis(name).reset_index()
