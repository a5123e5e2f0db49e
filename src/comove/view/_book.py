"""A book: where its risk lies, and where its return came from."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from comove.panel import Weights
from comove.risk._book import Risk
from comove.risk._model import FactorModel
from comove.runtime._checks import check_choice, check_count
from comove.runtime._messages import counted, spell
from comove.view._roster import Roster, StockLabels
from comove.view._style import BLUE, MUTED, ORANGE, Bars, Chart, bars, by_sign
from comove.view._text import Amounts, literal, percent
from comove.view._time import Calendar

if TYPE_CHECKING:
    import plotly.graph_objects as go

By = Literal["factor", "stock"]
SPECIFIC = "Stock-specific"
_BARS = 10


def book_risk(
    risk: Risk[Any, Any], by: By = "factor", count: int = _BARS, *, labels: StockLabels = None
) -> go.Figure:
    """The largest shares of a book's risk, by factor or by holding. All the bars add up to 1.

    Parameters
    ----------
    risk : Risk
    by : {"factor", "stock"}
    count : int
        The most bars. The smallest parts share the last.
    labels : file, DataFrame, Series or dict by ticker, optional
        Names and sectors, as :func:`comove.read_labels` takes them.

    Returns
    -------
    plotly.graph_objects.Figure

    Examples
    --------
    >>> import comove as cm
    >>> model = cm.factors(cm.returns(cm.simulate_market(60, 750).prices))
    >>> risk = model.risk({"SIM001": 0.5, "SIM002": 0.5, "SIM031": -0.3})
    >>> print(round(sum(cm.view.book_risk(risk).data[0].x), 6))
    1.0
    """
    roster, count = Roster.of(risk._model._labels, labels), check_count(count, "count", 2)
    if check_choice(by, "by", By) == "stock":
        return holdings_chart(risk, roster, count).figure()
    return bets_chart(risk, roster.factor_names(risk._model), count).figure()


def book_return(
    model: FactorModel[Any, Any],
    weights: Weights,
    start: object = None,
    end: object = None,
    count: int = _BARS,
    *,
    labels: StockLabels = None,
) -> go.Figure:
    """The largest parts of :meth:`comove.FactorModel.attribute`: a book's return by factor.

    Parameters
    ----------
    model : FactorModel
    weights : dict or Series by ticker
    start, end : date or str, optional
        The first and last days. With neither, the last month.
    count : int
        The most bars. The smallest parts share the last.
    labels : file, DataFrame, Series or dict by ticker, optional
        Names and sectors, as :func:`comove.read_labels` takes them.

    Returns
    -------
    plotly.graph_objects.Figure

    Examples
    --------
    >>> import comove as cm
    >>> model = cm.factors(cm.returns(cm.simulate_market(60, 750).prices))
    >>> book = {"SIM001": 0.5, "SIM031": 0.5}
    >>> figure = cm.view.book_return(model, book, "2017-03", "2017-03")
    >>> figure.layout.title.subtitle.text
    '... in all, 2017-03-01 to 2017-03-31'
    """
    from comove.risk._update import rows_between

    month = Calendar.of(model._dates).month.rows
    rows = month if start is None and end is None else rows_between(model, start, end)
    names = Roster.of(model._labels, labels).factor_names(model)
    amounts, count = Amounts.of(model._weights(weights)), check_count(count, "count", 2)
    return return_chart(model, weights, rows, names, amounts, count).figure()


def bet_names(risk: Risk[Any, Any], names: list[str]) -> list[str]:
    """What each part of ``risk.by_factor`` is called."""
    sides = np.where(risk._exposures < 0, "Short", "Long")
    pairs = zip(sides, ["the market", *names[1:]], strict=True)
    return [*(f"{side} {name}" for side, name in pairs), SPECIFIC]


def bets_chart(risk: Risk[Any, Any], names: list[str], count: int = _BARS) -> Chart:
    colours = [*by_sign(risk._exposures, BLUE, ORANGE), MUTED]
    shares = risk._by_factor / (risk.volatility or 1)
    names, column = _largest(bet_names(risk, names), shares, colours, percent, count, "factor")
    return bars(names, [column], "Risk by factor", "Shares of the book's volatility")


def holdings_chart(risk: Risk[Any, Any], roster: Roster, count: int = _BARS) -> Chart:
    model, held = risk._model, np.flatnonzero(risk._weights)
    weights = risk._weights[held]
    stocks = zip(model._labels.stocks(model._columns[held]).tolist(), weights, strict=True)
    names = [f"{'Short ' * int(weight < 0)}{roster.described(stock)}" for stock, weight in stocks]
    shares = weights * risk._pull[held] / (risk.volatility**2 or 1)
    names, column = _largest(
        names, shares, by_sign(weights, BLUE, ORANGE), percent, count, "holding"
    )
    return bars(names, [column], "Risk by holding", "Shares of the book's volatility")


def return_chart(
    model: FactorModel[Any, Any],
    weights: Weights,
    rows: slice,
    names: list[str],
    amounts: Amounts,
    count: int = _BARS,
) -> Chart:
    first, last = model._dates[rows][[0, -1]]
    parts = np.asarray(model.attribute(weights, first, last))

    def signed(value: float) -> str:
        return amounts(value, 2, "+")

    names, column = _largest([*names, SPECIFIC], parts, by_sign(parts), signed, count, "factor")
    subtitle = f"{signed(parts.sum())} in all, {literal(spell(first))} to {literal(spell(last))}"
    return bars(names, [column], "Return by factor", subtitle)


def _largest(
    names: list[str],
    parts: np.ndarray,
    colours: list[str],
    text: Callable[[float], str],
    count: int,
    noun: str,
) -> tuple[list[str], Bars]:
    """The parts of largest size, highest first, and then the others as one."""
    order = np.argsort(-np.abs(parts), kind="stable")
    if SPECIFIC in names[-1:]:  # It is no factor, so it never joins the others.
        order = np.r_[len(parts) - 1, order[order != len(parts) - 1]]
    shown, others = np.split(order, [count - 1 if len(order) > count else count])
    shown = shown[np.argsort(-parts[shown], kind="stable")]
    names, colours, values = (
        [names[at] for at in shown],
        [colours[at] for at in shown],
        parts[shown],
    )
    if len(others):
        names, colours = [*names, counted(len(others), f"other {noun}")], [*colours, "#c5cbd3"]
        values = np.append(values, parts[others].sum())
    return names, Bars(values, [text(value) for value in values], colours)
