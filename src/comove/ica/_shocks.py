"""The largest shocks of a sample, and whom each one struck."""

from collections import Counter
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np

from comove.panel import Labels

Groups = Any

_HIT = 0.5  # a stock is hit if it moves at least this share of the hardest hit stock's move
_BROAD = 0.3  # a shock is the market's if the median stock moves this share of a hit one's move
_ONE_WAY = 0.9  # and this share of those hit move its way
_CONCENTRATED = 0.6  # it is a group's if members that move one way are this share of those hit
_NAMED = 8


def largest_shocks(fit: Any, count: int, groups: Any) -> Any:
    """See :meth:`Decomposition.largest_shocks`."""
    model, labels, loadings = fit._model, fit._labels, fit._loadings
    impact = np.abs(model.sources).ravel()
    impact *= np.sqrt((loadings**2).mean(axis=0)).repeat(model.sources.shape[1])
    count = min(count, impact.size)
    top = np.argpartition(-impact, count - 1)[:count]
    top = top[np.argsort(-impact[top], kind="stable")]
    components, days = np.unravel_index(top, model.sources.shape)
    names = np.arange(labels.n_stocks) if labels.tickers is None else labels.tickers
    membership = _membership(groups, labels)

    reach = {k: _reach(loadings[:, k], membership) for k in set(components)}
    hit, together, scope, group = zip(*(reach[k] for k in components), strict=True)
    sigmas = model.sources[components, days]
    return labels.table(
        date=days if labels.dates is None else labels.dates[days],
        component=components,
        sigmas=sigmas,
        impact=impact[top],
        move=sigmas
        * [np.median(model.mixing[i, k]) for i, k in zip(together, components, strict=True)],
        scope=np.array(scope),
        group=np.array(group, dtype=object),
        n_stocks=np.array([len(i) for i in hit]),
        stocks=np.array([", ".join(map(str, names[i[:_NAMED]])) for i in hit]),
    )


class _Reach(NamedTuple):
    """The stocks that a component hits, hardest first, and those of them that move one way."""

    hit: np.ndarray
    together: np.ndarray
    scope: str
    group: Any = None


def _reach(loadings: np.ndarray, membership: list[Any]) -> _Reach:
    sizes = np.abs(loadings)
    hit = np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes >= _HIT * sizes.max())]
    direction = np.copysign(1, loadings[hit].sum())
    together = hit[direction * loadings[hit] > 0]
    if len(hit) == 1:
        return _Reach(hit, together, "stock")
    broad = direction * np.median(loadings) >= _BROAD * sizes[hit].mean()
    market = broad and len(together) >= _ONE_WAY * len(hit)
    struck = Counter(membership[i] for i in together if membership[i] is not None)
    group, members = max(struck.items(), key=itemgetter(1), default=(None, 0))
    # Two stocks of three share a group by chance too often.
    concentrated = members >= max(_CONCENTRATED * len(hit), min(3, len(hit)))
    if concentrated and not (market and 4 * len(hit) > len(sizes)):
        return _Reach(hit, together, "group", group)
    return _Reach(hit, together, "market" if market else "several")


def _membership(groups: Any, labels: Labels) -> list[Any]:
    """Each stock's group, with None for one that is unassociated or not listed."""
    groups = getattr(groups, "groups", groups)
    if groups is None:
        return [None] * labels.n_stocks
    if hasattr(groups, "keys"):
        names = range(labels.n_stocks) if labels.tickers is None else labels.tickers
        by_name = dict(groups.items())
        if by_name.keys().isdisjoint(names):
            raise ValueError("groups names none of the fitted stocks")
        groups = [by_name.get(name) for name in names]
    if len(groups) != labels.n_stocks:
        raise ValueError(f"groups has {len(groups)} entries for {labels.n_stocks} stocks")
    return [None if str(group) in ("-1", "nan", "<NA>") else group for group in groups]
