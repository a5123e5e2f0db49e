"""The largest days of a sample, and whom each one struck.

Whole days are ranked, since many components share a crash between them and none of them is large.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol, TypeAlias

import numpy as np

from comove.panel import Column, Labels, Table

if TYPE_CHECKING:
    import pandas as pd

    from comove.ica._result import Decomposition


class Grouped(Protocol):
    """A network."""

    @property
    def groups(self) -> Any: ...


Groups: TypeAlias = "Grouped | Mapping[Any, Hashable] | pd.Series | Sequence[Hashable] | np.ndarray"

_MOST_SIGMAS = 15  # so that one stock's split or takeover does not outrank a crash
_HIT = 0.5  # a stock is hit if it moves at least this share of the hardest hit stock's move
_BROAD = 0.5  # a day is the market's if the median stock moves this share of the root mean square
_MAJORITY = 0.6
_NAMED = 8


class _Reach(NamedTuple):
    """The stocks that a day hit, hardest first, and those of them that moved the prevailing way."""

    hit: np.ndarray
    together: np.ndarray
    scope: str
    group: Hashable = None


def largest_shocks(fit: Decomposition[Table, Column], count: int, groups: Groups | None) -> Table:
    """See :meth:`comove.Decomposition.largest_shocks`."""
    data, labels, sources = fit._data, fit._labels, fit._model.sources
    impact, squares = np.zeros((2, data.series.shape[1]))
    for series in data.series:
        impact += np.minimum(np.square(series, out=squares), _MOST_SIGMAS**2, out=squares)
    impact = np.sqrt(impact / labels.n_stocks)
    days = np.argpartition(-impact, min(count, len(impact)) - 1)[:count]
    days = days[np.argsort(-impact[days], kind="stable")]
    weighted = sources[:, days] * np.linalg.norm(fit._loadings[data.order], axis=0)[:, None]
    components = np.abs(weighted).argmax(axis=0)

    membership = _membership(groups, labels)
    membership = [membership[column] for column in data.order]
    reaches = [_reach(data.series[:, day], membership) for day in days]
    moves = data.series[:, days] * data.deviation[data.order, None] + data.mean[data.order, None]
    return labels.table(
        date=labels.days(days),
        component=components,
        sigmas=sources[components, days],
        impact=impact[days],
        move=np.array([np.median(moves[each.together, at]) for at, each in enumerate(reaches)]),
        scope=np.array([each.scope for each in reaches]),
        group=np.fromiter((each.group for each in reaches), object),
        n_stocks=np.array([len(each.hit) for each in reaches]),
        stocks=np.array(
            [", ".join(map(str, labels.stocks(data.order[each.hit[:_NAMED]]))) for each in reaches]
        ),
    )


def _reach(moves: np.ndarray, membership: list[Hashable]) -> _Reach:
    """From one day's moves, each in its stock's own standard deviations."""
    typical = np.median(moves)
    along = np.count_nonzero(moves * typical > _HIT * typical**2)
    broad = typical**2 >= _BROAD**2 * np.mean(moves**2)
    if broad and along > max(_MAJORITY * len(moves), 1):
        hit = np.argsort(-moves * typical, kind="stable")[:along]
        return _Reach(hit, np.arange(len(moves)), "market")

    sizes = np.abs(moves)
    hit = np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes >= _HIT * sizes.max())]
    together = hit[np.copysign(1, moves[hit].sum()) * moves[hit] >= 0]
    if len(hit) == 1:
        return _Reach(hit, together, "stock")
    struck = Counter(membership[i] for i in together if membership[i] is not None)
    # Two stocks of three share a group by chance too often.
    for group, members in struck.most_common(1):
        if members >= max(_MAJORITY * len(hit), min(3, len(hit))):
            return _Reach(hit, together, "group", group)
    return _Reach(hit, together, "several")


def _membership(groups: Any, labels: Labels[Any, Any]) -> list[Hashable]:
    """Each stock's group, with None for one that is unassociated or not listed."""
    if groups is None:
        return [None] * labels.n_stocks
    if not hasattr(groups, "keys"):
        groups = getattr(groups, "groups", groups)
    if hasattr(groups, "keys"):
        names, by_name = labels.stocks(np.arange(labels.n_stocks)).tolist(), dict(groups.items())
        if by_name.keys().isdisjoint(names):
            raise ValueError("groups names none of the fitted stocks")
        groups = [by_name.get(name) for name in names]
    if len(groups) != labels.n_stocks:
        raise ValueError(f"groups has {len(groups)} entries for {labels.n_stocks} stocks")
    return [None if str(group) in ("-1", "nan", "<NA>") else group for group in groups]
