"""The page of a history: its lasting factors, and its groups as they change."""

import os
from pathlib import Path

import numpy as np

from comove import __version__
from comove.history._result import History
from comove.runtime._files import written_whole
from comove.runtime._messages import counted, spell
from comove.view._offline import render
from comove.view._page.parts import Finding, Part, plotly_part, sparkline
from comove.view._rolling import (
    LastingFactors,
    LastingGroups,
    change_chart,
    lasting_factor_chart,
    lifetimes_chart,
    lineage_chart,
)
from comove.view._roster import Roster, StockLabels
from comove.view._text import joined, percent

_FACTOR_ROWS, _EVENT_ROWS = 120, 200


def history_report(
    past: History,
    path: str | os.PathLike[str],
    *,
    labels: StockLabels = None,
    title: str | None = None,
) -> Path:
    """Write a history's factors and groups through time, as one HTML page that works offline.

    Parameters
    ----------
    past : History
    path : str or path
        The file is replaced only once the whole page is ready.
    labels : file, DataFrame, Series or dict by ticker, optional
        Names and sectors, as :func:`comove.read_labels` takes them.
    title : str, optional

    Returns
    -------
    Path
        The page, which is the one that ``comove rolling`` writes.

    Examples
    --------
    >>> import comove as cm
    >>> market = cm.simulate_market(40, 400)
    >>> past = cm.rolling(market.prices, window=250, step=50)
    >>> cm.view.history_report(past, "history.html", labels=market.labels).name
    'history.html'
    """
    with written_whole(path) as temporary:
        roster, page = Roster(past.universe.columns, labels), plotly_part()
        if "factors" in past.methods and len((factors := LastingFactors.of(past, roster)).table):
            page.add(_factors_part(factors))
        if "network" in past.methods and (groups := LastingGroups.of(past, roster)).names:
            page.add(_groups_part(groups, past, roster))
        if past.methods != ("factors",):
            page.charts["change"] = change_chart(past)
        if problems := past.problems():
            text = " ".join(f"{problem.rstrip('.')}." for problem in problems)
            page.findings["problems"] = Finding("Some windows are incomplete", text, True)
        first, last = map(spell, past.as_of[[0, -1]])
        html = render(
            "history.html",
            title=f"{counted(len(roster.stocks), 'stock')} through time"
            if title is None
            else title,
            scope=f"{counted(len(past.as_of), 'window')}, as of {first} to {last}",
            findings=page.findings,
            change="change" in page.charts,
            lifetimes="lifetimes" in page.charts,
            version=__version__,
            **page.values,
        )
        page.write(temporary, html)
    return Path(path).expanduser()


def _factors_part(factors: LastingFactors) -> Part:
    table, scale = factors.table, factors.calendar.scale
    alive = table["last"] == table["last"].max()
    # Those in use come first, so that none of them is cut.
    shown = table.index[np.argsort(~alive.to_numpy(), kind="stable")][:_FACTOR_ROWS]
    charts = [lasting_factor_chart(factors, factor) for factor in shown]
    now, median = (
        factors.volatility.ffill().tail(1).max() * scale,
        factors.volatility.median() * scale,
    )
    rows = [
        {
            **table.loc[factor].to_dict(),
            "id": factor,
            "life": " to ".join(map(spell, table.loc[factor, ["first", "last"]])),
            "alive": alive[factor],
            "spark": sparkline(chart.data[0]["y"]),
            "growth": (1 + factors.returns[factor]).prod(min_count=1) - 1,
            "volatility": now[factor],
            "median": median[factor],
        }
        for factor, chart in zip(shown, charts, strict=True)
    ]
    others, windows = table.drop("market"), table.loc["market", "n_windows"]
    always = others["name"][others["n_windows"] == windows].tolist()
    text = f"The latest fit has {alive.sum() - 1}, of {len(others):,} in all."
    if always:
        text += f" Those in every window {'include' if always[3:] else 'are'} {joined(always[:3])}."
    verb = "was" if len(always) == 1 else "were"
    findings = {
        "lasting": Finding(
            f"Besides the market, {counted(len(always), 'factor')} {verb} found in every window"
            if always
            else "No factor but the market was found in every window",
            text,
        )
    }
    if len(ratios := (now / median)[alive].dropna().sort_values(ascending=False)):
        top, basis = ratios.index[0], factors.calendar.basis
        told = [
            f"{table['name'][each]} is at {percent(now[each])} {basis}, against a median of "
            f"{percent(median[each])}."
            for each in dict.fromkeys([top, "market"])
            if each in ratios
        ]
        high, total = int((ratios > 1).sum()), counted(len(ratios), "factor")
        verb = "are" if high > 1 else "is"
        headline = f"{high or 'None'} of {total} {verb} more volatile than usual"
        findings["volatile"] = Finding(headline, " ".join(told))
    return Part(
        findings,
        {"factors": rows, "n_factors": len(table), "calendar": factors.calendar},
        {"lifetimes": lifetimes_chart(factors)} if len(factors.returns) else {},
        {"factors": [chart._asdict() for chart in charts]},
    )


def _groups_part(groups: LastingGroups, past: History, roster: Roster) -> Part:
    names, sizes, events = groups.names, groups.sizes, groups.events
    fitted = sizes[sizes.any(axis=1)]
    latest = fitted.iloc[-1][lambda row: row > 0].sort_values(ascending=False, kind="stable")
    rows = [
        {
            "id": number,
            "name": names[number],
            "size": size,
            "since": spell(sizes.index[(sizes[number] > 0).argmax()]),
            "members": [roster.name(stock) for stock in groups.members[number][:6]],
        }
        for number, size in latest.items()
    ]
    changes = [
        {
            "date": spell(as_of),
            "event": event,
            "group": names[number],
            "other": names[other],
            "share": share,
        }
        for as_of, _, event, number, other, share in events[::-1][:_EVENT_ROWS].itertuples(
            index=False
        )
    ]
    splits, always = int((events["event"] == "split").sum()), int((fitted > 0).all().sum())
    merges = counted(len(events) - splits, "merge")
    text = f"There {'was' if splits == 1 else 'were'} {counted(splits, 'split')} and {merges}."
    if len(turnover := past.turnover.dropna()):
        text += (
            f" At the median refit {percent(turnover.median(), 0)} of the stocks changed group, "
            f"and at the latest {percent(turnover.iloc[-1], 0)}."
        )
    total = counted(len(latest), "group")
    headline = f"{always or 'None'} of the latest {total} lasted through every window"
    return Part(
        {"groups": Finding(headline, text)},
        {"groups": rows, "changes": changes, "n_changes": len(events)},
        {"lineage": lineage_chart(groups)},
    )
