"""The network, its named groups, and the stocks that trade with another sector."""

from collections import Counter
from collections.abc import Hashable
from typing import NamedTuple

import numpy as np

from comove.graph._result import Network
from comove.graph._stability import _LEAST_STABLE
from comove.runtime._messages import counted
from comove.runtime._threads import spans
from comove.view._graph import DIMMED, Drawing, lit_trace
from comove.view._matrices import affinity_chart, eigenvalues_chart
from comove.view._page.analysis import Analysis
from comove.view._page.parts import Finding, Part
from comove.view._steps import take_steps
from comove.view._style import INK, group_colour
from comove.view._text import joined, literal, literal_in_webgl, shortened

_PEERS = 8
# How the page marks the chosen stock.
_POINTER = {
    "name": "pointer",
    "showarrow": True,
    "arrowcolor": INK,
    "arrowwidth": 1.2,
    "arrowhead": 0,
    "ax": 14,
    "ay": -36,
    "bgcolor": INK,
    "font": {"color": "white", "weight": 600},
    "borderpad": 3,
}


class Group(NamedTuple):
    """A row of the table of groups. ``sector`` is its commonest, which ``share`` of it has."""

    number: int
    name: str
    colour: str
    members: list[Hashable]
    central: tuple[Hashable, ...]
    sector: str | None
    share: float
    correlation: float
    stability: float

    @property
    def stable(self) -> bool:
        return self.stability >= _LEAST_STABLE


def groups_part(analysis: Analysis, net: Network) -> Part:
    roster, (groups, alone) = analysis.roster, _groups(analysis, net)
    drawing = Drawing(take_steps(net), roster)
    strays: dict[tuple[int, str], list[Hashable]] = {}
    for group in sorted(groups, key=lambda group: not group.stable):
        for stock in sorted(group.members, key=lambda stock: roster.sector(stock) or ""):
            if group.share > 0.5 and (sector := roster.sector(stock)) and sector != group.sector:
                strays.setdefault((group.number, sector), []).append(stock)
    values = {
        "net": net,
        "groups": groups,
        "alone": alone,
        "strays": [(groups[number], sector, some) for (number, sector), some in strays.items()],
        "n_strays": sum(map(len, strays.values())),
        "mixed": [group for group in groups if group.share <= 0.5],
        "least_stable": _LEAST_STABLE,
    }
    names = [shortened(roster.name(stock), 20) for stock in drawing.walk.stocks]
    views = {
        "nodes": np.array([roster.position(stock) for stock in drawing.walk.stocks]),
        "pointer": _POINTER,
        "dimmed": DIMMED,
        **{
            f"network{dim}": drawing.chart(dim)._asdict()
            | {"lit": lit_trace(dim, len(names)), "names": list(map(escape, names))}
            for dim, escape in [(2, literal), (3, literal_in_webgl)]
        },
    }
    return Part({"groups": _on_groups(net, groups, alone)}, values, content={"network": views})


def affinity_part(analysis: Analysis, net: Network) -> Part:
    """What needs the whole matrix."""
    charts = {
        "affinity": affinity_chart(net, analysis.roster),
        "eigenvalues": eigenvalues_chart(net),
    }
    return Part(charts=charts, content={"peers": _peers(analysis, net)})


def _peers(analysis: Analysis, net: Network) -> dict[str, object]:
    """Each stock's row of ``net.peers``, or else its peers in the factor model."""
    roster, affinity = analysis.roster, np.asarray(net.affinity)
    rows = roster.positions(net._labels)
    count = min(_PEERS, len(rows) - 1)
    closest, closeness = _closest(affinity, np.arange(len(rows)), rows, count)
    closest, closeness = roster.spread(closest, rows), roster.spread(closeness, rows)
    if (factors := analysis.factors) is not None:
        model = factors.model
        modelled = roster.positions(model._labels)[model._columns]
        if len(lacking := np.flatnonzero(closest[modelled, 0] < 0)) and len(modelled) > count:
            returns, _, stocks = (series[-model._options.window :] for series in model._series)
            neutral = stocks - returns[:, :1] * model._structure.exposures[:, 0]
            found = _closest(_correlations(neutral, lacking), lacking, modelled, count)
            closest[modelled[lacking]], closeness[modelled[lacking]] = found
    return {
        "closest": closest,
        "closeness": closeness,
        "group": roster.spread(net.groups.to_numpy(), rows),
        "groups": [[name, group_colour(number)] for number, name in analysis.group_names.items()],
    }


