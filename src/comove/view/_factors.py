"""The factors: which of them drive the market now, and each one through time."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np

from comove._backend import choose_backend
from comove.risk._model import FactorModel
from comove.risk._variance import filtered, forecast, usual
from comove.runtime._checks import check_count
from comove.runtime._messages import listed
from comove.view._roster import Roster, StockLabels
from comove.view._style import BLUE, INK, Bars, Chart, bars, by_sign, lanes, line, rule
from comove.view._text import literal, percent, shortened
from comove.view._time import Calendar, points, thinning_note

if TYPE_CHECKING:
    import pandas as pd
    import plotly.graph_objects as go

DRIVERS = 9


def drivers(
    model: FactorModel[Any, Any], count: int = DRIVERS, *, labels: StockLabels = None
) -> go.Figure:
    """The factors, besides the market, that moved the stocks most in the last month.

    Each has its share of the stocks' squared returns, in which every stock counts by its own usual
    variance, and its return. With the market's and the residuals', all the shares add up to 1.

    Parameters
    ----------
    model : FactorModel
    count : int
        The most factors to show. A model with no other factor shows the market.
    labels : file, DataFrame, Series or dict by ticker, optional
        Names and sectors, as :func:`comove.read_labels` takes them.

    Returns
    -------
    plotly.graph_objects.Figure

    Examples
    --------
    >>> import comove as cm
    >>> model = cm.factors(cm.returns(cm.simulate_market(60, 750).prices))
    >>> shares = cm.view.drivers(model, 3).data[0].x
    >>> len(shares), bool(shares[0] >= shares[1])
    (3, True)
    """
    factors = Factors.of(model, Roster.of(model._labels, labels))
    return drivers_chart(factors, check_count(count, "count")).figure()


def factor(model: FactorModel[Any, Any], factor: str, *, labels: StockLabels = None) -> go.Figure:
    """One factor's compounded return, above its volatility as it was forecast each day.

    Parameters
    ----------
    model : FactorModel
    factor : str
        Such as "market" or "f3".
    labels : file, DataFrame, Series or dict by ticker, optional
        Names and sectors, as :func:`comove.read_labels` takes them.

    Returns
    -------
    plotly.graph_objects.Figure
        The volatility is annualised if the model has dates.

    Examples
    --------
    >>> import comove as cm
    >>> model = cm.factors(cm.returns(cm.simulate_market(60, 750).prices))
    >>> [trace.name for trace in cm.view.factor(model, "market").data]
    ['Compounded return', 'Volatility, a year']
    """
    if factor not in model._ids:
        raise KeyError(f"{factor!r} is not among the factors, which are {listed(model._ids)}")
    factors = Factors.of(model, Roster.of(model._labels, labels))
    return factor_charts(factors)[model._ids.index(factor)].figure()


class Factors(NamedTuple):
    """A model's factors as a reader meets them: by name, annualised, and over the last month."""

    model: FactorModel[Any, Any]
    names: list[str]
    calendar: Calendar
    volatility: np.ndarray
    usual_volatility: np.ndarray
    month_return: np.ndarray
    month_share: np.ndarray

    @classmethod
    def of(cls, model: FactorModel[Any, Any], roster: Roster) -> Self:
        calendar, averages = Calendar.of(model._dates), model._averages.factors
        return cls(
            model,
            roster.factor_names(model),
            calendar,
            calendar.scale * np.sqrt(forecast(averages)),
            calendar.scale * np.sqrt(usual(averages)),
            np.prod(1 + model._series.factors[calendar.month.rows], axis=0) - 1,
            variance_shares(model, calendar.month.rows),
        )

    @property
    def ranking(self) -> np.ndarray:
        """The factors besides the market, by their share of the month's variance."""
        return 1 + np.argsort(-self.month_share[1:], kind="stable")


def variance_shares(model: FactorModel[Any, Any], rows: slice) -> np.ndarray:
    """Each factor's part of the stocks' squared returns on some rows."""
    returns = np.nan_to_num(model._series.returns[rows])
    scaled = returns / usual(model._averages.returns)
    parts = np.einsum("tk,tk->k", scaled @ model._structure.exposures, model._series.factors[rows])
    return parts / (np.einsum("ti,ti->", scaled, returns) or 1)


def drivers_chart(factors: Factors, count: int = DRIVERS) -> Chart:
    shown = factors.ranking[:count] if len(factors.names) > 1 else np.zeros(1, int)
    shares, returns = factors.month_share[shown], factors.month_return[shown]
    columns = [
        Bars(shares, [percent(share) for share in shares], BLUE, "Share of stocks' variance"),
        Bars(returns, [percent(each, 1, "+") for each in returns], by_sign(returns), "Return"),
    ]
    others = len(factors.names) - 1
    return bars(
        [factors.names[at] for at in shown],
        columns,
        f"What moved stocks in {factors.calendar.month.name}",
        f"The {len(shown)} largest of {others} factors besides the market"
        if others > len(shown)
        else "Besides the market"
        if others
        else "No factor stands out besides the market",
    )


def factor_charts(factors: Factors) -> list[Chart]:
    """A chart for each factor."""
    model, calendar = factors.model, factors.calendar
    returns = np.ascontiguousarray(model._series.factors)
    variances, first = np.empty_like(returns), model._record.first[:, : model.n_factors].copy()
    filtered(returns, first, choose_backend(model._options.backend).risk, variances)
    pairs = zip(factors.volatility, factors.usual_volatility, strict=True)
    return [
        return_and_volatility(
            model._dates,
            returns[:, at],
            np.sqrt(variances[:, at]),
            calendar,
            factors.names[at],
            f"Volatility {percent(now)} now, usually {percent(level)}",
            shapes=[rule("y", level, "") | {"yref": "y2"}],
        )
        for at, (now, level) in enumerate(pairs)
    ]


def return_and_volatility(
    dates: pd.Index,
    returns: np.ndarray,
    volatility: np.ndarray,
    calendar: Calendar,
    name: str,
    subtitle: str,
    **layout: Any,
) -> Chart:
    """A factor's compounded return above its volatility, which is given as that of one row."""
    growth = np.where(np.isnan(returns), np.nan, np.nancumprod(1 + returns) - 1)
    risk = points(dates, volatility * calendar.scale, len(dates))
    traces = [
        line(*points(dates, growth, len(dates)), "Compounded return", BLUE, 1.5),
        line(*risk, f"Volatility, {calendar.basis}", INK),
    ]
    return lanes(
        [{**trace, "hovertemplate": "%{y:,.1%}<extra></extra>"} for trace in traces],
        literal(shortened(name, 42)),
        subtitle + thinning_note(len(dates)),
        [{"tickformat": ",.1~%", "nticks": 6}, {"tickformat": ".1~%", "rangemode": "tozero"}],
        lane_height=200,
        **layout,
    )
