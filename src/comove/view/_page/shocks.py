"""Back and Weigend's part: the largest shocks, the components, and ICA against PCA."""

from collections.abc import Hashable

import numpy as np

from comove.ica._reliability import RELIABLE
from comove.ica._result import Decomposition
from comove.runtime._messages import counted, spell
from comove.runtime._threads import Team
from comove.view._events import SCOPE_NAMES, reliability_chart, shocks_chart, stocks_hit
from comove.view._page.analysis import Analysis
from comove.view._page.parts import Finding, Part
from comove.view._page.stories import pack_stories
from comove.view._stacks import LANES, components_chart, prices_chart, returns_chart
from comove.view._style import SCOPE_COLOURS
from comove.view._text import as_move, joined
from comove.view._time import STRETCHES, is_long

_NAMED = 5


def shocks_part(
    analysis: Analysis, ica: Decomposition, featured: list[Hashable], team: Team
) -> Part:
    returns, roster = analysis.returns, analysis.roster
    shown = [stock for stock in featured if stock not in analysis.left_out][:LANES]
    stories, scores = pack_stories(ica, shown, roster, team)
    # Reliability costs eight more fits, so it is shown only if it is known already.
    reliability = next(reversed(ica._reliability.values()), None)
    shocks = _shock_rows(analysis)
    charts = {
        "timeline": shocks_chart(ica, analysis.shocks, roster),
        "prices": prices_chart(returns, shown, roster),
        "returns": returns_chart(returns, shown, roster),
        "components-ica": components_chart(ica),
        "components-pca": components_chart(ica.principal),
    }
    if reliability is not None:
        charts["reliability"] = reliability_chart(ica, reliability)
    findings = {
        "shocks": _on_shocks(analysis, shocks),
        "stories": _on_stories(scores, ica.method, ica._labels.n_stocks),
        "components": _on_components(ica, reliability),
    }
    values = {
        "shocks": shocks,
        "components": _component_rows(ica, reliability),
        "reliability": reliability is not None,
        "method": ica._options.title,
        "n_stories": len(scores["pca"]),
        "thinned": is_long(len(returns.frame)) and STRETCHES,
    }
    return Part(findings, values, charts, {"stories": stories})


def _shock_rows(analysis: Analysis) -> list[dict]:
    """The table of the largest shocks. ``moves`` has the stocks hit hardest, with their returns."""
    table, frame, kind = analysis.shocks, analysis.returns.frame, analysis.returns.kind
    days = frame.to_numpy()[frame.index.get_indexer(table["date"])]
    days = np.expm1(days) if kind == "log" else days  # A reader takes -50% for half of the price.
    columns = {stock: at for at, stock in enumerate(frame.columns.tolist())}
    return [
        {
            **row,
            "date": spell(row["date"]),
            "struck": analysis.group_names[row["group"]]
            if row["scope"] == "group"
            else SCOPE_NAMES[row["scope"]],
            "colour": SCOPE_COLOURS[row["scope"]],
            "moves": [(stock, as_move(day[columns[stock]], kind)) for stock in stocks[:_NAMED]],
        }
        for row, stocks, day in zip(
            table.to_dict("records"), stocks_hit(table, analysis.roster), days, strict=True
        )
    ]


def _component_rows(ica: Decomposition, reliability: np.ndarray | None) -> list[dict[str, object]]:
    """The table of the leading components, and of any later one that lasts."""
    scores = np.full(ica.n_components, np.nan) if reliability is None else reliability
    explained, labels, loadings = np.asarray(ica.explained), ica._labels, np.abs(ica._loadings)
    return [
        {
            "component": k,
            "explained": explained[k],
            "reliability": scores[k],
            "lasts": scores[k] > RELIABLE,
            "peak": spell(labels.days(np.abs(ica._model.sources[k : k + 1]).argmax(axis=1))[0]),
            "stocks": labels.stocks(np.argsort(-loadings[:, k], kind="stable")[:_NAMED]).tolist(),
        }
        for k in range(ica.n_components)
        if k < LANES or scores[k] > RELIABLE
    ]


def _on_shocks(analysis: Analysis, rows: list[dict]) -> Finding:
    """The largest shock, and what kinds the others were."""
    top, scopes = rows[0], [row["scope"] for row in rows]
    hardest = joined(f"{analysis.roster.full(stock)} {move}" for stock, move in top["moves"][:3])
    tally = [
        f"{scopes.count(scope)} struck {name}"
        for scope, name in SCOPE_NAMES.items()
        if scope in scopes
    ]
    text = (
        f"It struck {top['struck']}{':' if top['scope'] == 'stock' else ', above all'} {hardest}. "
        f"Of the {len(rows)} largest shocks, {joined(tally)}."
    )
    return Finding(f"The largest shock came on {top['date']}", text)


def _on_components(ica: Decomposition, reliability: np.ndarray | None) -> Finding:
    """How much the components explain, and how many of them last."""
    total, sentences = counted(ica.n_components, "component"), []
    if not ica.converged:
        sentences += [f"{ica._options.title} stopped before it converged, so they are provisional."]
    if reliability is None:
        peaks = ica._peaks**2 / ica._model.sources.shape[1]
        sentences += [
            f"The median one has {np.median(peaks):.1%} of its variance in its largest move. They "
            "describe these days, and have not been tested on others."
        ]
    else:
        lasting = int(np.count_nonzero(reliability > RELIABLE))
        verb = "are" if lasting > 1 else "is"
        sentences += [f"{lasting or 'None'} of them {verb} found again in both halves of the days."]
        if lasting < ica.n_components:
            sentences += [f"Read {'the others' if lasting else 'them'} as past events or noise."]
    verb = "explain" if ica.n_components > 1 else "explains"
    headline = f"{total} {verb} {np.sum(ica.explained):.0%} of the variance"
    return Finding(headline, " ".join(sentences), not ica.converged)


def _on_stories(scores: dict[str, np.ndarray], method: str, n_stocks: int) -> Finding:
    """How often ICA's shocks follow a price better than the alternatives do."""
    ours = scores[method]
    # Rounded, so that a tie does not count as a win.
    wins = {rival: np.mean((ours - scores[rival]).round(9) > 0) for rival in ("pca", "line", "own")}
    whom = (
        "stocks" if len(ours) == n_stocks else f"the {len(ours):,} stocks that shocks hit hardest"
    )
    text = (
        "Rebuilt from its largest shocks, the median price correlates "
        f"{np.median(np.nan_to_num(ours)):.2f} with the real one. ICA beats a straight line for "
        f"{wins['line']:.0%} of the stocks, and their own largest moves for {wins['own']:.0%}."
    )
    return Finding(f"ICA follows the price better than PCA for {wins['pca']:.0%} of {whom}", text)
