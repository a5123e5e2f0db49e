"""What drives the market now, what moved unusually, and the table of factors."""

import numpy as np
import pandas as pd

from comove.risk._model import _FACTOR_ALERT, _STOCK_ALERT
from comove.runtime._messages import counted, spell
from comove.view._factors import Factors, drivers_chart, factor_charts, variance_shares
from comove.view._page.analysis import Analysis
from comove.view._page.parts import Finding, Part, sparkline
from comove.view._text import joined, percent

_ALERT_ROWS = 100
_LIT = 40  # stocks


def market_part(analysis: Analysis, factors: Factors) -> Part:
    model, roster, calendar = factors.model, analysis.roster, factors.calendar
    table, alerts = model.table(), _recent_alerts(analysis, factors)
    stocks = roster.positions(model._labels)[model._columns]
    leaders = np.argsort(-model._leading, axis=0, kind="stable")[:_LIT].T
    charts, order = factor_charts(factors), [0, *factors.ranking.tolist()]
    rows = [
        {
            "id": table.index[at],
            "name": factors.names[at],
            "stocks": table["stocks"].iloc[at][:5],
            "spark": sparkline(charts[at].data[0]["y"]),
            "month": factors.month_return[at],
            "volatility": factors.volatility[at],
            "usual": factors.usual_volatility[at],
            "reliability": table["reliability"].iloc[at],
            "reliable": table["reliable"].iloc[at],
        }
        for at in order
    ]
    choices = [
        {
            "chart": charts[at]._asdict(),
            "stocks": stocks[leaders[at][model._leading[leaders[at], at] > 0]],
        }
        for at in order
    ]
    return Part(
        {
            "drivers": _on_drivers(factors, table["reliable"].to_numpy()),
            "unusual": _on_unusual(analysis, factors, alerts),
            "factors": _on_reliability(table),
        },
        {
            "factors": rows,
            "calendar": calendar,
            "alerts": alerts[:_ALERT_ROWS],
            "n_alerts": len(alerts),
            "alert_levels": (_FACTOR_ALERT, _STOCK_ALERT),
        },
        {"drivers": drivers_chart(factors)},
        {"factors": choices},
    )


def _on_drivers(factors: Factors, reliable: np.ndarray) -> Finding:
    model, calendar, shares = factors.model, factors.calendar, factors.month_share
    usually = variance_shares(model, slice(-model._options.window, None))[0]
    now, level = factors.volatility[0], factors.usual_volatility[0]
    text = (
        f"In {calendar.month.name} the market returned {percent(factors.month_return[0], 1, '+')} "
        f"and made {percent(shares[0], 0)} of the stocks' variance, against a usual "
        f"{percent(usually, 0)}. Its volatility is {percent(now)} {calendar.basis}, against "
        f"a usual {percent(level)}."
    )
    top = [at for at in factors.ranking[:3] if shares[at] > 0]
    if not reliable[1:].any() or not top:
        known = not np.isnan(model._reliability).any()
        headline = "No factor besides the market lasts"
        if not known:
            headline = "There is too little data to tell which factors last"
        elif not reliable.any():
            headline = "These stocks share no factor that lasts, not even the market"
        elif reliable[1:].any():
            headline = "Nothing but the market has moved stocks together lately"
        return Finding(headline, text, not reliable.any())
    moves = [f"{factors.names[at]} at {percent(factors.month_return[at], 1, '+')}" for at in top]
    text += f" Of the other factors, stocks moved most with {joined(moves)}."
    if doubtful := [factors.names[at] for at in top if not reliable[at]]:
        text += f" Not reliable: {joined(doubtful)}."
    if shares[top[0]] > shares[0]:
        headline = f"{factors.names[top[0]]} now moves stocks more than the market does"
    else:
        headline = f"After the market, the largest driver is {factors.names[top[0]]}"
    return Finding(headline, text)


def _recent_alerts(analysis: Analysis, factors: Factors) -> list[dict[str, object]]:
    """The month's alerts, largest first."""
    model, alerts = factors.model, factors.model.alerts
    alerts = alerts[alerts["date"].isin(model._dates[factors.calendar.month.rows])]
    alerts = alerts.iloc[np.argsort(-alerts["sigmas"].abs().to_numpy(), kind="stable")]
    held = set() if analysis.book is None else set(analysis.book.weights.index)
    return [
        {"date": spell(date), "sigmas": sigmas, "move": move, "kind": kind}
        | (
            {"name": factors.names[model._ids.index(name)], "stock": None, "held": False}
            if kind == "factor"
            else {"name": analysis.roster.described(name), "stock": name, "held": name in held}
        )
        for date, name, sigmas, move, kind in alerts.itertuples(index=False)
    ]


def _on_unusual(analysis: Analysis, factors: Factors, alerts: list[dict]) -> Finding:
    month, row = factors.calendar.month.name, factors.calendar.row
    if not alerts:
        return Finding(
            f"Nothing moved unusually in {month}",
            f"No factor moved by {_FACTOR_ALERT} times its forecast volatility in a {row}, and no "
            f"stock by {_STOCK_ALERT} times its own.",
        )
    # Each factor's and each stock's sharpest move, in order.
    sharpest = {(each["name"], each["stock"]): each for each in reversed(alerts)}.values()
    ordered = sorted(sharpest, key=lambda alert: -abs(alert["sigmas"]))
    common = [alert for alert in ordered if alert["kind"] == "factor"]
    own = [alert for alert in ordered if alert["kind"] != "factor"]
    moved = {"factor": common, "stock": own}

    def told(some: list[dict]) -> str:
        return joined(
            f"{each['name']} {percent(each['move'], 1, '+')} on {each['date']}" for each in some
        )

    sentences = []
    if common:
        sentences += [
            f"{'The sharpest factor moves' if common[1:] else 'The factor'}: {told(common[:2])}."
        ]
    if own:
        lead = "The sharpest stock moves" if own[1:] else "The stock"
        sentences += [f"{lead}, net of the factors: {told(own[: 2 if common else 3])}."]
    if own and analysis.book is not None:
        held = [analysis.roster.full(each["stock"]) for each in own if each["held"]]
        names = [*held[:3], *([f"{len(held) - 3} more of them"] if held[3:] else [])]
        sentences += [f"Of all such stocks, the book holds {joined(names) if held else 'none'}."]
    tally = joined(counted(len(names), noun) for noun, names in moved.items() if names)
    return Finding(f"{tally} moved unusually in {month}", " ".join(sentences))


def _on_reliability(table: pd.DataFrame) -> Finding:
    total, lasting = len(table), int(table["reliable"].sum())
    if table["reliability"].isna().any():
        return Finding(counted(total, "factor"), "Half of the rows are too few to test them.", True)
    return Finding(
        f"{lasting} of {counted(total, 'factor')} {'is' if lasting == 1 else 'are'} reliable",
        "Each half of the days finds a reliable factor by itself."
        + (
            " The others still carry risk, but their names may not last." if lasting < total else ""
        ),
    )
