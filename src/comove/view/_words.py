"""The report's summary in plain words, and the rows of its tables."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from comove.graph._result import Network
from comove.ica._reliability import RELIABLE
from comove.ica._result import Decomposition
from comove.runtime._messages import spell
from comove.view._events import SCOPE_NAMES
from comove.view._style import SCOPE_COLOURS, as_move, group_colour

_LEADING, _NAMED = 8, 6


class Finding(NamedTuple):
    """A paragraph of the summary, under its headline. A warning stands out on the page."""

    headline: str
    text: str
    warning: bool = False


def count(number: int, noun: str) -> str:
    """As in "1 stock" and "1,940 stocks"."""
    return f"{number:,} {noun}{'s' * (number != 1)}"


def on_groups(net: Network, rows: list[dict[str, Any]]) -> Finding:
    """What the network found, and whether to believe it."""
    if not rows:
        return Finding("No groups", "No stocks are linked much more than the rest are.", True)
    stability, alone = net.stability, net.n_stocks - sum(row["size"] for row in rows)
    if stability.is_noise:
        advice = " Any method finds groups in noise, so do not rely on these."
        return Finding("The groups may be noise", stability.summary + advice, True)
    text = f"The largest has {rows[0]['size']:,} stocks, around {_joined(rows[0]['central'][:3])}. "
    text += f"{count(alone, 'stock')} joined no group. " if alone else ""
    headline = f"The stocks fall into {count(len(rows), 'group')}"
    return Finding(headline, text + stability.summary, stability.verdict != "stable")


def on_shocks(rows: list[dict[str, Any]]) -> Finding:
    """The largest shock, and what kinds the others were."""
    top, scopes = rows[0], [row["scope"] for row in rows]
    hardest = _joined([f"{ticker} ({move})" for ticker, move in top["moves"][:3]])
    tally = [
        f"{scopes.count(scope)} struck {name}"
        for scope, name in SCOPE_NAMES.items()
        if scope in scopes
    ]
    text = (
        f"It struck {top['struck']}{':' if top['scope'] == 'stock' else ', above all'} {hardest}. "
        f"Of the {len(rows)} largest shocks, {_joined(tally)}."
    )
    return Finding(f"The largest shock came on {top['date']}", text)


def on_components(ica: Decomposition, reliability: np.ndarray | None) -> Finding:
    """How much the components explain, and how many of them last."""
    text = f"Together they explain {np.sum(ica.explained):.0%} of the variance. "
    if not ica.converged:
        text += "JADE stopped before it converged, so they are provisional. "
    total = count(ica.n_components, "component")
    if reliability is None:
        return Finding(total, text + "There are too few days to tell whether they last.", True)
    lasting = int(np.count_nonzero(reliability > RELIABLE))
    text += "A lasting pattern is one that is found again in both halves of the days."
    if lasting < ica.n_components:
        text += f" Read {'the other' if lasting else 'these'} components as past events or noise."
    if not lasting and ica.n_components > _LEADING:
        text += " A fit of only a few finds broader ones, which are likelier to last."
    verb = "are lasting patterns" if lasting > 1 else "is a lasting pattern"
    return Finding(f"{lasting or 'None'} of the {total} {verb}", text, not ica.converged)


def on_stories(scores: list[dict[str, float]]) -> Finding:
    """How often ICA's shocks follow a price better than the alternatives do."""
    table = pd.DataFrame(scores)
    # Rounded, so that a tie does not count as a win.
    wins = table.rsub(table["jade"], axis=0).round(9).gt(0).mean()
    text = (
        "Rebuilt from its largest shocks, the median price correlates "
        f"{table['jade'].median():.2f} with the real one. ICA beats a straight line for "
        f"{wins['line']:.0%} of the stocks, and their own largest moves for {wins['own']:.0%}."
    )
    return Finding(f"ICA follows the price better than PCA for {wins['pca']:.0%} of stocks", text)


def group_rows(net: Network) -> list[dict[str, Any]]:
    """The table of groups, with every member."""
    groups = net.groups
    return [
        {
            **row,
            "central": [str(ticker) for ticker in row["central"]],
            "members": sorted(map(str, groups.index[groups == row["group"]])),
            "colour": group_colour(row["group"]),
        }
        for row in net.group_table().to_dict("records")
    ]


def shock_rows(ica: Decomposition, net: Network | None) -> list[dict[str, Any]]:
    """The table of the largest shocks. ``moves`` names the stocks hit hardest, with their moves."""
    tickers = {str(ticker): ticker for ticker in ica.mixing.index}
    return [
        {
            **row,
            "date": spell(row["date"]),
            "struck": f"group {row['group']}"
            if row["scope"] == "group"
            else SCOPE_NAMES[row["scope"]],
            "colour": SCOPE_COLOURS[row["scope"]],
            "moves": [
                (name, as_move(ica.attribute(tickers[name], row["date"]).sum(), ica._origin.kind))
                for name in row["stocks"].split(", ")[:_NAMED]
                if name in tickers
            ],
        }
        for row in ica.largest_shocks(groups=net).to_dict("records")
    ]


def component_rows(ica: Decomposition, reliability: np.ndarray | None) -> list[dict[str, Any]]:
    """The table of the leading components, and of any later one that lasts."""
    scores = np.full(ica.n_components, np.nan) if reliability is None else reliability
    leaders = np.asarray(ica._labels.tickers)[_by_loading(ica)[:_NAMED]]
    explained = np.asarray(ica.explained)
    peaks = ica.sources.abs().idxmax()
    return [
        {
            "component": k,
            "explained": explained[k],
            "reliability": scores[k],
            "lasts": scores[k] > RELIABLE,
            "peak": spell(peaks[k]),
            "stocks": ", ".join(map(str, leaders[:, k])),
        }
        for k in range(ica.n_components)
        if k < _LEADING or scores[k] > RELIABLE
    ]


def audit_rows(audit: pd.DataFrame) -> list[tuple[str, ...]]:
    """Ticker, date, finding and action, as text."""
    return [
        ("" if pd.isna(ticker) else str(ticker), "" if pd.isna(date) else spell(date), *rest)
        for ticker, date, *rest in audit.itertuples(index=False)
    ]


def _by_loading(ica: Decomposition) -> np.ndarray:
    """Stocks x components: the columns, from the one that a component moves most for its size."""
    return np.argsort(-np.abs(ica._loadings), 0, "stable")


def _joined(items: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(items[:-1]), items[-1]]))
