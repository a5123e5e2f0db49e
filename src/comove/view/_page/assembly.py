"""From an analysis to the page: its parts in order, the first screen, and the audit."""

from collections.abc import Callable, Hashable
from functools import cache
from pathlib import Path

import pandas as pd
from markupsafe import Markup, escape

from comove import __version__
from comove.graph._result import Network
from comove.ica._result import Decomposition
from comove.runtime._blas import serial_blas
from comove.runtime._messages import counted, spell
from comove.runtime._progress import Progress
from comove.runtime._threads import Team
from comove.view._offline import render
from comove.view._page.analysis import Analysis, reasons_unmodelled
from comove.view._page.book import book_part
from comove.view._page.groups import affinity_part, groups_part
from comove.view._page.market import market_part
from comove.view._page.parts import Finding, Part, plotly_part
from comove.view._page.shocks import shocks_part
from comove.view._page.stocks import stocks_part

_AUDIT_ROWS = 1000
_KINDS = {"log": "log returns", "simple": "simple returns", "diff": "price differences"}


def write_report(
    analysis: Analysis, path: Path, title: str | None, workers: int | None, progress: bool | None
) -> list[Finding]:
    """Write the page, and return the findings of its first screen and on the groups."""
    page, frame = Part(), analysis.returns.frame
    with serial_blas, Team(workers) as team:
        jobs = _jobs(analysis, team)
        with Progress("Report", len(jobs), progress) as bar:

            def made(job: Callable[[], Part]) -> Part:
                part = job()
                bar.advance()
                return part

            # One part's Python runs beside another's fits and sorting.
            for part in team.map(made, jobs):
                page.add(part)
    summary = _first_screen(analysis, page.findings)
    stocks = counted(len(analysis.roster.stocks), "stock")
    link, dates = _linker(analysis), " to ".join(map(spell, frame.index[[0, -1]]))
    html = render(
        "report.html",
        title=f"What moves {stocks}" if title is None else title,
        scope=dates if title is None else f"{stocks}, {dates}",
        kind=_KINDS[analysis.returns.kind],
        shape=frame.shape,
        summary=summary,
        findings=page.findings,
        roster=analysis.roster,
        stock=link,
        stocks=lambda some: Markup(", ".join(map(link, some))),
        version=__version__,
        **page.values,
    )
    page.write(path, html)
    return list(dict.fromkeys([*summary, *filter(None, [page.findings.get("groups")])]))


def _jobs(analysis: Analysis, team: Team) -> list[Callable[[], Part]]:
    """What makes each part, with the long ones first."""
    factors, book, net, ica = analysis.factors, analysis.book, analysis.network, analysis.ica
    featured = analysis.featured
    jobs: list[Callable[[], Part]] = []
    if isinstance(ica, Decomposition):
        jobs.append(lambda: shocks_part(analysis, ica, featured, team))
    if factors is not None:
        jobs.append(lambda: market_part(analysis, factors))
    if isinstance(net, Network):
        jobs += [lambda: groups_part(analysis, net), lambda: affinity_part(analysis, net)]
    if factors is not None and book is not None:
        jobs.append(lambda: book_part(analysis, book, factors))
    return [
        *jobs,
        plotly_part,
        lambda: stocks_part(analysis, featured[0]),
        lambda: _data_part(analysis),
    ]


def _first_screen(analysis: Analysis, findings: dict[str, Finding]) -> list[Finding]:
    """What to act on, then what warns against believing the rest, or says why it is missing."""
    names = ["drivers", "unusual", "book", "bets", "hedge", "stale"]
    names += [] if analysis.book else ["groups"]
    names += [] if analysis.factors else ["shocks"]
    names += [
        name for name in ("groups", "components") if name in findings and findings[name].warning
    ]
    failures = [
        Finding(headline, f"{lead}: {str(error).rstrip('.')}.", True)
        for headline, lead, error in [
            ("No factors", "The model cannot be fitted", analysis.model),
            ("No network", "It cannot be built", analysis.network),
            ("No shocks", "JADE cannot run", analysis.ica),
        ]
        if isinstance(error, ValueError)
    ]
    return [findings[name] for name in dict.fromkeys(names) if name in findings] + failures


def _data_part(analysis: Analysis) -> Part:
    """The audit, with what was chosen and what was left out before the routine repairs."""
    audit, model = analysis.returns.audit, analysis.model
    routine = audit["action"].isin(["filled", "trimmed", "merged"]).to_numpy()
    shown = audit.iloc[routine.argsort(kind="stable")[:_AUDIT_ROWS]]
    roster, known = analysis.roster, set(analysis.roster.stocks)
    rows = [
        (
            roster.full(ticker) if ticker in known else "" if pd.isna(ticker) else str(ticker),
            "" if pd.isna(date) else spell(date),
            *rest,
        )
        for ticker, date, *rest in shown.itertuples(index=False)
    ]
    unmodelled: dict[Hashable, str] = {}
    if not isinstance(model, ValueError):
        unmodelled = reasons_unmodelled(roster.stocks, model, analysis.returns)
    labels = roster.table
    values = {
        "cleaning": analysis.returns.summary(),
        "audit": rows,
        "n_audit": len(audit),
        "incomplete": len(analysis.left_out),
        "unmodelled": unmodelled,
        "unlabelled": [] if labels is None else sorted(known.difference(labels.index), key=str),
    }
    return Part(values=values)


def _linker(analysis: Analysis) -> Callable[..., Markup]:
    """What writes a stock as a link to its part of the page: by name, or with its ticker too."""
    roster = analysis.roster

    @cache
    def link(stock: Hashable, ticker: bool = False) -> Markup:
        name, code = escape(roster.name(stock)), escape(stock)
        after = f" <small>{code}</small>" if ticker and name != code else ""
        return Markup(f'<a href="#stock" data-stock="{roster.position(stock)}">{name}</a>{after}')

    return link
