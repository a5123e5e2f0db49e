"""The book: its risk, its worst days, its hedges and its recent return."""

from collections.abc import Hashable

import numpy as np
import pandas as pd

from comove.risk._book import _STILL_TRADING
from comove.runtime._messages import counted, spell
from comove.view._book import SPECIFIC, bet_names, bets_chart, holdings_chart, return_chart
from comove.view._factors import Factors
from comove.view._page.analysis import Analysis, Book
from comove.view._page.parts import Finding, Part
from comove.view._text import joined, percent

_TRADES = 3
_HOLDING_ROWS = 1000


def book_part(analysis: Analysis, book: Book, factors: Factors) -> Part:
    (weights, risk, amounts), model, calendar = book, factors.model, factors.calendar
    month, row = calendar.month, calendar.row
    level = book.level
    volatility, loss, shortfall = (
        amounts(risk.volatility * calendar.scale),
        amounts(risk.value_at_risk(level), 2),
        amounts(risk.expected_shortfall(level), 2),
    )
    returns = return_chart(model, weights, month.rows, factors.names, amounts)
    earned = amounts(returns.data[0]["x"].sum(), 2, "+")
    beta = amounts(risk._exposures[0]) if amounts.money else f"{risk._exposures[0]:z.2f}"
    tiles = [
        ("The book's volatility", volatility, calendar.basis),
        (f"{level:.0%} value at risk", loss, f"in a {row}"),
        ("Expected shortfall", shortfall, f"on the worst {1 - level:.0%} of {row}s"),
        (
            "Market exposure" if amounts.money else "Market beta",
            beta,
            f"net {amounts(weights.sum(), 0)}, gross {amounts(weights.abs().sum(), 0)}",
        ),
        ("Return", earned, f"in {month.name}, at these weights"),
    ]
    overview = Finding(
        f"The book's volatility is {volatility} {calendar.basis}",
        f"On 1 {row} in {1 / (1 - level):.0f} it should lose {loss} or more, and then {shortfall} "
        f"on average. At today's weights it returned {earned} in {month.name}.",
    )
    findings = {"book": overview, "bets": _on_bets(analysis, book, factors)}
    findings |= {"hedge": _on_hedge(analysis, book, factors)}
    if stale := _on_stale(analysis, book, factors):
        findings["stale"] = stale

    drivers = dict(zip([*model._ids, "specific"], [*factors.names, SPECIFIC], strict=True))
    worst = risk.worst_days(10)
    worst = worst.assign(date=list(map(spell, worst["date"])), driver=worst["driver"].map(drivers))
    values = {
        "book": book,
        "tiles": tiles,
        "worst": worst.to_dict("records"),
        "hedges": _hedges(book),
        "holdings": _holdings(book, factors).head(_HOLDING_ROWS).reset_index().to_dict("records"),
    }
    charts = {
        "bets": bets_chart(risk, factors.names),
        "holdings": holdings_chart(risk, analysis.roster),
        "earned": returns,
    }
    return Part(findings, values, charts)


def _on_bets(analysis: Analysis, book: Book, factors: Factors) -> Finding:
    risk = book.risk
    shares, names = risk._by_factor / risk.volatility, bet_names(risk, factors.names)
    names = [name[0].lower() + name[1:] for name in names]
    first, *others = np.argsort(-shares[:-1], kind="stable")[:3].tolist()
    others = [f"{names[at]} ({percent(shares[at], 0)})" for at in others if shares[at] >= 0.005]
    stocks = risk.by_stock / risk.volatility
    text = f"Next {'come' if others[1:] else 'comes'} {joined(others)}. " if others else ""
    text += f"Stock-specific moves make {percent(shares[-1], 0)}."
    if len(stocks) > 1:
        riskiest = analysis.roster.described(stocks.idxmax())
        text += f" The holding that adds most is {riskiest}, with {percent(stocks.max(), 0)}."
    headline = f"The largest factor bet is {names[first]}: {percent(shares[first], 0)} of the risk"
    return Finding(headline, text)


def _on_hedge(analysis: Analysis, book: Book, factors: Factors) -> Finding:
    weights, risk, amounts = book
    # To sell a book's only holding is no hedge.
    others = _not_held(book) if len(weights) == 1 else None
    scale, hedge = factors.calendar.scale, risk.hedge(1, others or None)
    if hedge.empty:
        return Finding("No one trade cuts the risk", "No stock moves with this book or against it.")
    ((stock, trade, left),) = hedge.itertuples(index=False)
    size = amounts(abs(trade)) + ("" if amounts.money else " of capital")
    text = (
        f"A {'sale' if trade < 0 else 'purchase'} of {size} would take the volatility from "
        f"{amounts(risk.volatility * scale)} to {amounts(left * scale)} {factors.calendar.basis}, "
        "before costs."
    )
    if stock in weights.index:
        now = weights.at[stock]
        text += f" The holding would go from {amounts(now)} to {amounts(now + trade)}."
    name = analysis.roster.described(stock)
    return Finding(f"The best single hedge is to {'sell' if trade < 0 else 'buy'} {name}", text)


def _on_stale(analysis: Analysis, book: Book, factors: Factors) -> Finding | None:
    model = factors.model
    stale = np.flatnonzero(
        (book.risk._weights != 0) & (model._feed.position.missed >= _STILL_TRADING)
    )
    if not len(stale):
        return None
    names = [
        f"{analysis.roster.full(stock)} ({counted(missed, factors.calendar.row)})"
        for stock, missed in zip(
            model._labels.stocks(model._columns[stale[:5]]),
            model._feed.position.missed[stale[:5]].tolist(),
            strict=True,
        )
    ]
    return Finding(
        f"{counted(len(stale), 'holding')} had no recent price",
        f"The risk of {joined([*names, *(['the others'] if len(stale) > 5 else [])])} is that of "
        "the days on which there was one.",
        True,
    )


def _hedges(book: Book) -> dict[str, list[dict[str, object]]]:
    """The best trades and, if those trade a holding, the best that do not."""
    best = book.risk.hedge(_TRADES)
    hedges = {"The best hedges": best}
    if best["ticker"].isin(book.weights.index).any() and (others := _not_held(book)):
        hedges["The best that leave the holdings alone"] = book.risk.hedge(_TRADES, others)
    return {title: table.to_dict("records") for title, table in hedges.items() if len(table)}


def _not_held(book: Book) -> list[Hashable]:
    """The other stocks that still trade."""
    model = book.risk._model
    free = (book.risk._weights == 0) & (model._feed.position.missed < _STILL_TRADING)
    return model._labels.stocks(model._columns[free]).tolist()


def _holdings(book: Book, factors: Factors) -> pd.DataFrame:
    """By share of the risk. ``earned`` adds up to the book's return in the month."""
    model, (weights, risk, _) = factors.model, book
    rows = model._rows[model._labels.columns(weights.index.tolist())]
    returns = model._series.returns[factors.calendar.month.rows][:, rows]
    table = {
        "weight": weights,
        "share": risk._pull[rows] * weights / risk.volatility**2,
        "beta": model._structure.exposures[rows, 0],
        "earned": np.nansum(returns, axis=0) * weights,
    }
    return pd.DataFrame(table).rename_axis("stock").sort_values("share", ascending=False)