def _correlations(returns: np.ndarray, some: np.ndarray) -> np.ndarray:
    """Of ``some`` columns with all, about zero, over the days that each pair shares."""
    known, returns = 1.0 - np.isnan(returns), np.nan_to_num(returns)
    squares = (returns[:, some] ** 2).T @ known * (known[:, some].T @ returns**2)
    # A pair with few days in common would rank high by chance.
    enough = 2 * known[:, some].T @ known >= known[:, some].sum(axis=0)[:, None]
    return enough * (returns[:, some].T @ returns) / np.sqrt(squares.clip(1e-300))


def _closest(
    closeness: np.ndarray, own: np.ndarray, positions: np.ndarray, count: int
) -> tuple[np.ndarray, np.ndarray]:
    """Each row's ``count`` highest columns but its ``own``, as ``positions``, and their values."""
    closest = np.empty((len(closeness), count), int)
    for part in spans(len(closeness), 256):
        distances = np.negative(closeness[part], order="C")
        distances[np.arange(len(distances)), own[part]] = np.inf
        some = np.argpartition(distances, count - 1, axis=1)[:, :count]
        order = np.lexsort((positions[some], np.take_along_axis(distances, some, axis=1)))
        closest[part] = np.take_along_axis(some, order, axis=1)
    return positions[closest], np.take_along_axis(closeness, closest, axis=1)


def _groups(analysis: Analysis, net: Network) -> tuple[list[Group], list[Hashable]]:
    """The groups, and the stocks that are in none."""
    members: dict[int, list[Hashable]] = {}
    for stock, number in sorted(net.groups.items(), key=lambda pair: str(pair[0])):
        members.setdefault(number, []).append(stock)
    groups = []
    for row in analysis.group_table.itertuples():
        sectors = Counter(filter(None, map(analysis.roster.sector, members[row.group])))
        sector, count = sectors.most_common(1)[0] if sectors else (None, 0)
        groups.append(
            Group(
                row.group,
                analysis.group_names[row.group],
                group_colour(row.group),
                members[row.group],
                row.central,
                sector,
                count / (sectors.total() or 1),
                row.correlation,
                row.stability,
            )
        )
    return groups, members.get(-1, [])


def _on_groups(net: Network, groups: list[Group], alone: list[Hashable]) -> Finding:
    """What the network found, and how much of it to believe."""
    if not groups:
        return Finding("No groups", "No stocks are linked much more than the rest are.", True)
    stability, total = net.stability, counted(len(groups), "group")
    if stability.is_noise:
        advice = " Any method finds groups in noise, so do not rely on these."
        return Finding("The groups may be noise", stability.summary + advice, True)
    if stability.verdict == "unknown":
        return Finding(f"The stocks fall into {total}", stability.summary, True)
    stable = [group for group in groups if group.stable]
    weak = [group for group in groups if not group.stable]
    sentences = []
    if stable:
        sizes = [f"{group.name} ({len(group.members)} stocks)" for group in stable[:2]]
        lead = "The largest stable" if stable[2:] else "The stable"
        sentences += [f"{lead} {'groups are' if stable[1:] else 'group is'} {joined(sizes)}."]
    if weak:
        count = sum(len(group.members) for group in weak)
        sentences += [
            f"The two halves of the days agree too little on {counted(len(weak), 'group')} with "
            f"{count:,} stocks{' in all' * bool(weak[1:])}."
        ]
    else:
        sentences += [
            f"The two halves of the days agree on them at {stability.overall:.2f}, out of 1."
        ]
    sentences += [f"{counted(len(alone), 'stock')} joined no group."] if alone else []
    verdict = (
        f"{len(stable) or 'none'} of them stable"
        if weak
        else "all stable"
        if stable[1:]
        else "a stable one"
    )
    return Finding(f"The stocks fall into {total}, {verdict}", " ".join(sentences), not stable)
